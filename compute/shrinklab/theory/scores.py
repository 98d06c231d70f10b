"""Gaussian scores of new rows, and the errors that follow from them.

A classifier of k classes has T scores: one for two classes, whose sign decides, else k, whose largest does.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from shrinklab.theory.steps import Array

_LOG_TAU = np.log(2 * np.pi)
ROUNDING = 1e-12
"""Added to a score's spread, so that a score which is zero but for rounding is a coin toss."""


def coding(k: int) -> Array:
    """The targets of each class, k x T: -1 and +1, or each class against the rest."""
    return np.array([[-1.0], [1.0]]) if k == 2 else 2 * np.eye(k) - 1


def decide(scores: Array) -> Array:
    """The class that each score vector (the last axis) chooses."""
    return np.asarray((scores[..., 0] > 0).astype(np.intp) if scores.shape[-1] == 1 else scores.argmax(-1))


def density(z: Array) -> Array:
    return np.asarray(np.exp(-0.5 * (z * z + _LOG_TAU)))


def square_root(covariance: Array) -> Array:
    """The symmetric root of each matrix, with negative eigenvalues taken as zero."""
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray((vectors * np.sqrt(values.clip(0))[..., None, :]) @ vectors.mT)


@cache
def normal_points(count: int, dimension: int) -> Array:
    """Evenly spread standard normal points, dimension x count, the same at every call."""
    from scipy.stats import qmc

    return np.asarray(ndtri(qmc.Sobol(dimension, rng=0).random(count).clip(1e-9)).T, np.float32, order="C")


@dataclass(frozen=True, eq=False)
class Scores:
    mean: Array
    """... x k x T."""
    covariance: Array
    """... x k x T x T."""

    @property
    def spread(self) -> Array:
        return np.asarray(np.sqrt(np.einsum("...tt->...t", self.covariance).clip(0)))

    def __getitem__(self, index: Any) -> "Scores":
        return Scores(self.mean[index], self.covariance[index])

    def confusion(self, threshold: float = 0.0) -> Array:
        """... x k x k: the chance that a row of each class is given each class. `threshold` is for k = 2."""
        k, targets = self.mean.shape[-2:]
        if targets == 1:
            standard = (self.mean - threshold) / (self.spread + ROUNDING)
            return np.asarray(ndtr(standard * [-1, 1]))
        chances = np.empty((self.mean.size // k, k))
        for rows, drawn in self._drawn():
            # Tied scores share the decision, as when no feature is selected and the classes are equal.
            wins = np.count_nonzero(drawn == drawn.max(axis=1, keepdims=True), axis=2)
            chances[rows] = wins / wins.sum(axis=1, keepdims=True)
        return chances.reshape(*self.mean.shape[:-1], k)

    def _drawn(self) -> Iterator[tuple[slice, Array]]:
        """Scores at evenly spread points, the more the fewer the cases, in pieces that fit the cache."""
        k = self.mean.shape[-1]
        # Measuring from the largest mean keeps the digits that decide.
        means = (self.mean - self.mean.max(axis=-1, keepdims=True)).reshape(-1, k, 1).astype(np.float32)
        roots = square_root(self.covariance).reshape(-1, k, k).astype(np.float32)
        points = normal_points(2 ** int(np.clip(np.log2(2**21 / means.size), 10, 17)), k)
        step = max(1, 2**17 // points.size)
        for first in range(0, len(means), step):
            rows = slice(first, first + step)
            yield rows, means[rows] + roots[rows] @ points

    def class_errors(self) -> Array:
        """... x k."""
        confusion = self.confusion()
        return np.asarray((confusion * (1 - np.eye(confusion.shape[-1]))).sum(axis=-1))

    def auc(self, shares: Array) -> Array:
        """The chance that a score ranks a row of its class above one of the rest, averaged over scores."""
        return self._over_pairs(shares, ndtr)

    def separation(self, shares: Array) -> Array:
        """The same average of the gap between two classes' scores, in units of its spread."""
        return self._over_pairs(shares, lambda gaps: gaps)

    def _over_pairs(self, shares: Array, measure: Callable[[Array], Array]) -> Array:
        own, variance = coding(len(shares)) > 0, self.spread**2
        gap = (self.mean * own).sum(axis=-2, keepdims=True) - self.mean
        total = (variance * own).sum(axis=-2, keepdims=True) + variance
        rest = shares[:, None] * ~own
        measured = measure(gap / (np.sqrt(total) + ROUNDING))
        return np.asarray((measured * rest / rest.sum(axis=0)).sum(axis=-2).mean(axis=-1))

    def best_threshold(self, shares: Array) -> float:
        """The threshold on one classifier's single score with the least error at these class shares."""
        mean, spread = self.mean[:, 0], self.spread[:, 0] + ROUNDING
        candidates = np.linspace((mean - 4 * spread).min(), (mean + 4 * spread).max(), 801)
        errors = ndtr((mean - candidates[:, None]) / spread * [1, -1]) @ shares
        return float(candidates[errors.argmin()])
