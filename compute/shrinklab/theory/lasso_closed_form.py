"""The LASSO's fixed point for diagonal covariances, where every weight is a soft-thresholded Gaussian.

With c_l = n_l / (1 + k_l) and the pulls a_l = c_l (y_l - m_l), weight j is S_lam(z_j) / H_j, where
H = sum c_l S_l and z ~ N(sum a_l mu_l, sum c_l ((y_l - m_l)^2 + q_l) / (1 + k_l) S_l).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from shrinklab.theory.fixed_points import iterate
from shrinklab.theory.lasso import Solution, sign_errors
from shrinklab.theory.mixtures import Mixture
from shrinklab.theory.predictions import Weights
from shrinklab.theory.scores import density
from shrinklab.theory.steps import Array, Steps

# With fewer features selected than this, one fit's error strays from that of the average scores.
_FEW = 25
_DRAWS = 128
# A typical mean squared residual, to start from.
_RESIDUAL = 0.5


def shrunk_moments(mean: Array, spread: Array, threshold: Array) -> tuple[Array, Array, Array, Array]:
    """E S_t(z), P(|z| > t), E S_t(z)^2 and that chance's slope in the mean, for z ~ N(mean, spread^2)."""
    inverse = 1 / spread
    (first, chance, second, edge), opposite = (
        _beyond((side - threshold) * inverse) for side in (mean, -mean)
    )
    first -= opposite[0]
    chance += opposite[1]
    second += opposite[2]
    edge -= opposite[3]
    return first * spread, chance, second * spread * spread, edge * inverse


def _beyond(excess: Array) -> tuple[Array, Array, Array, Array]:
    """The same for max(Z + excess, 0), Z standard normal."""
    chance, edge = ndtr(excess), density(excess)
    first = excess * chance + edge
    return first, chance, excess * first + chance, edge


@dataclass(frozen=True)
class ClosedForm:
    """A `Solver`. Given a seed, the errors of sparse fits are averaged over drawn weights."""

    seed: int | None = None

    def __call__(
        self, mixture: Mixture, targets: Array, sizes: Array, lams: Array, intercept: bool
    ) -> Steps[Solution]:
        problems = _Problems(mixture, targets, sizes, lams, intercept)
        start = _rough_start(mixture, sizes, lams)
        _, converged = yield from iterate(problems.update, start, 1e-4, 3000, mixing=0.8)
        errors = sign_errors(problems.mean, problems.variance, targets)
        if self.seed is not None:
            errors += problems.sparse_correction(np.random.default_rng(self.seed))
        first, chance, second = problems.moments[..., problems.kinds]
        weights = Weights(first, np.sqrt((second - first**2).clip(0)), chance)
        return Solution(problems.mean, problems.variance, weights, converged, errors.clip(0, 1))


def _rough_start(mixture: Mixture, sizes: Array, lams: Array) -> Array:
    """The fixed points if all features were alike and pure noise, traced by the threshold over the noise."""
    n, p = sizes.sum(), mixture.means.shape[1]
    ratios = np.geomspace(0.01, 6, 100)
    _, chance, second, _ = shrunk_moments(np.zeros(1), np.ones(1), ratios)
    kept, squares = (1 - chance * p / n).clip(1e-4), _RESIDUAL / (1 - second * p / n).clip(0.02)
    traced = np.log(ratios * kept * np.sqrt(squares * np.exp(np.log(sizes @ mixture.covariances).mean())))
    found = [
        np.interp(np.log(lams + 1e-300), np.maximum.accumulate(traced), np.log(each))
        for each in (squares, 1 / kept)
    ]
    return np.repeat(found, len(sizes), axis=0).T


class _Problems:
    """One problem for each lam, with what the last update found."""

    def __init__(self, mixture: Mixture, targets: Array, sizes: Array, lams: Array, intercept: bool) -> None:
        # Features with the same moments, such as the many without signal, are solved once and counted.
        columns = np.ascontiguousarray(np.concatenate([mixture.means, mixture.covariances]).T)
        _, firsts, self.kinds, self._copies = np.unique(
            columns.view(f"V{columns[0].nbytes}")[:, 0], True, True, True
        )
        self._means, self._variances = mixture.means[:, firsts], mixture.covariances[:, firsts]
        self._all_means, self._all_variances = (
            (self._means * self._copies).T,
            (self._variances * self._copies).T,
        )
        self._targets, self._sizes, self._lams, self._intercept = targets, sizes, lams[:, None], intercept
        k, p = self._means.shape
        self._pairs = (self._means[:, None] * self._all_means.T).reshape(k * k, p).T
        self._centre = sizes @ targets / sizes.sum() * intercept
        self.mean, self.variance = np.full((len(lams), k), self._centre), np.zeros((len(lams), k))
        self.moments = np.zeros((3, len(lams), p))
        self._pulls, self._unknowns = np.zeros((len(lams), k)), np.zeros((len(lams), 2 * k))

    def _fields(self, unknowns: Array) -> tuple[Array, Array, Array]:
        """c, the spread of z, and H."""
        k = len(self._sizes)
        squares, factor = np.exp(unknowns[:, :k].clip(-70, 70)), np.exp(unknowns[:, k:].clip(0, 30))
        counts = self._sizes / factor
        return counts, np.sqrt((counts * squares / factor) @ self._variances), counts @ self._variances

    def update(self, rows: Array, unknowns: Array) -> Steps[Array]:
        counts, spread, curvature = self._fields(unknowns)
        pulls = counts * (self._targets - self.mean[rows])
        if self._intercept:
            pulls -= counts * (pulls.sum(axis=1) / counts.sum(axis=1))[:, None]
        pulls, moments = yield from self._balance(pulls, counts, spread, curvature, self._lams[rows])
        inverse, residual = 1 / curvature, pulls / counts
        first, chance, second = moments
        first *= inverse
        second *= inverse * inverse
        self.mean[rows], self.variance[rows] = self._targets - residual, second @ self._all_variances
        self.moments[:, rows], self._pulls[rows], self._unknowns[rows] = moments, pulls, unknowns
        factor = 1 + (chance * inverse) @ self._all_variances
        return np.asarray(np.log(np.hstack([residual**2 + self.variance[rows] + 1e-30, factor])))

    def _balance(
        self, pulls: Array, counts: Array, spread: Array, curvature: Array, lams: Array
    ) -> Steps[tuple[Array, Array]]:
        """The pulls that agree with the score means which they cause, and the moments of S_lam(z) there.

        They minimise sum a^2 / 2c - a'y + sum E S_lam(z)^2 / 2H, which is convex: Newton with backtracking.
        A step that hardly moves z is the last, and the moments follow it by their derivatives.
        """
        count, k = pulls.shape
        result, step = np.empty((3, *spread.shape)), np.zeros_like(pulls)
        lowest, rows = np.full(count, np.inf), np.arange(count)
        for _ in range(200):
            at, inverse = pulls[rows], 1 / curvature[rows]
            first, chance, second, tilt = shrunk_moments(at @ self._means, spread[rows], lams[rows])
            value = (at * (at / counts[rows] / 2 - self._targets)).sum(1) + (
                second * inverse
            ) @ self._copies / 2
            gradient = at / counts[rows] - self._targets + (first * inverse) @ self._all_means
            hessian = ((chance * inverse) @ self._pairs).reshape(-1, k, k) + np.eye(k) / counts[rows, None]
            newton = _newton_step(hessian, gradient, self._intercept)
            shift = newton @ self._means
            small = (np.abs(shift) <= 0.2 * spread[rows]).all(axis=1)
            worse = (value > lowest[rows] + 1e-12 * np.abs(value)) & ~small
            moved = first + chance * shift
            second += shift * (first + moved)
            result[0, rows], result[2, rows] = moved, np.maximum(second, 0)
            result[1, rows] = np.clip(chance + tilt * shift, 0, 1)
            step[rows] = np.where(worse[:, None], step[rows] / 2, newton)
            pulls[rows] += np.where(worse[:, None], -step[rows], newton)
            lowest[rows] = np.minimum(value, lowest[rows])
            rows = rows[~small]
            if not len(rows):
                break
            yield 0.0
        return pulls, result

    def sparse_correction(self, rng: np.random.Generator) -> Array:
        """The mean of each drawn classifier's own error, less the error of their pooled scores."""
        correction = np.zeros_like(self.mean)
        chances = self.moments[1][:, self.kinds]
        selected = chances.sum(axis=1)
        rows = np.flatnonzero((selected < _FEW) & (selected > 1e-9))
        if not len(rows):
            return correction
        likely = np.argsort(-chances[rows].max(axis=0))[:4000]
        likely = self.kinds[likely[: max(1, np.count_nonzero(chances[rows].max(axis=0) > 1e-4))]]
        normal = rng.standard_normal((_DRAWS // 2, len(likely)), np.float32)
        normal = np.concatenate([normal, -normal])
        centred = self._means - self._intercept * (self._sizes @ self._means) / self._sizes.sum()
        means, variances = np.empty((2, len(rows), _DRAWS, len(self._sizes)))
        _, spreads, curvatures = self._fields(self._unknowns[rows])
        fields = np.stack([self._pulls[rows] @ self._means, spreads, curvatures], axis=1)[..., likely]
        for index, (row, (field, spread, curvature)) in enumerate(zip(rows, fields, strict=True)):
            # In units of its own noise, each field is safe in single precision.
            limit, unit = (self._lams[row] / spread).clip(max=1e30).astype(np.float32), spread / curvature
            drawn = normal + (field / spread).astype(np.float32)
            drawn -= np.minimum(np.maximum(drawn, -limit), limit)
            means[index] = drawn @ (centred[:, likely] * unit).T.astype(np.float32)
            variances[index] = drawn**2 @ (self._variances[:, likely] * unit**2).T.astype(np.float32)
        own = sign_errors(self._centre + means, variances, self._targets).mean(axis=1)
        together = sign_errors(self._centre + means.mean(axis=1), variances.mean(axis=1), self._targets)
        correction[rows] = own - together
        return correction


def _newton_step(hessian: Array, gradient: Array, keep_sum: bool) -> Array:
    """Minimises each quadratic; an intercept adds the condition that the step sums to zero."""
    solved = np.linalg.solve(hessian, np.stack([-gradient, np.ones_like(gradient)], axis=-1))
    step, along = solved[..., 0], solved[..., 1]
    if keep_sum:
        step = step - along * (step.sum(axis=1) / along.sum(axis=1))[:, None]
    return np.asarray(step)
