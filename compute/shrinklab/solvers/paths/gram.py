"""Standardised Gram matrices of row subsets. A fold's is the whole table's less that of its held rows."""

from collections.abc import Generator
from typing import Any

import numpy as np

from shrinklab.solvers.paths.problem import Floats, Lasso, Rows

# Multiply-adds between two yields.
_BLOCK_WORK = 1e9
# A difference of sums is trusted while it keeps this share of them.
_LEAST_SHARE = 1e-3


class Grams:
    """For a table with no missing values."""

    def __init__(self, features: Any, lasso: Lasso) -> None:
        self._features, self._lasso = features, lasso
        self._whole: tuple[Floats | None, Floats, Floats] | None = None

    def fill(
        self, out: Floats, rows: Rows, weights: Floats | None, target: Floats
    ) -> Generator[None, None, None]:
        """Write Z'y, the means, the scales and Z'Z into the rows of `out`, (3 + p) x p.

        `weights` covers the whole table, and `target` is centred and weighted, for `rows`.
        """
        n, p = self._features.shape
        sums = None
        if 2 * len(rows) > n:
            if self._whole is None or self._whole[0] is not weights:
                self._whole = (weights, *(yield from self._sums(np.arange(n), weights)))
            _, origin, whole = self._whole
            _, sums = yield from self._sums(np.delete(np.arange(n), rows), weights, origin)
            np.subtract(whole, sums, out=sums)
            # An outlier among the held rows, or a column that is constant without them, cancels.
            if (_squares(sums) < _LEAST_SHARE * whole.diagonal()[:p]).any():
                sums = None
        if sums is None:
            origin, sums = yield from self._sums(rows, weights)
        total, squares = sums[p, p], _squares(sums)
        shift = sums[p, :p] / total
        means = origin + shift
        scales = np.where(self._lasso.standardize & (squares > 0), np.sqrt(np.abs(squares) / total), 1.0)
        gram = out[3:]
        np.multiply.outer(shift, sums[p, :p], out=gram)
        np.subtract(sums[:p, :p], gram, out=gram)
        if not self._lasso.intercept:
            gram += total * np.outer(means, means)
        if self._lasso.standardize:
            gram *= 1 / scales
            gram *= 1 / scales[:, None]
        spread = np.zeros(n)
        spread[rows] = target if weights is None else target * np.sqrt(weights[rows])
        out[0] = (spread @ self._features - self._lasso.intercept * means * spread.sum()) / scales
        out[1], out[2] = means, scales

    def _sums(
        self, rows: Rows, weights: Floats | None, origin: Floats | None = None
    ) -> Generator[None, None, tuple[Floats, Floats]]:
        """The origin (by default the first row), and the weighted Gram matrix of [X - origin, 1]."""
        p = self._features.shape[1]
        if origin is None:
            origin = self._dense(rows[:1])[0].astype(np.float64)
        size = max(64, min(int(_BLOCK_WORK / p**2), 250_000 // p))
        sums = np.zeros((p + 1, p + 1))
        for first in range(0, len(rows), size):
            part = rows[first : first + size]
            block = np.ones((len(part), p + 1))
            np.subtract(self._dense(part), origin, out=block[:, :p])
            if weights is not None:
                block *= np.sqrt(weights[part])[:, None]
            sums += block.T @ block
            yield
        return origin, sums

    def _dense(self, rows: Rows) -> Any:
        block = self._features[rows]
        return block if isinstance(block, np.ndarray) else block.toarray()


def _squares(sums: Floats) -> Floats:
    """Each column's sum of squares about its mean."""
    return np.asarray(sums.diagonal()[:-1] - sums[-1, :-1] ** 2 / sums[-1, -1])
