"""Parsing the values of a delimited text with Arrow, in slices and on several threads."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from shrinklab.sdk import InputError, require_memory
from shrinklab.workspace.reading import cells
from shrinklab.workspace.reading.columns import Grid
from shrinklab.workspace.reading.contents import Request
from shrinklab.workspace.reading.formats.layout import Layout
from shrinklab.workspace.reading.formats.lines import join_rows, ragged_error, split_rows

_SLICE_CHARACTERS = 1 << 20
_CHARACTERS_A_COLUMN = 2000
"""Arrow spends time on each column of each slice, so the slices of a wide table are longer."""
_MOST_THREADS = 8
_SPACE, _NEWLINE = b" \n"


def read_grid(text: bytes, layout: Layout, request: Request) -> Grid:
    parser = _Parser(text, layout, request)
    spans = list(_spans(text, layout))
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    each = pool.map if len(spans) > 1 else map
    try:
        parts = []
        for part in each(parser.parse, spans):
            parts.append(part)
            request.progress(len(parts) / len(spans))
            if len(parts) == 1:
                require_memory(2 * part.numbers.nbytes * len(spans), f"Reading {request.name}")
        ends = np.cumsum([0, *(len(part.numbers) for part in parts)])
        numbers = np.empty((ends[-1], layout.width), order="F")
        targets = (numbers[start:end] for start, end in pairwise(ends))
        list(each(np.copyto, targets, (part.numbers for part in parts)))
    finally:
        pool.shutdown(cancel_futures=True)
    mixed = {j for part in parts for j in part.mixed}
    return Grid(numbers, {j: np.concatenate([part.column(j) for part in parts]) for j in mixed})


def _spans(text: bytes, layout: Layout) -> Iterator[tuple[int, int]]:
    """Runs of whole rows."""
    start, end = layout.start, layout.end
    length = max(_SLICE_CHARACTERS, _CHARACTERS_A_COLUMN * layout.width)
    length = (end - start) // max(1, round((end - start) / length))
    while start < end:
        stop = text.find(b"\n", start + length, end) + 1 or end
        quotes = text.count(b'"', start, stop) if text.find(b'"', start, stop) >= 0 else 0
        while quotes % 2 and stop < end:
            following = text.find(b"\n", stop, end) + 1 or end
            quotes, stop = quotes + text.count(b'"', stop, following), following
        yield start, stop
        start = stop


class _Parser:
    def __init__(self, text: bytes, layout: Layout, request: Request) -> None:
        self._text, self._layout, self._name = text, layout, request.name
        self._names = [str(j) for j in range(layout.width)]
        first = next(split_rows(text, layout.delimiter, layout.start), None)
        # Told which columns are numbers, Arrow need not try every other type on them first.
        kinds = map(cells.kind, first.cells if first else ())
        self._types = {
            name: pa.float64() for name, kind in zip(self._names, kinds, strict=False) if kind != "t"
        }
        # As a category, 01 is not 1.
        wanted = {key.casefold() for key in request.options.categories}
        keys = zip(self._names, layout.names or self._names, strict=True) if wanted else ()
        self._verbatim = {name: pa.string() for name, key in keys if key.strip().casefold() in wanted}

    def parse(self, span: tuple[int, int]) -> Grid:
        """Most text is parsed as it is. The rest is tidied, and at worst split row by row."""
        text, delimiter = self._text, self._layout.delimiter
        has_quotes = text.find(b'"', *span) >= 0
        grid = None
        if not (has_quotes and text.find(f'{delimiter} "'.encode(), *span) >= 0):
            grid = self._attempt(memoryview(text)[span[0] : span[1]], self._types)
        if grid is None or grid.has_empty_row():
            tidy = _tidied(text[span[0] : span[1]], self._layout)
            grid = self._attempt(tidy, self._types) or self._attempt(tidy, {})
        if grid is None:
            grid = self._grid(join_rows(self._evened(*span)), ",", {})
        # A quotation mark that is never closed takes the rest of the file into the last cell.
        last = "".join(map(str, grid.column(self._layout.width - 1)[-1:]))
        if "\n" in last and text.count(b'"', *span) % 2:
            line = text.count(b"\n", 0, text.rfind(b'"', *span)) + 1
            raise InputError(f"Line {line:,} of {self._name} opens a quotation mark that is never closed.")
        return grid

    def _attempt(self, data: bytes | memoryview, types: dict[str, Any]) -> Grid | None:
        try:
            return self._grid(data, self._layout.delimiter, types)
        except pa.ArrowInvalid:
            return None

    def _grid(self, data: bytes | memoryview, delimiter: str, types: dict[str, Any]) -> Grid:
        table = csv.read_csv(
            pa.BufferReader(data or b"\n"),
            csv.ReadOptions(column_names=self._names, block_size=len(data) + 2, use_threads=False),
            csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            csv.ConvertOptions(
                column_types=types | self._verbatim,
                null_values=cells.MISSING,
                strings_can_be_null=True,
                decimal_point=self._layout.decimal or ".",
                true_values=[],
                false_values=[],
            ),
        )
        if not len(table):
            return Grid(np.empty(table.shape), {})
        mixed = {}
        if self._verbatim or len(types) < table.num_columns:
            columns, gaps = table.columns, pa.nulls(len(table), pa.float64())
            for j, column in enumerate(columns):
                if column.type not in (pa.float64(), pa.int64()):
                    if column.type != pa.null():
                        mixed[j] = column.cast(pa.string()).to_numpy()
                    columns[j] = gaps
            table = pa.table(columns, self._names)
        tensor = table.combine_chunks().to_batches()[0].to_tensor(null_to_nan=True, row_major=False)
        return Grid(tensor.to_numpy(), mixed)

    def _evened(self, start: int, stop: int) -> Iterator[list[str]]:
        """The rows without comments and trailing delimiters. Any other difference in length is an error."""
        width = self._layout.width
        for row in split_rows(self._text, self._layout.delimiter, start):
            if row.start >= stop:
                return
            if len(row.cells) >= width and not "".join(row.cells[width:]).strip():
                yield row.cells[:width]
            elif not row.is_comment:
                raise ragged_error(self._text, row, width, self._name)


def _tidied(data: bytes, layout: Layout) -> bytes:
    """Without empty rows, and without the spaces that align columns or precede a quotation mark."""
    delimiter = layout.delimiter.encode()
    if delimiter == b" ":
        return _single_spaced(data)
    # In a single column, a pair of quotation marks is how a missing value is written.
    nothing = rb"[ \t\r%b]" % re.escape(delimiter) + b'|""' * (layout.width > 1)
    data = re.sub(rb"\n(?:%b)+(?=\n|\Z)" % nothing, b"", b"\n" + data)
    return data.replace(delimiter + b' "', delimiter + b'"')


def _single_spaced(data: bytes) -> bytes:
    """With one space between the fields of a line, and none at its ends."""
    codes: NDArray[np.uint8] = np.frombuffer(b"\n%b\n" % data.replace(b"\t", b" "), np.uint8)
    before_gap = (codes[:-1] == _SPACE) & (codes[1:] <= _SPACE)
    if before_gap.any():
        codes = codes[:-1][~before_gap]
    leading = (codes[1:] == _SPACE) & (codes[:-1] == _NEWLINE)
    return (codes[1:][~leading] if leading.any() else codes).tobytes()
