"""A first look at a data set. Call it off the GUI thread."""

from dataclasses import replace
from typing import Any

import numpy as np

from shrinklab.sdk import Dataset, Plot, Table
from shrinklab.ui.importing.sketches import sketch_rows, sketch_target

_MOST_ROWS = 1000
_MOST_COLUMNS = 100


def sketch(data: Dataset) -> tuple[Plot, ...]:
    """Labels and targets lead with their values; signals and tables with a picture."""
    if data.p == 1:
        beside = sketch_target(data) if data.classes else sketch_rows(data, None)
        return _head(data), replace(beside, tab="Values")
    return sketch_rows(data, None), _head(data)


def _head(data: Dataset) -> Table:
    values = data.values[:_MOST_ROWS, :_MOST_COLUMNS]
    values = values.toarray() if data.is_sparse else values
    names = data.columns or [f"column {place}" for place in range(values.shape[1])]
    columns: dict[str, Any] = {"Row": np.arange(1, len(values) + 1)}
    for name, column in zip(names, values.T, strict=False):
        columns[name] = [data.classes[int(c)] if c >= 0 else "" for c in column] if data.classes else column
    whole = values.shape == (data.n, data.p)
    title = "Values" if whole else f"The first {len(values):,} × {values.shape[1]:,} values"
    return Table("values", title, columns, tab="Values")
