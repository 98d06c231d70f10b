"""What a format's reader receives and returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from shrinklab.workspace.reading.options import ImportOptions

Progress = Callable[[float], None]
"""Receives the share done. It may raise to cancel."""

MAX_DEPTH = 32
"""How deep groups, structs and folders may nest."""
MAX_VARIABLES = 100_000


@dataclass(frozen=True)
class Request:
    path: Path
    options: ImportOptions
    progress: Progress

    @property
    def name(self) -> str:
        return self.path.name

    def during(self, start: float, end: float) -> "Request":
        """For a step that takes the progress from `start` to `end`."""
        return replace(self, progress=lambda share: self.progress(start + share * (end - start)))


@dataclass(frozen=True)
class Variable:
    """One array or table of a file, read on demand."""

    shape: tuple[int, ...] | None
    """None where it is known only after reading."""
    read: Callable[[], Any]
    """Returns an array, a sparse array, a pandas table or a Table."""

    @classmethod
    def of(cls, value: Any) -> "Variable":
        return cls(tuple(value.shape), lambda: value)


@dataclass(frozen=True)
class Contents:
    variables: Mapping[str, Variable]
    labels: str | None = None
    """The variable that holds the labels, in formats that have such a thing."""
    notes: tuple[str, ...] = ()
    main: str | None = None
    """The variable that the file's bare name means, if the format can tell."""
