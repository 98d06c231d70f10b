"""An opened file, example, pasted table or array, and the data sets that can be taken from it."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from shrinklab.sdk import Dataset, InputError, Origin
from shrinklab.workspace.reading.contents import Contents, Progress, Request, Variable
from shrinklab.workspace.reading.examples import read_example
from shrinklab.workspace.reading.formats import identify
from shrinklab.workspace.reading.options import ImportOptions
from shrinklab.workspace.reading.selection import select
from shrinklab.workspace.reading.tables import Table, as_table
from shrinklab.workspace.reading.wording import dimensions, listed, quoted

_EXAMPLE = "example:"
_LABEL_WORDS = ("label", "labels", "target", "class", "classes", "y")


@dataclass(frozen=True)
class Pasted:
    """Delimited text as a source."""

    text: str


@dataclass(frozen=True)
class Part:
    """What `FILE::NAME` names."""

    variable: str
    column: str | None = None


def split_source(source: str | os.PathLike[str]) -> tuple[str, str | None]:
    """The absolute path or `example:NAME`, and what follows `::`."""
    pieces = os.fspath(source).split("::")
    if pieces[0].startswith(_EXAMPLE):
        return pieces[0], "::".join(pieces[1:]) or None
    if not pieces[0]:
        raise InputError("The file name is empty.")
    for end in range(1, len(pieces) + 1):
        path = os.path.expanduser("::".join(pieces[:end]))  # noqa: PTH111 (Path raises for unknown users)
        if os.path.exists(path):  # noqa: PTH110 (Path raises for names that are too long)
            return os.path.abspath(path), "::".join(pieces[end:]) or None  # noqa: PTH100 (keeps links' names)
    raise InputError(f"There is no file {pieces[0]}.")


class _Cancelled(BaseException):
    """Carries what the caller's progress function raised through the formats' libraries."""


class Document:
    """Variables are read when first asked for, and only once."""

    def __init__(self, source: Any, options: ImportOptions, progress: Progress | None = None) -> None:
        """`source` is the first half of `split_source`, Pasted text or an array-like."""
        self.options = options
        self.progress = progress
        self.location = source if isinstance(source, str) else None
        self._tables: dict[str, Table] = {}
        self.name, self.format = "the array", "array"
        with self._explained():
            self.contents = self._open(source)
        if not self.contents.variables:
            raise InputError(" ".join([f"{self.name} holds no array or table.", *self.contents.notes]))

    def _open(self, source: Any) -> Contents:
        if isinstance(source, Pasted):
            from shrinklab.workspace.reading.formats.text import text_contents

            self.name, self.format = "Pasted table", "delimited text"
            return text_contents(source.text, Request(Path(self.name), self.options, self._report))
        if self.location is None:
            return Contents({"values": Variable(None, lambda: source)})
        if self.location.startswith(_EXAMPLE):
            self.name, self.format = self.location.removeprefix(_EXAMPLE), "example"
            return read_example(self.name)
        request = Request(Path(self.location), self.options, self._report)
        self.name, self.format = request.name, "a data file"
        read: Callable[[Request], Contents]
        self.format, read = identify(request)
        return read(request)

    def table(self, variable: str) -> Table:
        if variable not in self._tables:
            with self._explained():
                value = self.contents.variables[variable].read()
                table = as_table(value, self.title(Part(variable)), self.options)
            self._tables[variable] = replace(table, notes=(*self.contents.notes, *table.notes))
        return self._tables[variable]

    def locate(self, selector: str | None, *, vector: bool = False) -> Part:
        """What `selector` names or, without one, the obvious matrix (the obvious `vector`)."""
        variables = self.contents.variables
        if selector is None:
            return Part(self._obvious(vector))
        head, _, column = selector.partition("::")
        folded = {name.casefold(): name for name in variables}
        if self.contents.labels:
            folded = dict.fromkeys(_LABEL_WORDS, self.contents.labels) | folded
        if len(variables) == 1:
            # Where a lone sheet or array shares a name with a column, the column is meant.
            only = next(iter(variables))
            if self.table(only).names and self.table(only).find(selector) is not None:
                return Part(only, selector)
        for name, rest in ((selector, ""), (head, column)):
            found = name.strip("/") if name.strip("/") in variables else folded.get(name.casefold())
            if found is not None:
                return Part(found, rest or None)
        candidates = self.candidates(vector=False)
        if len(variables) == 1 or (
            len(candidates) == 1 and self.table(candidates[0]).find(selector) is not None
        ):
            return Part(candidates[0], selector)
        raise InputError(f"{self.name} has nothing named {quoted(selector)}. It holds {self._inventory()}.")

    def candidates(self, *, vector: bool) -> list[str]:
        """The variables that could be meant when none is named, the largest first."""
        labels = self.contents.labels
        if vector and labels:
            return [labels]
        if self.contents.main:
            return [self.contents.main]
        shapes = {name: variable.shape or (2, 2) for name, variable in self.contents.variables.items()}
        ranks = {name: min(2, sum(size > 1 for size in s)) if all(s) else -1 for name, s in shapes.items()}
        wanted = 1 if vector and 1 in ranks.values() else max(ranks.values())
        return sorted((name for name in shapes if ranks[name] == wanted), key=lambda n: -math.prod(shapes[n]))

    def title(self, part: Part) -> str:
        """A short name for the data set."""
        plain = len(self.contents.variables) == 1 or part.variable == self.contents.main
        return "::".join(filter(None, (self.name, None if plain else part.variable, part.column)))

    def dataset(self, part: Part, options: ImportOptions, name: str | None = None) -> Dataset:
        """`options` must parse the file as this document's do."""
        table = self.table(part.variable)
        if part.column is not None:
            table.index(part.column, self.title(Part(part.variable)))
        choice = options if part.column is None else options.but(columns=(part.column,), drop=())
        with self._explained():
            dataset = select(table, name or self.title(part), choice)
        if self.location is None:
            return dataset
        if part.column is None and not (table.names or options.columns):
            # Without names, only these places tell later which columns a model was fitted on.
            given = {table.find(key) for key in (*options.drop, *options.keep)}
            unasked = [str(j) for j, doubt in table.doubts.items() if doubt.left_out and j not in given]
            options = options.but(drop=(*options.drop, *unasked))
        source = self.location + self.title(part).removeprefix(self.name)
        return replace(dataset, origin=Origin(source, options.chosen()))

    def _obvious(self, vector: bool) -> str:
        candidates = self.candidates(vector=vector)
        if len(candidates) > 1:
            raise InputError(
                f"{self.name} holds {self._inventory()}. Name one, as in {self.name}::{candidates[0]}."
            )
        return candidates[0]

    def _inventory(self) -> str:
        variables = self.contents.variables.items()
        return listed(f"{name} ({dimensions(v.shape)})" if v.shape else name for name, v in variables)

    def _report(self, share: float) -> None:
        if self.progress:
            try:
                self.progress(min(share, 1.0))
            except Exception as error:
                raise _Cancelled from error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """The formats' libraries raise nearly every kind of exception on a damaged file."""
        try:
            yield
        except _Cancelled as stop:
            raise stop.__cause__ or stop from None
        except (InputError, ImportError):
            raise
        except MemoryError as error:
            raise InputError(f"{self.name} does not fit in memory. {error}".strip()) from error
        except PermissionError as error:
            raise InputError(f"{self.name} cannot be opened: {error.strerror or error}.") from error
        except Exception as error:
            reason = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
            raise InputError(
                f"{self.name} could not be read as {self.format}; it may be damaged or cut off ({reason})."
            ) from error
