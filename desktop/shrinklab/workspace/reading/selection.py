"""Taking the user's columns and rows from a Table."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shrinklab.sdk import Dataset, InputError, require_memory
from shrinklab.workspace.reading.options import ImportOptions
from shrinklab.workspace.reading.pieces import cut_up
from shrinklab.workspace.reading.tables import Table, take_columns
from shrinklab.workspace.reading.wording import counted, listed

INCOMPLETE = "had missing values and were dropped"

_MOST_NOTES = 8


def select(table: Table, name: str, options: ImportOptions) -> Dataset:
    dataset = _take_columns(table, name, options)
    if options.drop_rows:
        if max(options.drop_rows) >= dataset.n:
            raise InputError(
                f"{name} has no row {max(options.drop_rows)}: its rows are 0 to {dataset.n - 1}."
            )
        dataset = without_rows(dataset, np.isin(np.arange(dataset.n), options.drop_rows), "were left out")
    if options.window or options.patch:
        dataset = cut_up(dataset, options)
    if options.missing == "drop":
        dataset = without_rows(dataset, incomplete_rows(dataset.values), INCOMPLETE)
    return dataset


def without_rows(dataset: Dataset, unwanted: NDArray[np.bool_], fate: str) -> Dataset:
    count = int(unwanted.sum())
    if not count:
        return dataset
    if count == dataset.n:
        raise InputError(f"All {counted(count, 'row')} of {dataset.name} {fate}, so nothing is left.")
    if dataset.cut:
        raise InputError(
            f"Pieces of {dataset.name} cannot be dropped, since the rest could not be stitched back. "
            "Fill the gaps in the file first."
        )
    values, classes = dataset.values[np.flatnonzero(~unwanted)], dataset.classes
    if classes:
        used = np.unique(values[~np.isnan(values)])
        values = np.where(np.isnan(values), np.nan, np.searchsorted(used, values))
        classes = tuple(classes[int(code)] for code in used)
    note = f"{count:,} of the {dataset.n:,} rows {fate}."
    dropped = dropped_with(dataset, np.flatnonzero(unwanted))
    return replace(dataset, values=values, classes=classes, dropped=dropped, notes=(*dataset.notes, note))


def dropped_with(dataset: Dataset, rows: ArrayLike) -> tuple[int, ...]:
    """Its `dropped` once its own `rows` have gone too."""
    return tuple(sorted([*dataset.dropped, *source_rows(dataset)[np.asarray(rows, np.intp)].tolist()]))


def source_rows(dataset: Dataset) -> NDArray[np.intp]:
    """Each row's number in the source."""
    return np.delete(np.arange(dataset.n + len(dataset.dropped)), list(dataset.dropped))


def is_finite(values: Any) -> bool:
    """Whether there is no NaN and no infinity, found without a temporary array."""
    stored = values if isinstance(values, np.ndarray) else values.data
    if stored.dtype.kind != "f" or not stored.size:
        return True
    return bool(np.isfinite(stored.min()) and np.isfinite(stored.max()))


def missing_counts(values: Any, axis: int) -> NDArray[np.intp]:
    """The number of NaN in each column (axis 0) or row (axis 1)."""
    if is_finite(values):
        return np.zeros(values.shape[1 - axis], np.intp)
    if isinstance(values, np.ndarray):
        return np.asarray(np.isnan(values).sum(axis))
    entries = values.tocoo()
    return np.bincount(entries.coords[1 - axis][np.isnan(entries.data)], minlength=values.shape[1 - axis])


def incomplete_rows(values: Any) -> NDArray[np.bool_]:
    return missing_counts(values, 1) > 0


def with_indicators(dataset: Dataset) -> Dataset:
    """A column of labels as 0/1 columns."""
    if not dataset.classes:
        return dataset
    table = Table(dataset.values, dataset.values.shape, dataset.columns, {0: dataset.classes})
    return _expanded(table, [0], replace(dataset, classes=None))


def _take_columns(table: Table, name: str, options: ImportOptions) -> Dataset:
    whole = Dataset(name, table.values, table.names, item_shape=table.item_shape, notes=table.notes)
    if not (options.columns or options.drop or options.keep or table.doubts or table.levels or table.faults):
        return whole
    taken, notes = _choose(table, name, options)
    for column in taken:
        if column in table.faults:
            raise InputError(table.faults[column])
    whole = replace(whole, notes=(*table.notes, *notes))
    if len(taken) == 1:
        return replace(
            whole,
            values=table.values[:, taken],
            columns=(table.title(taken[0]),) if table.names or table.width > 1 else None,
            classes=table.levels.get(taken[0]),
            item_shape=None,
        )
    if any(column in table.levels for column in taken):
        return _expanded(table, taken, whole)
    if taken == list(range(table.width)):
        return whole
    return replace(
        whole,
        values=take_columns(table.values, taken),
        columns=tuple(table.names[column] for column in taken) if table.names else None,
        item_shape=None,
    )


def _choose(table: Table, name: str, options: ImportOptions) -> tuple[list[int], list[str]]:
    dropped = {table.index(key, name) for key in options.drop}
    kept = {table.index(key, name) for key in options.keep}
    notes = []
    if options.columns:
        wanted = list(dict.fromkeys(table.index(key, name) for key in options.columns))
    else:
        wanted = list(range(table.width))
        doubts = {j: doubt for j, doubt in table.doubts.items() if j not in dropped and j not in kept}
        dropped |= {j for j, doubt in doubts.items() if doubt.left_out}
        for column, doubt in list(doubts.items())[:_MOST_NOTES]:
            fate = "It was left out (see the import option keep)"
            if not doubt.left_out:
                fate = "It was kept (see the import option drop)"
            notes.append(f"{table.mention(column)} {doubt.reason}. {fate}.")
        if rest := [table.title(j) for j in list(doubts)[_MOST_NOTES:] if j in dropped]:
            notes.append(f"Also left out: {listed(rest)}.")
    taken = [column for column in wanted if column not in dropped]
    if not taken:
        raise InputError(" ".join([f"No column of {name} is left.", *notes]))
    return taken, notes


def _expanded(table: Table, taken: list[int], dataset: Dataset) -> Dataset:
    """The columns `taken`, with one 0/1 column for each level of those that hold text."""
    width = sum(len(table.levels[j]) if j in table.levels else 1 for j in taken)
    require_memory(8 * dataset.n * width, f"Turning the text columns of {dataset.name} into indicators")
    values = np.empty((dataset.n, width), order="F")
    names: list[str] = []
    indicators = {}
    for j in taken:
        title, column, start = table.title(j), table.values[:, [j]], len(names)
        if j in table.levels:
            indicators[title] = levels = table.levels[j]
            names += [f"{title}={level}" for level in levels]
            values[:, start : len(names)] = column == np.arange(len(levels))
            values[np.isnan(column[:, 0]), start : len(names)] = np.nan
        else:
            names.append(title)
            values[:, [start]] = column
    note = f"Text became one 0/1 column for each label in {listed(indicators, 3)}."
    return replace(
        dataset, values=values, columns=tuple(names), indicators=indicators, notes=(*dataset.notes, note)
    )
