"""Recovering one whole picture, or one long recording, without a stored matrix."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab import sdk
from shrinklab.models.common import quality
from shrinklab.models.common.problems import add_noise, stream
from shrinklab.models.ista import choices, reporting
from shrinklab.models.ista.declarations import IstaParams
from shrinklab.solvers.bases import Basis
from shrinklab.solvers.pictures.canvas import Canvas
from shrinklab.solvers.pictures.operators import Kind, Operator
from shrinklab.solvers.pictures.solver import PictureSolve, Scene, choose_picture_lam, refit_picture
from shrinklab.solvers.settings import History, Status, relay

Array = NDArray[Any]

_KEPT = {"missing-pixels": 0.5, "blur": 1.0, "fourier": 0.25, "cosines": 0.25}
_BYTES_A_VALUE = 120
# The kernels index with 32-bit integers.
_MOST_VALUES = 2**30


@dataclass(frozen=True)
class Frame:
    """Converts between the user's layout and planes x height x width in units of `unit`."""

    shape: tuple[int, int, int]
    """Height, width, channels."""
    stored: tuple[int, int]
    """The rows and columns of the data set."""
    unit: float = 1.0

    def planes(self, values: Array) -> Array:
        moved = np.moveaxis(values.reshape(*self.shape[:2], -1), -1, 0)
        return np.ascontiguousarray(
            moved / np.float64(self.unit) if moved.dtype == np.float64 else moved / np.float32(self.unit)
        )

    def picture(self, planes: Array) -> Array:
        picture = np.moveaxis(planes, 0, -1) * np.asarray(self.unit, planes.dtype)
        return np.asarray(picture if self.shape[2] > 1 else picture[..., 0])

    def rows(self, planes: Array) -> Array:
        return self.picture(planes).reshape(self.stored)


def recover_picture(job: sdk.Job[IstaParams], kind: Kind) -> Iterator[sdk.Update]:
    params = job.params
    frame = _frame(job)
    height, width, channels = frame.shape
    sdk.require_memory(
        _BYTES_A_VALUE * math.prod(frame.shape), f"Recovering a {height:,} x {width:,} picture"
    )
    settings = choices.settings_for(params, 1e-6)
    if settings.step:
        yield from choices.check_step(settings, 1.0)
    basis = Basis("wavelet" if params.basis == "auto" else params.basis, (height, width), params.wavelet)
    operator = Operator(kind, params.blur)
    yield sdk.Progress(0, "Measuring")
    canvas = Canvas(job.device, np.float32, channels, basis, operator)
    truth = (
        frame.planes(job.inputs["signals"].dense(_kept_type(job.inputs["signals"])))
        if "signals" in job.inputs
        else None
    )

    def through(planes: Array, action: Callable[[], None]) -> Array:
        return canvas.map(basis.pad(planes), action)[basis.corner]

    y = yield from _measurements(job, frame, operator, truth, lambda planes: through(planes, canvas.distort))
    scene = Scene(basis.pad(y, np.nan), operator, basis, (yield from _weights(job, basis, kind)))
    guess = choices.first_guess(job, 1, y.size)
    start = None if guess is None else basis.analyse(frame.planes(guess)).reshape(canvas.shape)

    seen = np.nan_to_num(y)
    seen = seen if kind in ("missing-pixels", "blur") else through(seen, lambda: canvas.distort(adjoint=True))
    versions = {"Measured" if kind in ("missing-pixels", "blur") else "Zero-filled": seen}
    versions = versions if truth is None else {"True": truth} | versions
    shown = {name: frame.picture(planes.astype(np.float32))[None] for name, planes in versions.items()}
    peak = _peak(shown["True"]) if truth is not None else 1.0

    def psnr(error: float) -> float:
        return -quality.decibels(frame.unit**2 * error / y.size, peak**2)

    def plots(planes: Array | None, history: History | None) -> Iterator[sdk.Update]:
        scored = history is not None and truth is not None
        curve = np.array([psnr(error) for error in history.error]) if history and scored else None
        stacks = shown if planes is None else shown | {"Recovered": frame.picture(planes)[None]}
        if height == 1 or channels not in (1, 3):
            rows = [stacks[name].reshape(1, -1) if name in stacks else None for name in ("Recovered", "True")]
            yield from () if rows[0] is None else quality.comparison(rows[0], rows[1])
        else:
            yield quality.pictures(stacks, "Picture")
        if history is not None:
            history = History(1, history.steps, frame.unit**2 * history.objective, history.gap, history.error)
            yield from reporting.convergence(
                history, 1, settings.tol, None if curve is None else ("PSNR", curve)
            )
        if curve is not None:
            yield sdk.Metrics({"psnr_db": curve[-1]})

    def draw(status: Status) -> Iterator[sdk.Update]:
        return plots(canvas.map(status.latest(1), canvas.synthesise)[basis.corner], status.history())

    yield from plots(None, None)
    lam = params.lam
    if lam is None:
        search = choose_picture_lam(job.device, scene, params.positive, np.random.default_rng(params.seed))
        if (lam := (yield from reporting.choose(job, search, frame.unit))) is None:
            return
    padded_truth = None if truth is None else basis.pad(truth, np.nan)
    work = PictureSolve(job.device, scene, lam / frame.unit, settings).run(start, padded_truth)
    del padded_truth, start, seen, versions
    solution = yield from reporting.follow(job, work, draw)
    codes = solution.codes
    yield from reporting.outcome(solution, settings, lam, solution.nonzeros.mean(), frame.unit)
    if params.refit and not job.stop_requested():
        codes = yield from relay(
            refit_picture(job.device, scene, codes), lambda _: sdk.Progress(1, "Refitting")
        )
        yield sdk.Note(choices.REFITTED)
    if codes.dtype == np.float32:
        planes = canvas.map(codes, canvas.synthesise)[basis.corner]
    else:
        planes = basis.synthesise(codes.reshape(channels, -1)).reshape(y.shape)
    yield from plots(planes, solution.history)
    arrays = {"reconstruction": frame.rows(planes)}
    if "measurements" not in job.inputs:
        arrays["measurements"] = frame.rows(y)
    yield sdk.Checkpoint(arrays)
    if truth is not None:
        judged = quality.assess(planes.reshape(channels, -1), truth.reshape(channels, -1))
        yield sdk.Metrics(judged.metrics() | {"psnr_db": psnr(judged.error)})
        before = quality.energy((list(shown.values())[1] - shown["True"]).reshape(1, -1)) / frame.unit**2
        yield sdk.Verdict(
            f"{judged.verdict()} The PSNR went from {psnr(before):.1f} dB as measured "
            f"to {psnr(judged.error):.1f} dB."
        )


def _kept_type(data: sdk.Dataset) -> np.dtype[Any]:
    """float32 where that holds the values exactly."""
    return np.result_type(data.values.dtype, np.float32)


def _peak(picture: Array) -> float:
    """White on the picture's scale: 1 or 255 where the values suggest one, or else their range."""
    low, high = float(picture.min()), float(picture.max())
    for white in (1, 255):
        if low >= 0 and white / 4 < high <= white:
            return white
    return high - low or 1.0


def _frame(job: sdk.Job[IstaParams]) -> Frame:
    given = {role: job.inputs[role] for role in ("measurements", "signals") if role in job.inputs}
    if not given:
        raise sdk.InputError(
            "This operator needs a picture as its signals, such as example:camera.", "signals"
        )
    if "dictionary" in job.runs:
        raise sdk.InputError(
            "A learned dictionary needs a matrix. Cut the picture into patches of its atoms' size.",
            "dictionary",
        )
    shapes = {role: _shape(job.params, data, role) for role, data in given.items()}
    data, shape = next(iter(given.values())), next(iter(shapes.values()))
    if len(set(shapes.values())) > 1:
        sizes = [f"{given[role].name} is {' x '.join(map(str, each))}" for role, each in shapes.items()]
        raise sdk.InputError(
            f"{' but '.join(sizes)}. With this operator both have the picture's size.", "measurements"
        )
    values = data.dense(_kept_type(data))
    largest = max(float(np.fmax.reduce(values, axis=None)), -float(np.fmin.reduce(values, axis=None)))
    # A power of two scales without rounding.
    return Frame(shape, (data.n, data.p), 2.0 ** math.frexp(largest)[1] if largest > 0 else 1.0)


def _shape(params: IstaParams, data: sdk.Dataset, role: str) -> tuple[int, int, int]:
    item = choices.item_shape(params, data, data.p) if data.n == 1 else data.item_shape or (data.p,)
    if data.n > 1 and (data.cut is not None or item[1:] not in ((), (3,))):
        raise sdk.InputError(
            f"{data.name} holds {data.n:,} pictures or pieces, but this operator takes one whole picture. "
            "Import one, uncut, or measure with a matrix.",
            role,
        )
    if data.n * data.p > _MOST_VALUES:
        raise sdk.InputError(f"{data.name} has more than {_MOST_VALUES:,} values. Crop it.", role)
    # A plain table, or an array of rows x columns x 3, is itself the picture.
    sides = (data.n, *item) if data.n > 1 or len(item) == 1 else item
    return sides[0], sides[1], math.prod(sides[2:])


def _measurements(
    job: sdk.Job[IstaParams],
    frame: Frame,
    operator: Operator,
    truth: Array | None,
    distort: Callable[[Array], Array],
) -> Generator[sdk.Update, None, Array]:
    """In planes, with NaN where nothing was measured."""
    params, (height, width, _) = job.params, frame.shape
    measured, mask = job.inputs.get("measurements"), job.inputs.get("mask")
    kept = np.ones((1, height, width), bool)
    if mask is not None:
        if mask.n * mask.p not in (height * width, 3 * height * width):
            raise sdk.InputError(
                f"{mask.name} has {mask.n * mask.p:,} values, but the picture is {height:,} x {width:,}.",
                "mask",
            )
        kept = mask.dense(_kept_type(mask)).reshape(1, height, width, -1).any(axis=-1)
    if measured is not None:
        y = np.where(kept, frame.planes(measured.dense(_kept_type(measured))), np.nan)
        if operator.kind == "missing-pixels" and not np.isnan(y).any():
            yield sdk.Note(
                "No pixel is marked as missing, by NaN or by a mask, so the picture is only denoised."
            )
    else:
        assert truth is not None
        if mask is None:
            count = params.m or max(1, round((params.keep or _KEPT[operator.kind]) * height * width))
            if count > kept.size:
                raise sdk.InputError(f"m is {count:,}, but the picture has only {kept.size:,} pixels.", "m")
            if count < kept.size:
                kept = operator.sample((height, width), count, stream(params.seed, "matrix"))[None]
                what = (
                    "samples"
                    if operator.kind in ("missing-pixels", "blur")
                    else "frequencies, mostly low ones,"
                )
                yield sdk.Note(f"{count:,} of {kept.size:,} {what} are kept at random.")
        y = truth.copy() if operator.kind == "missing-pixels" else distort(truth)
        if params.snr_db is not None and kept.any():
            y[:, kept[0]] = add_noise(y[:, kept[0]], params.snr_db, params.seed)
        np.copyto(y, np.nan, where=~kept)
    if np.isnan(y).all():
        raise sdk.InputError(
            "Every value is missing, so there is nothing to recover from.", "mask" if mask else "measurements"
        )
    return y


def _weights(job: sdk.Job[IstaParams], basis: Basis, kind: Kind) -> Generator[sdk.Update, None, Array]:
    """One for each coefficient of a plane; the colours share them."""
    weights = choices.given_weights(job, math.prod(basis.padded))
    taper = job.params.taper or (1.0 if kind == "blur" else choices.TAPER)
    if basis.kind != "identity":
        yield choices.describe(basis, taper if weights is None else None)
    return (
        (basis.penalty_weights(taper) if weights is None else weights)
        .astype(np.float32)
        .reshape(basis.padded)
    )
