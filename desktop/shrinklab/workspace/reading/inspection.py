"""Describing a source without running anything on it."""

from typing import Any

import numpy as np

from shrinklab.workspace.reading.documents import Document, Part
from shrinklab.workspace.reading.loading import open_source
from shrinklab.workspace.reading.options import ImportOptions
from shrinklab.workspace.reading.selection import missing_counts
from shrinklab.workspace.reading.tables import Table

_MOST_CLASSES = 20


def inspect(source: Any, options: ImportOptions | None = None) -> dict[str, Any]:
    """JSON values. `shape` is the file's own; `loaded_shape` is that of the data set that it gives."""
    options = options or ImportOptions()
    document, selector = open_source(source, options)
    variables = document.contents.variables
    part = document.locate(selector) if selector else Part(document.candidates(vector=False)[0])
    table = document.table(part.variable)
    shapes = {name: variable.shape for name, variable in variables.items()} | {part.variable: table.shape}
    missing = missing_counts(table.values, 0)
    report: dict[str, Any] = {
        "name": document.title(part),
        "format": document.format,
        "shape": list(table.shape) if part.column is None else [table.values.shape[0]],
        "variables": {name: shape and list(shape) for name, shape in shapes.items()},
        "columns": list(table.names) if table.names and part.column is None else None,
        "left_out": [table.key(j) for j, doubt in table.doubts.items() if doubt.left_out],
        "classes": _classes(document, part, table),
        "missing": {table.key(int(j)): int(missing[j]) for j in np.flatnonzero(missing)},
    }
    dataset = document.dataset(part, options)
    return report | {
        "loaded_shape": [dataset.n, dataset.p],
        "item_shape": dataset.item_shape and list(dataset.item_shape),
        "type": str(dataset.values.dtype),
        "sparse": dataset.is_sparse,
        "notes": list(dataset.notes),
    }


def class_counts(table: Table, column: int) -> dict[str, int] | None:
    """Rows for each label, if the column holds text or a few whole numbers."""
    values = table.values[:, column : column + 1]
    values = values if isinstance(values, np.ndarray) else values.toarray()
    if column not in table.levels and len(np.unique(values[:1000])) > _MOST_CLASSES + 1:
        return None
    found, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if column in table.levels:
        return {table.levels[column][int(code)]: int(k) for code, k in zip(found, counts, strict=True)}
    if len(found) > min(_MOST_CLASSES, len(values) / 2) or not np.array_equal(found, np.rint(found)):
        return None
    return {f"{value:.0f}": int(k) for value, k in zip(found, counts, strict=True)}


def _classes(document: Document, part: Part, table: Table) -> dict[str, dict[str, int]]:
    if part.column is not None:
        columns = [table.index(part.column, document.name)]
    else:
        columns = [0] if table.width == 1 else [j for j in table.levels if j not in table.doubts]
    counts = {table.key(j): class_counts(table, j) for j in columns}
    labels = document.contents.labels
    if labels and labels != part.variable:
        counts[labels] = class_counts(document.table(labels), 0)
    return {name: found for name, found in counts.items() if found}
