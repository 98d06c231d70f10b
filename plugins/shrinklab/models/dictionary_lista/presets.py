"""The first example, and the figures of the thesis's section 2.4."""

from shrinklab import sdk
from shrinklab.models.common.lista.presets import THESIS, mnist, synthetic

EXAMPLE = sdk.Preset(
    "Learn a dictionary for digits",
    "Recover 8 x 8 handwritten digits from half as many measurements as pixels.",
    inputs={"signals": "example:digits"},
    params={"m": 32},
)

_PENALTY = {"constraint": "penalty"}
_DEPTHS = (2, 5, 10, 15, 20, 30)
_ORTHOGONALITY = "A penalty alone keeps the learned dictionary nearly orthogonal: see the Dictionary tab."

PRESETS = (
    sdk.Preset(
        "The thesis's problem", "Find a hidden orthogonal dictionary of 120 atoms from 80 measurements."
    ),
    sdk.Preset("Figure 2.1: orthogonality (quick)", _ORTHOGONALITY, params={**THESIS, **_PENALTY}),
    sdk.Preset(
        "Figure 2.1: orthogonality (full size)",
        _ORTHOGONALITY,
        params={**THESIS, **_PENALTY, "n_test": 50_000},
    ),
    *mnist(
        "Figure 2.2a: MNIST error against measurements",
        "The network beside ISTA and the linear decoder.",
        {"m": (100, 200, 300)},
        {"m": (50, 100, 200, 300, 400), "layers": (5, 10, 20)},
        ("nmse_db", "ista_nmse_db", "linear_nmse_db", "gain_over_bases_db"),
        diagnostics=True,
    ),
    *mnist(
        "Figure 2.2b: MNIST gap against measurements",
        "The generalization gap as measurements are added.",
        {"m": (50, 100, 200, 300)},
        {"m": (50, 100, 200, 300, 400), "layers": (5, 10, 20)},
    ),
    *synthetic(
        "Figure 2.3a: gap against depth",
        "The generalization gap against the number of layers, for several numbers of measurements.",
        {"layers": (2, 5, 10, 20), "m": (40, 80)},
        {"layers": _DEPTHS, "m": (40, 60, 80, 100)},
        {},
    ),
    *synthetic(
        "Figure 2.3b: gap against measurements and dimension",
        "The generalization gap against the number of measurements, for several signal lengths.",
        {"m": (20, 40, 60), "p": (80, 120, 160)},
        {"m": (20, 40, 60, 80), "p": (80, 120, 160, 200)},
        {},
    ),
    *synthetic(
        "Figure 2.4: gap against depth and sparsity",
        "The generalization gap against the number of layers, for several numbers of non-zeros.",
        {"layers": (2, 5, 10, 20), "sparsity": (5, 20)},
        {"layers": _DEPTHS, "sparsity": (5, 10, 20, 30)},
        {},
    ),
    *mnist(
        "Figure 2.5: MNIST gap against depth",
        "The generalization gap against the number of layers, for several numbers of measurements.",
        {"layers": (2, 5, 10), "m": (100, 200)},
        {"layers": _DEPTHS, "m": (100, 200, 300)},
    ),
    *synthetic(
        "Figure 2.6: gap and bound, not orthogonal",
        "Theorem 2.11 and the measured gap move together as layers and signal length grow.",
        {"layers": (2, 5, 10), "p": (60, 120, 180)},
        {"layers": _DEPTHS, "p": (60, 120, 180, 240)},
        {"constraint": "none", "m": 40, "learning_rate": 0.01},
        ("generalization_gap", "bound", "nmse_db"),
    ),
    *synthetic(
        "Gap and bound against training signals",
        "The bound falls as one over the root of n; the measured gap lies far below it.",
        {"n": (250, 500, 1000, 2000, 4000)},
        {"n": (500, 1000, 2000, 5000, 10_000, 20_000)},
        {},
        ("generalization_gap", "bound", "nmse_db"),
    ),
)
