"""Standardised Gram matrices of row subsets. A fold's is the whole table's less that of its held rows."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shrinklab.solvers.paths.problem import Floats, Lasso, Rows, Subset

# The most multiply-adds, and table entries, between two yields.
_BLOCK_WORK, _BLOCK_ENTRIES = 1e9, 250_000
_KEPT_BYTES = 100e6
# A difference of sums is trusted while it keeps this share of them.
_LEAST_SHARE = 1e-3


@dataclass(frozen=True, eq=False)
class _Whole:
    """Weighted Gram matrices of [X - origin, 1]: of all rows, and of the parts that it was summed from."""

    weights: Floats | None
    origin: Floats
    sums: Floats
    parts: dict[bytes, Floats]


@dataclass(frozen=True, eq=False)
class _Filled:
    """The matrix that `out` holds."""

    out: Floats
    rows: Rows
    weights: Floats | None
    origin: Floats
    shift: Floats
    """From the origin to the means."""
    far: Rows
    """Columns so far from zero that a product with them as they stand would lose digits."""


class Grams:
    """For a table with no missing values."""

    def __init__(self, features: Any, lasso: Lasso) -> None:
        self._features, self._lasso = features, lasso
        self._whole: _Whole | None = None
        self._last: _Filled | None = None

    def fill(
        self, out: Floats, subset: Subset, target: Floats, others: Sequence[Subset]
    ) -> Generator[None, None, None]:
        """Write Z'y, the means, the scales and Z'Z into the rows of `out`, (3 + p) x p.

        `target` is centred and weighted. `others` are the subsets that may be asked for next.
        """
        n = self._features.shape[0]
        rows, weights = subset.training()
        last = self._last
        # The classes of one fold share its matrix.
        if not (
            last
            and last.out.base is out.base
            and last.weights is subset.weights
            and np.array_equal(last.rows, rows)
        ):
            self._last = None
            origin, sums = yield from self._subset_sums(rows, subset.weights, others)
            last = self._last = _Filled(
                out, rows, subset.weights, origin, *self._standardise(out, origin, sums)
            )
        spread = np.zeros(n)
        spread[rows] = target * np.sqrt(weights)
        products = spread @ self._features - last.origin * spread.sum()
        if len(last.far):
            products[last.far] = spread @ (_dense(self._features[:, last.far]) - last.origin[last.far])
        out[0] = (products + (-last.shift if self._lasso.intercept else last.origin) * spread.sum()) / out[2]

    def _standardise(self, out: Floats, origin: Floats, sums: Floats) -> tuple[Floats, Rows]:
        total, squares = sums[-1, -1], _squares(sums)
        shift = sums[-1, :-1] / total
        means, scales, gram = out[1], out[2], out[3:]
        means[:] = origin + shift
        scales[:] = np.where(self._lasso.standardize & (squares > 0), np.sqrt(np.abs(squares) / total), 1.0)
        np.einsum("i,j->ij", -shift, sums[-1, :-1], out=gram)
        gram += sums[:-1, :-1]
        if not self._lasso.intercept:
            gram += np.outer(total * means, means)
        if self._lasso.standardize:
            gram *= 1 / scales
            gram *= 1 / scales[:, None]
        return shift, np.flatnonzero(origin**2 * total > 1e3 * squares)

    def _subset_sums(
        self, rows: Rows, weights: Floats | None, others: Sequence[Subset]
    ) -> Generator[None, None, tuple[Floats, Floats]]:
        n = self._features.shape[0]
        if 3 * len(rows) > 2 * n:
            if self._whole is None or self._whole.weights is not weights:
                self._whole = yield from self._sum_whole(weights, others)
            whole, held = self._whole, np.delete(np.arange(n), rows)
            part = whole.parts.get(held.tobytes())
            if part is None:
                part = yield from self._sums(held, weights, whole.origin)
            sums = whole.sums - part
            # Sums cancel in a column that is constant without the held rows, or has an outlier in them.
            lost = np.flatnonzero(_squares(sums) < _LEAST_SHARE * whole.sums.diagonal()[:-1])
            if not len(lost) or (_dense(self._features[:, lost][rows]) == whole.origin[lost]).all():
                sums[lost] = sums[:, lost] = 0
                return whole.origin, sums
        origin = self._origin(rows)
        return origin, (yield from self._sums(rows, weights, origin))

    def _sum_whole(self, weights: Floats | None, others: Sequence[Subset]) -> Generator[None, None, _Whole]:
        """Sums the table fold by fold where it can, so that no row is multiplied twice."""
        n, p = self._features.shape
        origin, left = self._origin(np.arange(n)), np.ones(n, bool)
        parts: dict[bytes, Floats] = {}
        for other in others[: int(_KEPT_BYTES / (8 * (p + 1) ** 2))]:
            if other.held is None or 8 * len(other.held) < p or other.weights is not weights:
                continue
            if left[other.held].all():
                parts[other.held.tobytes()] = yield from self._sums(other.held, weights, origin)
                left[other.held] = False
        sums = yield from self._sums(np.flatnonzero(left), weights, origin)
        for part in parts.values():
            sums += part
        return _Whole(weights, origin, sums, parts)

    def _origin(self, rows: Rows) -> Floats:
        """Medians of a few rows: near each column's mean, and exactly a constant column's value."""
        sample = _dense(self._features[rows[:: max(1, len(rows) // 9)]])
        return np.asarray(np.sort(sample, axis=0)[len(sample) // 2], np.float64)

    def _sums(self, rows: Rows, weights: Floats | None, origin: Floats) -> Generator[None, None, Floats]:
        p = self._features.shape[1]
        size = min(int(_BLOCK_WORK / p**2), _BLOCK_ENTRIES // p)
        sums = None
        for first in range(0, len(rows), size):
            part = rows[first : first + size]
            block = np.empty((len(part), p + 1))
            block[:, p] = 1
            np.subtract(_dense(self._features[part]), origin, out=block[:, :p])
            if weights is not None:
                block *= np.sqrt(weights[part])[:, None]
            sums = block.T @ block if sums is None else np.add(sums, block.T @ block, out=sums)
            yield
        return np.zeros((p + 1, p + 1)) if sums is None else sums


def _dense(block: Any) -> Any:
    return block if isinstance(block, np.ndarray) else block.toarray()


def _squares(sums: Floats) -> Floats:
    """Each column's sum of squares about its mean."""
    return np.asarray(sums.diagonal()[:-1] - sums[-1, :-1] ** 2 / sums[-1, -1])
