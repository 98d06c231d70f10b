"""Ready-made runs and sweeps."""

from functools import partial

import numpy as np

from shrinklab import sdk

EXAMPLE = sdk.Preset(
    "Recover sparse signals",
    "100 signals with 10 non-zeros among 120 samples, from 80 noisy measurements each.",
    params={"snr_db": 40},
)


def donoho_tanner(p: int) -> sdk.Series:
    """The non-zeros up to which l1 minimisation recovers most signals of length `p`, against m."""
    from scipy.special import ndtr

    z = np.linspace(4, 0.02, 200)
    density, tail = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi), z * ndtr(-z)
    m = p * 2 * density / (z + 2 * (density - tail))
    return sdk.Series("Donoho-Tanner", m, m * (1 - tail / density))


def _phase_transition(size: str, p: int, n: int, cells: int) -> sdk.Preset:
    spacing = p // cells
    return sdk.Preset(
        f"Phase transition ({size})",
        f"How often signals of length {p} are recovered, by measurements and non-zeros, "
        "under the curve from theory.",
        params={"p": p, "n": n, "lam": 1e-5, "tol": 1e-8, "iterations": 4000},
        vary={"m": range(spacing // 2, p, spacing), "sparsity": range(spacing // 2, p, spacing)},
        metrics=("success_rate",),
        overlay=partial(donoho_tanner, p),
    )


def _picture(title: str, summary: str, **params: str | float) -> sdk.Preset:
    return sdk.Preset(title, summary, inputs={"signals": "example:camera"}, params=params)


PRESETS = (
    _picture("Fill in missing pixels", "A picture from half of its pixels.", operator="missing-pixels"),
    _picture(
        "Sharpen a blurred picture", "Undo a Gaussian blur under light noise.", operator="blur", snr_db=50
    ),
    _picture(
        "A picture from Fourier samples", "A quarter of the frequencies, as in MRI.", operator="fourier"
    ),
    _picture("A picture from cosine samples", "A quarter of the cosine transform.", operator="cosines"),
    sdk.Preset(
        "Compress an ECG",
        "Windows of a heart recording, from half as many measurements as samples.",
        inputs={"signals": "example:ecg"},
    ),
    _phase_transition("quick", 100, 20, 10),
    _phase_transition("full", 400, 50, 20),
)
