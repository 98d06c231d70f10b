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
from shrinklab.solvers.settings import Settings, relay
from shrinklab.unfolded.network import Array, Examples
from shrinklab.unfolded.waiting import Work, aside

STEPS = 500
_LAMS = (0.3, 0.1, 0.03, 0.01, 0.003, 0.001)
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
    errors, best = {}, None
    for basis in (yield from aside(list, _bases(data))):
        measured = matrix @ basis.atoms
        lasso = Lasso(device, measured)
        pulls = (few.measurements - matrix @ mean) @ measured
        lams = [share * (np.median(np.abs(pulls).max(axis=1)) or 1.0) * basis.weights for share in _LAMS]
        # Starting from the mean signal spares the solver the steps that a large offset would cost.
        start = np.tile(mean @ basis.atoms, (len(few), 1))
        errors[basis.name] = np.inf
        for lam in lams:
            solving = lasso.solve(few.measurements, lam, Settings(tol=1e-7, iterations=STEPS), start)
            codes = (yield from relay(solving, lambda _: None)).codes
            errors[basis.name] = min(errors[basis.name], energy(codes @ basis.atoms.T - few.targets))
        if best is None or errors[basis.name] < errors[best[0].name]:
            best = basis, lasso, lams
    assert best is not None
    basis, lasso, lams = best
    by_step = {}
    steps = np.unique(np.append(np.geomspace(1, STEPS, 7).round().astype(int), depth))
    for method in ("ista", "fista"):
        curves = []
        for lam in lams[:-1]:
            if basis.orthogonal:
                settings = Settings(method, 0, max(STEPS, depth))
                solving = lasso.solve(
                    few.measurements, lam, settings, None, len(few), few.targets @ basis.atoms
                )
                history = (yield from relay(solving, lambda _: None)).history
                assert history is not None
                steps = history.steps[history.steps > 0]
                curves.append(history.error[history.steps > 0])
                continue
            # The codes' error is not the signals' here, so each number of steps is a solve of its own.
            curves.append(np.empty(len(steps)))
            for index, count in enumerate(steps):
                solving = lasso.solve(few.measurements, lam, Settings(method, 0, int(count)))
                codes = (yield from relay(solving, lambda _: None)).codes
                curves[-1][index] = energy(codes @ basis.atoms.T - few.targets)
        by_step[method.upper()] = np.min(curves, axis=0)
    return Rivals(errors, basis.name, steps, by_step)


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
