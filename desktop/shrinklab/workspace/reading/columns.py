"""Turning columns of mixed cells into a Table of numbers and categories."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shrinklab.sdk import require_memory
from shrinklab.workspace.reading import cells
from shrinklab.workspace.reading.doubts import find_doubts
from shrinklab.workspace.reading.options import ImportOptions
from shrinklab.workspace.reading.tables import Doubt, Table, complex_error, take_columns
from shrinklab.workspace.reading.wording import listed, quoted


@dataclass(frozen=True, eq=False)
class Grid:
    """A table's cells before its columns have types."""

    numbers: NDArray[Any]
    mixed: Mapping[int, NDArray[Any]]
    """Columns of objects (text, numbers, None), whose places in `numbers` are NaN."""

    def column(self, j: int) -> NDArray[Any]:
        return self.mixed[j] if j in self.mixed else self.numbers[:, j]

    def take(self, columns: list[int]) -> "Grid":
        mixed = {place: self.mixed[j] for place, j in enumerate(columns) if j in self.mixed}
        return Grid(take_columns(self.numbers, columns), mixed)

    def has_empty_row(self) -> bool:
        """Whether some row may have no value at all."""
        empty = np.flatnonzero(np.isnan(self.numbers[:, 0]))
        empty = empty[np.isnan(self.numbers[empty]).all(axis=1)]
        return any(not any(str(c[row] or "").strip() for c in self.mixed.values()) for row in empty)


@dataclass(frozen=True)
class _Column:
    values: NDArray[np.float64]
    levels: tuple[str, ...] | None = None
    doubt: Doubt | None = None
    fault: str | None = None
    remark: str | None = None


def table_from_frame(value: Any, name: str, options: ImportOptions) -> Table:
    """From a pandas table or series, or an array that has text or fields."""
    frame = pd.DataFrame(value)
    shape = value.shape if hasattr(value, "iloc") else frame.shape
    if options.transpose:
        first = frame.iloc[:, 0] if frame.shape[1] > 1 else None
        if first is not None and first.is_unique and pd.api.types.is_string_dtype(first):
            frame = frame.iloc[:, 1:].set_axis(first)
        frame = frame.T
    numbered = list(frame.columns) == list(range(frame.shape[1]))
    names = None if numbered else [_text(title) for title in frame.columns]
    require_memory(8 * frame.size, f"Reading {name}")
    kinds = [dtype.kind for dtype in frame.dtypes]
    if "c" in kinds:
        raise complex_error(name)
    mixed = {
        j: np.asarray(frame.iloc[:, j].astype(object)) for j, kind in enumerate(kinds) if kind not in "biuf"
    }
    numbers = np.full(frame.shape, np.nan, order="F")
    if plain := [j for j in range(len(kinds)) if j not in mixed]:
        numbers[:, plain] = frame.iloc[:, plain].to_numpy(float, na_value=np.nan)
    declared = [j for j in mixed if len(getattr(frame.dtypes.iloc[j], "categories", ())) > 2]
    options = options.but(categories=(*options.categories, *(f"column {j}" for j in declared)))
    return replace(table_from_grid(Grid(numbers, mixed), names, name, options, options.decimal), shape=shape)


def table_from_grid(
    grid: Grid, names: Sequence[str] | None, name: str, options: ImportOptions, decimal: str | None
) -> Table:
    """Takes over the grid's memory. `decimal` decides in columns whose own numbers do not."""
    unique_names, notes = _distinct(names) if names else (None, [])
    table = Table(grid.numbers, grid.numbers.shape, unique_names)
    categories = {table.index(key, name) for key in options.categories}
    codes = [value for text in options.missing_values if (value := cells.number(text, ".")) is not None]
    typed = {
        j: _typed(grid.column(j), options, decimal, j in categories)
        for j in sorted({*grid.mixed, *categories})
    }
    for j, column in typed.items():
        table.values[:, j] = column.values
    if codes:
        is_numeric = [j not in typed or not typed[j].levels for j in range(table.width)]
        table.values[np.isin(table.values, codes) & is_numeric] = np.nan
    remarks = [f"{table.mention(j)} {column.remark}" for j, column in typed.items() if column.remark]
    table = replace(
        table,
        levels={j: column.levels for j, column in typed.items() if column.levels},
        faults={j: f"{table.mention(j)} of {name} {c.fault}" for j, c in typed.items() if c.fault},
        notes=(*notes, *remarks[:8]),
    )
    dates = {j: column.doubt for j, column in typed.items() if column.doubt}
    doubts = find_doubts(table) | dates
    return replace(table, doubts={j: doubts[j] for j in sorted(doubts) if j not in categories})


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer():
        return f"{value:.0f}"
    return str(value)


def _distinct(names: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    cleaned = [" ".join(name.split()) or f"column {j}" for j, name in enumerate(names)]
    taken, uses, distinct = set(cleaned), Counter[str](), []
    for name in cleaned:
        uses[name] += 1
        while uses[name] > 1 and f"{name} ({uses[name]})" in taken:
            uses[name] += 1
        distinct.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    repeated = [quoted(name) for name, count in uses.items() if count > 1]
    notes = [f"Several columns are named {listed(repeated)}; the later ones are numbered (2), (3) and so on."]
    return tuple(distinct), notes if repeated else []


def _typed(column: NDArray[Any], options: ImportOptions, decimal: str | None, category: bool) -> _Column:
    """Decides on the distinct entries, so a long column of a few labels costs one pass."""
    try:
        codes, entries = pd.factorize(column)
    except TypeError:
        return _Column(np.full(len(column), np.nan), fault="holds lists, not single values.")
    texts = [_text(entry).strip() for entry in entries]
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    missing = {*cells.MISSING, *options.missing_values}
    present = [k for k, text in enumerate(texts) if text not in missing]
    if not category:
        written = [texts[k] for k in present[:1000] if isinstance(entries[k], str)]
        mark = options.decimal or cells.decimal_mark(written) or decimal
        numbers = np.full(len(texts) + 1, np.nan)
        strays = []
        for k in present:
            value = _number(entries[k], texts[k], mark or ".")
            if value is not None:
                numbers[k] = value
            elif not cells.is_blank(texts[k]):
                strays.append(k)
        if not strays or counts[np.isfinite(numbers[:-1])].sum() > counts[strays].sum():
            unsure = [k for k in present if mark is None and "," in texts[k] and k not in strays[:1]]
            fault = None
            if strays:
                fault = (
                    f"holds numbers, but its row {np.argmax(codes == strays[0]) + 1:,} has "
                    f"{quoted(texts[strays[0]])}. Correct it, or set the import option missing_values (it "
                    "means no value), categories (the column holds labels) or header (it is a name)."
                )
            elif unsure:
                fault = (
                    f"has {quoted(texts[unsure[0]])}, where the comma may mark decimals or thousands. "
                    "Set the import option decimal to ',' or '.'."
                )
            return _Column(numbers[codes], fault=fault)
        if any(cells.is_complex(texts[k]) for k in strays[:20]):
            return _Column(numbers[codes], fault="holds complex numbers, and the models need real ones.")
    labels = _labels(
        codes, {k: re.sub(r"^(-?\d+)\.0+$", r"\1", texts[k]) for k in present}, counts, options.merge_labels
    )
    if all(cells.is_date(texts[k]) for k in present[:100]):
        return replace(labels, doubt=Doubt("holds dates or times"))
    return labels


def _number(entry: Any, text: str, decimal: str) -> float | None:
    if isinstance(entry, int | float | np.integer | np.floating | np.bool_):
        return float(entry)
    value = cells.number(text, decimal if isinstance(entry, str) else ".")
    return {"true": 1.0, "false": 0.0}.get(text.casefold()) if value is None else value


def _labels(codes: NDArray[np.intp], texts: dict[int, str], counts: NDArray[np.intp], merge: bool) -> _Column:
    """Each label is spelt as most of its cells spell it."""
    keys = {k: "".join(text.casefold().split()) if merge else text for k, text in texts.items()}
    spelling = {keys[k]: texts[k] for k in sorted(texts, key=lambda k: (counts[k], -k))}
    # Where the case is careless, it must not decide which class comes first.
    order = sorted(spelling) if len(spelling) < len(texts) else sorted(spelling, key=spelling.__getitem__)
    if all(key.isdecimal() for key in order):
        order.sort(key=len)
    place = {key: index for index, key in enumerate(order)}
    indices = np.full(len(counts) + 1, np.nan)
    indices[list(keys)] = [place[key] for key in keys.values()]
    merged = [
        f"{quoted(t)} as {quoted(spelling[keys[k]])}" for k, t in texts.items() if t != spelling[keys[k]]
    ]
    remark = f"has labels that differ only in case or spaces: {listed(merged, 3)}"
    remark += " (see the import option merge_labels)."
    return _Column(indices[codes], tuple(spelling[key] for key in order), remark=remark if merged else None)
