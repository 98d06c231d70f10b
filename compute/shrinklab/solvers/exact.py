"""Float64 work on the host: gaps that need a projection, and solves on a support."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# Relative to a unit diagonal. It turns a singular system's answer into a long step along its null space.
_RIDGE = 1e-13
_ROUNDING = 1e-13


def _span(columns: Array) -> Array:
    """An orthonormal basis of the columns' span."""
    from scipy.linalg import orth

    norms = np.linalg.norm(columns, axis=0)
    return np.asarray(orth(columns[:, norms > 0] / norms[norms > 0])) if norms.any() else columns[:, :0]


def _solve(columns: Array, right: Array) -> Array:
    """Solve (C'C) d = right for columns C of norm 1."""
    from scipy.linalg import cho_factor, cho_solve

    gram = columns.T @ columns
    gram.flat[:: len(gram) + 1] += _RIDGE * max(1, len(gram) / 50)
    return np.asarray(cho_solve(cho_factor(gram, check_finite=False), right, check_finite=False))


class Exact:
    """min 1/2 |y - Ax|^2 + sum t_j |x_j|, with x >= 0 if `positive`."""

    def __init__(self, matrix: NDArray[Any], thresholds: Array, positive: bool) -> None:
        self._matrix = np.asarray(matrix, np.float64)
        self._thresholds = thresholds
        self._positive = positive
        self._free = thresholds == 0
        norms = np.linalg.norm(self._matrix, axis=0)
        self._norms = np.where(norms > 0, norms, 1)

    @cached_property
    def _free_span(self) -> Array:
        return _span(self._matrix[:, self._free])

    def gaps(self, measurements: NDArray[Any], codes: NDArray[Any]) -> tuple[Array, Array]:
        """(duality gap over 1/2 |y|^2, objective) for each row.

        The dual point is the residual, projected off the unpenalised columns and scaled until it is feasible.
        """
        y, x = np.asarray(measurements, np.float64), np.asarray(codes, np.float64)
        residuals = y - x @ self._matrix.T
        dual = self._project(residuals, x)
        gradient = dual @ self._matrix
        scale = 1 / np.maximum(self._pull(gradient), 1)
        penalty = np.abs(x) @ self._thresholds
        rest = residuals - scale[:, None] * dual
        gaps = np.vecdot(rest, rest) / 2 + penalty - scale * np.vecdot(x, gradient)
        energies = np.vecdot(y, y)
        relative = np.maximum(gaps, 0) / np.where(energies > 0, energies / 2, 1)
        return relative, np.vecdot(residuals, residuals) / 2 + penalty

    def largest_useful_factor(self, measurements: NDArray[Any]) -> float:
        """The least factor on the thresholds at which every penalised coefficient is zero."""
        y = np.asarray(measurements, np.float64)
        if self._positive and self._free.any():
            from scipy.optimize import nnls

            columns = self._matrix[:, self._free]
            dual = np.array([row - columns @ nnls(columns, row)[0] for row in y])
        else:
            dual = self._project(y, y)
        return float(max(self._pull(dual @ self._matrix).max(), 0))

    def _pull(self, gradient: Array) -> Array:
        """For each row, the largest ratio of the gradient to its threshold."""
        sizes = gradient if self._positive else np.abs(gradient)
        return np.asarray((sizes / np.where(self._free, np.inf, self._thresholds)).max(axis=1))

    def _project(self, residuals: Array, codes: Array) -> Array:
        if not self._free.any():
            return residuals
        if self._positive:
            return np.array([self._project_one_sided(*row) for row in zip(residuals, codes, strict=True)])
        return residuals - residuals @ self._free_span @ self._free_span.T

    def _project_one_sided(self, residual: Array, x: Array) -> Array:
        """Under positivity an unpenalised column may correlate negatively where its coefficient is zero."""
        binding = self._free & (x > 0)
        noise = _ROUNDING * np.linalg.norm(residual) * self._norms
        while True:
            span = _span(self._matrix[:, binding])
            dual = residual - span @ (residual @ span)
            violated = self._free & ~binding & (dual @ self._matrix > noise)
            if not violated.any():
                return np.asarray(dual)
            binding |= violated

    def finish(self, y: Array, x: Array) -> Iterator[None]:
        """Move `x`, in place, to the solution by an active-set method; yields after each step.

        A step solves on the support with the signs held, and stops where a coefficient reaches zero. Once
        none does, the column that most violates its threshold joins.
        """
        matrix, norms, thresholds = self._matrix, self._norms, self._thresholds
        signed = ~self._free | self._positive
        x[~np.isfinite(x)] = 0
        # There is a solution with at most m non-zeros, and shedding the surplus one by one would be slow.
        x[np.argsort(np.where(signed, -np.abs(x) * norms, -np.inf))[len(matrix) :]] = 0
        signs = np.where(signed, np.sign(x), 1)
        noise = _ROUNDING * np.linalg.norm(y) * norms
        refinements = 0
        for _ in range(50 * min(matrix.shape) + 100):
            yield
            support = np.flatnonzero(signs)
            columns = matrix[:, support]
            if len(support):
                unmet = (y - columns @ x[support]) @ columns - (thresholds * signs)[support]
                step = _solve(columns / norms[support], unmet / norms[support]) / norms[support]
                closing = signed[support] & (step * signs[support] < 0)
                room = np.where(closing, -x[support] / np.where(closing, step, 1), np.inf)
                x[support] += min(room.min(), 1) * step
                if room.min() <= 1:
                    leaving = support[room == room.min()]
                    x[leaving] = signs[leaving] = 0
                    continue
            gradient = (y - columns @ x[support]) @ matrix
            excess = ((gradient if self._positive else np.abs(gradient)) - thresholds - noise) / norms
            excess[support] = -np.inf
            joining = excess.argmax()
            if excess[joining] > 0:
                signs[joining] = np.sign(gradient[joining])
            elif (refinements := refinements + 1) > 2:
                return

    def refit(self, y: Array, x: NDArray[Any]) -> Array:
        """Least squares on the support of `x`, under the same sign constraint."""
        from scipy.linalg import lstsq
        from scipy.optimize import nnls

        support, refitted = np.flatnonzero(x), np.zeros(len(x))
        if len(support):
            columns = self._matrix[:, support] / self._norms[support]
            fit = nnls(columns, y) if self._positive else lstsq(columns, y, 1e-12, lapack_driver="gelsy")
            refitted[support] = fit[0] / self._norms[support]
        return refitted
