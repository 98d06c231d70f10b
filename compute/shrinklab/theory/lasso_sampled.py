"""The LASSO's fixed point for any covariances, with the weights' distribution sampled on the device.

Each draw solves min 1/2 w'Hw - (h + xi)'w + lam |w|_1, where, with c_l = n_l / (1 + k_l),
H = sum c_l (S_l + mu_l mu_l'), h = sum c_l y_l mu_l and xi ~ N(0, sum c_l R_l / (1 + k_l) S_l).
"""

from dataclasses import dataclass

import numpy as np

from shrinklab.opencl import Device
from shrinklab.solvers.lasso import GramLasso
from shrinklab.solvers.settings import Settings, relay
from shrinklab.theory.fixed_points import iterate
from shrinklab.theory.lasso import Solution, sign_errors
from shrinklab.theory.mixtures import Mixture
from shrinklab.theory.predictions import Weights
from shrinklab.theory.resolvents import positive_inverse
from shrinklab.theory.steps import Array, Steps, part

_DRAWS = 128
# The work spent on inverting supports at each iteration, in cubes of their size.
_PROBE_WORK = 2e6
_SETTINGS = Settings(tol=1e-4, iterations=1000)


@dataclass(frozen=True)
class Sampled:
    """A `Solver`. It follows the lams downwards, each fixed point starting from the last."""

    device: Device
    seed: int

    def __call__(
        self, mixture: Mixture, targets: Array, sizes: Array, lams: Array, intercept: bool
    ) -> Steps[Solution]:
        draws = _Draws(self.device, mixture, targets, sizes, intercept, np.random.default_rng(self.seed))
        distinct, places = np.unique(-lams, return_inverse=True)
        found, (unknowns, slope) = [], np.zeros((2, 1, 2 * len(sizes)))
        for index, lam in enumerate(-distinct):
            fall, draws.lam, last = draws.lam - lam, lam, unknowns
            # A change is amplified about 1 + k times in the solution, where 1% is lost in sampling noise.
            tolerance = max(0.01 / np.exp(last[0, len(sizes) :].max()), 2e-3) if index else 2e-3
            steps = iterate(draws.update, last + np.clip(slope * fall, -0.3, 0.3), tolerance, 100, mixing=0.9)
            unknowns, converged = yield from part(steps, index, len(distinct))
            slope = (unknowns - last) / fall if index else slope
            found.append((*draws.summary(), converged[0]))
        mean, variance, errors, *weights, converged = (
            np.array(each)[places] for each in zip(*found, strict=True)
        )
        return Solution(mean, variance, Weights(*weights), converged, errors)


class _Draws:
    """The same antithetic noise at every iteration, and the weights that it last gave."""

    def __init__(
        self,
        device: Device,
        mixture: Mixture,
        targets: Array,
        sizes: Array,
        intercept: bool,
        rng: np.random.Generator,
    ) -> None:
        self._device, self._mixture, self._targets, self._sizes = device, mixture, targets, sizes
        self._intercept = intercept
        k, p = mixture.means.shape
        # Few features average out less of the noise, but cost less too.
        count = _DRAWS * int(np.clip(100 // p, 1, 8))
        half = np.array([mixture.noise(label, count // 2, rng) for label in range(k)])
        self._noise = np.concatenate([half, -half], axis=1)
        self._covariances = mixture.covariances
        if mixture.is_diagonal:
            self._covariances = mixture.covariances[:, None] * np.eye(p)
        self._weights = np.zeros((count, p))
        self._means = self._variances = np.zeros((count, k))
        self.lam = 0.0

    def update(self, rows: Array, unknowns: Array) -> Steps[Array]:
        squares, factor = np.exp(unknowns).reshape(2, -1)
        counts = self._sizes / factor
        average = self._intercept * counts / counts.sum()
        means, centre = self._mixture.means - average @ self._mixture.means, average @ self._targets
        gram = np.tensordot(counts, self._covariances, 1) + (means.T * counts) @ means
        sides = (counts * (self._targets - centre)) @ means
        sides = sides + np.tensordot(np.sqrt(counts * squares / factor), self._noise, 1)
        scales = np.sqrt(gram.diagonal())
        gram = gram / scales / scales[:, None]
        with self._device.scope():
            solver = GramLasso(self._device, gram)
            work = solver.solve(sides / scales, self.lam / scales, _SETTINGS, self._weights * scales)
            self._weights = (yield from relay(work, lambda _: 0.0)).codes / scales
        self._means = self._weights @ means.T + centre
        self._variances = np.einsum("kdp,dp->dk", self._mixture.spread_of(self._weights), self._weights)
        squares = (self._targets - self._means.mean(axis=0)) ** 2 + self._variances.mean(axis=0)
        return np.asarray(np.log([[*(squares + 1e-30), *(1 + self._leverages(gram, scales))]]))

    def _leverages(self, gram: Array, scales: Array) -> Array:
        """E tr(S_l[a, a] H[a, a]^-1) over the supports a.

        Per selected feature this trace hardly differs between draws, so a few of them give that ratio.
        """
        supports = self._weights != 0
        counts = supports.sum(axis=1)
        probes = np.flatnonzero(counts)[: int(np.clip(_PROBE_WORK / (counts.mean() ** 3 + 1), 1, 8))]
        traces = np.zeros(len(self._sizes))
        for draw in probes:
            chosen = np.flatnonzero(supports[draw])
            inverse = positive_inverse(gram[chosen][:, chosen] + 1e-9 * np.eye(len(chosen)))
            inverse /= np.outer(scales[chosen], scales[chosen])
            traces += [np.vdot(each[chosen][:, chosen], inverse) for each in self._covariances]
        return np.asarray(traces * counts.mean() / max(counts[probes].sum(), 1))

    def summary(self) -> tuple[Array, ...]:
        errors = sign_errors(self._means, self._variances, self._targets)
        averaged = (self._means, self._variances, errors, self._weights)
        return (
            *(each.mean(axis=0) for each in averaged),
            self._weights.std(axis=0),
            (self._weights != 0).mean(0),
        )
