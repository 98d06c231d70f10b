"""Arrays in the blocked layout of product.cl, and the launches that fill, multiply and read them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.opencl import Buffer, Device
from shrinklab.solvers.programs import Precision, build, widest

CHUNK = 64
_GPU_ITEMS = 256
_GPU_DEPTH = 4
# Rows for each compute unit from which a GPU is kept busy by deep blocks, which reuse the matrix more.
_GPU_DEEP = 32
# Rows in a CPU's block: a multiple of three that fits a 64-bit mask.
_CPU_BLOCK = 63


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


@dataclass(frozen=True)
class Blocked:
    """`rows` x `columns` values in a buffer that is padded with zeros to whole blocks and chunks."""

    buffer: Buffer
    rows: int
    columns: int
    block: int

    @property
    def width(self) -> int:
        return self.buffer.shape[1]


class Blocks:
    """The kernels of one precision, with blocks sized for batches of `count` rows."""

    def __init__(self, device: Device, precision: Precision, count: int) -> None:
        self.device = device
        self.precision = precision
        units = device.info.compute_units
        if device.layout == "gpu":
            self.items = _GPU_ITEMS if device.info.max_work_group >= _GPU_ITEMS else 64
            depth = _GPU_DEPTH if count >= _GPU_DEEP * units else 1
            self.block = self.items // 16 * depth
        else:
            self.items, depth = 1, 1
            groups = round_up(-(-count // _CPU_BLOCK), units)
            self.block = -(-count // groups)
        self.program = build(device, precision, "product.cl", "iterate.cl", ITEMS=self.items, DEPTH=depth)

    def padded(self, columns: int) -> int:
        return round_up(columns, 2 * CHUNK if self.device.layout == "gpu" else CHUNK)

    def empty(self, rows: int, columns: int) -> Blocked:
        buffer = self.device.empty((round_up(rows, self.block), self.padded(columns)), self.precision)
        return Blocked(buffer, rows, columns, self.block)

    def upload(self, values: NDArray[Any]) -> Blocked:
        """A plain copy on the device, from which any blocking and precision can be arranged."""
        kept = np.float32 if values.dtype == np.float32 else widest(self.device)
        return Blocked(self.device.upload(values, kept), values.shape[0], values.shape[1], 1)

    def arrange(self, source: Blocked, out: Blocked | None = None, factor: float = 1) -> Blocked:
        out = out or self.empty(source.rows, source.columns)
        narrow = source.buffer.dtype == np.float32
        self.program["arrange"](
            out.buffer.shape[0], CHUNK if self.device.layout == "gpu" else 1,
            out.buffer, out.block, out.width,
            source.buffer if narrow else None, None if narrow else source.buffer,
            source.block, source.width, source.rows, source.columns, factor,
        )  # fmt: skip
        return out

    def matrix(self, source: Blocked, factor: float = 1) -> Blocked:
        """`source` as the right-hand side of products."""
        depth = self.padded(source.rows)
        buffer = self.device.empty((depth, self.padded(source.columns)), self.precision)
        return self.arrange(source, Blocked(buffer, source.rows, source.columns, depth), factor)

    def multiply(self, rows: Blocked, matrix: Blocked, out: Blocked | None = None) -> Blocked:
        out = out or self.empty(rows.rows, matrix.columns)
        groups = out.buffer.shape[0] // self.block
        self.program["multiply"](
            groups, self.items, out.buffer, rows.buffer, matrix.buffer, rows.width, out.width, self.block
        )
        return out

    def energies(self, rows: Blocked) -> NDArray[np.float64]:
        """Each row's sum of squares."""
        out = self.device.empty(rows.rows, self.precision)
        groups = -(-rows.rows // self.items)
        self.program["energies"](groups, self.items, out, rows.buffer, rows.block, rows.width, rows.rows)
        return out.read().astype(np.float64)

    def read(self, source: Blocked, out: NDArray[Any]) -> None:
        """Copy the first rows of `source` into `out`, which has this precision."""
        plain = Blocked(self.device.empty(out.shape, self.precision), len(out), source.columns, 1)
        self.arrange(source, plain).buffer.read(out)
