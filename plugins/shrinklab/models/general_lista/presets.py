"""The first example, and experiments on weight sharing."""

from shrinklab import sdk
from shrinklab.models.common.lista.presets import mnist, synthetic

EXAMPLE = sdk.Preset(
    "Train a decoder for digits",
    "Recover 8 x 8 handwritten digits from 24 measurements, with a network picked from the data.",
    inputs={"signals": "example:digits"},
    params={"m": 24},
)

_SHARING = ("shared", "alternating", "untied")

PRESETS = (
    sdk.Preset(
        "The thesis's problem", "Sparse signals in a hidden dictionary, with the best network for them."
    ),
    sdk.Preset(
        "ALISTA's problem",
        "250 measurements of 500 samples, a tenth of them non-zero, through 16 layers.",
        params={"p": 500, "m": 250, "sparsity": 50, "sparse_in": "identity", "layers": 16},
    ),
    *synthetic(
        "Weight sharing",
        "Error and generalization gap against depth, with one dictionary, two, or one a layer.",
        {"layers": (2, 5, 10), "architecture": _SHARING},
        {"layers": (2, 5, 10, 15, 20), "architecture": _SHARING},
        {"constraint": "exact"},
    ),
    *mnist(
        "Weight sharing on MNIST",
        "Error and generalization gap with one dictionary, two, or one a layer.",
        {"architecture": _SHARING},
        {"layers": (2, 5, 10), "architecture": _SHARING},
        m=200,
        layers=5,
    ),
)
