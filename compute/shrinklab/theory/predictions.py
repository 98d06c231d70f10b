"""What every theory gives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shrinklab.theory.scores import Scores
from shrinklab.theory.steps import Array, Steps


@dataclass(frozen=True, eq=False)
class Prediction:
    """Averages over training sets, on a grid of sizes x lams."""

    scores: Scores
    converged: Array
    selected: Array | None = None
    """For the LASSO, the expected number of weights that are not zero."""
    errors: Array | None = None
    """Each class's error, where the theory knows it better than the average scores tell it."""

    @cached_property
    def class_errors(self) -> Array:
        """sizes x lams x k."""
        return self.scores.class_errors() if self.errors is None else self.errors

    def rows(self, places: slice | list[int]) -> "Prediction":
        return self._pick((places,))

    def lams(self, places: Array) -> "Prediction":
        return self._pick((slice(None), places))

    def _pick(self, index: tuple[Any, ...]) -> "Prediction":
        selected = None if self.selected is None else self.selected[index]
        return Prediction(self.scores[index], self.converged[index], selected, self.class_errors[index])


@dataclass(frozen=True, eq=False)
class Weights:
    """The distribution of a LASSO's weights over training sets, each T x p."""

    mean: Array
    spread: Array
    chance: Array
    """Of not being zero."""


Theory = Callable[[Array, Array, Array], Steps[Prediction]]
"""(class shares, training sizes, lams) -> the prediction."""
