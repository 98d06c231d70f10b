"""Excel workbooks. Each sheet is a variable, and is understood as delimited text is."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from openpyxl import load_workbook

from shrinklab.sdk import InputError, require_memory
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.lines import join_rows
from shrinklab.workspace.reading.formats.streams import check_unpacked, open_stream, with_line_feeds
from shrinklab.workspace.reading.formats.text import parse_table
from shrinklab.workspace.reading.tables import Table
from shrinklab.workspace.reading.wording import listed

MAX_CELLS = 100_000_000

_BYTES_A_CELL = 40
_SAMPLE_ROWS = 100
_NARROWEST = MAX_CELLS // 2**20
"""Rows count as at least this wide, so that a sheet with more of them than Excel allows ends soon."""


def read(request: Request) -> Contents:
    with open_stream(request) as stream, zipfile.ZipFile(stream) as archive:
        if not any(name.startswith("xl/") for name in archive.namelist()):
            raise InputError(
                f"{request.name} is a ZIP archive but no XLSX workbook. Unpack it, or save it as XLSX."
            )
        unpacked = sum(member.file_size for member in archive.infolist())
    check_unpacked(request.name, request.path.stat().st_size, unpacked, 4)
    with _workbook(request) as book:
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        sizes = {s.title: sum(map(len, islice(_rows(s, request), _SAMPLE_ROWS))) for s in shown}
    titles = sorted(filter(sizes.get, sizes), key=lambda title: -sizes[title])
    variables = {title: Variable(None, partial(_table, request, title)) for title in sizes if sizes[title]}
    # A cover sheet or a few lines of credit do not make it doubtful which sheet is meant.
    is_clear = len(titles) > 1 and sizes[titles[0]] > 4 * sizes[titles[1]] < 4 * _SAMPLE_ROWS
    notes = (f"The workbook has the sheets {listed(variables)}.",) if is_clear else ()
    return Contents(variables, notes=notes, main=titles[0] if is_clear else None)


@contextmanager
def _workbook(request: Request) -> Iterator[Any]:
    with (
        open_stream(request) as stream,
        warnings.catch_warnings(action="ignore"),
        closing(load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as book,
    ):
        yield book


def _rows(sheet: Any, request: Request) -> Iterator[Sequence[object]]:
    # The size that a sheet declares is often wrong.
    sheet.reset_dimensions()
    width = 0
    for count, row in enumerate(sheet.iter_rows(values_only=True), 1):
        end = next((j for j in range(len(row), 0, -1) if row[j - 1] is not None), 0)
        width = max(width, end, 1)
        if count * max(width, _NARROWEST) > MAX_CELLS:
            raise InputError(f"A sheet of {request.name} spans more than {MAX_CELLS:,} cells, the limit.")
        if count % 1024 == 0:
            require_memory(_BYTES_A_CELL * count * width, f"Reading a sheet of {request.name}")
        if end or width > 1 or request.options.skip_rows:
            yield row[:end]


def _table(request: Request, title: str) -> Table:
    with _workbook(request) as book:
        rows = list(_rows(book[title], request))
    width = max(map(len, rows))
    text = join_rows((*row, *[None] * (width - len(row))) if row else () for row in rows)
    table = parse_table(with_line_feeds(text), replace(request, options=request.options.but(delimiter=",")))
    return replace(table, guesses={name: table.guesses[name] for name in ("header", "empty_columns")})
