"""A picture on the device, and the linear maps that take it from coefficients to measurements and back."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.opencl import Buffer, Device
from shrinklab.solvers.bases import Basis, cosines
from shrinklab.solvers.blocks import round_up
from shrinklab.solvers.pictures.operators import Operator, hartley
from shrinklab.solvers.programs import Precision, build

Array = NDArray[Any]

_WIDEST_VECTOR = 16
_COPY = 2


class Canvas:
    """Holds one grey plane of the basis's padded shape in `work`, and transforms it in place.

    Wavelets and blur run on the device. Cosine and Fourier transforms are SciPy's.
    """

    def __init__(self, device: Device, precision: Precision, basis: Basis, operator: Operator) -> None:
        self.device = device
        self.precision = precision
        self.shape = (1, *basis.padded)
        self._pitch = basis.padded[1]
        self._basis = basis
        self._operator = operator
        filters = np.concatenate(basis.filters())
        self.program = build(
            device, precision, "pictures/filters.cl", "pictures/descent.cl", TAPS=len(filters) // 2
        )
        self._filters = device.upload(filters, precision)
        self._taps = device.upload(operator.taps(), precision)
        self.work, self._spare = self.array(), self.array()

    def array(self, values: Array | None = None, padding: float = 0) -> Buffer:
        """A flat buffer for one picture, padded to whole vectors."""
        buffer = self.device.empty(round_up(math.prod(self.shape), _WIDEST_VECTOR), self.precision)
        buffer.fill(padding)
        if values is not None:
            buffer.write(values)
        return buffer

    def read(self, buffer: Buffer | None = None) -> Array:
        return (buffer or self.work).read(np.empty(self.shape, self.precision))

    def map(self, values: Array, *maps: Callable[[], None]) -> Array:
        """`values` after each of this canvas's `maps` in turn."""
        self.work.write(values)
        for each in maps:
            each()
        return self.read()

    def synthesised(self, codes: Array) -> Array:
        """A plane for each row of `codes`."""
        return np.concatenate([self.map(row, self.synthesise)[self._basis.corner] for row in codes])

    def distorted(self, planes: Array, adjoint: bool = False) -> Array:
        padded = (self._basis.pad(plane[None]) for plane in planes)
        return np.concatenate(
            [self.map(each, lambda: self.distort(adjoint))[self._basis.corner] for each in padded]
        )

    def forward(self) -> None:
        """Leaves anything in the padding, which counts as not measured."""
        self.synthesise()
        self.distort()

    def adjoint(self) -> None:
        self.distort(adjoint=True)
        self.analyse()

    def synthesise(self) -> None:
        self._change_basis(inverse=True)

    def analyse(self) -> None:
        self._change_basis(inverse=False)

    def distort(self, adjoint: bool = False) -> None:
        height, width = self._basis.shape
        if self._operator.kind == "blur":
            for down, (out, source) in enumerate([(self._spare, self.work), (self.work, self._spare)]):
                arguments = (self._taps, self._taps.size // 2, self._pitch, height, width, down)
                self._launch("blur", width, height, out, source, *arguments)
        elif self._operator.kind == "fourier":
            self._on_host(hartley)
        elif self._operator.kind == "cosines":
            self._cosines(inverse=adjoint)

    def release(self) -> None:
        self.work.release()
        self._spare.release()

    @cached_property
    def _mirror(self) -> Array:
        return np.empty(self.shape, self.precision)

    def _on_host(self, transform: Callable[[Array], Array]) -> None:
        corner = self.work.read(self._mirror)[self._basis.corner]
        if not np.may_share_memory(result := transform(corner), corner):
            corner[...] = result
        self.work.write(self._mirror)

    def _cosines(self, inverse: bool) -> None:
        self._on_host(partial(cosines, inverse=inverse, overwrite=True))

    def _change_basis(self, inverse: bool) -> None:
        if self._basis.kind == "dct":
            self._cosines(inverse)
        elif self._basis.kind == "wavelet":
            shared = (self._filters, self._pitch)
            for (height, width), halved in self._basis.levels(inverse):
                down, across = (int(inverse) if each else _COPY for each in halved)
                rows, columns = height >> halved[0], width >> halved[1]
                self._launch(
                    "wavelet_down", width, rows, self._spare, self.work, *shared, height, width, down
                )
                self._launch(
                    "wavelet_across", columns, height, self.work, self._spare, *shared, width, across
                )

    def _launch(self, name: str, columns: int, rows: int, *arguments: Buffer | int) -> None:
        kernel = self.program[name]
        items = min(128, kernel.max_work_group) if self.device.layout == "gpu" else 1
        groups = -(-columns // items) if self.device.layout == "gpu" else 1
        kernel((groups, rows), (items, 1), *arguments)
