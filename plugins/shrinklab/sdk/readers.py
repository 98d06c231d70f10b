"""What a plugin declares for a file format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Reader:
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Path], Mapping[str, Any]]
    """The file's variables by name: arrays, sparse arrays or pandas tables."""
