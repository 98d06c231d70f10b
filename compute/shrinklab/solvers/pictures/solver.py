"""ISTA and FISTA on one picture: min 1/2 |y - K T B x|^2 + lam sum w_j |x_j|.

B synthesises from the basis, T is the operator, and K keeps the values at which y is not NaN.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.opencl import Device
from shrinklab.solvers.bases import Basis
from shrinklab.solvers.pictures.canvas import Canvas
from shrinklab.solvers.pictures.certificate import certify, dot, least_squares, residual
from shrinklab.solvers.pictures.descent import Descent
from shrinklab.solvers.pictures.operators import Operator
from shrinklab.solvers.programs import PLAIN_SINGLE_GAP, Precision, widest
from shrinklab.solvers.settings import History, Settings, Solution, Status, relay

Array = NDArray[Any]

# `auto` starts from a large threshold and lowers it to lam: to this share of the largest gradient as the
# picture catches up, and in any case by the second factor at each step.
_COOLING = 0.6
_LEAST_COOLING = 0.95


@dataclass(frozen=True, eq=False)
class Scene:
    """A picture's measurements and their model."""

    measurements: Array
    """Planes x height x width, with NaN where there are none."""
    operator: Operator
    basis: Basis
    weights: Array
    """One for each coefficient of a plane."""

    def canvas(self, device: Device, precision: Precision) -> Canvas:
        return Canvas(device, precision, self.basis, self.operator)

    def padded(self, planes: Array, index: int) -> Array:
        return self.basis.pad(planes[index][None], np.nan)


class PictureSolve:
    """Solves the colour planes one after another, as a batch of signals. Data should be scaled to about 1."""

    def __init__(self, device: Device, scene: Scene, lam: float, settings: Settings) -> None:
        self._scene = scene
        self._waiting = [_PlaneSolve(device, scene, lam, settings) for _ in scene.measurements]
        self._solved: list[Solution] = []
        self.fraction = 0.0

    def history(self) -> History | None:
        """Planes that have not begun count as the mean of the others."""
        parts = [each.history for each in self._solved] + [each.history() for each in self._waiting]
        begun = [np.array([each.objective, each.gap, each.error]) for each in parts if each]
        if not begun:
            return None
        length = max(each.shape[1] for each in begun)
        curves = np.array([np.pad(each, ((0, 0), (0, length - each.shape[1])), "edge") for each in begun])
        objective, _, error = len(parts) * curves.mean(axis=0)
        return History(len(parts), np.arange(length), objective, curves[:, 1].max(axis=0), error)

    def latest(self, count: int) -> Array:
        """Planes that have not begun borrow the one under way, so that a colour picture starts grey."""
        rows = [each.codes for each in self._solved] + [self._waiting[0].codes()] * len(self._waiting)
        return np.concatenate(rows[:count], dtype=np.float32)

    def stop(self) -> None:
        for plane in self._waiting:
            plane.stop()

    def run(
        self, start: Array | None = None, truth: Array | None = None
    ) -> Generator[Status, None, Solution]:
        """`start` holds a row of codes for each plane, and `truth` the planes to score the steps against."""
        scene = self._scene
        for index in range(len(scene.measurements)):
            work = self._waiting[0].run(
                scene.padded(scene.measurements, index),
                None if start is None else start[index],
                None if truth is None else scene.padded(truth, index),
            )
            self._solved.append((yield from relay(work, self._advance)))
            del self._waiting[0]
        fields = ("codes", "gaps", "objectives", "steps", "nonzeros")
        joined = {name: np.concatenate([getattr(each, name) for each in self._solved]) for name in fields}
        return Solution(**joined, history=self.history())

    def _advance(self, _: None) -> Status:
        self.fraction = (len(self._solved) + self._waiting[0].fraction) / len(self._scene.measurements)
        return self


class _PlaneSolve:
    def __init__(self, device: Device, scene: Scene, lam: float, settings: Settings) -> None:
        self.fraction = 0.0
        self._device = device
        self._scene = scene
        self._lam = lam
        self._settings = settings
        self._limit = settings.limit
        self._readings: list[tuple[float, float, float]] = []

    def history(self) -> History | None:
        if not self._readings:
            return None
        objective, gap, error = np.array(self._readings).T
        return History(1, np.arange(len(gap)), objective, gap / self._unit, error)

    def codes(self) -> Array:
        return self._descent.canvas.read(self._descent.x).reshape(1, -1)

    def stop(self) -> None:
        self._limit = 0

    def run(self, y: Array, start: Array | None, truth: Array | None) -> Generator[None, None, Solution]:
        self._y = y
        self._unit = dot(y[~np.isnan(y)], y[~np.isnan(y)]) / 2 or 1.0
        settings = self._settings
        adaptive = settings.method == "auto"
        # Plain methods keep to one precision, as a change would drop their momentum.
        single = adaptive or not 0 < settings.tol < PLAIN_SINGLE_GAP
        if start is not None and settings.positive:
            start = np.maximum(start, 0)
        self._begin(np.float32 if single else widest(self._device), start, truth)
        self._level = self._lam
        if adaptive and start is None and settings.tol and self._lam:
            lam_max = yield from self._descent.settle_unpenalised(settings.positive)
            self._level = max(self._lam, _COOLING * lam_max)
        target = settings.tol
        while True:
            stalled = yield from self._iterate(target)
            codes = self._descent.canvas.read(self._descent.x)
            if stalled:
                self._descent.release()
                self._begin(widest(self._device), codes, truth)
                continue
            gap, objective = yield from self._certify(codes)
            if gap <= settings.tol * self._unit or len(self._readings) >= self._limit:
                break
            target *= max(0.7 * settings.tol * self._unit / gap, 0.01)
        self._descent.release()
        figures = np.array([gap / self._unit]), np.array([objective]), np.array([len(self._readings)])
        return Solution(codes.reshape(1, -1), *figures, np.array([np.count_nonzero(codes)]), self.history())

    def _begin(self, precision: Precision, start: Array | None, truth: Array | None) -> None:
        canvas = self._scene.canvas(self._device, precision)
        self._descent = Descent(canvas, self._y, self._scene.weights, start, truth)

    def _certify(self, codes: Array) -> Generator[None, None, tuple[float, float]]:
        scene, canvas = self._scene, self._descent.canvas
        borrowed = canvas.precision is widest(self._device)
        canvas = canvas if borrowed else scene.canvas(self._device, widest(self._device))
        figures = yield from certify(
            canvas, self._y, codes, self._lam, scene.weights, self._settings.positive
        )
        if borrowed:
            self._descent.resume()
        else:
            canvas.release()
        return figures

    def _iterate(self, target: float) -> Generator[None, None, bool]:
        """Step until the device's own gap is below `target`. Returns whether float32 gave out first."""
        settings, descent = self._settings, self._descent
        may_widen = settings.method == "auto" and descent.canvas.precision is not widest(self._device)
        best, idle = math.inf, 0
        while len(self._readings) < self._limit:
            reading = descent.step(settings.step or 1.0, self._lam, settings.positive, self._level)
            if settings.method == "ista" or (settings.method == "auto" and reading.overshot):
                descent.restart()
            cooled = self._level == self._lam
            self._level = max(self._lam, min(_LEAST_COOLING * self._level, _COOLING * reading.lam_max))
            self._readings.append((reading.objective, reading.gap, reading.error))
            self.fraction = max(self.fraction, len(self._readings) / settings.limit)
            yield
            if cooled and target:
                gap = reading.gap / self._unit
                if gap <= 0.9 * target:
                    break
                self.fraction = max(self.fraction, 0.95 * (target / gap) ** 0.4)
                best, idle = (gap, 0) if gap < 0.9 * best else (best, idle + 1)
                if may_widen and idle > 20 + len(self._readings) // 5:
                    return True
        return False


def refit_picture(device: Device, scene: Scene, codes: Array) -> Generator[None, None, Array]:
    """Least squares on the support of `codes`, by at most 50 steps of conjugate gradients."""
    canvas = scene.canvas(device, widest(device))
    refitted = codes.astype(np.float64)
    for index, plane in enumerate(refitted.reshape(-1, *canvas.shape)):
        y, support = scene.padded(scene.measurements, index), plane != 0
        change, _ = yield from least_squares(
            canvas, residual(canvas, y, plane), np.isnan(y), support, 1e-6, 50
        )
        plane[support] += change
    canvas.release()
    return refitted
