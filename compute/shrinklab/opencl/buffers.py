"""Arrays in device memory."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from shrinklab.opencl.discovery import driver


@dataclass(frozen=True)
class Local:
    """The argument for a `__local` pointer: room for `count` elements of the kernel's declared type."""

    count: int


class Buffer:
    """A C-ordered array on a device. Offsets and counts are in elements."""

    def __init__(self, queue: Any, handle: Any, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self._queue = queue
        self.handle = handle
        self.shape = shape
        self.dtype = np.dtype(dtype)
        self.size = math.prod(shape)

    def read(self, out: NDArray[Any] | None = None, offset: int = 0) -> NDArray[Any]:
        """Wait for queued work, then copy the buffer, or as much as fills `out`, to the host."""
        if out is None:
            out = np.empty(self.shape, self.dtype)
        if out.dtype != self.dtype or not out.flags.c_contiguous:
            raise TypeError(f"out must be a C-ordered array of {self.dtype}")
        if out.size:
            driver().enqueue_copy(self._queue, out, self.handle, src_offset=offset * self.dtype.itemsize)
        return out

    def write(self, values: ArrayLike, offset: int = 0) -> None:
        """Copy `values`, converted to the buffer's type, from the host."""
        array = np.ascontiguousarray(values, self.dtype)
        if array.size:
            driver().enqueue_copy(self._queue, self.handle, array, dst_offset=offset * self.dtype.itemsize)

    def fill(self, value: float) -> None:
        if self.size:
            pattern = np.array([value], self.dtype)
            driver().enqueue_fill_buffer(self._queue, self.handle, pattern, 0, self.size * pattern.nbytes)

    def copy_from(self, other: "Buffer") -> None:
        """Queue a copy of all of `other` to the start of this buffer."""
        if other.size:
            size = other.size * other.dtype.itemsize
            driver().enqueue_copy(self._queue, self.handle, other.handle, byte_count=size)

    def release(self) -> None:
        """Give the memory back now. The driver keeps it until queued work that uses it is done."""
        if self.handle is not None:
            self.handle.release()
            self.handle = None
