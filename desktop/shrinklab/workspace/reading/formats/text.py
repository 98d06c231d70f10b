"""Delimited text. Arrow parses the cells, once `layout` has found the table."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from shrinklab.sdk import InputError, require_memory
from shrinklab.workspace.reading import cells
from shrinklab.workspace.reading.columns import table_from_columns
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.layout import (
    Layout,
    find_delimiter,
    find_layout,
    join_rows,
    split_rows,
)
from shrinklab.workspace.reading.formats.streams import plain_lines, read_text
from shrinklab.workspace.reading.options import ImportOptions
from shrinklab.workspace.reading.tables import Table
from shrinklab.workspace.reading.wording import counted, listed, quoted

MAX_COLUMNS = 1_000_000

_SLICE_CHARACTERS = 1 << 24
_BYTES_A_COLUMN = 4000
_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)


def read(request: Request) -> Contents:
    def table() -> Table:
        text, encoding = read_text(replace(request, progress=lambda share: request.progress(share / 5)), 5)
        found = parse_table(
            text, replace(request, progress=lambda share: request.progress(0.2 + 0.8 * share))
        )
        return replace(found, guesses={**found.guesses, "encoding": encoding})

    return Contents({"table": Variable(None, table)})


def text_contents(text: str, request: Request) -> Contents:
    return Contents({"table": Variable(None, lambda: parse_table(plain_lines(text), request))})


def parse_table(text: str, request: Request) -> Table:
    options, name = request.options, request.name
    delimiter = options.delimiter
    if declared := re.match(r'"?sep=(.)"?\n', text):
        text, delimiter = text[declared.end() - 1 :], delimiter or declared[1]
    if options.skip_rows:
        lines = text.split("\n", options.skip_rows)
        text = "\n" * (len(lines) - 1) + (lines[-1] if len(lines) > options.skip_rows else "")
    try:
        delimiter = delimiter or find_delimiter(text, options.decimal)
        if options.transpose:
            table = _parse(_transposed(text, delimiter, request), ",", request)
            table = replace(table, shape=table.shape[::-1])
        else:
            table = _parse(text, delimiter, request)
    except csv.Error:
        raise InputError(
            f"{name} has a cell of over {csv.field_size_limit():,} characters. A quotation mark may be left "
            "open, or the import option delimiter may need setting."
        ) from None
    return replace(table, guesses={**table.guesses, "delimiter": delimiter})


def _parse(text: str, delimiter: str, request: Request) -> Table:
    options, name = request.options, request.name
    layout = find_layout(text, delimiter, options)
    if layout is None:
        raise InputError(f"{name} is empty.")
    if layout.width > MAX_COLUMNS:
        raise InputError(f"{name} has {layout.width:,} columns; the limit for text is {MAX_COLUMNS:,}.")
    require_memory(_BYTES_A_COLUMN * layout.width, f"Reading the {layout.width:,} columns of {name}")
    end, footer = _without_footer(text, delimiter, layout)
    columns = _read_columns(text, end, delimiter, layout, request)
    names = _fitted_names(layout, name)
    notes = list(_layout_notes(layout, footer, options))
    is_told = layout.names or options.decimal or options.delimiter
    if delimiter == "," and not is_told and _could_be_decimal(columns):
        notes.append("Lines such as 36,6 were read as two values, not one (see the import option decimal).")
    kept = [j for j, column in enumerate(columns) if (names and names[j].strip()) or not _is_empty(column)]
    columns, names = [columns[j] for j in kept], names and [names[j] for j in kept]
    if not columns or not len(columns[0]):
        raise InputError(f"{name} has no rows of values.")
    if names and len(names) > 1 and not names[0].strip() and _are_row_names(columns[0]):
        columns, names = columns[1:], names[1:]
        notes.append(
            "The unnamed first column holds row names. It was left out (columns are counted without it)."
        )
    if names == [str(j) for j in range(len(columns))]:
        names = None
    table = table_from_columns(columns, names, name, options, layout.decimal)
    guesses = {"header": layout.names is not None, "decimal": layout.decimal or "."}
    return replace(table, notes=(*notes, *table.notes), guesses=guesses)


def _layout_notes(layout: Layout, footer: list[str], options: ImportOptions) -> Iterator[str]:
    if ignored := [quoted(" ".join(row.cells)) for row in layout.skipped] + footer:
        yield f"Skipped {counted(len(ignored), 'line')} around the values: {listed(ignored, 3)}."
    if layout.names and options.header is None and sum(map(cells.is_number, layout.names[:20])) > 1:
        yield "The numbers in the first row were taken as names (see the import option header)."
    if layout.width == 1 and layout.decimal == "," and not options.decimal:
        yield "Lines such as 36,6 were read as one value, not two (see the import option decimal)."


def _could_be_decimal(columns: list[NDArray[Any]]) -> bool:
    return len(columns) == 2 and all(c.dtype.kind == "i" for c in columns) and columns[1].min() >= 0


def _transposed(text: str, delimiter: str, request: Request) -> str:
    """Turned before the cells get types, so that a row of labels becomes a column of labels."""
    require_memory(20 * len(text), f"Transposing {request.name}")
    rows = []
    for row in split_rows(text, delimiter):
        request.progress(row.end / len(text) / 2)
        rows.append(row)
    if not rows:
        return ""
    last = rows[-1]
    rows = list(dropwhile(lambda row: row.is_comment or row.filled == 1 < last.filled - 1, rows)) or rows
    grid = [row.cells for row in rows]
    if len(grid[0]) == len(last.cells) - 1:
        grid[0] = ["", *grid[0]]
    for row, fields in zip(rows, grid, strict=True):
        if len(fields) != len(grid[0]):
            raise _ragged(text, row.end, len(fields), len(grid[0]), request.name)
    return join_rows(zip_longest(*grid))


def _without_footer(text: str, delimiter: str, layout: Layout) -> tuple[int, list[str]]:
    """Where the values end, and the notes or totals below them."""
    end, footer = len(text), list[str]()
    for _ in range(50):
        start = text.rfind("\n", layout.start, end - 1) + 1
        if start <= layout.start or text.count('"', start, end) % 2:
            break
        row = next(split_rows(text[start:end], delimiter), None)
        if row is not None:
            first = row.cells[0].strip()
            is_remark = layout.width > 1 and row.filled == 1 and row.kinds[0] == "t" and " " in first
            is_summary = _SUMMARY.fullmatch(first.rstrip(":")) and text.count(first, layout.start) == 1
            if not (
                is_remark or is_summary or (row.is_comment and row.filled == 1 and not first[1:2].isalnum())
            ):
                break
            footer.insert(0, quoted(" ".join(row.cells)))
        end = start
    return end, footer


def _slices(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Runs of whole rows, so that progress is reported and a cancel is heard."""
    while start < end:
        stop = text.find("\n", start + _SLICE_CHARACTERS, end) + 1 or end
        quotes = text.count('"', start, stop) if stop < end else 0
        while quotes % 2 and stop < end:
            following = text.find("\n", stop, end) + 1 or end
            quotes, stop = quotes + text.count('"', stop, following), following
        yield start, stop
        start = stop


def _read_columns(
    text: str, end: int, delimiter: str, layout: Layout, request: Request
) -> list[NDArray[Any]]:
    parts: list[list[NDArray[Any]]] = [[] for _ in range(layout.width)]
    for start, stop in _slices(text, layout.start, end):
        request.progress(start / end)
        piece = text[start:stop]
        if delimiter == " ":
            piece = "\n".join(" ".join(line.split()) for line in piece.split("\n"))
        elif '"' in piece and f'{delimiter} "' in piece:
            piece = piece.replace(f'{delimiter} "', f'{delimiter}"')
        if layout.width > 1 or '""' not in piece:
            piece = re.sub(rf'\n(?:[ \t{re.escape(delimiter)}]|"")+(?=\n|\Z)', "", f"\n{piece}")
        try:
            parsed = _arrow_table(piece, delimiter, layout)
        except pa.ArrowInvalid:
            rows = _evened(text[:stop], start, delimiter, layout.width, request.name)
            parsed = _arrow_table(join_rows(rows), ",", layout)
        for found, column in zip(parts, parsed.columns, strict=True):
            found.append(_cells(column))
        # A quotation mark that is never closed takes the rest of the file into the last cell.
        last = "".join(map(str, parts[-1][-1][-1:]))
        if "\n" in last and piece.count('"') % 2:
            line = text.count("\n", 0, text.rfind('"', 0, stop)) + 1
            raise InputError(f"Line {line:,} of {request.name} opens a quotation mark that is never closed.")
    return [found[0] if len(found) == 1 else np.concatenate(found or [np.empty(0)]) for found in parts]


def _arrow_table(piece: str, delimiter: str, layout: Layout) -> Any:
    data = (piece or "\n").encode()
    return arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(
            column_names=[str(j) for j in range(layout.width)], block_size=len(data) + 1, use_threads=False
        ),
        arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
        arrow_csv.ConvertOptions(
            null_values=cells.MISSING,
            strings_can_be_null=True,
            decimal_point=layout.decimal or ".",
            true_values=[],
            false_values=[],
        ),
    )


def _cells(column: Any) -> NDArray[Any]:
    if pa.types.is_null(column.type):
        return np.full(len(column), np.nan)
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.string())
    return np.asarray(column.to_numpy())


def _evened(text: str, start: int, delimiter: str, width: int, name: str) -> Iterator[list[str]]:
    """The rows without comments and trailing delimiters. Any other difference in length is an error."""
    for row in split_rows(text, delimiter, start):
        if len(row.cells) == width or (len(row.cells) > width and not "".join(row.cells[width:]).strip()):
            yield row.cells[:width]
        elif not row.is_comment:
            raise _ragged(text, row.end, len(row.cells), width, name)


def _ragged(text: str, end: int, found: int, width: int, name: str) -> InputError:
    line = text.count("\n", 0, end - 1) + 1
    cause = "Correct the line, or set the import options delimiter and skip_rows."
    if found < width and not text[end:].strip():
        cause = "The file seems to be cut off."
    return InputError(
        f"Line {line:,} of {name} has {counted(found, 'field')}, but others have {width:,}. {cause}"
    )


def _fitted_names(layout: Layout, name: str) -> list[str] | None:
    names = layout.names
    if names is None or len(names) == layout.width:
        return names
    if len(names) > layout.width and not "".join(names[layout.width :]).strip():
        return names[: layout.width]
    if len(names) == layout.width - 1:
        return [*names, ""] if layout.open_ended else ["", *names]
    raise InputError(
        f"The header of {name} has {counted(len(names), 'name')}, but its rows have {layout.width:,} fields. "
        "Correct it, or set the import options delimiter, skip_rows and header."
    )


def _is_empty(column: NDArray[Any]) -> bool:
    if column.dtype.kind == "O":
        return not any(cell and str(cell).strip() for cell in column)
    return bool(np.isnan(column[:1]).all() and np.isnan(column).all())


def _are_row_names(column: NDArray[Any]) -> bool:
    if column.dtype.kind == "O":
        return len(set(column)) == len(column)
    return np.array_equal(column, np.rint(column)) and len(np.unique(column)) > len(column) / 5
