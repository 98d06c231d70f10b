"""Staying responsive during long calls into NumPy."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import ParamSpec, TypeAlias, TypeVar

T = TypeVar("T")
P = ParamSpec("P")

Work: TypeAlias = Generator[None, None, T]
"""A computation that yields often, so that it can be abandoned, and returns a T."""


def aside(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Work[T]:
    """Call `function`, which must not use a device, on another thread, and yield while it works."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(function, *args, **kwargs)
    pool.shutdown(wait=False)
    while not wait([future], 0.05).done:
        yield
    yield
    return future.result()
