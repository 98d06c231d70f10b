"""One thread's connection to a device: its queue, programs and buffers."""

import math
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from shrinklab.opencl.buffers import Buffer
from shrinklab.opencl.discovery import DeviceError, DeviceInfo, Layout, driver, driver_errors
from shrinklab.opencl.programs import Defines, Program

# The driver, other programs and the display need the rest.
_MEMORY_SHARE = 0.5

_contexts: dict[int, Any] = {}
_contexts_lock = threading.Lock()


def _context(info: DeviceInfo) -> Any:
    with _contexts_lock:
        if info.index not in _contexts:
            _contexts[info.index] = driver().Context([info.handle])
        return _contexts[info.index]


class Device:
    """An in-order queue with its kernels and buffers. Each thread opens its own.

    `layout` says which launch layout the solvers use; it follows the kind of device unless given.
    """

    def __init__(self, info: DeviceInfo, layout: Layout | None = None) -> None:
        self.info = info
        self.layout: Layout = layout or info.kind
        with driver_errors():
            self._queue = driver().CommandQueue(_context(info))
        self._programs: dict[object, Program] = {}
        self._buffers: weakref.WeakSet[Buffer] = weakref.WeakSet()

    def program(self, package: str, *names: str, **defines: int | float | str) -> Program:
        """The `.cl` files `names` of `package`, joined in order and built with `defines`.

        `GPU_LAYOUT` (0 or 1) and `VECTOR_WIDTH` (floats in a native vector) are always defined. Each new
        set of defines costs a build, so sizes belong in arguments.
        """
        key = (package, names, tuple(defines.items()))
        if key not in self._programs:
            source = "\n".join(files(package).joinpath(name).read_text("utf-8") for name in names)
            self._programs[key] = self.compile(source, defines)
        return self._programs[key]

    def compile(self, source: str, defines: Defines | None = None) -> Program:
        """Build a program from source text."""
        fixed = {"GPU_LAYOUT": self.layout == "gpu", "VECTOR_WIDTH": self.info.vector_width}
        return Program(self._queue, self.info, source, {**fixed, **(defines or {})})

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike = np.float32) -> Buffer:
        dimensions = shape if isinstance(shape, tuple) else (shape,)
        size = math.prod(dimensions) * np.dtype(dtype).itemsize
        if size > self.info.max_allocation:
            raise DeviceError(
                f"This job needs an array of {size / 1e9:.1f} GB, but {self.info.name} allows "
                f"{self.info.max_allocation / 1e9:.1f} GB. Use a smaller problem or another device."
            )
        cl = driver()
        # OpenCL has no empty buffers.
        handle = cl.Buffer(self._queue.context, cl.mem_flags.READ_WRITE, max(size, 16))
        buffer = Buffer(self._queue, handle, dimensions, dtype)
        self._buffers.add(buffer)
        return buffer

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike = np.float32) -> Buffer:
        buffer = self.empty(shape, dtype)
        buffer.fill(0)
        return buffer

    def upload(self, values: ArrayLike, dtype: DTypeLike = np.float32) -> Buffer:
        array = np.ascontiguousarray(values, dtype)
        buffer = self.empty(array.shape, dtype)
        buffer.write(array)
        return buffer

    def borrow(self, array: NDArray[Any]) -> Buffer:
        """A buffer over a C-ordered array's own memory, which saves a CPU device the copies.

        After kernels have written to it, `read(out=array)` is what makes the array valid, at no cost.
        """
        if not array.flags.c_contiguous or not array.size:
            raise TypeError("Only a C-ordered array that is not empty can be borrowed")
        flags = driver().mem_flags
        access = flags.READ_WRITE if array.flags.writeable else flags.READ_ONLY
        handle = driver().Buffer(self._queue.context, access | flags.USE_HOST_PTR, hostbuf=array)
        buffer = Buffer(self._queue, handle, array.shape, array.dtype)
        self._buffers.add(buffer)
        return buffer

    def batch_rows(self, row_bytes: int, fixed_bytes: int = 0) -> int:
        """How many rows of `row_bytes` each fit on the device beside `fixed_bytes` of shared data."""
        room = min(int(self.info.memory * _MEMORY_SHARE) - fixed_bytes, self.info.max_allocation)
        if room < row_bytes:
            raise DeviceError(
                f"This job needs {(fixed_bytes + row_bytes) / 1e9:.1f} GB at once, more than "
                f"{self.info.name} can give. Use a smaller problem or another device."
            )
        return room // max(row_bytes, 1)

    def finish(self) -> None:
        """Wait for all queued work."""
        self._queue.finish()

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Release on exit the buffers made inside, and report driver failures as DeviceError."""
        earlier = set(self._buffers)
        with driver_errors():
            try:
                yield
            finally:
                self.finish()
                for buffer in set(self._buffers) - earlier:
                    buffer.release()
