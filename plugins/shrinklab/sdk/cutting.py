"""Cutting recordings into windows and pictures into patches, and stitching them back."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray


@dataclass(frozen=True)
class Cut:
    """How an array of `shape` (items, *axes) was cut into rows.

    `size` and `stride` cover the first one or two axes of an item; further axes, such as colour, stay
    whole. Where the stride leaves a remainder, a last piece lies flush with the end, so nothing is lost.
    Rows are ordered by item, then by position.
    """

    shape: tuple[int, ...]
    size: tuple[int, ...]
    stride: tuple[int, ...]

    @property
    def piece_shape(self) -> tuple[int, ...]:
        return (*self.size, *self.shape[1 + len(self.size) :])

    @property
    def count(self) -> int:
        return math.prod(len(starts) for starts in self._starts())

    def pieces(self, whole: NDArray[Any]) -> NDArray[Any]:
        """The rows, count x prod(piece_shape)."""
        axes = tuple(range(1, len(self.shape)))
        everywhere = sliding_window_view(whole.reshape(self.shape), self.piece_shape, axes)
        return everywhere[np.ix_(*self._starts())].reshape(self.count, -1)

    def stitch(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        """The array of `shape` that `rows` were cut from, averaged where pieces overlap."""
        index = self._index(slice(None))
        total, cover = np.zeros(self.shape), np.zeros(self.shape)
        np.add.at(total, index, rows.reshape(-1, *self.piece_shape))
        np.add.at(cover, index, 1)
        return total / np.maximum(cover, 1)

    def overlapping(self, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        """For each piece, whether it shares a sample with any of the pieces `rows`."""
        taken = np.zeros(self.shape[: 1 + len(self.size)], bool)
        taken[self._index(rows)] = True
        return np.asarray(taken[self._index(slice(None))].reshape(self.count, -1).any(axis=1))

    def _starts(self) -> list[NDArray[np.intp]]:
        along = zip(self.shape[1:], self.size, self.stride, strict=False)
        starts = [np.union1d(np.arange(0, end - size, step), [end - size]) for end, size, step in along]
        return [np.arange(self.shape[0]), *starts]

    def _index(self, rows: slice | NDArray[np.intp]) -> tuple[NDArray[np.intp], ...]:
        corners = np.meshgrid(*self._starts(), indexing="ij")
        offsets = (0, *np.indices(self.size, sparse=True))
        column = (-1, *[1] * len(self.size))
        return tuple(
            corner.ravel()[rows].reshape(column) + np.asarray(offset)
            for corner, offset in zip(corners, offsets, strict=True)
        )
