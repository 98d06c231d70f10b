"""LASSO paths on many subsets of one table's rows: folds, resamples, or all of them."""

from shrinklab.solvers.paths.problem import Lasso, Path, Subset
from shrinklab.solvers.paths.solver import PathSolver, warm_up
from shrinklab.solvers.paths.standardised import Standardised

__all__ = ["Lasso", "Path", "PathSolver", "Standardised", "Subset", "warm_up"]
