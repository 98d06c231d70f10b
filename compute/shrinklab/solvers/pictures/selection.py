"""Choosing lam for a picture, by predicting some of one plane's measurements from the rest."""

import math
from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.opencl import Device
from shrinklab.solvers.pictures.certificate import dot
from shrinklab.solvers.pictures.descent import Descent
from shrinklab.solvers.pictures.operators import Operator
from shrinklab.solvers.pictures.solver import Scene
from shrinklab.solvers.selection import HELD_OUT, Choice, descend
from shrinklab.solvers.settings import relay

_TRIAL_STEPS = 12
# The scale of a Laplace prior on the coefficients, as a share of the picture's standard deviation. This value
# deblurred photographs best.
_PRIOR_SCALE = 0.4


def choose_picture_lam(
    device: Device, scene: Scene, positive: bool, rng: np.random.Generator
) -> Generator[float, None, Choice]:
    """Takes a few steps at each lam, from where the last one ended."""
    y = scene.padded(scene.measurements, int(np.isnan(scene.measurements).sum(axis=(1, 2)).argmin()))
    known = ~np.isnan(y)
    frequencies = scene.basis.pad(scene.operator.frequencies(scene.basis.shape)[None])
    # Nothing can stand in for the lowest frequencies. The rest are weighted against the fall of a picture's
    # spectrum, or a few would decide.
    held = known & (rng.random(y.shape, np.float32) < HELD_OUT)
    held &= frequencies >= np.quantile(frequencies[known], 0.3)
    emphasis = frequencies[held] / frequencies[known].mean() if frequencies[known].any() else 1
    finest = y[known & (frequencies >= np.quantile(frequencies[known], 0.9))]
    del frequencies
    yield 0.0
    canvas = scene.canvas(device, np.float32)
    descent = Descent(canvas, np.where(held, np.nan, y), scene.weights, None, None)

    def trial(lam: float) -> Generator[object, None, float]:
        for _ in range(_TRIAL_STEPS):
            if descent.step(1, lam, positive).overshot:
                descent.restart()
            yield None
        canvas.forward()
        missed = emphasis * (canvas.read()[held] - y[held])
        descent.resume()
        return dot(missed, missed) / max(len(missed), 1)

    lam_max = yield from relay(descent.settle_unpenalised(positive), lambda _: 0.0)
    choice = yield from descend(lam_max, trial, patience=3, halvings=21)
    descent.release()
    return _adjusted(choice, scene.operator, y[known], finest)


def _adjusted(choice: Choice, operator: Operator, measured: NDArray[Any], finest: NDArray[Any]) -> Choice:
    """Corrects for what held-out measurements cannot see. `finest` are those of the highest frequencies."""
    if not len(choice.errors):
        return choice
    if operator.kind == "blur":
        # Amplified noise is blurred away again before it meets the held-out pixels. But what they cannot
        # predict is the noise, and the prior then gives lam.
        least = float(choice.errors.min()) / (_PRIOR_SCALE * float(measured.std()) or math.inf)
        reason = "It was then raised to suit the noise, which undoing the blur would amplify."
        return replace(choice, lam=least, adjustment=reason) if least > choice.lam else choice
    # The highest frequencies bound the noise, and a threshold above the noise only loses detail.
    most = math.inf if operator.keeps_pixels else math.sqrt(dot(finest, finest) / len(finest)) or math.inf
    reason = "It was then lowered, as held-out samples do not feel the shrinkage of the others."
    return replace(choice, lam=min(choice.lam / 2, most), adjustment=reason)
