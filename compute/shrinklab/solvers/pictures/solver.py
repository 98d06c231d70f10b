"""ISTA and FISTA on one picture: min 1/2 |y - K T B x|^2 + lam sum w_j |x_j|.

B synthesises from the basis, T is the operator, and K keeps the values at which y is not NaN.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.opencl import Device
from shrinklab.solvers.bases import Basis
from shrinklab.solvers.pictures.canvas import Canvas
from shrinklab.solvers.pictures.certificate import certify, dot, least_squares, residual
from shrinklab.solvers.pictures.operators import Operator
from shrinklab.solvers.programs import PLAIN_SINGLE_GAP, Precision, lanes, widest
from shrinklab.solvers.selection import HELD_OUT, Choice, descend
from shrinklab.solvers.settings import History, Settings, Solution, Status, relay

Array = NDArray[Any]

# `auto` starts from a large lam, which shrinks by this factor at each step until it is the one asked for.
_COOLING = 0.7
_TRIAL_STEPS = 12


@dataclass(frozen=True, eq=False)
class Scene:
    """A picture's measurements, as planes padded for the basis with NaN where there are none, and their model."""

    measurements: Array
    operator: Operator
    basis: Basis
    weights: Array
    """Broadcasts against the coefficients, which are shaped as the measurements."""

    def canvas(self, device: Device, precision: Precision) -> Canvas:
        return Canvas(device, precision, len(self.measurements), self.basis, self.operator)


@dataclass(frozen=True)
class _Reading:
    """What one step learned of the point that it left."""

    objective: float
    gap: float
    error: float
    lam_max: float
    """The least lam at which no penalised zero would move."""
    overshot: bool


class _Descent:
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

    def step(self, step: float, lam: float, positive: bool) -> _Reading:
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
            self._sums, self._count, step, lam, momentum, positive,
        )  # fmt: skip
        parts = self._sums.read()
        fit, aligned, norm, _, loose, against, error = parts.sum(axis=1, dtype=np.float64).tolist()
        worst = float(parts[3].max())
        scale = lam / worst if worst > lam > 0 else 1
        gap = (1 - scale) ** 2 * fit / 2 + lam * norm - scale * aligned + loose
        return _Reading(fit / 2 + lam * norm, max(gap, 0), error, worst, against > 0)

    def settle_unpenalised(self, positive: bool) -> float:
        """Fit what is not penalised, and return lam_max."""
        # This leaves room for lam times a norm in float32, and is far above lam_max for scaled data.
        return [self.step(1, 1e12, positive) for _ in range(6)][-1].lam_max

    def release(self) -> None:
        for buffer in (self.x, self._y, self._weights, self._velocity, self._last_g, self._truth):
            if buffer:
                buffer.release()
        self.canvas.release()


class PictureSolve:
    """One solve. The data should be scaled to about 1. Codes and steps are given as for one signal."""

    def __init__(self, device: Device, scene: Scene, lam: float, settings: Settings) -> None:
        self.fraction = 0.0
        self._device = device
        self._scene = scene
        self._lam = lam
        self._settings = settings
        self._limit = settings.limit
        known = np.nan_to_num(scene.measurements)
        self._unit = dot(known, known) / 2 or 1.0
        self._readings: list[tuple[float, float, float]] = []

    def history(self) -> History | None:
        if not self._readings:
            return None
        objective, gap, error = np.array(self._readings).T
        return History(1, np.arange(len(gap)), objective, gap / self._unit, error)

    def latest(self, count: int) -> Array:
        return self._descent.canvas.read(self._descent.x).reshape(1, -1)

    def stop(self) -> None:
        self._limit = 0

    def run(
        self, start: Array | None = None, truth: Array | None = None
    ) -> Generator[Status, None, Solution]:
        """`start` holds codes, and `truth` the planes, padded with NaN, that the history compares with."""
        settings = self._settings
        adaptive = settings.method == "auto"
        # Plain methods keep to one precision, as a change would drop their momentum.
        single = adaptive or not 0 < settings.tol < PLAIN_SINGLE_GAP
        if start is not None and settings.positive:
            start = np.maximum(start, 0)
        self._begin(np.float32 if single else widest(self._device), start, truth)
        self._level = self._lam
        if adaptive and start is None and settings.tol and self._lam:
            self._level = self._descent.settle_unpenalised(settings.positive)
        target = settings.tol
        while True:
            stalled = yield from self._iterate(target)
            codes = self._descent.canvas.read(self._descent.x)
            if stalled:
                self._descent.release()
                self._begin(widest(self._device), codes, truth)
                continue
            gap, objective = yield from relay(self._certify(codes), lambda _: self)
            if gap <= settings.tol * self._unit or len(self._readings) >= self._limit:
                break
            target *= max(0.7 * settings.tol * self._unit / gap, 0.01)
        self._descent.release()
        figures = np.array([gap / self._unit]), np.array([objective]), np.array([len(self._readings)])
        return Solution(codes.reshape(1, -1), *figures, np.array([np.count_nonzero(codes)]), self.history())

    def _begin(self, precision: Precision, start: Array | None, truth: Array | None) -> None:
        canvas = self._scene.canvas(self._device, precision)
        self._descent = _Descent(canvas, self._scene.measurements, self._scene.weights, start, truth)

    def _certify(self, codes: Array) -> Generator[None, None, tuple[float, float]]:
        scene, canvas = self._scene, self._descent.canvas
        borrowed = canvas.precision is widest(self._device)
        canvas = canvas if borrowed else scene.canvas(self._device, widest(self._device))
        figures = yield from certify(
            canvas, scene.measurements, codes, self._lam, scene.weights, self._settings.positive
        )
        if borrowed:
            self._descent.resume()
        else:
            canvas.release()
        return figures

    def _iterate(self, target: float) -> Generator[Status, None, bool]:
        """Step until the device's own gap is below `target`. Returns whether float32 gave out first."""
        settings, descent = self._settings, self._descent
        may_widen = settings.method == "auto" and descent.canvas.precision is not widest(self._device)
        best, idle = math.inf, 0
        while len(self._readings) < self._limit:
            self._level = max(self._lam, _COOLING * self._level)
            reading = descent.step(settings.step or 1.0, self._level, settings.positive)
            if settings.method == "ista" or (settings.method == "auto" and reading.overshot):
                descent.restart()
            cooled = self._level == self._lam
            self._readings.append((reading.objective, reading.gap if cooled else np.nan, reading.error))
            self.fraction = max(self.fraction, len(self._readings) / settings.limit)
            yield self
            if cooled and target:
                gap = reading.gap / self._unit
                if gap <= 0.9 * target:
                    break
                self.fraction = max(self.fraction, 0.95 * (target / gap) ** 0.4)
                best, idle = (gap, 0) if gap < 0.9 * best else (best, idle + 1)
                if may_widen and idle > 20 + len(self._readings) // 5:
                    return True
        return False


def choose_picture_lam(
    device: Device, scene: Scene, positive: bool, rng: np.random.Generator
) -> Generator[float, None, Choice]:
    """Predict a share of the measurements from the rest, with a few steps at each lam."""
    y = scene.measurements
    held = (rng.random(y.shape[1:], np.float32) < HELD_OUT) & ~np.isnan(y)
    # The lowest frequencies hold most of the energy, and nothing else can stand in for them.
    frequencies = scene.basis.pad(scene.operator.frequencies(scene.basis.shape)[None])[0]
    held &= frequencies >= np.quantile(frequencies[~np.isnan(y).all(axis=0)], 0.3)
    canvas = scene.canvas(device, np.float32)
    descent = _Descent(canvas, np.where(held, np.nan, y), scene.weights, None, None)

    def trial(lam: float) -> Generator[object, None, float]:
        for _ in range(_TRIAL_STEPS):
            if descent.step(1, lam, positive).overshot:
                descent.restart()
            yield None
        canvas.forward()
        missed = canvas.read()[held] - y[held]
        descent.resume()
        return dot(missed, missed) / max(len(missed), 1)

    choice = yield from descend(descent.settle_unpenalised(positive), trial, patience=2, halvings=21)
    descent.release()
    # Held-out samples do not feel the shrinkage of the kept ones, which a smaller lam spares.
    return choice if scene.operator.kind == "blur" else replace(choice, lam=choice.lam / 2)


def refit_picture(device: Device, scene: Scene, codes: Array) -> Generator[None, None, Array]:
    """Least squares on the support of `codes`, by at most 50 steps of conjugate gradients."""
    canvas = scene.canvas(device, widest(device))
    refitted = codes.reshape(canvas.shape).astype(np.float64)
    left, support = residual(canvas, scene.measurements, refitted), refitted != 0
    change, _ = yield from least_squares(canvas, left, np.isnan(scene.measurements), support, 1e-6, 50)
    refitted[support] += change
    canvas.release()
    return refitted.reshape(codes.shape)
