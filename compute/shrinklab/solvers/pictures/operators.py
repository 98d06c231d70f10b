"""How a picture is measured: it is blurred or transformed, and then some of the values are kept."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Kind = Literal["missing-pixels", "blur", "fourier", "cosines"]


@dataclass(frozen=True)
class Operator:
    """The part of a measurement that comes before the choice of values. Its norm is 1.

    `fourier` is the Hartley transform, the real part less the imaginary part of the unitary Fourier
    transform. Its values at a frequency and at the opposite one hold what the complex sample does.
    """

    kind: Kind
    blur: float = 2.0
    """The standard deviation of the Gaussian, in pixels."""

    @property
    def keeps_pixels(self) -> bool:
        """Whether the measurements are themselves a picture, and not a transform of one."""
        return self.kind in ("missing-pixels", "blur")

    def taps(self) -> NDArray[np.float64]:
        radius = int(4 * self.blur + 0.5)
        taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / self.blur) ** 2)
        return np.asarray(taps / taps.sum())

    def frequencies(self, shape: tuple[int, ...]) -> NDArray[np.float64]:
        """How far each value lies from the constant term; 1 everywhere if the values are pixels."""
        if self.keeps_pixels:
            return np.ones(shape)
        down, across = (
            np.fft.fftfreq(side) if self.kind == "fourier" else np.arange(side) / side for side in shape
        )
        return np.asarray(np.hypot(down[:, None], across))

    def sample(self, shape: tuple[int, ...], count: int, rng: np.random.Generator) -> NDArray[np.bool_]:
        """Where `count` values are kept: anywhere alike, or for a transform mostly at low frequencies."""
        keys = rng.random(shape)
        if self.kind == "fourier":
            keys = (keys + np.roll(keys[::-1, ::-1], 1, axis=(0, 1))) % 1
        keys *= self.frequencies(shape) ** 2
        kept = np.zeros(keys.size, bool)
        kept[np.argpartition(keys.ravel(), count - 1)[:count]] = True
        return kept.reshape(shape)


def hartley(planes: NDArray[Any]) -> NDArray[Any]:
    """Orthonormal, and its own inverse."""
    from scipy.fft import fft2

    spectrum = fft2(planes, norm="ortho", workers=-1)
    return np.asarray(spectrum.real - spectrum.imag)
