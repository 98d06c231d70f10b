"""The best linear decoder: ridge regression with an intercept, tuned by leave-one-out error."""

from dataclasses import dataclass

import numpy as np

from shrinklab.unfolded.network import Array

# Relative to the largest variance. The smallest keeps the decoder accurate in float32.
_RIDGES = np.append(np.logspace(-12, 1, 14), 1e6)
_LEFT_OUT = 256
_ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class _Fit:
    weights: Array
    error: float


def linear_decoder(measurements: Array, signals: Array, matrix: Array | None = None) -> Array:
    """(m + 1) x p weights, the last row being the offset.

    With the `matrix` it also tries shrinking towards the pseudo-inverse, which is better for few signals.
    """
    n = len(signals)
    means = measurements.mean(axis=0, dtype=float), signals.mean(axis=0, dtype=float)
    y = measurements - means[0]
    covariance, cross = y.T @ y, y.T @ signals - np.outer(y.sum(axis=0), means[1])
    # Variation below the rounding of float32 is noise to the device that will apply the decoder.
    covariance += _ROUNDING * n * np.diag(means[0] ** 2)
    some = slice(None, None, -(-n // _LEFT_OUT))
    y, x = y[some], signals[some] - means[1]
    fits = [_ridge(covariance, cross, y, x, n)]
    if matrix is not None:
        root = inverse_root(matrix @ matrix.T)
        prior = root @ root @ matrix
        fit = _ridge(
            root @ covariance @ root, root @ (cross - covariance @ prior), y @ root, x - y @ prior, n
        )
        fits.append(_Fit(prior + root @ fit.weights, fit.error))
    weights = min(fits, key=lambda fit: fit.error).weights
    return np.vstack([weights, means[1] - means[0] @ weights])


def _ridge(covariance: Array, cross: Array, y: Array, x: Array, n: int) -> _Fit:
    variances, axes = np.linalg.eigh(covariance)
    variances, cross, y = variances.clip(0), axes.T @ cross, y @ axes
    errors = []
    ridges = _RIDGES * (variances[-1] or 1.0)
    for ridge in ridges:
        scaled = y / (variances + ridge)
        freedom = np.maximum(1 - 1 / n - np.sum(scaled * y, axis=1, keepdims=True), 1e-9)
        errors.append(np.sum(np.square((x - scaled @ cross) / freedom)))
    # With no more signals than unknowns, rounding spoils the formula for the smallest ridges.
    usable = (1e-9 if n <= len(variances) + 1 else 0) <= _RIDGES
    best = int(np.argmin(np.where(usable, errors, np.inf)))
    return _Fit(axes / (variances + ridges[best]) @ cross, errors[best])


def predict(linear: Array, measurements: Array) -> Array:
    signals: Array = measurements @ linear[:-1]
    signals += linear[-1]
    return signals


def inverse_root(square: Array, floor: float = 1e-10) -> Array:
    """square^(-1/2) for a symmetric matrix, with eigenvalues raised to `floor` times the largest."""
    values, axes = np.linalg.eigh(square)
    root: Array = axes / np.sqrt(np.maximum(values, floor * (values[-1] or 1.0))) @ axes.T
    return root
