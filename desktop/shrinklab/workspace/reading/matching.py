"""Reading new rows as the table that a model was fitted on was read.

A few new rows say little about their columns: one may be empty, or hold a different label in every row.
So the fitted table decides which columns are taken and which of them are categories.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from shrinklab.sdk import Dataset, Input, InputError
from shrinklab.workspace.reading.inputs import load_inputs
from shrinklab.workspace.reading.loading import is_named, load, open_source
from shrinklab.workspace.reading.options import ImportOptions, parse_options
from shrinklab.workspace.reading.roles import at_fault
from shrinklab.workspace.reading.selection import select
from shrinklab.workspace.reading.tables import Table
from shrinklab.workspace.reading.wording import listed, quoted

_CARRIED_OVER = ("missing_values", "merge_labels", "grey", "resize")


def load_like(
    fitted: Mapping[str, Dataset], spec: Input, source: Any, options: ImportOptions | None = None
) -> Dataset:
    """`source` in the role `spec`, for a run whose inputs were `fitted`."""
    options = options or ImportOptions()
    if spec.kind == "table" and spec.role in fitted and not options.columns:
        matcher = _Matcher(fitted, spec.role)
        with at_fault(spec.role):
            if is_named(source) or hasattr(source, "iloc"):
                source, options = matcher.read(source, options), ImportOptions()
            elif isinstance(source, Dataset) and not options.chosen():
                source = matcher.read_again(source)
    return load_inputs([spec], {spec.role: source}, {spec.role: options})[spec.role]


class _Matcher:
    def __init__(self, fitted: Mapping[str, Dataset], role: str) -> None:
        self._model, self._role = fitted[role], role
        self._fields = _fields(self._model)
        self._is_headed = not all(re.fullmatch(r"column \d+", field) for field in self._fields)
        self._options = self._model.origin.options if self._model.origin else {}
        self._targets = {data.columns[0] for other, data in fitted.items() if other != role and data.columns}
        self._carried = {name: self._options[name] for name in _CARRIED_OVER if name in self._options}

    def read(self, source: Any, options: ImportOptions) -> Dataset:
        options = parse_options(self._carried | options.chosen())
        document, selector = open_source(source, options)
        part = document.locate(selector)
        table, name = document.table(part.variable), document.title(part) if is_named(source) else self._role
        if table.guesses.get("empty_columns") and not table.names:
            # In a few rows without a header, a column with no value is more likely a gap than a margin.
            counting = options.but(empty_columns=True)
            wider = open_source(source, counting)[0].table(part.variable)
            if self._places(wider, set()):
                table, options = wider, counting
        if document.format == "LIBSVM" and part.column is None and table.width < self._model.p:
            return _widened(document.dataset(part, options, name), self._model.p)
        # Of an array nothing is left out unasked, so only tables need matching.
        is_table = part.column is None and (table.names or table.guesses or not is_named(source))
        if not (
            is_table and (places := self._places(table, {table.index(key, name) for key in options.drop}))
        ):
            return document.dataset(part, options, name)
        labelled = [j for field, j in places.items() if field in self._model.indicators]
        if any(j not in table.levels for j in labelled):
            options = options.but(categories=(*options.categories, *map(table.key, labelled)))
            table = open_source(source, options)[0].table(part.variable)
        return self._take(table, places, name, options)

    def read_again(self, rows: Dataset) -> Dataset:
        """Rows that were imported without the model in mind are read anew, if their file is unchanged."""
        origin = rows.origin
        if origin and rows.is_sparse and rows.p < self._model.p:
            with suppress(InputError):
                if open_source(origin.source, ImportOptions())[0].format == "LIBSVM":
                    return _widened(rows, self._model.p)
        if origin is None or rows.is_sparse or rows.item_shape or "columns" in origin.options:
            return rows
        has_all = (
            set(self._fields) <= set(_fields(rows))
            and self._model.indicators.keys() <= rows.indicators.keys()
        )
        if has_all and self._is_headed and rows.columns and not self._carried:
            return rows
        options, is_unchanged = parse_options(origin.options), False
        with suppress(InputError):
            is_unchanged = np.array_equal(load(origin.source, options).dense(), rows.dense(), equal_nan=True)
        return replace(self.read(origin.source, options), name=rows.name) if is_unchanged else rows

    def _places(self, table: Table, dropped: set[int]) -> dict[str, int]:
        """Where the new table has the model's columns: by name if both have names, or else by position."""
        if self._is_headed and table.names:
            exact = {name: j for j, name in enumerate(table.names)}
            loose = {name.casefold(): exact[name] for name in exact.keys() - self._fields}
            found = {field: exact.get(field, loose.get(field.casefold())) for field in self._fields}
            return {field: j for field, j in found.items() if j is not None}
        every = set(range(table.width))
        for columns in (every - (dropped - table.doubts.keys()), self._as_before(table), every - dropped):
            if len(columns) == len(self._fields):
                return dict(zip(self._fields, sorted(columns), strict=True))
        return {}

    def _as_before(self, table: Table) -> set[int]:
        """The features' places if the table is laid out as the fitted file, with or without IDs or target."""
        keys = {key.removeprefix("column ") for key in self._options.get("drop", ())}
        if self._is_headed or not all(re.fullmatch(r"-?\d+", key) for key in keys):
            return set()
        width = len(self._fields) + len(keys)
        dropped = {int(key) % width for key in keys}
        others = {j for j in dropped if f"column {j}" not in self._targets}
        for absent in (set(), dropped - others, others):
            present = [j for j in range(width) if j not in absent]
            if len(present) == table.width:
                ids = table.values[:, [place for place, j in enumerate(present) if j in others]]
                if not absent or np.array_equal(ids, np.rint(ids), equal_nan=True):
                    return {place for place, j in enumerate(present) if j not in dropped}
        return set()

    def _take(self, table: Table, places: dict[str, int], name: str, options: ImportOptions) -> Dataset:
        taken = {j: field for field, j in places.items()}
        for j in table.levels:
            if j in taken and taken[j] not in self._model.indicators:
                raise InputError(
                    f"{table.mention(j)} of {name} holds text ({quoted(table.levels[j][0])}), but the model "
                    "was fitted on numbers there."
                )
        notes = table.notes
        if not (self._is_headed and table.names) and len(taken) < table.width:
            others = (table.title(j) for j in range(table.width) if j not in taken)
            notes += (f"Columns were matched by position, leaving out {listed(others)}.",)
        names = tuple(taken.get(j, "") for j in range(table.width))
        choice = options.but(columns=tuple(places), drop=(), keep=())
        rows = select(replace(table, names=names, doubts={}, notes=notes), name, choice)
        return rows if self._model.columns else replace(rows, columns=None)


def _widened(rows: Dataset, width: int) -> Dataset:
    """A LIBSVM file lists only non-zeros, so the columns after its highest index are zero."""
    if not rows.is_sparse:
        return rows
    values = rows.values.copy()
    values.resize(rows.n, width)
    return replace(rows, values=values)


def _fields(dataset: Dataset) -> list[str]:
    """The names of the file's columns that it was made from."""
    owners = {f"{field}={level}": field for field, levels in dataset.indicators.items() for level in levels}
    names = dataset.columns or [f"column {j}" for j in range(dataset.p)]
    return list(dict.fromkeys(owners.get(name, name) for name in names))
