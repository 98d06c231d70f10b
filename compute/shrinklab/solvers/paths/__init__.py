"""LASSO paths on many subsets of one table's rows: folds, resamples, or all of them."""

from shrinklab.solvers.paths.problem import Floats, Lasso, Path, Rows, Subset
from shrinklab.solvers.paths.solver import PathSolver, compacted, warm_up
from shrinklab.solvers.paths.standardised import Standardised

__all__ = [
    "Floats",
    "Lasso",
    "Path",
    "PathSolver",
    "Rows",
    "Standardised",
    "Subset",
    "compacted",
    "warm_up",
]
