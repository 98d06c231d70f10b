"""The matrix work of the ridge fixed point, for Q = (diag(lam) x I + sum_l A_l x S_l)^-1 (x: Kronecker).

The slopes A_l and squares G_l are problems x k x T x T and already weighted by the class shares.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from shrinklab.theory.mixtures import FactorMixture, Mixture
from shrinklab.theory.steps import Array


@dataclass(frozen=True, eq=False)
class Resolved:
    gram: Array
    """mu_l' Q[c, d] mu_j, problems x k x T x k x T."""
    leverage: Array
    """tr(S_l Q[c, d]), problems x k x T x T."""
    noise: Array
    """The same for Q (sum G_l x S_l) Q."""
    signal: Callable[[Array], Array]
    """From pulls t (problems x k x T), m_c' S_l m_d for the mean weights m = Q sum_l t_l x mu_l."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Covariances that are diagonal in one basis, whose directions come in J bands of equal variance."""

    variances: Array
    """k x J."""
    counts: Array
    overlaps: Array
    """J x k x k: the inner products of the class means within each band."""

    def cost(self, targets: int) -> int:
        """Roughly the work for one problem."""
        return int(self.overlaps.size * targets**2)

    def resolve(self, lams: Array, slopes: Array, squares: Array) -> Resolved:
        count, k, targets, _ = slopes.shape
        bands = len(self.counts)
        product = np.multiply if targets == 1 else np.matmul

        def mixed(weights: Array, matrices: Array) -> Array:
            flat = weights @ matrices.reshape(count, -1, targets**2)
            return np.asarray(flat.reshape(count, -1, targets, targets))

        inverse = mixed(self.variances.T, slopes) + (lams[:, None] * np.eye(targets))[:, None]
        blocks = 1 / inverse if targets == 1 else np.linalg.inv(inverse)
        noise = product(product(blocks, mixed(self.variances.T, squares)), blocks)
        gram = mixed(self.overlaps.reshape(bands, -1).T, blocks).reshape(count, k, k, targets, targets)

        def signal(pulls: Array) -> Array:
            pairs = np.einsum("blc,bjd->bljcd", pulls, pulls)
            inner = mixed(self.overlaps.reshape(bands, -1), pairs)
            return mixed(self.variances, product(product(blocks, inner), blocks))

        traced = self.variances * self.counts
        return Resolved(gram.swapaxes(2, 3), mixed(traced, blocks), mixed(traced, noise), signal)


@dataclass(frozen=True, eq=False)
class Dense:
    """A full covariance for each class."""

    mixture: Mixture

    def cost(self, targets: int) -> int:
        return int((self.mixture.means.shape[1] * targets) ** 3 // 20)

    def resolve(self, lams: Array, slopes: Array, squares: Array) -> Resolved:
        means, covariances = self.mixture.means, self.mixture.covariances
        (count, _, targets, _), p = slopes.shape, means.shape[1]
        shape, flat = (count, targets, p, targets, p), (count, targets * p, targets * p)

        def kronecker(small: Array) -> Array:
            return np.asarray(np.tensordot(small, covariances, (1, 0)).swapaxes(2, 3).reshape(flat))

        def traces(large: Array) -> Array:
            return np.moveaxis(np.tensordot(large.reshape(shape), covariances, ((2, 4), (1, 2))), 3, 1)

        inverse = kronecker(slopes)
        np.einsum("bii->bi", inverse)[:] += np.repeat(lams, p, axis=1)
        whole = np.array([positive_inverse(each) for each in inverse])
        solved = whole.reshape(shape) @ means.T

        def signal(pulls: Array) -> Array:
            weights = np.einsum("bcpdj,bjd->bcp", solved, pulls)
            return self.mixture.scores(weights, np.zeros((count, targets))).covariance

        gram = np.einsum("lp,bcpdj->blcjd", means, solved)
        return Resolved(gram, traces(whole), traces(whole @ kronecker(squares) @ whole), signal)


def positive_inverse(matrix: Array) -> Array:
    """Of a positive definite matrix, in a third of the time of a general inverse."""
    factor, failed = dpotrf(matrix.T)
    if failed:
        return np.linalg.pinv(matrix, hermitian=True)
    upper = dpotri(factor, overwrite_c=True)[0]
    whole = upper + upper.T
    np.fill_diagonal(whole, upper.diagonal())
    return np.asarray(whole)


def resolvent(mixture: Mixture) -> Spectrum | Dense:
    """The cheapest exact form for these covariances."""
    means, variances = mixture.means, mixture.covariances
    if not mixture.is_diagonal:
        if (variances != variances[0]).any():
            return Dense(mixture)
        values, vectors = np.linalg.eigh(variances[0])
        means, variances = means @ vectors, np.tile(values.clip(0), (len(means), 1))
    return Spectrum(variances, np.ones(means.shape[1]), np.einsum("lj,mj->jlm", means, means))


def banded(mixture: FactorMixture, bands: int = 24) -> Spectrum:
    """The spectrum of a factor covariance in a few bands, without forming the matrix.

    The covariance is exact on the span of its factors and taken as diagonal on the rest.
    """
    basis = np.linalg.qr(mixture.factors)[0]
    loadings = basis.T @ mixture.factors
    values, turn = np.linalg.eigh((basis.T * mixture.specific) @ basis + loadings @ loadings.T)
    inside = mixture.means @ basis
    means = np.hstack([inside @ turn, mixture.means - inside @ basis.T])
    values = np.concatenate([values, mixture.specific])
    counts = np.concatenate([np.ones(len(turn)), (1 - (basis**2).sum(axis=1)).clip(1e-12)])
    logs = np.log(values)
    band = np.round(bands * (logs - logs.min()) / (np.ptp(logs) + 1e-9))
    members = [band == each for each in np.unique(band)]
    totals = np.array([counts[each].sum() for each in members])
    centres = np.array([counts[each] @ values[each] for each in members]) / totals
    overlaps = np.array([means[:, each] @ means[:, each].T for each in members])
    return Spectrum(np.tile(centres, (len(means), 1)), totals, overlaps)
