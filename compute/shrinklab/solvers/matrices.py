"""A measurement matrix on the device, in the forms that the kernels multiply by."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.opencl import Buffer, Device
from shrinklab.solvers.blocks import Blocked, Blocks
from shrinklab.solvers.norms import spectral_norm
from shrinklab.solvers.programs import Precision, widest

_LARGEST_GRAM = 4096


@dataclass(frozen=True)
class Operands:
    """The matrix as iterate.cl takes it: -A'A, or -A' and A, or all three."""

    gram: Buffer | None
    forward: Buffer | None
    backward: Buffer | None
    m: int
    curvatures: NDArray[np.float64]


class DeviceMatrix:
    """Each form is made when it is first needed, and kept."""

    def __init__(self, device: Device, values: NDArray[Any]) -> None:
        self.device = device
        self.values = values
        self.curvatures = np.einsum("ij,ij->j", values, values, dtype=np.float64)
        """diag(A'A)."""
        self._operands: dict[tuple[Precision, bool], Operands] = {}

    @cached_property
    def norm(self) -> float:
        return spectral_norm(self.values)

    @cached_property
    def _blocks(self) -> Blocks:
        return Blocks(self.device, widest(self.device), self.values.shape[1])

    @cached_property
    def backward(self) -> Blocked:
        """A in the widest precision, for A'y."""
        return self._blocks.matrix(self._blocks.upload(self.values))

    @cached_property
    def _transposed(self) -> Blocked:
        return self._blocks.upload(self.values.T)

    @cached_property
    def _gram(self) -> Blocked:
        return self._blocks.multiply(self._blocks.arrange(self._transposed), self.backward)

    def operands(self, blocks: Blocks, uses: int) -> Operands:
        """The forms of the matrix that are worth making for about `uses` products with a vector."""
        m, p = self.values.shape
        # A GPU multiplies densely, so it gains from A'A only where that is the smaller.
        pays = p <= 2 * m if self.device.layout == "gpu" else p <= 16 * m
        gram = pays and p <= _LARGEST_GRAM and m * p * p < 1e10 and uses >= p * min(2, p / m)
        key = (blocks.precision, gram)
        if key not in self._operands:
            factors = not gram or p > 2 * m
            backward = self.backward
            if factors and backward.buffer.dtype != blocks.precision:
                backward = blocks.matrix(backward)
            self._operands[key] = Operands(
                blocks.matrix(self._gram, -1).buffer if gram else None,
                blocks.matrix(self._transposed, -1).buffer if factors else None,
                backward.buffer if factors else None,
                m,
                self.curvatures,
            )
        return self._operands[key]
