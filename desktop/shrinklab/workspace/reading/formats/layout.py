"""Working out, from the first lines of delimited text, where its table is and how it is written."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

from shrinklab.workspace.reading import cells
from shrinklab.workspace.reading.options import ImportOptions

_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 1 << 17
_SAMPLE_COLUMNS = 24
_COMMENT = ("#", "%", "//")


@dataclass(frozen=True)
class Row:
    cells: list[str]
    start: int
    end: int
    """Where it is in the text."""

    @cached_property
    def kinds(self) -> str:
        """A letter for each of the first cells: n for a number, t for text, a space for neither."""
        shown = self.cells[:_SAMPLE_COLUMNS]
        return "".join(" " if cells.is_blank(c) else "n" if cells.is_number(c) else "t" for c in shown)

    @cached_property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(_COMMENT) and self.cells[0] not in cells.MISSING


@dataclass(frozen=True)
class Layout:
    width: int
    names: list[str] | None
    start: int
    """Where the values begin in the text."""
    decimal: str | None
    skipped: list[Row]
    open_ended: bool
    """The rows end with a delimiter."""


def split_rows(text: str, delimiter: str, start: int = 0) -> Iterator[Row]:
    """The rows that are not empty."""
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        while end < len(text):
            begin, end = end, text.find("\n", end) + 1 or len(text)
            yield text[begin:end].strip(" \t\n").replace("\t", " ") if delimiter == " " else text[begin:end]

    for fields in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
        if any(map(str.strip, fields)):
            yield Row(fields, start, end)
        start = end


def join_rows(rows: Iterator[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def sample_rows(text: str, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    for row in islice(split_rows(text, delimiter), 10 * _SAMPLE_ROWS):
        rows.append(row)
        enough = len(rows) >= _SAMPLE_ROWS or (len(rows) >= 8 and row.end > _SAMPLE_CHARACTERS)
        # Instruments write long preambles, so go on until the later half looks like values.
        if enough and (len(rows) % 8 == 0) and all("n" in r.kinds for r in rows[len(rows) // 2 :]):
            break
        if len(rows) >= 8 and row.end > 8 * _SAMPLE_CHARACTERS:
            break
    return rows


def find_delimiter(text: str, decimal: str | None) -> str:
    """The delimiter that gives rows of one length and the most numbers."""
    head = text[: 8 * _SAMPLE_CHARACTERS]
    scores = {}
    for delimiter in (d for d in "\t;,| " if d in head):
        try:
            rows = sample_rows(text, delimiter)
        except csv.Error:
            continue
        body = _body(rows)
        if body and (width := _usual(len(row.cells) for row in body)) > 1:
            even = sum(len(row.cells) == width for row in body) / len(body)
            kinds = "".join(row.kinds for row in body)
            numeric = kinds.count("n") / max(1, kinds.count("n") + kinds.count("t"))
            if delimiter == "," and _commas_are_decimal(rows, decimal):
                continue
            # Spaces also occur inside labels, so they separate only what has numbers or quotes.
            if delimiter != " " or (even > 0.5 and (numeric > 0 or '"' in head) and not _are_labels(rows)):
                scores[delimiter] = even + numeric - (delimiter == " ") / 4
    return max(scores, key=scores.__getitem__) if scores else "\t" if "\t" not in head else ";"


def find_layout(text: str, delimiter: str, options: ImportOptions) -> Layout | None:
    """None if the text has no cells."""
    rows = sample_rows(text, delimiter)
    if not rows:
        return None
    body = _body(rows)
    width = _usual(len(row.cells) for row in body)
    first = _first_row(rows, body, width) if options.skip_rows is None else 0
    top = rows[first]
    header = options.header if options.header is not None else _is_header(top, rows[first + 1 :], body)
    after = first + header
    # A row of units may stand between the names and the values.
    if header and len(rows) > after + 2 and _holds_units(rows[after], body):
        after += 1
    names = None
    if header:
        names = [re.sub(r"^[#%]\s+", "", top.cells[0]), *top.cells[1:]]
        if delimiter == " " and names[0] in _COMMENT and len(names) > width:
            names = names[1:]
    if first + header >= len(rows) or len(top.cells) == len(rows[min(after, len(rows) - 1)].cells):
        width = len(top.cells)
    marked = [cell for row in body for cell in row.cells[:_SAMPLE_COLUMNS] if "," in cell or "." in cell]
    decimal = options.decimal or cells.decimal_mark(marked[:200])
    if decimal is None and delimiter == ";" and any("," in cell for cell in marked):
        decimal = ","
    start = rows[after - 1].end if header else top.start
    skipped = rows[:first] + rows[first + header : after]
    return Layout(width, names, start, decimal, skipped, not any(row.cells[-1].strip() for row in body))


def _body(rows: list[Row]) -> list[Row]:
    """Some rows that are likely to be values: from the later half, without comments."""
    later = rows[len(rows) // 2 :]
    return ([row for row in later if not row.is_comment] or later)[:30]


def _usual(counts: Iterator[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: item[::-1])[0]


def _numeric_columns(body: list[Row]) -> list[int]:
    columns = ("".join(row.kinds[j : j + 1] for row in body) for j in range(_SAMPLE_COLUMNS))
    return [j for j, kinds in enumerate(columns) if kinds.count("n") > kinds.count("t")]


def _kinds_over_numbers(row: Row, body: list[Row]) -> str:
    # R writes no name above its row names.
    kinds = " " * (len(row.cells) == len(body[0].cells) - 1) + row.kinds
    return "".join(kinds[j : j + 1] for j in _numeric_columns(body))


def _first_row(rows: list[Row], body: list[Row], width: int) -> int:
    """The first row that is not a title or a comment."""
    filled = _usual(row.filled for row in body)
    for index, (row, following) in enumerate(pairwise(rows)):
        if "t" not in row.kinds and len(row.cells) >= width - 1:
            return index
        names_follow = "t" in _kinds_over_numbers(following, body) and following.filled >= row.filled
        if row.is_comment:
            words = len(row.cells) - (row.cells[0] in _COMMENT and len(row.cells) > width)
            is_title = (
                words != width or names_follow or (following.is_comment and not row.cells[0][1:2].isalnum())
            )
        elif names_follow and width > 1 and len(row.cells) == len(following.cells):
            is_title = row.filled < following.filled and row.filled <= max(1, filled / 2)
        elif width == 1:
            is_title = names_follow and "n" not in following.kinds
        else:
            lone = row.filled == 1 < filled and bool(row.cells[0].strip())
            misfit = not width - 1 <= len(row.cells) <= width + 1 and "n" not in row.kinds[:1]
            sparse = row.filled <= filled / 2
            prose = names_follow and len(following.cells) == width and row.filled != following.filled
            is_title = (
                (lone and (filled > 2 or names_follow or len(row.cells) == width or " " in row.cells[0]))
                or (misfit and (sparse or prose))
                or (prose and "n" not in following.kinds)
            )
        if not is_title:
            return index
    return len(rows) - 1


def _is_header(top: Row, rest: list[Row], body: list[Row]) -> bool:
    if not rest:
        return "n" not in top.kinds and top.filled > 1
    body = [row for row in body if row is not top] or rest
    kinds = _kinds_over_numbers(top, body)
    if not _numeric_columns(body):
        return _names_labels(top, rest)
    if "t" in kinds and kinds.count("t") >= kinds.count("n"):
        return True
    # The names may be numbers: wavelengths, or the 0, 1, 2 that pandas writes.
    numbers, below = (_numbers(row) for row in (top, rest[0]))
    if "t" in kinds:
        return len(numbers) > 1 and (sorted(set(numbers)) in (numbers, numbers[::-1]))
    texts = [cell.strip() for cell in top.cells[:_SAMPLE_COLUMNS]]
    if texts[0] == "" and texts[1:] == [str(j) for j in range(len(texts) - 1)]:
        return True
    if texts == [str(j) for j in range(len(texts))] and not _is_ramp(below):
        return len(texts) >= 8 or (len(texts) > 2 and not any(value.is_integer() for value in below))
    if len(numbers) >= 16 and _is_ramp(numbers) and not _is_ramp(below):
        return True
    return "n" not in kinds and "t" in top.kinds and _names_labels(top, rest)


def _names_labels(top: Row, rest: list[Row]) -> bool:
    """Whether the top row of a table of text is a header: a name does not come again among its labels."""
    again = False
    for j, name in enumerate(top.cells[:_SAMPLE_COLUMNS]):
        column = {row.cells[j].strip().casefold() for row in rest if j < len(row.cells)}
        again |= bool(name.strip()) and name.strip().casefold() in column
    return not again


def _holds_units(row: Row, body: list[Row]) -> bool:
    kinds = _kinds_over_numbers(row, body)
    return "n" not in row.kinds and kinds.count("t") >= max(2, len(kinds) / 2)


def _numbers(row: Row) -> list[float]:
    values = (cells.number(c, cells.decimal_mark([c]) or ".") for c in row.cells[:_SAMPLE_COLUMNS])
    return [value for value in values if value is not None]


def _is_ramp(values: list[float]) -> bool:
    steps = [after - before for before, after in pairwise(values)]
    return bool(steps) and steps[0] != 0 and all(abs(step / steps[0] - 1) < 0.01 for step in steps)


def _are_labels(rows: list[Row]) -> bool:
    """Whether lines such as "class 1" are better read whole than split at their spaces."""
    body = _body(rows)
    repeats = len({tuple(row.cells) for row in body}) <= len(body) / 2
    return repeats and all(row.kinds[0] == "t" and len(row.cells) <= 3 for row in body)


def _commas_are_decimal(rows: list[Row], decimal: str | None) -> bool:
    """Whether lines such as 0,25 are one number each, and not two."""
    lines = [",".join(row.cells) for row in rows[1:] or rows]
    if not all(cells.number(line, ",") is not None for line in lines[len(lines) // 2 :]):
        return False
    if decimal or (len(rows[0].cells) == 2 and "t" in rows[0].kinds):
        return decimal == ","
    return "t" in rows[0].kinds or any(re.search(r"^-0,|,0\d|^[-\d]+$", line) for line in lines)
