"""Recovering one whole picture, or one long recording, without a stored matrix."""

import math
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab import sdk
from shrinklab.models.common.problems import add_noise, stream
from shrinklab.models.ista import choices, reporting
from shrinklab.models.ista.declarations import IstaParams
from shrinklab.models.ista.frames import Frame, exact_floats, frame_of
from shrinklab.models.ista.picture_view import PictureView
from shrinklab.solvers.bases import Basis
from shrinklab.solvers.pictures.canvas import Canvas
from shrinklab.solvers.pictures.operators import Kind, Operator
from shrinklab.solvers.pictures.selection import choose_picture_lam
from shrinklab.solvers.pictures.solver import PictureSolve, Scene, refit_picture
from shrinklab.solvers.settings import Status, relay

Array = NDArray[Any]

_KEPT = {"missing-pixels": 0.5, "blur": 1.0, "fourier": 0.25, "cosines": 0.25}
# For each pixel: the solver works on one plane at a time, and each plane is kept in several versions.
_SOLVER_BYTES = 140
_PLANE_BYTES = 80


def recover_picture(job: sdk.Job[IstaParams], kind: Kind) -> Iterator[sdk.Update]:
    params, frame = job.params, frame_of(job)
    height, width, channels = frame.shape
    size = height * width * (_SOLVER_BYTES + _PLANE_BYTES * channels)
    sdk.require_memory(size, f"Recovering a {height:,} x {width:,} picture")
    settings = choices.settings_for(params, 1e-6)
    if settings.step:
        yield from choices.check_step(settings, 1.0)
    basis = Basis("wavelet" if params.basis == "auto" else params.basis, (height, width), params.wavelet)
    # Allows for all but a twentieth of the pixels being missing.
    basis = basis.suited_to(height * width // 20)
    operator = Operator(kind, params.blur)
    yield sdk.Progress(0, "Measuring")
    canvas = Canvas(job.device, np.float32, basis, operator)
    truth = frame.planes(exact_floats(job.inputs["signals"])) if "signals" in job.inputs else None
    y = yield from _measurements(job, frame, operator, truth, canvas)
    scene = Scene(y, operator, basis, (yield from _weights(job, basis, kind)))
    guess = choices.first_guess(job, 1, y.size)
    start = None if guess is None else basis.analyse(frame.planes(guess))
    if operator.keeps_pixels:
        view = PictureView(job, frame, "Measured", np.nan_to_num(y))
    else:
        view = PictureView(job, frame, "Zero-filled", canvas.distorted(np.nan_to_num(y), adjoint=True))
    yield from view.pictures(None)

    lam = params.lam
    if lam is None:
        search = choose_picture_lam(job.device, scene, params.positive, np.random.default_rng(params.seed))
        if (lam := (yield from reporting.choose(job, search, frame.unit))) is None:
            return

    def draw(status: Status) -> Iterator[sdk.Update]:
        yield from view.pictures(canvas.synthesised(status.latest(channels)))
        yield from view.course(status.history(), settings.tol)

    work = PictureSolve(job.device, scene, lam / frame.unit, settings).run(start, truth)
    solution = yield from reporting.follow(job, work, draw)
    yield from reporting.outcome(solution, settings, lam, frame.unit)
    yield from view.course(solution.history, settings.tol)
    codes = solution.codes
    if params.refit and not job.stop_requested():
        refit = refit_picture(job.device, scene, codes)
        codes = yield from relay(refit, lambda _: sdk.Progress(1, "Refitting"))
        yield sdk.Note(choices.REFITTED)
    # The device is quicker, but only the host keeps all the digits of a tight solve.
    tight = 0 < settings.tol < 1e-6
    planes = basis.synthesise(codes).reshape(y.shape) if tight else canvas.synthesised(codes)
    del codes, solution
    yield from view.pictures(planes)
    simulated = {} if "measurements" in job.inputs else {"measurements": frame.rows(y)}
    yield sdk.Checkpoint({"reconstruction": frame.rows(planes), **simulated})
    if truth is not None:
        yield from view.judge(planes, truth)


def _measurements(
    job: sdk.Job[IstaParams],
    frame: Frame,
    operator: Operator,
    truth: Array | None,
    canvas: Canvas,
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
        kept = exact_floats(mask).reshape(1, height, width, -1).max(axis=-1) > 0
    if measured is not None:
        y = np.where(kept, frame.planes(exact_floats(measured)), np.nan)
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
                what = "samples" if operator.keeps_pixels else "frequencies, mostly low ones,"
                yield sdk.Note(f"{count:,} of {kept.size:,} {what} are kept at random.")
        y = truth.copy() if operator.kind == "missing-pixels" else canvas.distorted(truth)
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
    return (basis.penalty_weights(taper) if weights is None else weights).astype(np.float32)
