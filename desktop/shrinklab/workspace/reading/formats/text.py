"""Delimited text: `layout` finds the table, `fields` parses it, and this puts the two together."""

import csv
import re
from dataclasses import replace
from itertools import dropwhile

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk import InputError, require_memory
from shrinklab.workspace.reading.columns import Grid, table_from_grid
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.fields import read_grid
from shrinklab.workspace.reading.formats.layout import find_layout, find_sample
from shrinklab.workspace.reading.formats.lines import Sample, join_rows, ragged_error, split_rows
from shrinklab.workspace.reading.formats.streams import read_text, with_line_feeds
from shrinklab.workspace.reading.tables import Table

MAX_COLUMNS = 1_000_000

_BYTES_A_COLUMN = 4000


def read(request: Request) -> Contents:
    def table() -> Table:
        text, encoding = read_text(request.during(0, 0.2), 4)
        found = parse_table(text, request.during(0.2, 1))
        return replace(found, guesses={**found.guesses, "encoding": encoding})

    return Contents({"table": Variable(None, table)})


def text_contents(text: str, request: Request) -> Contents:
    return Contents(
        {
            "table": Variable(
                None, lambda: parse_table(with_line_feeds(text.encode(errors="replace")), request)
            )
        }
    )


def parse_table(text: bytes, request: Request) -> Table:
    options = request.options
    # Lines are emptied, not removed, so that messages still count them.
    if declared := re.match(rb'"?sep=([\t -~])"?(?=\r?\n)', text):
        text, options = (
            text[declared.end() :],
            options.but(delimiter=options.delimiter or declared[1].decode()),
        )
    if options.skip_rows:
        lines = text.split(b"\n", options.skip_rows)
        text = b"\n" * (len(lines) - 1) + (lines[-1] if len(lines) > options.skip_rows else b"")
    try:
        sample = find_sample(text, options)
        if options.transpose and sample.rows:
            turned = _transposed(text, sample, request.during(0, 0.8))
            rest = replace(request.during(0.8, 1), options=options.but(delimiter=","))
            table = _parse(turned, Sample(turned, ","), rest)
            table = replace(table, shape=table.shape[::-1])
        else:
            table = _parse(text, sample, request)
    except csv.Error:
        raise InputError(
            f"{request.name} has a cell of over {csv.field_size_limit():,} characters. A quotation mark may "
            "be left open, or the import option delimiter may need setting."
        ) from None
    return replace(table, guesses={**table.guesses, "delimiter": sample.delimiter})


def _parse(text: bytes, sample: Sample, request: Request) -> Table:
    name = request.name
    layout = find_layout(text, sample, request.options, name)
    if layout.width > MAX_COLUMNS:
        raise InputError(f"{name} has {layout.width:,} columns; the limit for text is {MAX_COLUMNS:,}.")
    require_memory(_BYTES_A_COLUMN * layout.width, f"Reading the {layout.width:,} columns of {name}")
    grid = read_grid(text, layout, request)
    titles, notes = layout.names or [""] * layout.width, layout.notes
    kept = list(range(layout.width))
    if not request.options.empty_columns:
        kept = [j for j in kept if titles[j].strip() or not _is_empty(grid, j)]
    has_blanks = len(kept) < layout.width
    if not kept or not len(grid.numbers):
        raise InputError(f"{name} has no rows of values.")
    if (
        layout.names
        and len(kept) > 1
        and not titles[kept[0]].strip()
        and _are_row_names(grid.column(kept[0]))
    ):
        kept, notes = kept[1:], [*notes, "The unnamed first column holds row names. It was left out."]
    names = [titles[j] for j in kept]
    is_named = layout.names and names != [str(j) for j in range(len(kept))]
    table = table_from_grid(
        grid.take(kept), names if is_named else None, name, request.options, layout.decimal
    )
    guesses = {
        "header": layout.names is not None,
        "decimal": layout.decimal or ".",
        "empty_columns": has_blanks,
    }
    return replace(table, notes=(*notes, *table.notes), guesses=guesses)


def _transposed(text: bytes, sample: Sample, request: Request) -> bytes:
    """Turned before the cells get types, so that a row of labels becomes a column of labels."""
    require_memory(20 * len(text), f"Transposing {request.name}")
    grid: list[list[str]] = []
    rows = split_rows(text, sample.delimiter)
    for row in dropwhile(lambda row: row.is_comment or row.filled == 1 < sample.filled - 1, rows):
        request.progress(row.end / len(text))
        # R writes no name above its row names.
        grid.append(["", *row.cells] if not grid and len(row.cells) == sample.width - 1 else row.cells)
        if len(grid[-1]) != sample.width:
            raise ragged_error(text, row, sample.width, request.name)
    return join_rows(zip(*grid, strict=True))


def _is_empty(grid: Grid, j: int) -> bool:
    column = grid.column(j)
    if j in grid.mixed:
        return not any(cell and str(cell).strip() for cell in column)
    return bool(np.isnan(column[:1]).all() and np.isnan(column).all())


def _are_row_names(column: NDArray[np.generic]) -> bool:
    """Numbers may come again, as they do where pandas has joined tables."""
    if column.dtype.kind == "O":
        return len(set(column)) == len(column)
    return np.array_equal(column, np.rint(column)) and len(np.unique(column)) > len(column) / 5
