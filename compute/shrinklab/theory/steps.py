"""Long computations are generators: they yield the share done, so that a caller can stop between steps."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, TypeVar

from numpy.typing import NDArray

T = TypeVar("T")
U = TypeVar("U")
Array = NDArray[Any]
Steps = Generator[float, None, T]


def relayed(work: Generator[Any, None, T], change: Callable[[Any], U]) -> Generator[U, None, T]:
    """`work`, with `change` applied to all that it yields."""
    with closing(work):
        while True:
            try:
                status = next(work)
            except StopIteration as end:
                result: T = end.value
                return result
            yield change(status)


def part(steps: Steps[T], index: int, count: int) -> Steps[T]:
    """`steps` as the part `index` of `count` equal parts."""
    return relayed(steps, lambda share: (index + share) / count)
