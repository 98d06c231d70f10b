"""The inputs, parameters and metrics of `ista`."""

from typing import Literal

from shrinklab import sdk
from shrinklab.models.common import quality
from shrinklab.models.common.problems import DictionaryKind, ProblemParams, count_param, dictionary_param

SUCCESS_DB = -40

INPUTS = (
    sdk.Input(
        "signals",
        "True signals",
        "One signal or picture a row. They score the recovery and, without measurements, are measured.",
        "signals",
    ),
    sdk.Input("matrix", "Matrix", "The m x p measurement matrix. Without it a Gaussian one is drawn."),
    sdk.Input(
        "measurements",
        "Measurements",
        "One row of m values for each signal, or a damaged picture, in which missing values are NaN.",
        "signals",
        missing=True,
    ),
    sdk.Input(
        "mask",
        "Known pixels",
        "A picture that is black where a pixel, or a transform's value, is missing.",
        "signals",
        advanced=True,
    ),
    sdk.Input(
        "penalty_weights",
        "Penalty weights",
        "A factor on lambda for each coefficient; 0 leaves it unpenalised.",
        "signals",
        advanced=True,
    ),
    sdk.Input(
        "dictionary",
        "Learned dictionary",
        "A run whose dictionary takes the place of the basis.",
        "run",
        advanced=True,
        models=("dictionary-lista", "general-lista"),
    ),
    sdk.Input(
        "start",
        "Start from signals",
        "A first guess: one row for each signal, or one for all.",
        "signals",
        advanced=True,
    ),
    sdk.Input(
        "warm_start",
        "Start from a run",
        "An earlier recovery of the same signals, such as one at a nearby lambda.",
        "run",
        advanced=True,
        models=("ista",),
    ),
)


class IstaParams(ProblemParams):
    lam: float | None = sdk.param(
        None,
        "Lambda",
        "The weight of the l1 penalty. By default, the one that best predicts held-out measurements.",
        ge=0,
        live=True,
    )
    method: Literal["auto", "ista", "fista"] = sdk.param(
        "auto",
        "Method",
        "auto adapts its steps and finishes exactly; ista and fista are the textbook iterations.",
    )
    basis: Literal["auto", "identity", "dct", "wavelet"] = sdk.param(
        "auto",
        "Basis",
        "In which the signals are sparse. auto is the identity for a given matrix or for signals "
        "that are mostly zeros, a drawn problem's own dictionary, and otherwise wavelets.",
        without=("dictionary",),
    )
    operator: Literal["auto", "matrix", "missing-pixels", "blur", "fourier", "cosines"] = sdk.param(
        "auto",
        "Measured by",
        "A matrix or, for a whole picture, missing pixels, a blur or part of a transform. "
        "auto is a matrix unless the data are too large for one.",
        without=("matrix",),
    )
    keep: float | None = sdk.param(
        None,
        "Share kept",
        "Of the pixels (by default 0.5) or of the transform (0.25). A given m takes its place.",
        gt=0,
        le=1,
        live=True,
        when={"operator": ("missing-pixels", "fourier", "cosines")},
        without=("measurements", "mask"),
    )
    blur: float = sdk.param(
        2.0,
        "Blur",
        "The standard deviation of the Gaussian blur.",
        unit="pixels",
        ge=0.1,
        le=50,
        when={"operator": ("blur",)},
    )
    n: int = count_param(100)
    sparse_in: DictionaryKind = dictionary_param("identity")
    iterations: int | None = sdk.param(
        None,
        "Iterations",
        "The most steps for any signal; with a tolerance of 0, exactly this many (by default 100).",
        ge=0,
        le=10_000_000,
        unset="until converged",
    )
    tol: float | None = sdk.param(
        None,
        "Tolerance",
        "A signal stops when its duality gap over 1/2 |y|^2 is at most this. "
        "By default 1e-10, or 1e-6 for a whole picture.",
        ge=0,
        advanced=True,
    )
    step: float | None = sdk.param(
        None,
        "Step",
        "It must be below 2 / |A|^2 for ista, and at most 4/3 / |A|^2 for fista.",
        gt=0,
        advanced=True,
        unset="1 / |A|^2",
        when={"method": ("ista", "fista")},
    )
    positive: bool = sdk.param(False, "Non-negative", "Allow no negative coefficient.", advanced=True)
    refit: bool = sdk.param(
        False, "Refit", "Undo the shrinkage by least squares on the coefficients found.", advanced=True
    )
    wavelet: Literal["haar", "db2", "db4", "sym4", "sym8"] = sdk.param(
        "sym4",
        "Wavelet",
        "haar suits steps; longer filters suit smooth signals.",
        advanced=True,
        when={"basis": ("auto", "wavelet")},
    )
    taper: float | None = sdk.param(
        None,
        "Penalty by level",
        "Each wavelet level is penalised this many times as much as the next finer one. "
        "By default 0.7, or 1 for a blur.",
        gt=0,
        le=1,
        advanced=True,
        when={"basis": ("auto", "wavelet")},
        without=("penalty_weights",),
    )
    width: int | None = sdk.param(
        None,
        "Picture width",
        "Read each signal as a picture this wide, so that the basis is two-dimensional.",
        unit="pixels",
        ge=1,
        advanced=True,
        unset="as imported",
    )


METRICS = (
    sdk.Metric("psnr_db", "PSNR", "The squared peak value over the mean squared error.", "dB"),
    quality.SNR,
    quality.NMSE,
    quality.PRDN,
    sdk.Metric(
        "success_rate",
        "Exact recoveries",
        f"The share of signals whose own mean-removed error is below {SUCCESS_DB} dB.",
        "%",
    ),
    sdk.Metric("nonzeros", "Non-zeros", "Coefficients that are not zero, on average over the signals."),
    sdk.Metric("lam", "Lambda", "The weight of the l1 penalty, as given or chosen."),
    sdk.Metric("iterations", "Iterations", "The steps that the slowest signal took."),
    sdk.Metric("gap", "Gap", "The duality gap over 1/2 |y|^2 for the worst signal, in float64."),
    sdk.Metric("converged", "Converged", "Whether the gap is within the tolerance."),
    sdk.Metric("objective", "Objective", "1/2 |y - Ax|^2 plus the penalty, summed over the signals."),
    sdk.Metric("lam_max", "Largest useful lambda", "From here on every penalised coefficient is zero."),
)
