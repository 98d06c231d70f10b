"""The LASSO classifier, min 1/2 sum (y - w'x - b)^2 + lam |w|_1, predicted from given moments.

Each score is a two-class problem with its own fixed point. Its unknowns, for each class, are the logarithms
of the mean squared residual of a new row, (y - m)^2 + q, and of the leave-one-out factor 1 + k.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from shrinklab.theory.mixtures import Mixture
from shrinklab.theory.predictions import Prediction, Weights
from shrinklab.theory.scores import ROUNDING, Scores, coding
from shrinklab.theory.steps import Array, Steps, part

LAM_FLOOR = 1e-3
"""With no more rows than features, the smallest lam as a share of lam_max."""


@dataclass(frozen=True, eq=False)
class Solution:
    """One score's fixed points. The first axis runs over the lams."""

    mean: Array
    variance: Array
    """Like `mean`, lams x k."""
    weights: Weights
    converged: Array
    class_errors: Array
    """Of deciding by this score's sign."""


Solver = Callable[[Mixture, Array, Array, Array, bool], Steps[Solution]]
"""(mixture, each class's target, class sizes, lams, intercept) -> the solution."""


def lam_max(means: Array, sizes: Array, intercept: bool) -> float:
    """The lam above which the class means alone select no feature."""
    targets = coding(len(sizes))
    if intercept:
        targets = targets - sizes @ targets / sizes.sum()
    return float(np.abs((targets.T * sizes) @ means).max())


def lam_floor(mixture: Mixture, sizes: Array, intercept: bool) -> float:
    """The smallest lam with a fixed point that can be found: 0 with more rows than features."""
    if mixture.means.shape[1] + intercept < sizes.sum() - 1e-9:
        return 0.0
    return LAM_FLOOR * float(
        lam_max(mixture.means, sizes, intercept) or np.sqrt(sizes @ mixture.variances).max()
    )


def sign_errors(mean: Array, variance: Array, targets: Array) -> Array:
    """The chance that each class's score has the wrong sign; a half if the score is always zero."""
    return np.asarray(ndtr(-targets * mean / (np.sqrt(variance) + ROUNDING)))


class LassoTheory:
    def __init__(self, mixture: Mixture, solver: Solver, intercept: bool) -> None:
        self._solver, self._intercept = solver, intercept
        self._mixture, self._kept = _conditioned(mixture, intercept)
        self._last: dict[tuple[float, float], Array] = {}

    def __call__(self, shares: Array, sizes: Array, lams: Array) -> Steps[Prediction]:
        rows = []
        for index, size in enumerate(sizes):
            rows.append((yield from part(self._at_size(shares, size, lams), index, len(sizes))))
        mean, covariance, errors, converged, selected = (np.stack(each) for each in zip(*rows, strict=True))
        return Prediction(Scores(mean, covariance), converged, selected, errors)

    def weights(self, shares: Array, size: float, lam: float) -> Steps[Weights]:
        if (size, lam) not in self._last:
            yield from self._at_size(shares, size, np.array([lam]))
        found = self._last[size, lam]
        whole = np.zeros((*found.shape[:2], len(self._kept)))
        whole[..., self._kept] = found
        return Weights(*whole)

    def _at_size(self, shares: Array, size: float, lams: Array) -> Steps[tuple[Array, ...]]:
        mixture, targets = self._mixture, coding(len(shares))
        floored = np.maximum(lams, lam_floor(mixture, shares * size, self._intercept))
        each = []
        for index, target in enumerate(targets.T):
            steps = self._solver(mixture, target, shares * size, floored, self._intercept)
            each.append((yield from part(steps, index, targets.shape[1])))
        weights = np.stack([(s.weights.mean, s.weights.spread, s.weights.chance) for s in each], axis=2)
        self._last = {(size, lam): weights[:, index] for index, lam in enumerate(lams.tolist())}
        mean = np.stack([s.mean for s in each], axis=-1)
        variance = np.stack([s.variance for s in each], axis=-1)
        if len(each) == 1:
            covariance, errors = variance[..., None], each[0].class_errors
        else:
            covariance = _joined(mixture, shares, Weights(*weights), targets - mean, variance)
            errors = Scores(mean, covariance).class_errors()
        converged = np.all([s.converged for s in each], axis=0)
        return mean, covariance, errors, converged, weights[2].sum(axis=(1, 2))


def _conditioned(mixture: Mixture, intercept: bool) -> tuple[Mixture, Array]:
    """Without the features that are always zero, and with a trace of variance in the constant ones."""
    # The intercept absorbs any offset, which would only cost digits.
    means = mixture.means - mixture.means[0] * intercept
    total = mixture.variances.mean(axis=0) + means.var(axis=0)
    trace = 1e-8 * np.where(total > 0, total, means[0] ** 2)
    kept = trace > 0
    if mixture.is_diagonal:
        return Mixture(means[:, kept], (mixture.covariances + trace)[:, kept]), kept
    return Mixture(means[:, kept], mixture.covariances[:, kept][..., kept] + np.diag(trace[kept])), kept


def _joined(mixture: Mixture, shares: Array, weights: Weights, residual: Array, variance: Array) -> Array:
    """The covariance between the scores of one class against the rest, lams x k x T x T.

    The mean weights give one part exactly. Around their means, the weights of two scores are as correlated
    as the residuals that drive them, times the share of that noise which thresholding passes on to both.
    """
    fixed = mixture.scores(weights.mean, np.zeros(weights.mean.shape[:-1])).covariance
    loose = np.sqrt((variance - np.einsum("...tt->...t", fixed)).clip(0))
    squares = weights.spread**2 + 1e-300
    passed = (squares * weights.chance**0.25).sum(axis=-1) / squares.sum(axis=-1)
    identity = np.eye(variance.shape[-1])
    coupling = np.maximum(passed[:, :, None] * passed[:, None], identity)
    correlation = identity * np.ones_like(coupling)
    for _ in range(12):
        covariance = fixed + loose[..., None] * loose[..., None, :] * (correlation * coupling)[:, None]
        moments = np.einsum("k,lkcd->lcd", shares, covariance + residual[..., None] * residual[..., None, :])
        norms = np.sqrt(np.einsum("lcc->lc", moments))
        correlation = moments / norms[:, None] / norms[:, :, None]
    return np.asarray(covariance)
