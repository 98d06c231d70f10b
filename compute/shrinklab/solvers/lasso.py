"""The LASSO for a batch of signals that share one matrix.

    lasso = Lasso(device, matrix)
    solution = complete(lasso.solve(measurements, lam, Settings(tol=1e-8)))

Steps run in float32 while that is accurate enough and then in float64, where the gap is also checked.
"""

from collections.abc import Generator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shrinklab.opencl import Device
from shrinklab.solvers.batches import Batches
from shrinklab.solvers.matrices import DeviceMatrix
from shrinklab.solvers.settings import Settings, Solution, Status, complete

Array = NDArray[Any]


class Lasso:
    """min 1/2 |y - Ax|^2 + sum t_j |x_j| for an m x p matrix A, which stays on the device between solves."""

    def __init__(self, device: Device, matrix: Array) -> None:
        self.matrix = DeviceMatrix(device, matrix)

    def solve(
        self,
        measurements: Array,
        thresholds: ArrayLike,
        settings: Settings,
        start: Array | None = None,
        watched: int = 0,
        truth: Array | None = None,
    ) -> Generator[Status, None, Solution]:
        """Solve for each row of `measurements` (n x m), yielding about every 0.1 s or sooner.

        `thresholds` is lam, or one value for each column. The history follows the first `watched` signals
        (at most one batch), with their distance from the codes `truth`.
        """
        each = np.broadcast_to(np.asarray(thresholds, np.float64), self.matrix.values.shape[1])
        return Batches(self.matrix, measurements, each, settings, start).run(watched, truth)


class GramLasso:
    """min 1/2 w'Hw - b'w + sum t_j |w_j| for a batch of b.

    H is positive semi-definite, and each b lies in its range. Gaps are relative to 1/2 b'H^-1 b.
    """

    def __init__(self, device: Device, gram: Array) -> None:
        from scipy.linalg.lapack import dpstrf

        # With a unit diagonal, the rank does not depend on the columns' units.
        self._scales = np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1))
        factor, pivots, rank, _ = dpstrf(gram / np.outer(self._scales, self._scales))
        factor = np.triu(factor[:rank]) if rank else np.eye(1, len(gram))
        self._triangle, self._pivots = factor[:, : len(factor)], pivots[: len(factor)] - 1
        self._lasso = Lasso(device, factor[:, np.argsort(pivots)] * self._scales * (rank > 0))

    def solve(
        self, right_sides: Array, thresholds: ArrayLike, settings: Settings, start: Array | None = None
    ) -> Generator[Status, None, Solution]:
        """As Lasso.solve, for the rows of `right_sides` (n x p)."""
        from scipy.linalg import solve_triangular

        leading = (right_sides / self._scales)[:, self._pivots]
        measurements = solve_triangular(self._triangle, leading.T, trans="T", check_finite=False).T
        return self._lasso.solve(measurements, thresholds, settings, start)


def warm_up(device: Device) -> None:
    """Build the kernels of both precisions."""
    complete(Lasso(device, np.eye(2)).solve(np.ones((1, 2)), 0.5, Settings()))
