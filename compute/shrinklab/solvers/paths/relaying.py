"""Passing on the progress of work that is a generator."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

Inner = TypeVar("Inner")
Outer = TypeVar("Outer")
T = TypeVar("T")


def relay(work: Generator[Inner, None, T], report: Callable[[Inner], Outer]) -> Generator[Outer, None, T]:
    """Like `yield from work`, with each value put through `report`."""
    with closing(work):
        while True:
            try:
                value = next(work)
            except StopIteration as stop:
                result: T = stop.value
                return result
            yield report(value)
