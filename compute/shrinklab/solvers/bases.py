"""Bases for signals and pictures of any size: the identity, cosines and wavelets."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BasisKind = Literal["identity", "dct", "wavelet"]


def cosines(items: Array, inverse: bool, overwrite: bool = False) -> Array:
    """The orthonormal DCT over the first two axes of each item of a stack."""
    from scipy import fft

    transform, axes = fft.idctn if inverse else fft.dctn, range(1, min(items.ndim, 3))
    return np.asarray(transform(items, axes=axes, norm="ortho", overwrite_x=overwrite, workers=-1))


@dataclass(frozen=True)
class Basis:
    """A basis for rows that hold items of `shape`. The first two axes are transformed; colour is not.

    Wavelets are periodic, and each level leaves the low half of a band before its high half. An item whose
    sides do not halve evenly is the top-left corner of a `padded` one. There are then more coefficients than
    samples, and `analyse` is the adjoint and right inverse of `synthesise`.
    """

    kind: BasisKind
    shape: tuple[int, ...]
    wavelet: str = "sym4"
    coarsest: int = 15
    """The longest side that the coarse band may have."""

    def suited_to(self, measurements: int) -> "Basis":
        """With a coarse band so small that, being unpenalised, it uses up at most an eighth of them."""
        basis = self
        while basis.coarsest > 1 and 8 * math.prod((*basis.bands()[-1], *self.shape[2:])) > measurements:
            basis = replace(basis, coarsest=basis.coarsest // 2)
        return basis

    def bands(self) -> list[tuple[int, ...]]:
        """The sides of the band that each wavelet level splits, and last of the coarse band."""
        sides = self.shape[:2]
        depths = [max(((side - 1) // self.coarsest).bit_length(), int(side > 1)) for side in sides]
        coarse = [-(-side // 2**depth) for side, depth in zip(sides, depths, strict=True)]
        return [
            tuple(side << max(depth - level, 0) for side, depth in zip(coarse, depths, strict=True))
            for level in range(max(depths) + 1)
        ]

    def levels(self, inverse: bool) -> list[tuple[tuple[int, ...], list[bool]]]:
        """Each level's band, and which of its sides it halves, in the order of the transform."""
        levels = [
            (band, [after < before for before, after in zip(band, low, strict=True)])
            for band, low in pairwise(self.bands())
        ]
        return levels[::-1] if inverse else levels

    @property
    def padded(self) -> tuple[int, ...]:
        """The shape of one item's coefficients."""
        return (*self.bands()[0], *self.shape[2:]) if self.kind == "wavelet" else self.shape

    @property
    def orthonormal(self) -> bool:
        return self.padded == self.shape

    @property
    def corner(self) -> tuple[slice, ...]:
        """Where the items lie in a stack of padded ones."""
        return (slice(None), *map(slice, self.shape))

    def pad(self, items: Array, value: float = 0) -> Array:
        """A padded copy of a stack of items."""
        padded = np.full((len(items), *self.padded), value, np.result_type(items, np.float32))
        padded[self.corner] = items
        return padded

    def filters(self) -> tuple[Array, Array]:
        """(low, high): coefficient i is the sum over k of filter[k] x[(2i + k + 1 - taps / 2) mod length]."""
        import pywt

        wavelet = pywt.Wavelet(self.wavelet)
        return np.array(wavelet.rec_lo), np.array(wavelet.rec_hi)

    def penalty_weights(self, taper: float = 1.0) -> NDArray[np.float64]:
        """1 for each coefficient, but 0 for the constant term and the coarse band: they are not sparse.

        Each wavelet level weighs `taper` times the next finer one.
        """
        weights = np.ones(self.padded)
        if self.kind == "dct":
            weights[(0,) * len(self.shape[:2])] = 0
        elif self.kind == "wavelet":
            for band in self.bands()[1:]:
                weights[tuple(map(slice, band))] *= taper
            weights[tuple(map(slice, self.bands()[-1]))] = 0
        return weights.ravel()

    def analyse(self, rows: Array) -> Array:
        """The coefficients of each row. The rows of a matrix A give those of A times the atoms."""
        return self._transform(rows, inverse=False)

    def synthesise(self, coefficients: Array) -> Array:
        return self._transform(coefficients, inverse=True)

    def atoms(self) -> NDArray[np.float64]:
        """The matrix whose columns are the atoms."""
        return self.analyse(np.eye(math.prod(self.shape)))

    def _transform(self, rows: Array, inverse: bool) -> Array:
        if self.kind == "identity":
            return rows
        items = rows.reshape(len(rows), *(self.padded if inverse else self.shape))
        if self.kind == "dct":
            items = cosines(items, inverse)
        elif inverse:
            items = self._wavelets(items.astype(np.result_type(items, np.float32)), inverse)[self.corner]
        else:
            items = self._wavelets(self.pad(items), inverse)
        return np.asarray(items.reshape(len(rows), -1))

    def _wavelets(self, items: Array, inverse: bool) -> Array:
        """In place."""
        import pywt

        for band, halved in self.levels(inverse):
            for axis in np.flatnonzero(halved):
                lines = np.moveaxis(items[(slice(None), *map(slice, band))], 1 + axis, -1)
                low, high = np.split(lines, 2, axis=-1)
                if inverse:
                    lines[...] = pywt.idwt(low, high, self.wavelet, "periodization")
                else:
                    low[...], high[...] = pywt.dwt(lines, self.wavelet, "periodization")
        return items
