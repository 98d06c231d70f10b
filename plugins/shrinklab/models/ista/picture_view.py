"""Showing and scoring the recovery of one picture."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab import sdk
from shrinklab.models.common import quality
from shrinklab.models.ista import reporting
from shrinklab.models.ista.declarations import IstaParams
from shrinklab.models.ista.frames import Frame
from shrinklab.solvers.settings import History

Array = NDArray[Any]


def _peak(picture: Array) -> float:
    """White on the picture's scale, where its type or its values suggest one, or else their range."""
    low, high = float(picture.min()), float(picture.max())
    if picture.dtype == np.uint8:
        return 255
    return next((white for white in (1, 255) if low >= 0 and white / 4 < high <= white), high - low or 1.0)


class PictureView:
    """`seen` holds the planes as the measurements show them, under the title `name`."""

    def __init__(self, job: sdk.Job[IstaParams], frame: Frame, name: str, seen: Array) -> None:
        self._frame = frame
        self._seen = frame.picture(seen)
        self._versions = {name: self._seen}
        self._peak = None
        if signals := job.inputs.get("signals"):
            truth = signals.dense(signals.values.dtype).reshape(self._seen.shape)
            self._versions = {"True": truth} | self._versions
            self._peak = _peak(truth)

    def pictures(self, planes: Array | None) -> Iterator[sdk.Update]:
        height, width, channels = self._frame.shape
        recovered = {} if planes is None else {"Recovered": self._frame.picture(planes)}
        if min(height, width) > 1 and channels in (1, 3):
            yield quality.pictures(self._versions | recovered, "Picture")
        elif recovered:
            truth = self._versions["True"].reshape(1, -1) if self._peak else None
            yield from quality.comparison(recovered["Recovered"].reshape(1, -1), truth)

    def course(self, history: History | None, tol: float) -> Iterator[sdk.Update]:
        if history is None:
            return
        curve = None
        if self._peak:
            curve = "PSNR", np.array([self._psnr(self._frame.unit**2 * error) for error in history.error])
            yield sdk.Metrics({"psnr_db": curve[1][-1]})
        in_units = replace(history, objective=self._frame.unit**2 * history.objective)
        yield from reporting.convergence(in_units, history.signals, tol, curve)

    def judge(self, planes: Array, truth: Array) -> Iterator[sdk.Update]:
        judged = quality.assess(planes.reshape(len(planes), -1), truth.reshape(len(planes), -1))
        before = self._psnr(quality.energy((self._seen - self._versions["True"]).reshape(1, -1)))
        after = self._psnr(self._frame.unit**2 * judged.error)
        yield sdk.Metrics(judged.metrics() | {"psnr_db": after})
        loss = " That is no gain: try a smaller lambda or another basis." if after < before else ""
        yield sdk.Verdict(f"PSNR {after:.1f} dB, from {before:.1f} dB as measured.{loss} {judged.verdict()}")

    def _psnr(self, error: float) -> float:
        return -quality.decibels(error / self._seen.size, (self._peak or 1) ** 2)
