"""Refitting on half-samples, for stability selection, and on shuffled targets, for a p-value."""

from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from shrinklab.models.common.tables import folds
from shrinklab.models.lasso_fit.problem import Problem
from shrinklab.models.lasso_fit.validation import Study
from shrinklab.solvers.paths import Floats, PathSolver, Rows, Subset

STABLE = 0.6
NEIGHBOURS = 2


@dataclass(frozen=True, eq=False)
class Stability:
    lam: float
    resamples: int
    shares: Floats
    """How often each feature is kept."""
    nearby: Floats
    """How often it or one of its NEIGHBOURS on either side is."""

    @property
    def stable(self) -> Rows:
        """The stable features, the most often kept first."""
        order = np.argsort(-self.shares, kind="stable")
        return order[self.shares[order] >= STABLE]


def stability(
    solver: PathSolver, problem: Problem, units: Rows, lam: float, resamples: int, rng: np.random.Generator
) -> Generator[float, None, Stability]:
    """Fit complementary halves of the units, at the same penalty per row."""
    p, outputs = problem.features.p, len(problem.targets)
    problem.require_room(resamples, "half-samples")
    fits: list[Subset] = []
    while len(fits) < resamples * outputs:
        for half in folds(units, 2, rng, problem.strata):
            fits += problem.subsets(rows=half)
            yield 0.0
    kept: list[list[Rows]] = [[] for _ in range(resamples)]
    for fraction, paths in solver.solve(fits[: resamples * outputs], [lam]):
        for place, path in paths.items():
            kept[place // outputs].append(path.columns)
        yield fraction
    shares, nearby = np.zeros(p), np.zeros(p)
    for parts in kept:
        columns = np.concatenate(parts)
        # An index that repeats is still counted once.
        shares[columns] += 1
        nearby[np.clip(columns[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS + 1), 0, p - 1)] += 1
    return Stability(lam, resamples, shares / resamples, nearby / resamples)


def shuffled_errors(
    solver: PathSolver, study: Study, units: Rows, rng: np.random.Generator
) -> Generator[float, None, Floats]:
    """The least cross-validated error on the study's grid, for each of the shuffled targets."""
    problem = study.problem
    errors = np.empty(problem.params.permutations)
    for turn in range(len(errors)):
        shuffled = replace(problem, observed=_shuffle(problem.observed, units, rng))
        again = Study(solver, shuffled, [], folds(units, len(study.folds), rng, shuffled.strata))
        for fraction in again.extend(study.lams):
            yield (turn + fraction) / len(errors)
        curve = again.curve()
        assert curve is not None
        errors[turn] = curve.errors[curve.minimum]
    return errors


def _shuffle(observed: Floats, units: Rows, rng: np.random.Generator) -> Floats:
    """Targets move a unit at a time, so that the rows of a unit stay as alike as they are."""
    by_unit = np.empty(units.max() + 1)
    by_unit[units] = observed
    if np.array_equal(by_unit[units], observed):
        return rng.permutation(by_unit)[units]
    sizes = np.bincount(units)[units]
    donors = np.lexsort((rng.random(len(units)), rng.permutation(len(by_unit))[units], sizes))
    shuffled = np.empty_like(observed)
    shuffled[np.lexsort((units, sizes))] = observed[donors]
    return shuffled
