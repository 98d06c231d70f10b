"""Long computations are generators: they yield the share done, so that a caller can stop between steps."""

from collections.abc import Generator
from typing import Any, TypeVar

from numpy.typing import NDArray

T = TypeVar("T")
Array = NDArray[Any]
Steps = Generator[float, None, T]


def part(steps: Steps[T], index: int, count: int) -> Steps[T]:
    """`steps` as the part `index` of `count` equal parts."""
    while True:
        try:
            share = next(steps)
        except StopIteration as end:
            result: T = end.value
            return result
        yield (index + share) / count


def finish(steps: Steps[T]) -> T:
    """Run to the end and return the result."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: T = end.value
            return result
