"""What a run has found, in the form that plots and the report read."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from shrinklab.sdk import Progress
from shrinklab.solvers.settings import relay
from shrinklab.theory.learning import Doubt, best_place
from shrinklab.theory.predictions import Prediction
from shrinklab.theory.steps import Array, Steps

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Evidence:
    """Errors of real fits at one training size, for each lam, with their 90% range."""

    method: str
    size: float
    errors: Array
    low: Array
    high: Array

    def at(self, places: Array | list[int]) -> "Evidence":
        return Evidence(self.method, self.size, self.errors[places], self.low[places], self.high[places])


@dataclass(frozen=True, eq=False)
class Curve:
    """The prediction at the wanted size, for each lam in the user's order."""

    lams: Array
    shares: Array
    prediction: Prediction
    """Of one size."""
    doubt: Doubt
    calibrated: bool

    @property
    def errors(self) -> Array:
        return np.asarray(self.prediction.class_errors[0] @ self.shares)

    @property
    def best(self) -> int:
        order = np.argsort(self.lams)
        return int(order[best_place(self.errors[order])])

    @property
    def label(self) -> str:
        return "Predicted (calibrated)" if self.calibrated else "Predicted"

    def range(self, size: float) -> tuple[Array, Array]:
        return self.doubt.around(self.errors, size, self.errors.min())


def tracked(steps: Steps[T], start: float, end: float, text: str) -> Generator[Progress, None, T]:
    """`steps` as the stretch of a job's progress from `start` to `end`."""
    furthest = 0.0

    def progress(share: float) -> Progress:
        nonlocal furthest
        furthest = max(furthest, share)
        return Progress(start + (end - start) * furthest, text)

    return relay(steps, progress)
