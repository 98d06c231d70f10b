"""The model `general-lista`: every architecture of the unrolled network, chosen from the data by default."""

from typing import Any, Literal

from shrinklab import sdk
from shrinklab.models.common.lista.declarations import Constraint, ListaParams, constraint_param, lista_model
from shrinklab.models.general_lista.presets import EXAMPLE, PRESETS

Architecture = Literal[
    "auto", "shared", "overcomplete", "alternating", "untied", "pattern", "free", "convolutional", "pooled",
    "coupled", "alista", "oblique",
]  # fmt: skip

_CONVOLUTIONAL = {"architecture": ("convolutional",)}


def _option(title: str, help: str) -> Any:
    return sdk.param(None, title, help, unset="as the architecture prefers", advanced=True)


class GeneralParams(ListaParams):
    architecture: Architecture = sdk.param(
        "auto",
        "Architecture",
        "auto picks on validation signals. shared to pooled are the thesis's networks, which its bounds "
        "cover. coupled and alista suit signals that are sparse as they stand, and oblique natural signals.",
    )
    pattern: tuple[int, ...] | None = sdk.param(
        None,
        "Sharing pattern",
        "A block number for each layer, repeated as needed: 1, 1, 2 makes every third layer differ.",
        unset="one block",
        when={"architecture": ("pattern", "free")},
    )
    constraint: Constraint = constraint_param(
        "none", {"architecture": ("shared", "overcomplete", "alternating", "untied", "pattern", "pooled")}
    )
    filters: int | None = sdk.param(
        None,
        "Filters",
        "How many filters; by default as many as a filter has taps.",
        ge=1,
        le=1024,
        when=_CONVOLUTIONAL,
    )
    filter_size: int | None = sdk.param(
        None,
        "Filter size",
        "A filter's side; by default 16, or 4 for pictures.",
        ge=1,
        le=256,
        when=_CONVOLUTIONAL,
    )
    stride: int | None = sdk.param(
        None,
        "Stride",
        "Samples between a filter's positions; by default half its side.",
        ge=1,
        when=_CONVOLUTIONAL,
    )
    support_selection: bool | None = _option(
        "Support selection", "The largest entries pass each layer unshrunk."
    )
    adaptive: bool | None = _option(
        "Adaptive thresholds", "Thresholds follow the size of each signal's residual."
    )
    momentum: bool | None = _option("Momentum", "Each layer adds a learned share of the last change.")
    positive: bool | None = _option("Positive codes", "Negative entries are set to zero.")


MODEL = lista_model(
    "general-lista",
    "General LISTA",
    "Train the best learned decoder for your signals, or any architecture that you choose.",
    GeneralParams,
    EXAMPLE,
    PRESETS,
    inputs=(
        sdk.Input(
            "measurements",
            "Measurements",
            "Your own measurements of the signals. With them, the matrix is optional.",
            advanced=True,
        ),
        sdk.Input(
            "test_measurements",
            "Test measurements",
            "Your own measurements of the test signals.",
            advanced=True,
        ),
    ),
    citations=(
        "Chen, Liu, Wang and Yin (2018). Theoretical linear convergence of unfolded ISTA and its practical "
        "weights and thresholds.",
        "Liu, Chen, Wang and Yin (2019). ALISTA: analytic weights are as good as learned weights in LISTA.",
    ),
)


@sdk.hookimpl
def shrinklab_models() -> list[sdk.Model[ListaParams]]:
    return [MODEL]
