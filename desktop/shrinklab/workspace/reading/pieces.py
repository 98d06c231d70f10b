"""Cutting a data set's recordings into windows, or its pictures into patches."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk import Cut, Dataset, InputError, require_memory
from shrinklab.workspace.reading.options import ImportOptions
from shrinklab.workspace.reading.wording import counted, dimensions


def cut_up(dataset: Dataset, options: ImportOptions) -> Dataset:
    if dataset.classes or dataset.indicators:
        text = next(iter(dataset.indicators), dataset.name)
        raise InputError(
            f"Only numbers can be cut, but {text} holds text. Leave it out with the option drop."
        )
    values, notes = dataset.dense(dataset.values.dtype), dataset.notes
    size: tuple[int, ...]
    if options.window:
        size, noun = (options.window,), "window"
        if dataset.item_shape:
            raise InputError(f"{dataset.name} holds pictures, not recordings. Use patch instead of window.")
        # A recording is longer than there are recordings, whichever way the file has them.
        if dataset.n > dataset.p:
            if dataset.p > 1 and is_clock(values[:, 0]):
                values = values[:, 1:]
                notes += ("The first column rises evenly, so it was taken as time and left out.",)
            values = values.T
        if len(values) > 1:
            notes += (f"Read as {len(values):,} recordings of {values.shape[1]:,} samples.",)
        shape = values.shape
    else:
        size, noun = (options.patch or 0,) * 2, "patch"
        shape = (dataset.n, *dataset.item_shape) if dataset.item_shape else (1, *values.shape)
    extent = shape[1 : 1 + len(size)]
    if any(piece > whole for piece, whole in zip(size, extent, strict=True)):
        raise InputError(
            f"A {noun} of {dimensions(size)} does not fit {dataset.name}, which is {dimensions(extent)}.",
            noun,
        )
    cut = Cut(shape, size, (options.stride or size[0],) * len(size))
    entries = cut.count * math.prod(cut.piece_shape)
    require_memory(
        entries * (values.itemsize + 8), f"Cutting {dataset.name} into {counted(cut.count, 'piece')}"
    )
    return replace(
        dataset,
        values=cut.pieces(values),
        columns=None,
        item_shape=cut.piece_shape if options.patch else None,
        cut=cut,
        notes=notes,
    )


def is_clock(column: NDArray[Any]) -> bool:
    """Whether it rises evenly, as times do even after rounding."""
    steps = np.diff(column.astype(float))
    return bool(steps.min() > 0 and steps.max() < 2.01 * steps.min())
