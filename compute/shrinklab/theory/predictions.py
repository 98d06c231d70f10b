"""What every theory gives."""

from collections.abc import Callable
from dataclasses import dataclass

from shrinklab.theory.scores import Scores
from shrinklab.theory.steps import Array, Steps


@dataclass(frozen=True, eq=False)
class Prediction:
    """Averages over training sets, on a grid of sizes x lams."""

    scores: Scores
    class_errors: Array
    """sizes x lams x k."""
    converged: Array
    selected: Array | None = None
    """For the LASSO, the expected number of weights that are not zero."""


@dataclass(frozen=True, eq=False)
class Weights:
    """The distribution of a LASSO's weights over training sets, each T x p."""

    mean: Array
    spread: Array
    chance: Array
    """Of not being zero."""


Theory = Callable[[Array, Array, Array], Steps[Prediction]]
"""(class shares, training sizes, lams) -> the prediction."""
