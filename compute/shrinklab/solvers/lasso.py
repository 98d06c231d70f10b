"""The LASSO for a batch of signals that share one matrix.

    lasso = Lasso(device, matrix)
    solution = complete(lasso.solve(measurements, lam, Settings(tol=1e-8)))

Steps run in float32 while that is accurate enough and then in float64, where the gap is also checked.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shrinklab.opencl import Device
from shrinklab.solvers.blocks import Blocked, Blocks
from shrinklab.solvers.exact import Exact
from shrinklab.solvers.norms import spectral_norm
from shrinklab.solvers.programs import Precision, widest
from shrinklab.solvers.settings import History, ScaleError, Settings, Solution, complete
from shrinklab.solvers.stages import GAP, OBJECTIVE, SETTLED, STEPS, Log, Operands, Stage, fresh_records

Array = NDArray[Any]

# The smallest gaps that float32 steps reach reliably: adaptive ones, and plain ones.
_SINGLE_GAP = 2e-6
_PLAIN_SINGLE_GAP = 1e-4
_LARGEST_GRAM = 4096
# Coefficients in one batch: a CPU's stay in its cache, while a GPU needs many to be busy.
_BATCH = {"cpu": 2**19, "gpu": 2**24}


@dataclass(frozen=True, eq=False)
class Status:
    """How far a solve has come. The first `solved` rows of `solution` are final."""

    fraction: float
    solved: int
    solution: Solution
    solve: "_Solve"

    def history(self) -> History | None:
        return self.solve.history()

    def current(self) -> Solution:
        """A copy in which the rows under way have their latest iterate, and later rows their start."""
        return self.solve.current()


class Lasso:
    """min 1/2 |y - Ax|^2 + sum t_j |x_j| for an m x p matrix A, which stays on the device between solves."""

    def __init__(self, device: Device, matrix: Array) -> None:
        self.device = device
        self.matrix = matrix
        self.curvatures = np.einsum("ij,ij->j", matrix, matrix, dtype=np.float64)
        self._operands: dict[tuple[Precision, bool], Operands] = {}

    @cached_property
    def norm(self) -> float:
        return spectral_norm(self.matrix)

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
        each = np.broadcast_to(np.asarray(thresholds, np.float64), self.matrix.shape[1])
        return _Solve(self, measurements, each, settings, start).run(watched, truth)

    @cached_property
    def _blocks(self) -> Blocks:
        return Blocks(self.device, widest(self.device), self.matrix.shape[1])

    @cached_property
    def backward(self) -> Blocked:
        """A in the widest precision, for A'y."""
        return self._blocks.matrix(self._blocks.upload(self.matrix))

    @cached_property
    def _transposed(self) -> Blocked:
        return self._blocks.upload(self.matrix.T)

    @cached_property
    def _gram(self) -> Blocked:
        return self._blocks.multiply(self._blocks.arrange(self._transposed), self.backward)

    def operands(self, blocks: Blocks, uses: int) -> Operands:
        """The forms of the matrix that are worth making for about `uses` products with a vector."""
        m, p = self.matrix.shape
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


class _Solve:
    """One call of Lasso.solve, batch by batch."""

    def __init__(
        self, lasso: Lasso, measurements: Array, thresholds: Array, settings: Settings, start: Array | None
    ) -> None:
        self._lasso = lasso
        self._measurements = measurements
        self._thresholds = thresholds
        self._settings = settings
        self._start = np.maximum(start, 0) if start is not None and settings.positive else start
        device, n, (m, p) = lasso.device, len(measurements), lasso.matrix.shape
        # One step of a batch must also fit in one stretch.
        quick = int(2e9 * device.info.compute_units / (m * p))
        most = max(1, min(_BATCH[device.layout] // max(m, p), quick, device.batch_rows(96 * (m + p + 256))))
        self._batch = -(-n // -(-n // most))
        self._widest = widest(device)
        self._stages: dict[Precision, Stage] = {}
        self._device_judges = device.info.float64 and bool(thresholds.all())
        narrow = settings.tol == 0 and measurements.dtype == lasso.matrix.dtype == np.float32
        codes = np.zeros((n, p), np.float32 if narrow else np.float64)
        if self._start is not None:
            codes[:] = self._start
        self._solution = Solution(codes, np.full(n, np.inf), np.zeros(n), np.zeros(n, np.int64))
        self._rows = slice(0, 0)
        self._moving: Stage | None = None
        self._log: Log | None = None
        self._records = np.zeros((0, 8))

    @cached_property
    def _exact(self) -> Exact:
        return Exact(self._lasso.matrix, self._thresholds, self._settings.positive)

    def run(self, watched: int, truth: Array | None) -> Generator[Status, None, Solution]:
        n = len(self._measurements)
        for first in range(0, n, self._batch):
            self._rows = slice(first, min(first + self._batch, n))
            if watched and first == 0:
                blocks = self._stage(self._widest).blocks
                self._log = Log(blocks, min(watched, self._batch), self._settings.limit, truth)
            for share in self._solve_batch():
                yield Status((first + share * (self._rows.stop - first)) / n, first, self._solution, self)
            self._solution, self._log = replace(self._solution, history=self.history()), None
        return self._solution

    def history(self) -> History | None:
        return self._log.history(self._records) if self._log else self._solution.history

    def current(self) -> Solution:
        solution = replace(
            self._solution, codes=self._solution.codes.copy(), steps=self._solution.steps.copy()
        )
        if self._moving:
            self._read(self._moving, solution.codes[self._rows])
        solution.steps[self._rows] = self._records[:, STEPS]
        return replace(solution, history=self.history())

    def _stage(self, precision: Precision) -> Stage:
        if precision not in self._stages:
            blocks = Blocks(self._lasso.device, precision, self._batch)
            uses = len(self._measurements) * min(self._settings.limit, 100)
            operands = self._lasso.operands(blocks, uses)
            self._stages[precision] = Stage(blocks, operands, self._thresholds, self._settings, self._batch)
        return self._stages[precision]

    def _read(self, stage: Stage, out: Array) -> None:
        precision = np.float32 if out.dtype == np.float32 else self._widest
        values = out if out.dtype == precision else np.empty(out.shape, precision)
        Blocks(self._lasso.device, precision, self._batch).read(stage.x, values)
        if values is not out:
            out[:] = values

    def _fits(self, precision: Precision, energies: Array) -> bool:
        """Whether the squares of the data, and their ratios, stay well inside the range of `precision`."""
        squares = np.append(self._lasso.curvatures, energies.max())
        bound = float(np.finfo(precision).max) ** 0.35
        return bool(np.all((squares == 0) | ((squares > 1 / bound) & (squares < bound))))

    def _solve_batch(self) -> Iterator[float]:
        settings, rows = self._settings, self._rows
        adaptive, tol = settings.method == "auto", settings.tol
        wide = self._stage(self._widest)
        y = wide.blocks.empty(self._batch, self._measurements.shape[1])
        wide.blocks.arrange(wide.blocks.upload(self._measurements[rows]), y)
        wide.blocks.multiply(y, self._lasso.backward, wide.b)
        energies = wide.blocks.energies(y)[: rows.stop - rows.start]
        if not self._fits(self._widest, energies):
            raise ScaleError("The values are too large or too small for this device. Rescale the data.")
        step = 1.0 if adaptive else settings.step or 1 / (self._lasso.norm**2 or 1)
        self._records = records = fresh_records(energies, step, adaptive)
        start = None if self._start is None else wide.blocks.upload(self._solution.codes[rows])
        # Plain methods keep to one precision, as a change would drop their momentum.
        single = (adaptive or not 0 < tol < _PLAIN_SINGLE_GAP) and self._fits(np.float32, energies)
        last = wide
        if single and self._widest is np.float64:
            last = self._stage(np.float32)
            last.blocks.arrange(wide.b, last.b)
            last.begin(start)
            limit = min(settings.limit, 500) if adaptive and tol else settings.limit
            yield from self._iterate(last, max(0.9 * tol, _SINGLE_GAP) if tol else 0, limit)
            start = last.x
        wide.begin(start)
        yield from self._settle(wide)
        if adaptive and tol and settings.iterations is None:
            yield from self._finish()

    def _iterate(self, stage: Stage, target: float, limit: int) -> Iterator[float]:
        self._moving, records = stage, self._records
        for _ in stage.run(records, target, limit, self._log):
            stopped = records[:, SETTLED].mean() if self._settings.tol else 0
            yield 0.9 * max(stopped, records[:, STEPS].max() / max(self._settings.limit, 1))
        records[:, SETTLED] = 0

    def _settle(self, stage: Stage) -> Iterator[float]:
        """Step until the float64 gap agrees that each signal is done, or its steps are spent."""
        settings, solution, rows, records = self._settings, self._solution, self._rows, self._records
        target = settings.tol if stage.blocks.precision is np.float64 else max(settings.tol, _SINGLE_GAP)
        while True:
            yield from self._iterate(stage, settings.tol and target, settings.limit)
            self._read(stage, solution.codes[rows])
            solution.steps[rows] = records[:, STEPS]
            judged = records[:, GAP], records[:, OBJECTIVE]
            if not self._device_judges:
                judged = self._exact.gaps(self._measurements[rows], solution.codes[rows])
            solution.gaps[rows], solution.objectives[rows] = judged
            done = (solution.gaps[rows] <= settings.tol) | (records[:, STEPS] >= settings.limit)
            if done.all() or target < 1e-6 * settings.tol:
                self._moving = None
                return
            records[:, SETTLED] = done
            target /= 30

    def _finish(self) -> Iterator[float]:
        solution, rows = self._solution, self._rows
        slow = rows.start + np.flatnonzero(~(solution.gaps[rows] <= self._settings.tol))
        for count, row in enumerate(slow):
            y, x = self._measurements[row].astype(np.float64), solution.codes[row].copy()
            for _ in self._exact.finish(y, x):
                yield 0.9 + 0.1 * count / len(slow)
            (gap,), (objective,) = self._exact.gaps(y[None], x[None])
            if not gap > solution.gaps[row]:
                solution.codes[row], solution.gaps[row], solution.objectives[row] = x, gap, objective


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
