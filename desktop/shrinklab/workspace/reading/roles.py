"""Making one data set what its role promises."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from shrinklab.sdk import Dataset, Input, InputError, Origin
from shrinklab.workspace.reading.doubts import row_counters
from shrinklab.workspace.reading.selection import is_finite, with_indicators
from shrinklab.workspace.reading.tables import complex_error
from shrinklab.workspace.reading.wording import counted, dimensions, listed, quoted

VECTORS = ("column", "labels")
"""The kinds of input that hold one value for each sample or feature."""


@contextmanager
def at_fault(role: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.field = role
        raise


def shaped(dataset: Dataset, spec: Input, source: Any) -> Dataset:
    if 0 in dataset.values.shape:
        raise InputError(f"{dataset.name} is empty.")
    if dataset.classes and spec.kind in ("column", "signals"):
        raise InputError(
            f"'{spec.role}' needs numbers, but {dataset.name} holds text ({listed(dataset.classes, 3)})."
        )
    if spec.kind == "table":
        return _with_counter_note(with_indicators(dataset))
    if spec.kind == "signals":
        is_matrix = isinstance(source, np.ndarray | list) and np.ndim(source) == 2
        return _turned(dataset) if dataset.p == 1 < dataset.n and not is_matrix else dataset
    if dataset.p > 1 and (dataset.n > 1 or dataset.indicators):
        last = (dataset.columns or ["-1"])[-1]
        example = next(reversed(list(dataset.indicators)), last).removeprefix("column ")
        hint = f" Name the column, as in {dataset.name}::{example}." if dataset.origin else ""
        raise InputError(
            f"'{spec.role}' needs one column, but {dataset.name} is {dimensions(dataset.values.shape)}.{hint}"
        )
    if dataset.is_sparse:
        dataset = replace(dataset, values=dataset.dense())
    return _turned(dataset) if dataset.p > 1 else dataset


def without_columns(table: Dataset, vectors: Sequence[Dataset]) -> Dataset:
    """Leaves out of a loaded table the columns that were also taken from it for other roles."""
    for vector in vectors:
        if not vector.columns or vector.n != table.n:
            continue
        title, names = vector.columns[0], table.columns
        indicators = dict(table.indicators)
        if title in indicators and vector.classes == indicators[title]:
            copies = {f"{title}={level}" for level in indicators.pop(title)}
            found = [j for j, name in enumerate(names or ()) if name in copies]
        else:
            found = _copy_of(vector, table)
        if not found:
            continue
        rest = np.delete(np.arange(table.p), found)
        if not len(rest):
            raise InputError(f"No column of {table.name} is left besides {quoted(title)}.")
        origin = table.origin
        if origin:
            origin = Origin(
                origin.source, {**origin.options, "drop": [*origin.options.get("drop", ()), title]}
            )
        table = replace(
            table,
            values=table.values[:, rest],
            columns=tuple(names[j] for j in rest) if names else None,
            indicators=indicators,
            item_shape=None,
            origin=origin,
            notes=(*table.notes, f"{quoted(title)} has another role, so it was left out of {table.name}."),
        )
    return table


def check_values(dataset: Dataset, spec: Input) -> None:
    if dataset.values.dtype.kind == "c":
        raise complex_error(dataset.name)
    if is_finite(dataset.values):
        return
    if found := _find(dataset, np.isinf, "infinite value"):
        raise InputError(f"{dataset.name} has {found}. Correct the data or leave those rows out.")
    if not spec.missing:
        raise InputError(
            f"{dataset.name} has {_find(dataset, np.isnan, 'missing (NaN) value')}. Fill the gaps, or drop "
            "those rows with the import option missing=drop."
        )


def _turned(dataset: Dataset) -> Dataset:
    values = dataset.values.T
    return replace(
        dataset, values=values.tocsr() if dataset.is_sparse else values, columns=None, item_shape=None
    )


def _with_counter_note(dataset: Dataset) -> Dataset:
    """Bare arrays are used as they are given, but row numbers in one should not pass unremarked."""
    if dataset.columns or dataset.is_sparse or not (counters := row_counters(dataset.values)):
        return dataset
    note = (
        f"Column {counters[0]} of {dataset.name} numbers the rows. It was kept (see the import option drop)."
    )
    return dataset if note in dataset.notes else replace(dataset, notes=(*dataset.notes, note))


def _copy_of(vector: Dataset, table: Dataset) -> list[int]:
    title = vector.columns[0] if vector.columns else ""
    if table.columns:
        candidates = [j for j, name in enumerate(table.columns) if name == title]
    elif (
        table.origin and vector.origin and f"{vector.origin.source}::".startswith(f"{table.origin.source}::")
    ):
        key = vector.origin.source.removeprefix(f"{table.origin.source}::")
        if not title.startswith("column ") or {key, title} & set(table.origin.options.get("drop", ())):
            return []
        # Columns before it may have been left out, so it can have moved to the left.
        candidates = list(range(min(int(title.removeprefix("column ")), table.p - 1), -1, -1))
    else:
        return []
    for j in candidates:
        column = table.values[:, [j]]
        if np.array_equal(column.toarray() if table.is_sparse else column, vector.values, equal_nan=True):
            return [j]
    return []


def _find(dataset: Dataset, test: np.ufunc, noun: str) -> str | None:
    """How many entries pass the test, and where the first one is."""
    entries = dataset.values.tocoo() if dataset.is_sparse else None
    hits = test(dataset.values if entries is None else entries.data)
    if not hits.any():
        return None
    first = int(hits.argmax())
    row, column = divmod(first, dataset.p) if entries is None else (entries.row[first], entries.col[first])
    where = quoted(dataset.columns[column]) if dataset.columns else column
    return f"{counted(int(hits.sum()), noun)}, the first in row {row + 1:,}, column {where}"
