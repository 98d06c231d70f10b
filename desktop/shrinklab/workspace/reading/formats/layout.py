"""Working out, from the first lines of delimited text, where its table is and how it is written."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise, takewhile

from shrinklab.workspace.reading import cells
from shrinklab.workspace.reading.options import ImportOptions

_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 1 << 17
_SAMPLE_COLUMNS = 24
_COMMENT = ("#", "%", "//", "```")
_UNIT = re.compile(
    r"[-:]+|%|[(\[].*[)\]]|.*[°²³].*|\w{1,4}/\w{1,3}|[kcmµμnd]?(m|g|s|V|A|W|L|l|Hz|Pa|mol)|dB|years|mmHg"
)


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
    first = _first_row(rows, body, delimiter == " ") if options.skip_rows is None else 0
    top, rest = rows[first], rows[first + 1 :]
    width = len(top.cells)
    if rest and len(rest[0].cells) != width:
        width = _usual(len(row.cells) for row in body)
    names, below = None, []
    if options.header or (options.header is None and _is_header(top, rest, body)):
        names = _uncommented(top.cells, delimiter == " ")
        below = list(takewhile(lambda row: _holds_units(row, body), rest[: min(3, len(rest) // 2)]))
    marked = [cell for row in body for cell in row.cells[:_SAMPLE_COLUMNS] if "," in cell or "." in cell]
    decimal = options.decimal or cells.decimal_mark(marked[:200])
    if decimal is None and delimiter == ";" and any("," in cell for cell in marked):
        decimal = ","
    start = [top, *below][-1].end if names else top.start
    open_ended = not any(row.cells[-1].strip() for row in body)
    return Layout(width, names, start, decimal, rows[:first] + below, open_ended)


def _uncommented(fields: list[str], spaced: bool) -> list[str]:
    """The names in a header that NumPy has marked as a comment."""
    return (
        fields[1:] if spaced and fields[0] in _COMMENT else [re.sub(r"^[#%] +", "", fields[0]), *fields[1:]]
    )


def _body(rows: list[Row]) -> list[Row]:
    """Some rows that are likely to be values: from the later half, without comments."""
    later = rows[len(rows) // 2 :]
    return ([row for row in later if not row.is_comment] or later)[-30:]


def _usual(counts: Iterator[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: item[::-1])[0]


def _numeric_columns(body: list[Row]) -> list[int]:
    columns = ("".join(row.kinds[j : j + 1] for row in body) for j in range(_SAMPLE_COLUMNS))
    return [j for j, kinds in enumerate(columns) if kinds.count("n") > kinds.count("t")]


def _kinds_over_numbers(row: Row, body: list[Row]) -> str:
    # R writes no name above its row names.
    kinds = " " * (len(row.cells) == len(body[0].cells) - 1) + row.kinds
    return "".join(kinds[j : j + 1] for j in _numeric_columns(body))


def _first_row(rows: list[Row], body: list[Row], spaced: bool) -> int:
    """The header if there is one, or else the first row of values. Titles and comments lie above it."""
    width, filled = _usual(len(row.cells) for row in body), _usual(row.filled for row in body)
    has_numbers = bool(_numeric_columns(body))
    best, best_score = None, (0, 0)
    for index, row in enumerate(rows):
        kinds = _kinds_over_numbers(row, body)
        if row.is_comment:
            fits = width > 1 and len(_uncommented(row.cells, spaced)) == width
        else:
            # A header may leave the first column unnamed, and a title fills the first cell only.
            named = row.filled + (not row.cells[0].strip())
            fits = named > filled / 2 and row.filled <= width + 1
            fits |= "t" not in row.kinds or (len(row.cells) == 1 == width - 1 and " " not in row.cells[0])
            if fits and "t" not in kinds and ("n" in row.kinds or not has_numbers):
                return index if best is None else best
        score = (kinds.count("t"), row.filled)
        if fits and score >= best_score and (best is None or not _looks_like_units(row)):
            best, best_score = index, score
    return best or 0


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
    for j, name in enumerate(top.cells[:_SAMPLE_COLUMNS]):
        labels = {_stem(row.cells[j]) for row in rest if j < len(row.cells)}
        if name.strip() and _stem(name) in labels:
            return False
    return True


def _stem(text: str) -> str:
    """What labels such as P1 and p2 have in common."""
    return re.sub(r"\d+", "0", text.strip().casefold())


def _looks_like_units(row: Row) -> bool:
    shown = [cell.strip() for cell in row.cells[:_SAMPLE_COLUMNS] if cell.strip()]
    return sum(bool(_UNIT.fullmatch(cell)) for cell in shown) > len(shown) / 2


def _holds_units(row: Row, body: list[Row]) -> bool:
    """Whether a row below the header still belongs to it."""
    if "n" in row.kinds or not _numeric_columns(body):
        return False
    kinds = _kinds_over_numbers(row, body)
    return _looks_like_units(row) or kinds.count("t") >= max(2, len(kinds) / 2)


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
