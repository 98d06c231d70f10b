"""What the network is compared with: steps of ISTA and FISTA, and the LASSO in fixed bases.

Each rival gets the lam that is best for the very signals it is scored on, which can only flatter it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shrinklab import sdk
from shrinklab.models.common.lista.data import Data
from shrinklab.models.common.quality import energy
from shrinklab.solvers.bases import Basis
from shrinklab.solvers.lasso import Lasso
from shrinklab.solvers.settings import Method, Settings, Solution, relay
from shrinklab.unfolded.network import Array, Examples
from shrinklab.unfolded.waiting import Work, aside

STEPS = 500
# Shares of the lam at which a typical code is zero. A few hundred plain steps gain only from the first.
_LAMS, _STEP_LAMS = np.geomspace(0.3, 1e-6, 12), 6
# Multiplications by the matrix's entries a step, over all the signals compared.
_WORK = {"drawn": 6e5, "given": 3e6}


@dataclass(frozen=True, eq=False)
class Rivals:
    """Sums of squared errors over the same few test signals."""

    lasso: dict[str, float]
    """By basis."""
    basis: str
    """The best, in which the steps were taken."""
    steps: Array
    by_step: dict[str, Array]
    """For ISTA and FISTA, at `steps`."""

    def steps_to_reach(self, method: str, error: float) -> int | None:
        reached = self.steps[self.by_step[method] <= error]
        return int(reached[0]) if len(reached) else None


@dataclass(frozen=True, eq=False)
class _Basis:
    name: str
    atoms: Array
    """Columns."""
    weights: Array
    orthogonal: bool = True


def compared_signals(data: Data) -> Examples:
    size = data.test.measurements.shape[1] * data.test.targets.shape[1]
    return data.test.spread(int(np.clip(_WORK["drawn" if data.drawn else "given"] / size, 12, 128)))


def compare(device: sdk.Device, data: Data, matrix: Array, few: Examples, depth: int) -> Work[Rivals]:
    mean = data.training.spread(2000).targets.mean(axis=0, dtype=float)
    solvers = [_Solver(device, matrix, basis, few, mean) for basis in (yield from aside(list, _bases(data)))]
    errors = {}
    for solver in solvers:
        errors[solver.basis.name] = yield from solver.least_error()
    best = min(solvers, key=lambda solver: errors[solver.basis.name])
    steps, by_ista = yield from best.by_step("ista", depth)
    _, by_fista = yield from best.by_step("fista", depth)
    return Rivals(errors, best.basis.name, steps, {"ISTA": by_ista, "FISTA": by_fista})


class _Solver:
    """The LASSO in one basis, for a few signals whose training mean is `mean`."""

    def __init__(self, device: sdk.Device, matrix: Array, basis: _Basis, few: Examples, mean: Array) -> None:
        self.basis, self._few, self._mean = basis, few, mean
        measured = matrix @ basis.atoms
        self._lasso = Lasso(device, measured)
        pulls = (few.measurements - matrix @ mean) @ measured
        self._lams = np.outer(_LAMS * (np.median(np.abs(pulls).max(axis=1)) or 1.0), basis.weights)

    def least_error(self) -> Work[float]:
        """Lowers lam, each solve starting from the last, until that has twice in a row not helped."""
        # Starting from the mean signal spares the solver the steps that a large offset would cost.
        codes, errors = np.tile(self._mean @ self.basis.atoms, (len(self._few), 1)), [np.inf]
        for lam in self._lams:
            codes = (yield from self._solve(lam, Settings(tol=1e-11, iterations=STEPS), codes)).codes
            errors.append(self._error(codes))
            if len(errors) > 4 and min(errors[-2:]) > 0.99 * min(errors[:-2]):
                break
        return min(errors)

    def by_step(self, method: Method, depth: int) -> Work[tuple[Array, Array]]:
        """Numbers of steps, and for each the least error over lam."""
        steps, curves = np.unique(np.append(np.geomspace(1, STEPS, 7).round().astype(int), depth)), []
        for lam in self._lams[:_STEP_LAMS]:
            if self.basis.orthogonal:
                truth = self._few.targets @ self.basis.atoms
                history = (yield from self._solve(lam, Settings(method, 0, STEPS), None, truth)).history
                assert history is not None
                steps = history.steps[history.steps > 0]
                curves.append(history.error[history.steps > 0])
                continue
            # The codes' error is not the signals' here, so each number of steps is a solve of its own.
            curves.append(np.empty(len(steps)))
            for index, count in enumerate(steps):
                curves[-1][index] = self._error(
                    (yield from self._solve(lam, Settings(method, 0, int(count)))).codes
                )
        return steps, np.min(curves, axis=0)

    def _solve(
        self, lam: Array, settings: Settings, start: Array | None = None, truth: Array | None = None
    ) -> Work[Solution]:
        watched = 0 if truth is None else len(truth)
        return relay(
            self._lasso.solve(self._few.measurements, lam, settings, start, watched, truth), lambda _: None
        )

    def _error(self, codes: Array) -> float:
        return energy(codes @ self.basis.atoms.T - self._few.targets)


def _bases(data: Data) -> Iterator[_Basis]:
    m, p = data.test.measurements.shape[1], data.test.targets.shape[1]
    if data.dictionary is not None:
        atoms = data.dictionary.shape[1]
        yield _Basis("the true dictionary", data.dictionary, np.ones(atoms), atoms == p)
        return
    yield _Basis("the samples themselves", np.eye(p), np.ones(p))
    if not data.drawn:
        for name, basis in (
            ("cosines", Basis("dct", data.shape)),
            ("wavelets", Basis("wavelet", data.shape).suited_to(m)),
        ):
            yield _Basis(name, basis.atoms(), basis.penalty_weights(0.7), basis.orthonormal)
