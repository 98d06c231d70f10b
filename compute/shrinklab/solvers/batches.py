"""Taking signals through the precisions, batch by batch, until each is done."""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.opencl import Device
from shrinklab.solvers.blocks import Blocks
from shrinklab.solvers.exact import Exact
from shrinklab.solvers.matrices import DeviceMatrix
from shrinklab.solvers.programs import PLAIN_SINGLE_GAP, Precision, widest
from shrinklab.solvers.settings import History, ScaleError, Settings, Solution, Status
from shrinklab.solvers.stages import GAP, NONZEROS, OBJECTIVE, SETTLED, STEPS, Log, Stage, fresh_records

Array = NDArray[Any]


def largest_batch(device: Device, m: int, p: int) -> int:
    """A CPU's batch stays in its cache, while a GPU needs many signals to be busy."""
    units = device.info.compute_units
    wanted = 2**24 // max(m, p) if device.layout == "gpu" else units * max(2**16 // max(m, p), 126)
    # One step of a batch must also be quick.
    quick = int(2e9 * units / (m * p))
    return max(1, min(wanted, quick, device.batch_rows(96 * (m + p + 256))))


class Batches:
    """One call of Lasso.solve, batch by batch."""

    def __init__(
        self,
        matrix: DeviceMatrix,
        measurements: Array,
        thresholds: Array,
        settings: Settings,
        start: Array | None,
    ) -> None:
        self._matrix = matrix
        self._measurements = measurements
        self._thresholds = thresholds
        self._settings = settings
        self._start = np.maximum(start, 0) if start is not None and settings.positive else start
        device, n, (m, p) = matrix.device, len(measurements), matrix.values.shape
        self._batch = math.ceil(n / math.ceil(n / largest_batch(device, m, p)))
        self._widest = widest(device)
        self._stages: dict[Precision, Stage] = {}
        self._device_judges = device.info.float64 and bool(thresholds.all())
        narrow = settings.tol == 0 and measurements.dtype == matrix.values.dtype == np.float32
        codes = np.zeros((n, p), np.float32 if narrow else np.float64)
        if self._start is not None:
            codes[:] = self._start
        self._solution = Solution(codes, np.full(n, np.inf), np.zeros(n), *np.zeros((2, n), np.int64))
        self.fraction = 0.0
        self._rows = slice(0, 0)
        self._moving: Stage | None = None
        self._log: Log | None = None
        self._records = np.zeros(0)

    @cached_property
    def _exact(self) -> Exact:
        return Exact(self._matrix.values, self._thresholds, self._settings.positive)

    def run(self, watched: int, truth: Array | None) -> Generator[Status, None, Solution]:
        n = len(self._measurements)
        for first in range(0, n, self._batch):
            self._rows = slice(first, min(first + self._batch, n))
            if watched and first == 0:
                blocks = self._stage(self._widest).blocks
                self._log = Log(blocks, min(watched, self._batch), self._settings.limit, truth)
            for share in self._solve_batch():
                self.fraction = max(self.fraction, (first + share * (self._rows.stop - first)) / n)
                yield self
            if self._log:
                history = self._log.history(self._records)
                # The host may have finished some signals, or judged them more exactly.
                history.gap[-1] = self._solution.gaps[: history.signals].max()
                self._solution, self._log = replace(self._solution, history=history), None
        return self._solution

    def history(self) -> History | None:
        return self._log.history(self._records) if self._log else self._solution.history

    def latest(self, count: int) -> Array:
        codes = self._solution.codes[: min(count, self._batch)].copy()
        if self._moving and self._rows.start == 0:
            self._read(self._moving, codes)
        return codes

    def stop(self) -> None:
        self._settings = replace(self._settings, iterations=0)
        for stage in self._stages.values():
            stage.limit = 0

    def _stage(self, precision: Precision) -> Stage:
        if precision not in self._stages:
            blocks = Blocks(self._matrix.device, precision, self._batch)
            uses = len(self._measurements) * min(self._settings.limit, 100)
            operands = self._matrix.operands(blocks, uses)
            self._stages[precision] = Stage(blocks, operands, self._thresholds, self._settings, self._batch)
        return self._stages[precision]

    def _read(self, stage: Stage, out: Array) -> None:
        precision = np.float32 if out.dtype == np.float32 else self._widest
        values = out if out.dtype == precision else np.empty(out.shape, precision)
        Blocks(self._matrix.device, precision, self._batch).read(stage.x, values)
        if values is not out:
            out[:] = values

    def _fits(self, precision: Precision, energies: Array) -> bool:
        """Whether the squares of the data, and their ratios, stay well inside the range of `precision`."""
        squares = np.append(self._matrix.curvatures, energies.max())
        bound = float(np.finfo(precision).max) ** 0.35
        return bool(np.all((squares == 0) | ((squares > 1 / bound) & (squares < bound))))

    def _solve_batch(self) -> Iterator[float]:
        settings, rows = self._settings, self._rows
        adaptive, tol = settings.method == "auto", settings.tol
        wide = self._stage(self._widest)
        y = wide.blocks.empty(self._batch, self._measurements.shape[1])
        wide.blocks.arrange(wide.blocks.upload(self._measurements[rows]), y)
        wide.blocks.multiply(y, self._matrix.backward, wide.b)
        energies = wide.blocks.energies(y)[: rows.stop - rows.start]
        if not self._fits(self._widest, energies):
            raise ScaleError("The values are too large or too small for this device. Rescale the data.")
        step = 1.0 if adaptive else settings.step or 1 / (self._matrix.norm**2 or 1)
        self._records = fresh_records(energies, step, adaptive)
        start = None if self._start is None else wide.blocks.upload(self._solution.codes[rows])
        # Plain methods keep to one precision, as a change would drop their momentum.
        single = (adaptive or not 0 < tol < PLAIN_SINGLE_GAP) and self._fits(np.float32, energies)
        last = wide
        if single and self._widest is np.float64:
            last = self._stage(np.float32)
            last.blocks.arrange(wide.b, last.b)
            last.begin(start)
            yield from self._iterate(last, 0.95 * tol)
            start = last.x
        wide.begin(start)
        yield from self._settle(wide)
        if adaptive and tol and self._settings.iterations is None:
            yield from self._finish()

    def _iterate(self, stage: Stage, target: float) -> Iterator[float]:
        self._moving, records = stage, self._records
        for _ in stage.run(records, target, self._log):
            stopped = records[:, SETTLED].mean() if self._settings.tol else 0
            yield 0.9 * float(max(stopped, records[:, STEPS].max() / max(self._settings.limit, 1)))
        records[:, SETTLED] = 0

    def _settle(self, stage: Stage) -> Iterator[float]:
        """Step until the float64 gap agrees that each signal is done, or its steps are spent."""
        settings, solution, rows, records = self._settings, self._solution, self._rows, self._records
        target = settings.tol
        while True:
            yield from self._iterate(stage, target)
            self._read(stage, solution.codes[rows])
            solution.steps[rows], solution.nonzeros[rows] = records[:, STEPS], records[:, NONZEROS]
            judged = records[:, GAP], records[:, OBJECTIVE]
            if not self._device_judges:
                judged = self._exact.gaps(self._measurements[rows], solution.codes[rows])
            solution.gaps[rows], solution.objectives[rows] = judged
            done = (solution.gaps[rows] <= settings.tol) | (records[:, STEPS] >= self._settings.limit)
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
                if self._settings.limit == 0:
                    return
                yield 0.9 + 0.1 * count / len(slow)
            (gap,), (objective,) = self._exact.gaps(y[None], x[None])
            if not gap > solution.gaps[row]:
                solution.codes[row], solution.gaps[row], solution.objectives[row] = x, gap, objective
                solution.nonzeros[row] = np.count_nonzero(x)
