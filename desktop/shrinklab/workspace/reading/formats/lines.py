"""Delimited UTF-8 text row by row, for the few rows that are looked at closely."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from shrinklab.sdk import InputError
from shrinklab.workspace.reading import cells
from shrinklab.workspace.reading.wording import counted

COMMENT_MARKS = ("#", "%", "//", "```")
SAMPLE_COLUMNS = 24
SAMPLE_CHARACTERS = 1 << 20

_BODY_ROWS = 12
_MOST_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Row:
    cells: list[str]
    start: int
    end: int
    """Where it is in the text."""

    @cached_property
    def kinds(self) -> str:
        """A letter for each of the first cells: n for a number, t for text, a space for neither."""
        return "".join(map(cells.kind, self.cells[:SAMPLE_COLUMNS]))

    @cached_property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(COMMENT_MARKS) and self.cells[0] not in cells.MISSING


class Sample:
    """The first rows of a text, and what its rows of values look like."""

    def __init__(self, text: bytes, delimiter: str) -> None:
        self.delimiter = delimiter
        self.rows: list[Row] = []
        run = 0
        # Instruments write long preambles, so go on until the rows have looked like values for a while.
        for row in islice(split_rows(text, delimiter), _MOST_ROWS):
            is_setting = row.kinds[:2] == "tn" and row.filled <= 3
            run = run + 1 if "n" in row.kinds and not is_setting else 0
            self.rows.append(row)
            if run == 2 * _BODY_ROWS or (len(self.rows) >= 8 and row.end > SAMPLE_CHARACTERS):
                break
        later = self.rows[len(self.rows) // 2 :]
        self.body = ([row for row in later if not row.is_comment] or later)[-_BODY_ROWS:]
        """Rows that are likely to be values."""

    @cached_property
    def width(self) -> int:
        return _usual(len(row.cells) for row in self.body)

    @cached_property
    def filled(self) -> int:
        return _usual(row.filled for row in self.body)

    @cached_property
    def numeric_columns(self) -> list[int]:
        columns = zip(*(row.kinds.ljust(SAMPLE_COLUMNS) for row in self.body), strict=True)
        return [j for j, kinds in enumerate(columns) if kinds.count("n") > kinds.count("t")]

    def kinds_over_numbers(self, row: Row) -> str:
        """What the row has in the columns that hold numbers."""
        # R writes no name above its row names.
        kinds = " " * (len(row.cells) == self.width - 1) + row.kinds
        return "".join(kinds[j : j + 1] for j in self.numeric_columns)


def split_rows(text: bytes, delimiter: str, start: int = 0) -> Iterator[Row]:
    """The rows that are not empty."""
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        while end < len(text):
            begin, end = end, text.find(b"\n", end) + 1 or len(text)
            line = text[begin:end].decode()
            yield line.replace("\t", " ").strip() if delimiter == " " else line

    for fields in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
        if any(map(str.strip, fields)):
            yield Row(fields, start, end)
        start = end


def join_rows(rows: Iterable[Sequence[object]]) -> bytes:
    """As comma-separated text."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def ragged_error(text: bytes, row: Row, width: int, name: str) -> InputError:
    line, found = text.count(b"\n", 0, row.end - 1) + 1, len(row.cells)
    remedy = "Correct the line, or set the import options delimiter and skip_rows."
    if found < width and not text[row.end : row.end + 100].strip():
        remedy = "The file seems to be cut off."
    return InputError(
        f"Line {line:,} of {name} has {counted(found, 'field')}, but others have {width:,}. {remedy}"
    )


def _usual(counts: Iterator[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: item[::-1], default=(0, 0))[0]
