"""The path on all rows and the held-out scores of every fold, on a grid that can grow."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from shrinklab.models.lasso_fit.problem import Problem
from shrinklab.models.lasso_fit.selection import Curve, error_curve
from shrinklab.sdk import require_memory
from shrinklab.solvers.paths import Floats, Path, PathSolver, Rows, Subset

PER_DECADE = 25
MOST_DECADES = 8
# A tolerance below this may be out of float64's reach, which is no reason to discard a point.
_ROUNDING_GAP = 1e-11


def grid(lam_max: float, first: int, count: int) -> Floats:
    """Points `first`, `first + 1`, ... of the automatic grid, which falls from `lam_max`."""
    return lam_max * 10.0 ** (-np.arange(first, first + count) / PER_DECADE) if lam_max else np.zeros(1)


class Study:
    """`whole` are the fits on all rows, and `folds` the held-out rows. Lams are added in falling order."""

    def __init__(
        self, solver: PathSolver, problem: Problem, whole: Sequence[Subset], folds: Sequence[Rows]
    ) -> None:
        self.problem, self.folds = problem, folds
        self._solver, self._fits, self._whole = solver, list(whole), len(whole)
        n, outputs = problem.features.n, len(problem.targets)
        problem.require_room(len(folds), "folds")
        self.lams: Floats = np.empty(0)
        self.paths: list[Path] = []
        """One for each output."""
        self.scores: Floats = np.empty((n if folds else 0, 0, outputs))
        """Held-out scores, rows x lams x outputs."""
        self.centres: Floats = np.zeros((n, outputs))
        """The score that each row's fold gives with no feature."""
        self._finished = np.empty(0, bool)
        self._solved = np.zeros(len(folds), np.intp)

    def extend(self, lams: Floats) -> Generator[float, None, None]:
        """Solve every fit at `lams`; yields the share done."""
        problem, outputs, old = self.problem, len(self.problem.targets), len(self.lams)
        size = (old + len(lams)) * outputs * (3 * len(self.scores) + 2 * problem.features.p)
        require_memory(8 * size, f"A path of {old + len(lams):,} lambdas")
        for held in self.folds if not old else ():
            self._fits += problem.subsets(held=held)
            yield 0.0
        self.lams = np.append(self.lams, lams)
        self.scores = np.append(self.scores, np.zeros((len(self.scores), len(lams), outputs)), axis=1)
        self._finished = np.append(self._finished, np.ones(len(lams), bool))
        self._solved[:] = 0
        whole: dict[int, Path] = {}
        for fraction, paths in self._solver.solve(tuple(self._fits), lams):
            for place, path in paths.items():
                fit = self._fits[place] = replace(self._fits[place], start=path.at([-1]))
                self._finished[old:] &= path.gaps <= max(problem.params.tol, _ROUNDING_GAP)
                if fit.held is None:
                    whole[place] = self.paths[place].followed_by(path) if old else path
                    if len(whole) == outputs:
                        self.paths = [whole[output] for output in range(outputs)]
                    continue
                fold, output = divmod(place - self._whole, outputs)
                self.scores[fit.held, old:, output] = path.predict(problem.features.values, fit.held)
                self.centres[fit.held, output] = path.centre
                self._solved[fold] += 1
            yield fraction

    def curve(self) -> Curve | None:
        """The error curve over the folds that have been solved so far, if there are any."""
        done = np.flatnonzero(self._solved == len(self.problem.targets))
        if not len(done):
            return None
        weights = self.problem.choosing_weights
        losses = self.problem.losses(self.scores)
        return error_curve(
            self.lams, losses, weights, [self.folds[fold] for fold in done.tolist()], self._finished
        )

    def next_lams(self, lam_max: float) -> Floats:
        """More of the automatic grid; none once the optimum is inside it or the fit has stopped changing.

        Where supports can be large the grid comes in short stretches, since small lams then cost the most.
        """
        done, small = len(self.lams), self.problem.has_small_supports
        if not done:
            return grid(lam_max, 0, 2 * PER_DECADE + 1 if small else 16)
        curve = self.curve()
        assert curve is not None
        more = grid(lam_max, done, PER_DECADE if small else 7)
        if not lam_max or done > MOST_DECADES * PER_DECADE or np.isnan(curve.errors[-3:]).all():
            return more[:0]
        # An error rate can lie flat while the scores still improve.
        misses = self.scores - self.problem.targets.T[:, None]
        squares = np.einsum("i,ilo,ilo->l", self.problem.row_weights, misses, misses)
        best = max(curve.minimum, int(np.argmin(np.where(self._finished, squares, np.inf))))
        if done <= 2 * PER_DECADE:
            risen = curve.errors[-1] > curve.errors[curve.minimum] + curve.spreads[curve.minimum]
            return more[:0] if risen and best < done - 5 else more
        moved = np.linalg.norm(self.scores[:, -1] - self.scores[:, -6])
        settled = moved <= 1e-4 * np.linalg.norm(self.scores[:, -1] - self.centres)
        return more[:0] if best < done - 5 or settled else more


def polished(
    solver: PathSolver, fits: Sequence[Subset], starts: Sequence[Path], lam: float
) -> Generator[float, None, list[Path]]:
    """The model at `lam` from the nearest points of `starts`, solved well past the usual tolerance.

    On correlated columns a gap that suits the error curve still leaves the coefficients visibly off.
    """
    point = int(np.argmin(np.where(starts[0].lams >= lam, starts[0].lams, np.inf)))
    models = [start.at([point]) for start in starts]
    tight = min(solver.lasso.tol, 1e-10)
    if all(model.lams[0] == lam and model.gaps[0] <= tight for model in models):
        return models
    warm = [replace(fit, start=model) for fit, model in zip(fits, models, strict=True)]
    for fraction, paths in solver.solve(warm, [lam], tight):
        for output, path in paths.items():
            if models[output].lams[0] != lam or path.gaps[0] < models[output].gaps[0]:
                models[output] = path
        yield fraction
    return models
