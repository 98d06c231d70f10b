"""The data that a plugin receives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from shrinklab.sdk.cutting import Cut
from shrinklab.sdk.limits import require_memory


@dataclass(frozen=True)
class Origin:
    """What loads a data set again: `api.load(source, **options)`. The options are JSON values."""

    source: str
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table of numbers whose rows are samples. Treat it as read-only."""

    name: str
    values: Any
    """n x p, a NumPy array or a SciPy CSR array of any real type. Missing values are NaN."""
    columns: tuple[str, ...] | None = None
    """The columns' names, where the file gave them."""
    classes: tuple[str, ...] | None = None
    """For one column of text: the sorted labels, which `values` index."""
    indicators: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Text columns that became 0/1 columns named `column=level`, with their levels."""
    item_shape: tuple[int, ...] | None = None
    """The shape of one row, if it is not flat: (height, width) or (height, width, 3) for pictures."""
    cut: Cut | None = None
    dropped: tuple[int, ...] = field(default=(), kw_only=True)
    """The source's rows that were left out, by which other columns of the same samples are lined up."""
    origin: Origin | None = None
    notes: tuple[str, ...] = ()
    """What the user should know about how it was read, such as a column left out."""

    @property
    def n(self) -> int:
        return int(self.values.shape[0])

    @property
    def p(self) -> int:
        return int(self.values.shape[1])

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    def dense(self, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """The values as a NumPy array, copied only if needed."""
        if self.is_sparse or self.values.dtype != dtype:
            require_memory(self.n * self.p * np.dtype(dtype).itemsize, f"Computing with {self.name}")
        return np.asarray(self.values.astype(dtype).toarray() if self.is_sparse else self.values, dtype)

    def column(self) -> NDArray[np.float64]:
        """The values of a one-column data set, as a vector."""
        return self.dense().reshape(self.n)

    def split(
        self, share: float, rng: np.random.Generator, among: NDArray[np.intp] | None = None
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Row numbers (kept, held out), holding out `share` of the rows `among` (default: all).

        Windows and patches are held out from the end, and those that overlap them are in neither part.
        """
        rows = np.arange(self.n) if among is None else among
        count = max(1, round(share * len(rows)))
        if self.cut is None:
            shuffled = rng.permutation(rows)
            return np.sort(shuffled[count:]), np.sort(shuffled[:count])
        held = rows[-count:]
        return rows[~self.cut.overlapping(held)[rows]], held
