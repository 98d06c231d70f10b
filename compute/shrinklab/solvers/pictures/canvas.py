"""A picture on the device, and the linear maps that take it from coefficients to measurements and back."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.opencl import Buffer, Device
from shrinklab.solvers.bases import Basis
from shrinklab.solvers.blocks import round_up
from shrinklab.solvers.pictures.operators import Operator, hartley
from shrinklab.solvers.programs import Precision, build

Array = NDArray[Any]

_WIDEST_VECTOR = 16


class Canvas:
    """Holds `planes` arrays of the basis's two-dimensional shape in `work`, and transforms them in place.

    Wavelets and blur run on the device. Cosine and Fourier transforms are SciPy's.
    """

    def __init__(
        self, device: Device, precision: Precision, planes: int, basis: Basis, operator: Operator
    ) -> None:
        self.device = device
        self.precision = precision
        self.shape = (planes, *basis.shape)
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
            buffer.write(np.broadcast_to(values, self.shape))
        return buffer

    def read(self, buffer: Buffer | None = None) -> Array:
        return (buffer or self.work).read(np.empty(self.shape, self.precision))

    def map(self, values: Array, *maps: Callable[[], None]) -> Array:
        """`values` after each of this canvas's `maps` in turn."""
        self.work.write(values)
        for each in maps:
            each()
        return self.read()

    def forward(self) -> None:
        self.synthesise()
        self.distort()

    def adjoint(self) -> None:
        self.distort(adjoint=True)
        self.analyse()

    def synthesise(self) -> None:
        self._change_basis(self._basis, inverse=True)

    def analyse(self) -> None:
        self._change_basis(self._basis, inverse=False)

    def distort(self, adjoint: bool = False) -> None:
        _, height, width = self.shape
        if self._operator.kind == "blur":
            for down, (out, source) in enumerate([(self._spare, self.work), (self.work, self._spare)]):
                arguments = (self._taps, self._taps.size // 2, height * width, height, width, down)
                self._launch("blur", width, height, out, source, *arguments)
        elif self._operator.kind == "fourier":
            self.work.write(hartley(self.read()))
        elif self._operator.kind == "cosines":
            self._change_basis(Basis("dct", self._basis.shape), inverse=adjoint)

    def release(self) -> None:
        self.work.release()
        self._spare.release()

    def _change_basis(self, basis: Basis, inverse: bool) -> None:
        if basis.kind == "dct":
            self.work.write((basis.synthesise if inverse else basis.analyse)(self.read()))
        elif basis.kind == "wavelet":
            layout = (self._filters, math.prod(basis.shape), basis.shape[1])
            for height, width in basis.bands()[-2::-1] if inverse else basis.bands()[:-1]:
                down = (self._spare, self.work, *layout, height, width, inverse)
                self._launch("wavelet_down", width, (height + 1) // 2, *down)
                across = (self.work, self._spare, *layout, width, inverse)
                self._launch("wavelet_across", (width + 1) // 2, height, *across)

    def _launch(self, name: str, columns: int, rows: int, *arguments: Buffer | int) -> None:
        kernel = self.program[name]
        items = min(128, kernel.max_work_group) if self.device.layout == "gpu" else 1
        groups = -(-columns // items) if self.device.layout == "gpu" else 1
        kernel((groups, rows, self.shape[0]), (items, 1, 1), *arguments)
