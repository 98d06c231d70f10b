"""What a plugin declares for a file format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Reader:
    """A file format. Choosing columns, cutting, checks and the import dialog then work as for any other."""

    name: str
    suffixes: tuple[str, ...]
    """File endings with their dot, such as `.spc`. They take precedence over the built-in formats."""
    read: Callable[[Path], Mapping[str, Any]]
    """The file's variables by name: arrays, sparse arrays or pandas tables, with samples as rows.

    It should call `require_memory` before it allocates what a file declares. Any exception is shown to
    the user as the reason why the file could not be read.
    """
