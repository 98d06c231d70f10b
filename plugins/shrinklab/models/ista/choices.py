"""Turning parameters and optional inputs into what the solvers take."""

from collections.abc import Generator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab import sdk
from shrinklab.models.ista.declarations import IstaParams
from shrinklab.solvers.bases import Basis
from shrinklab.solvers.settings import Settings

TAPER = 0.7
REFITTED = "The coefficients were refitted by least squares; the gap and objective are from before that."


def settings_for(params: IstaParams, default_tol: float) -> Settings:
    # A step means nothing to the adaptive method, so giving one asks for the plain iteration.
    method = "ista" if params.method == "auto" and params.step else params.method
    tol = default_tol if params.tol is None else params.tol
    return Settings(method, tol, params.iterations, params.step, params.positive)


def check_step(settings: Settings, norm: float) -> Generator[sdk.Update, None, None]:
    assert settings.step is not None
    safe = 1 / norm**2
    limit = 2 * safe if settings.method == "ista" else 4 / 3 * safe
    if settings.step >= limit:
        raise sdk.InputError(
            f"A step of {settings.step:g} can make {settings.method.upper()} diverge: |A| is {norm:.4g}, "
            f"so the step must be below {limit:.4g}. Leave it unset for {safe:.4g}.",
            "step",
        )
    yield sdk.Note(f"{settings.method.upper()} takes steps of {settings.step / safe:.3g} / |A|^2.")


def describe(basis: Basis, taper: float | None) -> sdk.Note:
    """`taper` is None where the user's own weights apply."""
    kind = "cosines" if basis.kind == "dct" else f"{basis.wavelet} wavelets"
    flat = len(basis.shape) == 1 or 1 in basis.shape[:2]
    text = f"The signals are taken to be sparse in {'' if flat else '2-D '}{kind}."
    if taper is not None and basis.kind == "dct":
        text += " The constant term is not penalised."
    elif taper is not None:
        text += " The coarse band is not penalised"
        text += "." if taper == 1 else f", and each level {taper:g} times as much as the next finer one."
    return sdk.Note(text)


def given_weights(job: sdk.Job[IstaParams], count: int) -> NDArray[np.float64] | None:
    data = job.inputs.get("penalty_weights")
    if data is None:
        return None
    if data.n * data.p != count:
        raise sdk.InputError(
            f"{data.name} has {data.n * data.p:,} weights, but there are {count:,} coefficients.",
            "penalty_weights",
        )
    if (weights := data.dense().ravel()).min() < 0:
        raise sdk.InputError(f"{data.name} has negative weights. Use 0 for no penalty.", "penalty_weights")
    return weights


def first_guess(job: sdk.Job[IstaParams], n: int, p: int) -> NDArray[Any] | None:
    """Signals to start from, n x p."""
    if "start" in job.inputs and "warm_start" in job.runs:
        raise sdk.InputError("Start either from signals or from a run, not from both.", "start")
    if "start" in job.inputs:
        role, guess = "start", job.inputs["start"].dense()
    elif "warm_start" in job.runs:
        role, guess = "warm_start", job.runs["warm_start"].arrays["reconstruction"]
    else:
        return None
    if guess.shape != (n, p) and guess.size != p:
        raise sdk.InputError(
            f"The start is {' x '.join(map(str, guess.shape))}, but the signals are {n:,} x {p:,}.",
            role,
        )
    return np.broadcast_to(guess.reshape(-1, p), (n, p))


def item_shape(params: IstaParams, data: sdk.Dataset | None, p: int) -> tuple[int, ...]:
    if params.width is None:
        return (data and data.item_shape) or (p,)
    if p % params.width:
        raise sdk.InputError(f"{p:,} samples do not make a picture {params.width:,} pixels wide.", "width")
    return p // params.width, params.width
