"""Learning curves, the range around a predicted error, and the rows needed for a target."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from shrinklab.theory.steps import Array

_NINETY_PERCENT = 1.645
SIZE_FACTORS = np.array([1 / 4, 1 / 2, 1, 2, 4, 8, 16, 64, 256])


def angle(error: Array | float) -> Array:
    """On this scale an error measured on n rows has the standard error 1 / (2 sqrt n), whatever its size."""
    return np.asarray(np.arcsin(np.sqrt(np.clip(error, 0, 1))))


def best_place(errors: Array, hair: float = 1e-9) -> int:
    """The place of the least error, or the middle one of those within the share `hair` of it."""
    tied = np.flatnonzero(errors <= errors.min() * (1 + hair))
    return int(tied[len(tied) // 2])


def interval(errors: Array, standard_error: Array | float) -> tuple[Array, Array]:
    """The 90% range of errors whose `angle` has this standard error."""
    centre, half = angle(errors), _NINETY_PERCENT * standard_error
    return np.sin((centre - half).clip(0)) ** 2, np.sin((centre + half).clip(max=np.pi / 2)) ** 2


@dataclass(frozen=True)
class Doubt:
    """What limits a prediction. Standard errors are on the scale of `angle`."""

    standard_error: float = 0.004
    """At the sizes that were measured. By default, that of the theory itself given exact moments."""
    size: float = np.inf
    """The largest size that was measured, if the moments rest on measurements."""
    error: float = 0.5
    """The predicted error there."""

    def around(self, errors: Array, sizes: Array | float, best: Array | float) -> tuple[Array, Array]:
        """The 90% range of `errors` at `sizes`, where the least error over the lams is `best`."""
        beyond = np.log(np.maximum(sizes / self.size, 1))
        gain = (angle(self.error) - angle(best)) * (beyond > 0)
        # Extrapolating adds doubt with distance, and in proportion to the gain that it promises.
        return interval(
            errors, np.sqrt(self.standard_error**2 + (0.07 * np.tanh(beyond / 3.3)) ** 2 + (0.25 * gain) ** 2)
        )


def pilot_luck(rows: float) -> float:
    """The standard error of a cross-validation on `rows` independent rows. Its folds are not independent."""
    return float(1.15 / (2 * np.sqrt(rows)))


def disagreement(predicted: Array, measured: Array) -> float:
    """The median difference in `angle`, over the lams that either curve calls good."""
    good = (angle(predicted) < angle(predicted.min()) + 0.02) | (
        angle(measured) < angle(measured.min()) + 0.02
    )
    return float(np.median(np.abs(angle(predicted) - angle(measured))[good]))


def distance_from_gaussian(values: Array) -> float:
    """Kolmogorov's distance of a sample from the Gaussian with its mean and variance."""
    if np.ptp(values) == 0:
        return 0.0
    expected = ndtr((np.sort(values) - values.mean()) / values.std())
    return float(np.abs(expected - (np.arange(len(values)) + 0.5) / len(values)).max())


@dataclass(frozen=True, eq=False)
class LearningCurve:
    sizes: Array
    lams: Array
    errors: Array
    """sizes x lams."""
    doubt: Doubt | None
    """None for errors that are not rates, which the theory gives to about 3%."""

    @property
    def best(self) -> Array:
        return np.asarray(self.errors.min(axis=1))

    @property
    def best_lams(self) -> Array:
        return np.asarray(self.lams[[best_place(row, 0.005) for row in self.errors]])

    @property
    def range(self) -> tuple[Array, Array]:
        """More rows do not make the best classifier worse, so the upper limit never rises."""
        if self.doubt is None:
            return 0.97 * self.best, 1.03 * self.best
        low, high = self.doubt.around(self.best, self.sizes, self.best)
        return low, np.maximum(np.minimum.accumulate(high), self.best)

    def rows_needed(self, target: float) -> tuple[float, float, float]:
        """The sizes from which the curve, its lower and its upper limit stay within `target`, or inf."""
        expected, fewest, most = (_crossing(self.sizes, each, target) for each in (self.best, *self.range))
        return expected, fewest, most


def _crossing(sizes: Array, errors: Array, target: float) -> float:
    above = np.flatnonzero(errors > target)
    if not len(above):
        return float(sizes[0])
    if above[-1] == len(sizes) - 1:
        return np.inf
    pair = [above[-1] + 1, above[-1]]
    return float(np.exp(np.interp(np.log(target), np.log(errors[pair] + 1e-300), np.log(sizes[pair]))))
