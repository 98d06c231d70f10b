"""The iterate of one plane on the device, and the launches of descent.cl that move it."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.solvers.pictures.canvas import Canvas
from shrinklab.solvers.programs import lanes

Array = NDArray[Any]


@dataclass(frozen=True)
class Reading:
    """What one step learned of the point that it left."""

    objective: float
    gap: float
    error: float
    lam_max: float
    """The least lam at which no penalised zero would move."""
    overshot: bool


class Descent:
    """The iterate and its momentum on the device."""

    def __init__(
        self, canvas: Canvas, y: Array, weights: Array, start: Array | None, truth: Array | None
    ) -> None:
        self.canvas = canvas
        self.x = canvas.array(start)
        self._y, self._weights = canvas.array(y, np.nan), canvas.array(weights)
        self._velocity, self._last_g = canvas.array(), canvas.array()
        self._truth = None if truth is None else canvas.array(truth, np.nan)
        device = canvas.device
        self._items = min(256, canvas.program["descend"].max_work_group) if device.layout == "gpu" else 1
        self._count = self.x.size // lanes(device, canvas.precision)
        self._groups = min(
            -(-self._count // self._items), (2 if self._items > 1 else 64) * device.info.compute_units
        )
        self._sums = device.zeros((7, self._groups * self._items), canvas.precision)
        self._t = 0.0
        self.resume()

    def resume(self) -> None:
        """Call after anything else has used the canvas."""
        self.canvas.work.copy_from(self.x)

    def restart(self) -> None:
        self._t = 0.0

    def step(self, step: float, lam: float, positive: bool, level: float = 0) -> Reading:
        """Shrinks by `level` if that is above `lam`, to which the reading refers either way."""
        canvas, launch = self.canvas, (self._groups, self._items)
        t = (1 + math.sqrt(1 + 4 * self._t**2)) / 2
        momentum, self._t = max(self._t - 1, 0) / t, t
        canvas.synthesise()
        if self._truth:
            canvas.program["residual"](*launch, canvas.work, self._truth, self._sums, self._count, 6, False)
        canvas.distort()
        canvas.program["residual"](*launch, canvas.work, self._y, self._sums, self._count, 0, True)
        canvas.adjoint()
        canvas.program["descend"](
            *launch, canvas.work, self.x, self._velocity, self._last_g, self._weights,
            self._sums, self._count, step, max(lam, level), momentum, positive,
        )  # fmt: skip
        parts = self._sums.read()
        fit, aligned, norm, _, loose, against, error = parts.sum(axis=1, dtype=np.float64).tolist()
        worst = float(parts[3].max())
        scale = lam / worst if worst > lam > 0 else 1
        gap = (1 - scale) ** 2 * fit / 2 + lam * norm - scale * aligned + loose
        return Reading(fit / 2 + lam * norm, max(gap, 0), error, worst, against > 0)

    def settle_unpenalised(self, positive: bool) -> Generator[None, None, float]:
        """Fit what is not penalised, and return lam_max."""
        for _ in range(6):
            # Far above lam_max for scaled data, and small enough to multiply by a norm in float32.
            reading = self.step(1, 1e12, positive)
            yield
        return reading.lam_max

    def release(self) -> None:
        for buffer in (self.x, self._y, self._weights, self._velocity, self._last_g, self._truth):
            if buffer:
                buffer.release()
        self.canvas.release()
