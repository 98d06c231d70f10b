"""Loading one source."""

import os
from dataclasses import replace
from typing import Any

from shrinklab.sdk import Dataset
from shrinklab.workspace.reading.contents import Progress
from shrinklab.workspace.reading.documents import Document, Pasted, split_source
from shrinklab.workspace.reading.options import ImportOptions
from shrinklab.workspace.reading.selection import dropped_with, select
from shrinklab.workspace.reading.tables import Table, as_table


def load(
    source: Any,
    options: ImportOptions | None = None,
    *,
    name: str | None = None,
    progress: Progress | None = None,
) -> Dataset:
    """From an array-like, a sparse matrix, a pandas object, a Dataset, a path or a SOURCE string."""
    options = options or ImportOptions()
    if isinstance(source, Dataset):
        dataset = _reworked(source, options) if options.chosen() else source
        return replace(dataset, name=name) if name and name != dataset.name else dataset
    if is_named(source) or isinstance(source, Pasted):
        document, selector = open_source(source, options, progress)
        return document.dataset(document.locate(selector), options, name)
    name = name or "array"
    return select(as_table(source, name, options), name, options)


def is_named(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def open_source(
    source: Any, options: ImportOptions, progress: Progress | None = None
) -> tuple[Document, str | None]:
    """The document, and the part of a SOURCE after `::`."""
    place, selector = split_source(source) if is_named(source) else (source, None)
    return Document(place, options, progress), selector


def _reworked(dataset: Dataset, options: ImportOptions) -> Dataset:
    if options.transpose:
        return load(dataset.values, options, name=dataset.name)
    table = Table(
        dataset.values,
        dataset.values.shape,
        dataset.columns,
        {0: dataset.classes} if dataset.classes else {},
        item_shape=dataset.item_shape,
        notes=dataset.notes,
    )
    result = select(table, dataset.name, options)
    if result.values is dataset.values:
        return dataset
    names = set(result.columns or ())
    kept = {c: levels for c, levels in dataset.indicators.items() if f"{c}={levels[0]}" in names}
    return replace(result, indicators=kept, dropped=dropped_with(dataset, result.dropped))
