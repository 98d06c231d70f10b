"""The thesis's experiments (section 2.4), each at a quick size and at its own."""

from collections.abc import Mapping, Sequence
from typing import Any

from shrinklab import sdk

Sweep = Mapping[str, Sequence[Any]]

# The thesis gives no lam. With a random start, its rate of 0.01 suits signals of length 120 but not MNIST.
THESIS: dict[str, Any] = {
    "start": "random",
    "learn_steps": False,
    "lam": 0.05,
    "epochs": 10,
    "learning_rate": 0.01,
}
GAP = ("generalization_gap", "nmse_db", "bound")
_QUICK = {"n": 2000, "n_test": 4000, "epochs": 16, "batch_size": 64, "learning_rate": 0.03}
_FULL = {"n": 10_000, "n_test": 50_000}
_MNIST = {"signals": "the MNIST images, such as t10k-images-idx3-ubyte.gz"}


def synthetic(
    title: str,
    summary: str,
    quick: Sweep,
    full: Sweep,
    params: Mapping[str, Any],
    metrics: tuple[str, ...] = GAP,
) -> tuple[sdk.Preset, sdk.Preset]:
    fixed = {**THESIS, "diagnostics": False}
    return (
        sdk.Preset(
            f"{title} (quick)",
            summary,
            params=_but({**fixed, **_QUICK, **params}, quick),
            vary=quick,
            repeats=2,
            metrics=metrics,
        ),
        sdk.Preset(
            f"{title} (full size)",
            summary,
            params=_but({**fixed, **_FULL, **params}, full),
            vary=full,
            repeats=10,
            metrics=metrics,
        ),
    )


def mnist(
    title: str, summary: str, quick: Sweep, full: Sweep, metrics: tuple[str, ...] = GAP, **params: Any
) -> tuple[sdk.Preset, sdk.Preset]:
    fixed = {"start": "identity", "constraint": "none", "precondition": False, "diagnostics": False, **params}
    small = {**fixed, "epochs": 1, "test_share": 0.8}
    return (
        sdk.Preset(
            f"{title} (quick)", summary, asks=_MNIST, params=_but(small, quick), vary=quick, metrics=metrics
        ),
        sdk.Preset(
            f"{title} (full size)",
            summary,
            asks=_MNIST,
            params=_but({**fixed, "epochs": 10}, full),
            vary=full,
            repeats=3,
            metrics=metrics,
        ),
    )


def _but(params: Mapping[str, Any], varied: Sweep) -> dict[str, Any]:
    return {name: value for name, value in params.items() if name not in varied}
