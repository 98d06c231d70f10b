"""Long computations are generators: they yield the share done, so that a caller can stop between steps."""

from collections.abc import Generator
from typing import Any, TypeVar

from numpy.typing import NDArray

from shrinklab.solvers.settings import relay

T = TypeVar("T")
Array = NDArray[Any]
Steps = Generator[float, None, T]


def part(steps: Steps[T], index: int, count: int) -> Steps[T]:
    """`steps` as the part `index` of `count` equal parts."""
    return relay(steps, lambda share: (index + share) / count)
