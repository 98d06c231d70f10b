"""One variable of a file as a matrix, before the user's choice of columns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from shrinklab.sdk import InputError, require_memory
from shrinklab.workspace.reading.options import ImportOptions
from shrinklab.workspace.reading.wording import dimensions, listed, quoted


@dataclass(frozen=True)
class Doubt:
    """Why a column may not be a measurement."""

    reason: str
    """Completes "Column 'id' ..."."""
    left_out: bool = True


@dataclass(frozen=True, eq=False)
class Table:
    values: Any
    """n x p, dense or CSR. A column of text holds indices into its `levels`."""
    shape: tuple[int, ...]
    """As the file has it."""
    names: tuple[str, ...] | None = None
    levels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    doubts: Mapping[int, Doubt] = field(default_factory=dict)
    faults: Mapping[int, str] = field(default_factory=dict)
    """Why a column cannot be used as it was read. This is an error only if the column is taken."""
    item_shape: tuple[int, ...] | None = None
    notes: tuple[str, ...] = ()
    guesses: Mapping[str, Any] = field(default_factory=dict)
    """The values found for options that were left automatic."""

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def key(self, column: int) -> str:
        """What names the column in a source or an option."""
        return self.names[column] if self.names else str(column)

    def title(self, column: int) -> str:
        return self.names[column] if self.names else f"column {column}"

    def mention(self, column: int) -> str:
        """The column as the subject of a sentence."""
        return f"Column {quoted(self.names[column]) if self.names else column}"

    def find(self, key: str) -> int | None:
        """The column with this name or, failing that, this index."""
        for name in (key, key.strip().casefold()):
            if name in self._positions:
                return self._positions[name]
        try:
            return range(self.width)[int(key.removeprefix("column "))]
        except (ValueError, IndexError):
            return None

    def index(self, key: str, owner: str) -> int:
        column = self.find(key)
        if column is None:
            named = f"{listed(self.names)}, or " if self.names else ""
            raise InputError(
                f"{owner} has no column {quoted(key)}. Its columns are {named}0 to {self.width - 1}."
            )
        return column

    @cached_property
    def _positions(self) -> dict[str, int]:
        exact = {name: column for column, name in enumerate(self.names or ())}
        return {name.casefold(): column for name, column in reversed(exact.items())} | exact


def as_table(value: Any, name: str, options: ImportOptions) -> Table:
    """Any array-like as a Table with samples as rows. An array of numbers is not copied."""
    if isinstance(value, Table):
        table = value
    elif hasattr(value, "tocsr"):
        table = _sparse_table(value, name, options)
    elif hasattr(value, "iloc"):
        table = _frame_table(value, name, options)
    else:
        table = _array_table(value, name, options)
    if 0 in table.values.shape:
        raise InputError(f"{name} is empty: its shape is {dimensions(table.shape)}.")
    if table.values.dtype.kind == "c":
        raise complex_error(name)
    return table


def take_columns(values: Any, columns: list[int]) -> Any:
    """A view where they are adjacent, so that leaving out an ID or a target copies nothing."""
    adjacent = columns == list(range(columns[0], columns[-1] + 1))
    return values[:, slice(columns[0], columns[-1] + 1) if adjacent else columns]


def complex_error(name: str) -> InputError:
    return InputError(
        f"{name} holds complex numbers, and the models need real ones. "
        "Save the real and imaginary parts, or the magnitude, as real arrays."
    )


def _sparse_table(value: Any, name: str, options: ImportOptions) -> Table:
    from scipy import sparse

    require_memory(16 * sum(value.shape), f"Indexing {name} ({dimensions(value.shape)})")
    matrix = value.reshape(-1, 1) if value.ndim == 1 else value
    matrix = sparse.csr_array(matrix.T if options.transpose else matrix)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return Table(matrix.astype(np.uint8) if matrix.dtype == bool else matrix, value.shape)


def _frame_table(value: Any, name: str, options: ImportOptions) -> Table:
    from shrinklab.workspace.reading.columns import table_from_frame

    return table_from_frame(value, name, options)


def _array_table(value: Any, name: str, options: ImportOptions) -> Table:
    if isinstance(value, np.ma.MaskedArray) and value.dtype.kind in "biuf":
        value = np.ma.filled(value.astype(float), np.nan)
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} is not a rectangular array: {error}") from None
    if array.dtype.kind == "O" and array.ndim == 0:
        raise InputError(f"{name} must be an array, a table or a file name, not {type(value).__name__}.")
    if array.dtype.names:
        return _frame_table(array.ravel(), name, options)
    shape = array.shape
    if array.ndim < 2:
        array = array.reshape(-1, 1)
    if options.transpose:
        array = np.moveaxis(array, -1, 0)
    values = array.reshape(len(array), math.prod(array.shape[1:]))
    if values.dtype.kind not in "biufc":
        return _frame_table(values, name, options.but(transpose=False))
    if values.dtype == bool:
        values = values.view(np.uint8)
    elif not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    if options.categories or options.missing_values:
        if array.ndim > 2:
            raise InputError(f"The options categories and missing_values are for tables, unlike {name}.")
        return _frame_table(values, name, options.but(transpose=False))
    return Table(values, shape, item_shape=array.shape[1:] if array.ndim > 2 else None)
