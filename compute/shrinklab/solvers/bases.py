"""Orthonormal bases for signals and pictures of any size: the identity, cosines and wavelets."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BasisKind = Literal["identity", "dct", "wavelet"]

# Halving stops before a side of the coarse band falls below this.
_COARSEST = 8


@dataclass(frozen=True)
class Basis:
    """A basis for rows that hold items of `shape`. The first two axes are transformed; colour is not.

    Wavelets are periodic. At each level the band's first `2 * (length // 2)` samples along an axis become
    their low half followed by their high half, and an odd last sample joins the end of the low half.
    That keeps the transform square and orthonormal at any size.
    """

    kind: BasisKind
    shape: tuple[int, ...]
    wavelet: str = "sym4"

    def bands(self) -> list[tuple[int, ...]]:
        """The sides of the band that each wavelet level splits, and last of the coarse band."""
        bands = [self.shape[:2]]
        while max(bands[-1]) >= 2 * _COARSEST or (len(bands) == 1 and max(bands[-1]) > 1):
            bands.append(tuple((side + 1) // 2 for side in bands[-1]))
        return bands

    def filters(self) -> tuple[Array, Array]:
        """(low, high): coefficient i is the sum over k of filter[k] x[(2i + k + 1 - taps / 2) mod length]."""
        import pywt

        wavelet = pywt.Wavelet(self.wavelet)
        return np.array(wavelet.rec_lo), np.array(wavelet.rec_hi)

    def penalty_weights(self, taper: float = 1.0) -> NDArray[np.float64]:
        """1 for each coefficient, but 0 for the constant term and the coarse band: they are not sparse.

        Each wavelet level weighs `taper` times the next finer one.
        """
        weights = np.ones(self.shape)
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
        """The p x p matrix whose columns are the atoms."""
        return self.analyse(np.eye(math.prod(self.shape)))

    def _transform(self, rows: Array, inverse: bool) -> Array:
        if self.kind == "identity":
            return rows
        items = rows.reshape(-1, *self.shape)
        axes = range(1, 1 + len(self.shape[:2]))
        if self.kind == "dct":
            from scipy import fft

            items = (fft.idctn if inverse else fft.dctn)(items, axes=axes, norm="ortho", workers=-1)
        else:
            items = items.astype(np.result_type(items, np.float32))
            for band in self.bands()[-2::-1] if inverse else self.bands()[:-1]:
                for axis in axes:
                    lines = np.moveaxis(items[(slice(None), *map(slice, band))], axis, -1)
                    if lines.shape[-1] > 1:
                        lines[...] = self._merge(lines) if inverse else self._split(lines)
        return np.asarray(items.reshape(rows.shape))

    def _split(self, lines: Array) -> Array:
        import pywt

        even = lines.shape[-1] // 2 * 2
        low, high = pywt.dwt(lines[..., :even], self.wavelet, "periodization")
        return np.concatenate([low, lines[..., even:], high], axis=-1)

    def _merge(self, lines: Array) -> Array:
        import pywt

        half = lines.shape[-1] // 2
        merged = pywt.idwt(lines[..., :half], lines[..., -half:], self.wavelet, "periodization")
        return np.concatenate([merged, lines[..., half:-half]], axis=-1)
