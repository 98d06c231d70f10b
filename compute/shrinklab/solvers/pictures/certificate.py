"""The duality gap of a picture in float64, and least squares on part of its coefficients."""

from collections.abc import Generator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.solvers.pictures.canvas import Canvas

Array = NDArray[Any]


def dot(left: Array, right: Array) -> float:
    """In float64, and without waking the BLAS threads that would then compete with the device's."""
    return float(np.einsum("i,i->", left.ravel(), right.ravel(), dtype=np.float64))


def residual(canvas: Canvas, y: Array, codes: Array) -> Array:
    """y - Ax where y is known, and 0 where it is NaN."""
    left = canvas.map(codes, canvas.forward)
    np.subtract(y, left, out=left)
    left[np.isnan(y)] = 0
    return left


def least_squares(
    canvas: Canvas, left: Array, unknown: Array, chosen: Array, tol: float, steps: int
) -> Generator[None, None, tuple[Array, bool]]:
    """Fit the residual `left` with the `chosen` coefficients by conjugate gradients, updating it in place.

    Returns their values, and whether their gradient fell below `tol` times the residual's first norm.
    """
    fit = np.zeros(np.count_nonzero(chosen))
    direction, last = fit.copy(), np.inf
    enough = tol**2 * dot(left, left)
    for _ in range(steps):
        work = canvas.map(left, canvas.adjoint)
        gradient = work[chosen]
        size = dot(gradient, gradient)
        if size <= enough:
            return fit, True
        yield
        direction, last = gradient + size / last * direction, size
        work.fill(0)
        work[chosen] = direction
        work = canvas.map(work, canvas.forward)
        work[unknown] = 0
        step = size / dot(work, work)
        fit += step * direction
        work *= step
        left -= work
        yield
    return fit, False


def certify(
    canvas: Canvas, y: Array, codes: Array, lam: float, weights: Array, positive: bool
) -> Generator[None, None, tuple[float, float]]:
    """(gap, objective), with the dual point of `Exact.gaps`."""
    dual = residual(canvas, y, codes)
    fit = dot(dual, dual)
    weights = weights.reshape(codes.shape)
    penalty = lam * dot(np.abs(codes), weights)
    objective = fit / 2 + penalty
    free = weights == 0 if lam else np.ones(codes.shape, bool)
    yield
    # Under positivity an unpenalised coefficient at zero may keep a negative gradient.
    binding = free & (codes > 0) if positive else free
    while True:
        if binding.any():
            _, feasible = yield from least_squares(canvas, dual, np.isnan(y), binding, 1e-9, 100)
            if not feasible:
                # Zero is always a feasible dual point.
                return objective, objective
        gradient = canvas.map(dual, canvas.adjoint)
        if not positive or not (violated := free & ~binding & (gradient > 0)).any():
            break
        binding |= violated
    gradient[free] = 0
    aligned, projected = dot(codes, gradient), dot(dual, dual)
    np.divide(gradient, weights, out=gradient, where=~free)
    worst = gradient.max() if positive else max(gradient.max(), -gradient.min())
    scale = lam / worst if worst > lam else 1.0
    gap = (fit - projected + (1 - scale) ** 2 * projected) / 2 + penalty - scale * aligned
    return min(max(float(gap), 0.0), objective), objective
