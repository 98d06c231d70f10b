"""What the solvers are asked, and what they answer."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Method = Literal["auto", "ista", "fista"]
T = TypeVar("T")
Y = TypeVar("Y")
Z = TypeVar("Z")


class ScaleError(ValueError):
    """The data are too large or too small for the device's floating-point numbers."""


@dataclass(frozen=True)
class Settings:
    method: Method = "auto"
    tol: float = 1e-10
    """The bound on each signal's duality gap over 1/2 |y|^2. With 0, exactly `iterations` steps are taken."""
    iterations: int | None = None
    """The most steps. Without it, `auto` finishes slow signals by an active-set solve."""
    step: float | None = None
    """For `ista` and `fista`; by default 1 / |A|^2."""
    positive: bool = False

    @property
    def limit(self) -> int:
        if self.iterations is not None:
            return self.iterations
        return 100 if self.tol == 0 else 2_000 if self.method == "auto" else 50_000


@dataclass(frozen=True, eq=False)
class History:
    """The course of the first `signals` signals. One that has stopped keeps its last values."""

    signals: int
    steps: NDArray[np.int64]
    objective: NDArray[np.float64]
    """Summed over the signals."""
    gap: NDArray[np.float64]
    """The worst signal's."""
    error: NDArray[np.float64]
    """The squared distance from the true codes, summed over the signals."""


@dataclass(frozen=True, eq=False)
class Solution:
    codes: NDArray[Any]
    gaps: NDArray[np.float64]
    """For each signal, in float64: the duality gap over 1/2 |y|^2."""
    objectives: NDArray[np.float64]
    steps: NDArray[np.int64]
    nonzeros: NDArray[np.int64]
    history: History | None = None


class Status(Protocol):
    """A solve under way."""

    fraction: float

    def history(self) -> History | None: ...

    def latest(self, count: int) -> NDArray[Any]:
        """The codes of the first `count` signals as they stand."""

    def stop(self) -> None:
        """Take no more steps. The solve still checks what it has, and returns it."""


def relay(work: Generator[Y, None, T], convert: Callable[[Y], Z]) -> Generator[Z, None, T]:
    """`yield from work`, converting what it yields."""
    while True:
        try:
            item = next(work)
        except StopIteration as end:
            result: T = end.value
            return result
        yield convert(item)


def complete(work: Generator[Any, None, T]) -> T:
    """Run a solver to its end, without looking at its progress."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            result: T = end.value
            return result
