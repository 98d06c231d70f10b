"""Working out where the table in a delimited text is, and how it is written."""

import csv
import re
from dataclasses import dataclass
from itertools import pairwise, takewhile

from shrinklab.sdk import InputError
from shrinklab.workspace.reading import cells
from shrinklab.workspace.reading.formats.lines import (
    COMMENT_MARKS,
    SAMPLE_CHARACTERS,
    SAMPLE_COLUMNS,
    Row,
    Sample,
    split_rows,
)
from shrinklab.workspace.reading.options import ImportOptions
from shrinklab.workspace.reading.wording import counted, listed, quoted

_UNIT = re.compile(
    r"[-:]+|%|[(\[].*[)\]]|.*[°²³].*|\w{1,4}/\w{1,3}|[kcmµμnd]?(m|g|s|V|A|W|L|l|Hz|Pa|mol)|dB|years|mmHg"
)
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
_MOST_FOOTER_LINES = 50


@dataclass(frozen=True)
class Layout:
    delimiter: str
    decimal: str | None
    width: int
    names: list[str] | None
    start: int
    end: int
    """Where the values are in the text."""
    notes: list[str]


def find_sample(text: bytes, options: ImportOptions) -> Sample:
    """Split at the given delimiter, or at the one that gives rows of one length and the most numbers."""
    if options.delimiter:
        return Sample(text, options.delimiter)
    head = text[:SAMPLE_CHARACTERS]
    scores = {}
    for delimiter in (d for d in "\t;,| " if d.encode() in head):
        try:
            sample = Sample(text, delimiter)
        except csv.Error:
            continue
        if sample.width < 2 or (delimiter == "," and _commas_are_decimal(sample.rows, options.decimal)):
            continue
        even = sum(len(row.cells) == sample.width for row in sample.body) / len(sample.body)
        kinds = "".join(row.kinds for row in sample.body)
        numeric = kinds.count("n") / max(1, kinds.count("n") + kinds.count("t"))
        # Spaces also occur inside labels, so they separate only what has numbers or quotes.
        is_spaced = numeric > 0.9 or (
            even > 0.5 and (numeric > 0 or b'"' in head) and not _are_labels(sample)
        )
        if delimiter != " " or is_spaced:
            scores[sample] = even + numeric - (delimiter == " ") / 4
        if even + numeric > 1.75:
            break
    return max(scores, key=scores.__getitem__) if scores else Sample(text, ";" if b"\t" in head else "\t")


def find_layout(text: bytes, sample: Sample, options: ImportOptions, name: str) -> Layout:
    rows = sample.rows
    if not rows:
        raise InputError(f"{name} is empty.")
    first = _first_row(sample) if options.skip_rows is None else 0
    top, rest = rows[first], rows[first + 1 :]
    width = sample.width if rest and len(rest[0].cells) != len(top.cells) else len(top.cells)
    names, units, notes = None, [], []
    if options.header or (options.header is None and _is_header(top, rest, sample)):
        names = _fitted(_uncommented(top, sample), width, sample, name)
        units = list(takewhile(lambda row: _holds_units(row, sample), rest[: min(3, len(rest) // 2)]))
        if options.header is None and top.kinds.count("n") > 1:
            notes.append("The numbers in the first row were taken as names (see the import option header).")
    start = [top, *units][-1].end if names else top.start
    end, footer = _footer(text, start, width, sample.delimiter)
    if skipped := [quoted(" ".join(row.cells)) for row in (*rows[:first], *units, *footer)]:
        notes.append(f"Skipped {counted(len(skipped), 'line')} around the values: {listed(skipped, 3)}.")
    decimal = options.decimal or _decimal_mark(sample)
    is_open = not (options.decimal or options.delimiter) and (
        width == 1 or (sample.delimiter == "," and not names)
    )
    if is_open and all(re.fullmatch(r"-?\d+,\d+", ",".join(row.cells)) for row in sample.body):
        reading = "one value, not two" if width == 1 else "two values, not one"
        notes.append(f"Lines such as 36,6 were read as {reading} (see the import option decimal).")
    return Layout(sample.delimiter, decimal, width, names, start, end, notes)


def _commas_are_decimal(rows: list[Row], decimal: str | None) -> bool:
    """Whether lines such as 0,25 are one number each, and not two."""
    lines = [",".join(row.cells) for row in rows[1:] or rows]
    if not all(cells.number(line, ",") is not None for line in lines[len(lines) // 2 :]):
        return False
    if decimal or (len(rows[0].cells) == 2 and "t" in rows[0].kinds):
        return decimal == ","
    return "t" in rows[0].kinds or any(re.search(r"^-0,|,0\d|^[-\d]+$", line) for line in lines)


def _are_labels(sample: Sample) -> bool:
    """Whether lines such as "class 1" are better read whole than split at their spaces."""
    lines = [tuple(row.cells) for row in sample.rows]
    repeats = len(set(lines)) <= len(lines) / 2
    return repeats and sample.width <= 3 and all(row.kinds[0] == "t" for row in sample.body)


def _decimal_mark(sample: Sample) -> str | None:
    marked = [c for row in sample.body for c in row.cells[:SAMPLE_COLUMNS] if "," in c or "." in c]
    # Semicolons are what spreadsheets use where the comma is taken.
    usual = "," if sample.delimiter == ";" and any("," in cell for cell in marked) else None
    return cells.decimal_mark(marked[:40]) or usual


def _first_row(sample: Sample) -> int:
    """The header if there is one, or else the first row of values. Titles and comments lie above it."""
    width = sample.width
    best, best_score = None, (0, 0)
    for index, row in enumerate(sample.rows):
        kinds = sample.kinds_over_numbers(row)
        if row.is_comment:
            fits = width > 1 and len(_uncommented(row, sample)) == width
        else:
            # A header may leave the first column unnamed, and a title fills the first cell only.
            named = row.filled + (not row.cells[0].strip())
            fits = named > sample.filled / 2 and row.filled <= width + 1
            fits |= "t" not in row.kinds or (len(row.cells) == 1 == width - 1 and " " not in row.cells[0])
            if fits and "t" not in kinds and ("n" in row.kinds or not sample.numeric_columns):
                return index if best is None else best
        score = (kinds.count("t"), row.filled)
        if fits and score >= best_score and (best is None or not _looks_like_units(row)):
            best, best_score = index, score
    return best or 0


def _is_header(top: Row, rest: list[Row], sample: Sample) -> bool:
    if not rest:
        return "n" not in top.kinds and top.filled > 1
    if not sample.numeric_columns:
        return _names_labels(top, rest)
    kinds = sample.kinds_over_numbers(top)
    if "t" in kinds and kinds.count("t") >= kinds.count("n"):
        return True
    # The names may be numbers: wavelengths, or the 0, 1, 2 that pandas writes.
    numbers, below = _numbers(top), _numbers(rest[0])
    if "t" in kinds:
        return len(numbers) > 1 and sorted(set(numbers)) in (numbers, numbers[::-1])
    texts = [cell.strip() for cell in top.cells[:SAMPLE_COLUMNS]]
    counting = [str(j) for j in range(len(texts))]
    if texts == ["", *counting[:-1]]:
        return True
    if texts == counting and not _is_ramp(below):
        return len(texts) >= 8 or (len(texts) > 2 and not any(value.is_integer() for value in below))
    if len(numbers) >= 16 and _is_ramp(numbers) and not _is_ramp(below):
        return True
    return "n" not in kinds and "t" in top.kinds and _names_labels(top, rest)


def _names_labels(top: Row, rest: list[Row]) -> bool:
    """Whether the top row of a table of text is a header: no name comes again among its own labels."""

    def stem(text: str) -> str:
        return re.sub(r"\d+", "0", text.strip().casefold())

    return not any(
        name.strip() and stem(name) in {stem(row.cells[j]) for row in rest if j < len(row.cells)}
        for j, name in enumerate(top.cells[:SAMPLE_COLUMNS])
    )


def _uncommented(row: Row, sample: Sample) -> list[str]:
    """The names in a header that NumPy has marked as a comment."""
    first, *others = row.cells
    if sample.delimiter == " " and first in COMMENT_MARKS:
        return others
    return [re.sub(r"^[#%] +", "", first), *others]


def _fitted(names: list[str], width: int, sample: Sample, name: str) -> list[str]:
    if len(names) >= width and not "".join(names[width:]).strip():
        return names[:width]
    if len(names) == width - 1:
        has_row_names = any(row.cells[-1].strip() for row in sample.body)
        return ["", *names] if has_row_names else [*names, ""]
    raise InputError(
        f"The header of {name} has {counted(len(names), 'name')}, but its rows have "
        f"{counted(width, 'field')}. Correct it, or set the import options delimiter, skip_rows and header."
    )


def _looks_like_units(row: Row) -> bool:
    shown = [cell.strip() for cell in row.cells[:SAMPLE_COLUMNS] if cell.strip()]
    return sum(bool(_UNIT.fullmatch(cell[:40])) for cell in shown) > len(shown) / 2


def _holds_units(row: Row, sample: Sample) -> bool:
    """Whether a row below the header still belongs to it."""
    if "n" in row.kinds or not sample.numeric_columns:
        return False
    kinds = sample.kinds_over_numbers(row)
    return _looks_like_units(row) or kinds.count("t") >= max(2, len(kinds) / 2)


def _footer(text: bytes, first: int, width: int, delimiter: str) -> tuple[int, list[Row]]:
    """Where the values end, and the remarks or totals below them."""
    end, footer = len(text), list[Row]()
    for _ in range(_MOST_FOOTER_LINES):
        start = text.rfind(b"\n", first, end - 1) + 1
        if start <= first or text.count(b'"', start, end) % 2:
            break
        for row in split_rows(text[start:end], delimiter):
            lead = row.cells[0].strip()
            is_prose = (width > 1 and " " in lead) or (row.is_comment and not lead[1:2].isalnum())
            is_remark = is_prose and row.filled == 1 and row.kinds[0] == "t"
            if not (is_remark or (_SUMMARY.fullmatch(lead) and text.count(lead.encode(), first) == 1)):
                return end, footer
            footer.insert(0, row)
        end = start
    return end, footer


def _numbers(row: Row) -> list[float]:
    values = (cells.number(cell, "," if "," in cell else ".") for cell in row.cells[:SAMPLE_COLUMNS])
    return [value for value in values if value is not None]


def _is_ramp(values: list[float]) -> bool:
    steps = [after - before for before, after in pairwise(values)]
    return bool(steps) and steps[0] != 0 and all(abs(step / steps[0] - 1) < 0.01 for step in steps)
