"""Choosing lam from the measurements alone, by predicting some that are held out."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.opencl import Device
from shrinklab.solvers.exact import Exact
from shrinklab.solvers.lasso import Lasso
from shrinklab.solvers.settings import Settings, relay

Trial = Callable[[float], Generator[object, None, float]]

HELD_OUT = 0.05
_HALVINGS = 18
# Smaller gains than this are not worth the slower solve that a smaller lam needs.
_GAIN = 0.02
_SIGNALS = 32
_PREDICTIONS = 400
_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Choice:
    lam: float
    lams: NDArray[np.float64]
    errors: NDArray[np.float64]
    """The mean squared error on the held-out measurements at each of `lams`."""
    adjustment: str = ""
    """Why `lam` is not the best of `lams`."""


def descend(
    lam_max: float, trial: Trial, patience: int, halvings: int = _HALVINGS
) -> Generator[float, None, Choice]:
    """Halve lam from `lam_max` until `patience` halvings in a row gain nothing; yields the share done."""
    if not lam_max > 0:
        return Choice(1.0, np.zeros(0), np.zeros(0))
    lams = lam_max / 2.0 ** np.arange(halvings + 1)
    errors: list[float] = []
    best = 0
    for index, lam in enumerate(lams):
        errors.append((yield from relay(trial(float(lam)), lambda _: len(errors) / len(lams))))
        if errors[index] < (1 - _GAIN) * errors[best]:
            best = index
        # A few large coefficients can keep the curve flat for many halvings before it falls.
        elif index - best >= patience and (errors[best] < 0.9 * errors[0] or index >= halvings / 2):
            break
    return Choice(float(lams[best]), lams[: len(errors)], np.array(errors))


def choose_lam(
    device: Device,
    matrix: NDArray[Any],
    measurements: NDArray[Any],
    weights: NDArray[np.float64],
    positive: bool,
    rng: np.random.Generator,
) -> Generator[float, None, Choice]:
    """Cross-validate over the rows of `matrix`, on a sample of the signals."""
    live = np.flatnonzero(measurements.any(axis=1))
    sample = measurements[rng.permutation(live)[:_SIGNALS]]
    m = len(matrix)
    lam_max = Exact(matrix, weights, positive).largest_useful_factor(sample) if len(sample) else 0.0
    if m == 1 or not lam_max:
        return Choice(lam_max / 2.0**_HALVINGS or 1.0, np.zeros(0), np.zeros(0))
    size = max(1, round(HELD_OUT * m))
    count = min(_FOLDS, m // size, -(-_PREDICTIONS // (size * len(sample))))
    held = rng.permutation(m)[: count * size].reshape(count, size)
    solvers = [Lasso(device, np.delete(matrix, rows, axis=0)) for rows in held]
    codes: list[NDArray[Any] | None] = [None] * count

    def trial(lam: float) -> Generator[object, None, float]:
        settings = Settings(tol=1e-3 * lam / lam_max, iterations=300, positive=positive)
        error = 0.0
        for fold, rows in enumerate(held):
            kept = np.delete(sample, rows, axis=1)
            solution = yield from solvers[fold].solve(kept, lam * weights, settings, codes[fold])
            codes[fold] = solution.codes
            error += np.mean((solution.codes @ matrix[rows].T - sample[:, rows]) ** 2) / count
        return float(error)

    return (yield from descend(lam_max, trial, patience=3))
