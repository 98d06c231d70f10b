"""A batch of signals on the device in one precision, and the launches of iterate.cl that move it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.opencl import Pacer
from shrinklab.solvers.blocks import CHUNK, Blocked, Blocks
from shrinklab.solvers.matrices import Operands
from shrinklab.solvers.settings import History, Settings

_METHODS = ("ista", "fista", "auto")
# The fields of Record in iterate.cl.
ENERGY, STEPS, SETTLED, GAP, OBJECTIVE, STEP, MEMORY, LEVEL, NONZEROS = range(FIELDS := 9)
# Multiply-adds for each compute unit that surely fit in one stretch.
_FIRST_STRETCH = 1e9


def fresh_records(energies: NDArray[np.float64], step: float, adaptive: bool) -> NDArray[np.float64]:
    records = np.zeros((len(energies), FIELDS))
    records[:, ENERGY], records[:, STEP], records[:, LEVEL] = energies, step, 1e30 if adaptive else 1
    return records


class Log:
    """What the kernel notes of the first `signals` signals: each of 32 steps, then 16 in each octave."""

    def __init__(self, blocks: Blocks, signals: int, limit: int, truth: NDArray[Any] | None) -> None:
        later = [np.arange(16, 32) << shift for shift in range(1, max(limit.bit_length() - 3, 1))]
        steps = np.concatenate([np.arange(32), *later])
        self.steps = steps[: np.searchsorted(steps, limit) + 1]
        self.signals = signals
        self.truth = None if truth is None else blocks.upload(truth[:signals])
        self.buffer = blocks.device.empty((signals, len(self.steps), 3))
        self.buffer.fill(-1)

    def history(self, records: NDArray[Any]) -> History:
        entries = self.buffer.read()
        slots = np.where(entries[:, :, 0] != -1, np.arange(len(self.steps)), 0)
        count = slots.max() + 1
        latest = np.maximum.accumulate(slots[:, :count], axis=1)
        objective, gap, error = entries[np.arange(self.signals)[:, None], latest].transpose(2, 0, 1)
        energies = records[: self.signals, ENERGY].astype(np.float64)
        units = np.where(energies > 0, energies / 2, 1)[:, None]
        steps = np.minimum(self.steps[:count], int(records[: self.signals, STEPS].max()))
        return History(
            self.signals, steps, (units * objective).sum(0), gap.max(0).astype(float), (units * error).sum(0)
        )


class Stage:
    """The buffers for batches of up to `count` signals."""

    def __init__(
        self, blocks: Blocks, operands: Operands, thresholds: NDArray[Any], settings: Settings, count: int
    ) -> None:
        self.blocks = blocks
        self.limit = settings.limit
        self._operands = operands
        self._settings = settings
        self._unpenalised = not thresholds.all()
        device, p = blocks.device, len(thresholds)
        self.b, self.x, self._g = (blocks.empty(count, p) for _ in range(3))
        self._carried = [blocks.empty(count, p).buffer for _ in range(2 * (settings.method != "ista"))]
        self._image = blocks.empty(count if operands.forward else 0, operands.m)
        self._masks = device.empty(self.x.buffer.size // CHUNK, np.uint64)
        self._records = device.empty((self.x.buffer.shape[0], FIELDS), blocks.precision)
        rows = np.stack([thresholds, thresholds, operands.curvatures, operands.curvatures])
        columns = np.zeros((4, self.x.width))
        columns[:, :p] = rows
        np.divide(1, columns[1:3], out=columns[1:3], where=columns[1:3] > 0)
        # Padding is held at zero by its zero gradient, and must not count as unpenalised.
        columns[0, p:] = 1
        self._columns = device.upload(
            np.minimum(columns, np.finfo(blocks.precision).max ** 0.75), blocks.precision
        )
        cost = self.x.buffer.size * min(self.x.width, 2 * self._image.width)
        busy = min(device.info.compute_units, self.x.buffer.shape[0] // blocks.block)
        self._first_stretch = int(_FIRST_STRETCH * busy / cost)

    def begin(self, start: Blocked | None) -> None:
        """Take `start`, or zero, as x, with no momentum. The caller fills `b`."""
        if start is None:
            self.x.buffer.fill(0)
        else:
            self.blocks.arrange(start, self.x)
        for buffer in self._carried:
            buffer.fill(0)

    def run(self, records: NDArray[np.float64], target: float, log: Log | None) -> Iterator[None]:
        """Step the unsettled signals to a gap of `target` or to `limit`, keeping `records` up to date."""
        blocks, operands, settings = self.blocks, self._operands, self._settings
        padded = np.ones(self._records.shape, blocks.precision)
        padded[: len(records)] = records
        self._records.write(padded)
        truth = None if log is None or log.truth is None else blocks.arrange(log.truth).buffer
        velocity, last_g = self._carried or (None, None)
        # Steps get quicker as signals settle, so the last batch says nothing about this one.
        pacer = Pacer(self._first_stretch)
        while not records[:, SETTLED].all():
            with pacer.stretch(max(self.limit - int(records[:, STEPS].min()), 0) + 1) as rounds:
                blocks.program["iterate"](
                    -(-len(records) // blocks.block), blocks.items,
                    self.x.buffer, self._g.buffer, velocity, last_g, self.b.buffer, truth,
                    self._image.buffer, self._masks, self._records, log.buffer if log else None,
                    operands.gram, operands.forward, operands.backward, self._columns,
                    self._image.width, self.x.width, blocks.block, _METHODS.index(settings.method),
                    settings.positive, self._unpenalised, self.limit,
                    log.signals if log else 0, len(log.steps) if log else 0, operands.m, target, rounds,
                )  # fmt: skip
                # The energies keep their float64 values.
                records[:, STEPS:] = self._records.read(padded)[: len(records), STEPS:]
            yield
