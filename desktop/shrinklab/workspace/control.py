"""What a piece of background work and its owner tell each other."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from shrinklab.opencl import DeviceError
from shrinklab.sdk import InputError


class Cancelled(Exception):
    """Unwinds work whose result is no longer wanted."""


class Control:
    """Progress goes one way, and the wishes to stop or cancel the other."""

    def __init__(self, on_progress: Callable[["Control"], None] | None = None) -> None:
        self._on_progress = on_progress
        self._first: tuple[float, float] | None = None
        self.fraction = 0.0
        self.text = ""
        self.stopping = False
        self.cancelled = False

    def report(self, fraction: float, text: str | None = None) -> None:
        self.fraction = min(max(float(fraction), 0.0), 1.0)
        self.text = self.text if text is None else text
        # The clock starts at the first real progress, after loading and kernel builds.
        if self._first is None and self.fraction > 0:
            self._first = (time.monotonic(), self.fraction)
        if self._on_progress is not None:
            self._on_progress(self)
        self.check()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    @property
    def seconds_left(self) -> float | None:
        if self._first is None or self.fraction <= self._first[1]:
            return None
        since, done = time.monotonic() - self._first[0], self.fraction - self._first[1]
        return since * (1 - self.fraction) / done if since > 0.5 else None


@dataclass(frozen=True)
class Failure:
    """An exception as text, so that it keeps no frames, and no arrays with them, alive."""

    message: str
    field: str | None = None
    details: str = ""
    """The traceback, where the fault is not the user's."""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        if isinstance(error, InputError):
            return cls(str(error), error.field)
        if isinstance(error, DeviceError):
            return cls(str(error))
        if isinstance(error, MemoryError):
            return cls(f"There is not enough memory. {error}".strip())
        return cls(f"{type(error).__name__}: {error}", details="".join(traceback.format_exception(error)))
