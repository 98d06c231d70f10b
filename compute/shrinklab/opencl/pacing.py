"""Sizing launches by time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Pacer:
    """Chooses how many units of work (steps, rows, batches) go between two waits for the device.

    Stretches of about `seconds` keep cancelling quick and stay far below the 2 s after which Windows
    resets a busy GPU. A result must never depend on where the stretches end.
    """

    def __init__(self, first: int = 1, seconds: float = 0.08) -> None:
        self.size = max(first, 1)
        self._seconds = seconds

    @contextmanager
    def stretch(self, remaining: int) -> Iterator[int]:
        """Give the units to do now; the block does them and waits for the device."""
        units = min(self.size, remaining)
        start = time.perf_counter()
        yield units
        fitting = units * self._seconds / max(time.perf_counter() - start, 1e-6)
        self.size = max(1, int(min(fitting, 8 * self.size)))
