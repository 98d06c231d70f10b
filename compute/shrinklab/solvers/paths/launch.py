"""Running the path kernel on batches of fits, and collecting what it posts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.opencl import Buffer, Device, Kernel, Pacer
from shrinklab.solvers.paths.problem import Floats, Form, Lasso
from shrinklab.solvers.paths.standardised import NEGLIGIBLE, RIDGE

HEADER = 4
# The largest support that is factored. Not a power of two, whose columns would share cache sets.
LARGEST_FACTOR = 2056
_RECORDS = 1024
_STATE_SIZE = 24
_BLOCK = 8
# A unit of the pacer, in multiply-adds, and the most that one launch gets.
_UNIT, _MOST_UNITS = 100_000, 3000


@dataclass(frozen=True, eq=False)
class Solutions:
    """Some consecutive points of one fit's path. The entries of each point follow one another."""

    fit: int
    counts: NDArray[np.int32]
    gaps: Floats
    columns: NDArray[np.int32]
    values: Floats
    means: Floats


def real_type(device: Device) -> type[np.floating[Any]]:
    return np.float64 if device.info.float64 else np.float32


def narrowed(values: Any, device: Device) -> NDArray[Any]:
    """`values` in the device's precision. What overflows float32 is put right by the float64 finish."""
    with np.errstate(over="ignore"):
        return np.asarray(values, real_type(device))


def path_kernel(device: Device, form: Form) -> Kernel:
    precision: dict[str, Any] = (
        {"REAL": "double", "EPSILON": "DBL_EPSILON", "RIDGE": RIDGE, "NEGLIGIBLE": NEGLIGIBLE}
        if device.info.float64
        else {"REAL": "float", "EPSILON": "FLT_EPSILON", "RIDGE": "1e-5f", "NEGLIGIBLE": "1e-5f"}
    )
    names = ("vectors.cl", "columns.cl", "optimality.cl", "exact.cl", "iterative.cl", "paths.cl")
    forms: dict[str, int | str] = {"DENSE": 0, "SPARSE": 1, "GRAM": 2, "FORM": form.upper()}
    sizes = {"RECORDS": _RECORDS, "STATE_SIZE": _STATE_SIZE, "BLOCK": _BLOCK}
    return device.program(__package__, *names, **forms, **sizes, **precision)["follow_paths"]


class Launcher:
    """The slots in which fits of up to `stride` rows and `entries` stored values are solved."""

    def __init__(
        self,
        device: Device,
        lasso: Lasso,
        form: Form,
        table: tuple[Buffer | None, ...],
        shape: tuple[int, int],
        stride: int,
        entries: int,
        fits: int,
    ) -> None:
        n, p = shape
        self._device, self._lasso, self._table, self._shape = device, lasso, table, shape
        self._kernel, self._real = path_kernel(device, form), real_type(device)
        self._stride, self._entries = stride, entries
        self._capacity = min(p if lasso.l1_ratio < 1 else min(p, 2 * stride + 8), LARGEST_FACTOR)
        self._room = 2 * p + 65_536
        self._real_size = (
            -(-(entries + 4 * (stride + 8) + 12 * p + (_BLOCK + self._capacity) * self._capacity) // 16) * 16
        )
        self._int_size = 3 * p + 2 + n + (entries if form == "sparse" else 0)
        slot_bytes = 8 * self._real_size + 4 * self._int_size
        self.slots = min(fits, device.info.compute_units, device.batch_rows(slot_bytes))
        self.slots = min(self.slots, max(1, int(2e9 // slot_bytes)))
        self._reals = device.empty((self.slots, self._real_size), self._real)
        self._ints = device.empty((self.slots, self._int_size), np.int32)
        self._labels = device.empty((self.slots, 3 + 3 * _RECORDS + self._room), np.int32)
        self._numbers = device.empty((self.slots, _RECORDS + 2 * self._room), self._real)
        self._pacer = Pacer(400 if device.info.kind == "cpu" else 10, 0.05)

    def run(self, inputs: Buffer, chosen: Buffer, fits: int, lams: Floats) -> Iterator[list[Solutions]]:
        """Solve a batch; yields what each launch posted."""
        device, lasso = self._device, self._lasso
        grid = device.upload(narrowed(lams, device), self._real)
        states = device.upload(np.zeros((self.slots, _STATE_SIZE)), np.int64)
        counter = device.upload([0], np.int32)
        tol = lasso.tol if device.info.float64 else max(lasso.tol, 1e-5)
        finished = False
        while not finished:
            with self._pacer.stretch(_MOST_UNITS) as units:
                self._kernel(
                    self.slots, 1, *self._table, *self._shape, inputs, inputs.shape[1], chosen, self._stride,
                    fits, grid, len(lams), lasso.intercept, lasso.standardize, lasso.positive, lasso.l1_ratio,
                    tol, lasso.rounds, self._capacity, self._entries, states, self._reals, self._real_size,
                    self._ints, self._int_size, counter, self._labels, self._numbers, self._room,
                    units * _UNIT,
                )  # fmt: skip
                heads = [
                    self._labels.read(np.empty(3, np.int32), slot * self._labels.shape[1])
                    for slot in range(self.slots)
                ]
            finished = all(head[2] for head in heads)
            yield [each for slot, head in enumerate(heads) for each in self._collect(slot, *head[:2])]

    def _collect(self, slot: int, records: int, entries: int) -> Iterator[Solutions]:
        if not records:
            return
        labels = self._labels.read(
            np.empty(3 * _RECORDS + entries, np.int32), slot * self._labels.shape[1] + 3
        )
        numbers = self._numbers.read(
            np.empty(_RECORDS + 2 * entries, self._real), slot * self._numbers.shape[1]
        )
        fits, _, counts = labels[: 3 * records].reshape(records, 3).T
        columns, pairs = labels[3 * _RECORDS :], numbers[_RECORDS:].reshape(entries, 2).astype(np.float64)
        edges = [0, *(np.flatnonzero(np.diff(fits)) + 1), records]
        starts = np.append(0, np.cumsum(counts))
        for first, end in pairwise(edges):
            part = slice(starts[first], starts[end])
            gaps = numbers[first:end].astype(np.float64)
            yield Solutions(int(fits[first]), counts[first:end], gaps, columns[part], *pairs[part].T)
