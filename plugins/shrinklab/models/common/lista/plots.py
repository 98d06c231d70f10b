"""Plots of what a network learned."""

import math

import numpy as np

from shrinklab import sdk
from shrinklab.models.common import quality
from shrinklab.models.common.lista.rivals import Rivals
from shrinklab.unfolded.architectures import Design
from shrinklab.unfolded.network import Array, Network

TRAINING, VALIDATION = "Training", "Validation"
_SHOWN_ATOMS, _SHOWN_CURVES, _SHOWN_GRAM = 64, 8, 256


def training(linear_db: float) -> sdk.Chart:
    return sdk.Chart(
        "training",
        "Training",
        tuple(sdk.Series(name, np.empty(0), np.empty(0)) for name in (TRAINING, VALIDATION)),
        sdk.Axis("Epoch"),
        sdk.Axis("Error (dB)"),
        marks=(sdk.Mark("y", linear_db, "Linear decoder"),),
        tab="Training",
        caption="The network with the lowest validation error is kept. The test signals play no part.",
    )


def sharing(design: Design) -> sdk.HeatMap:
    net, expansion = design.trainable.network, design.trainable.expansion
    depth, own_decoder = len(net.layers), expansion is None
    cells = np.full((len(net.blocks) + own_decoder, depth + 1), np.nan)
    for index, layer in enumerate(net.layers):
        cells[[layer.synthesis, layer.analysis], index] = 1
    cells[expansion.decoding if expansion else -1, depth] = 1
    learned = len(net.blocks) if expansion else design.trainable.blocks
    names = [f"Block {j + 1}" + " (fixed)" * (j >= learned) for j in range(len(net.blocks))]
    names += ["Decoder" + " (fixed)" * (not design.trainable.decoder)] * own_decoder
    return sdk.HeatMap(
        "sharing",
        "Weight sharing",
        cells * np.arange(1, len(cells) + 1)[:, None],
        np.arange(depth + 1),
        np.arange(len(cells)),
        sdk.Axis("Layer", names=(*map(str, range(1, depth + 1)), "out")),
        sdk.Axis(names=tuple(names)),
        sdk.Axis("Block"),
        tab="Network",
        caption="A filled cell means that the layer uses that block of weights.",
    )


def scalars(net: Network, non_zeros: Array, depths: Array) -> list[sdk.Plot]:
    layers, axis = np.arange(1, len(net.layers) + 1), sdk.Axis("Layer")
    steps = [sdk.Series("Step", layers, net.steps, "line+points")]
    steps += [sdk.Series("Momentum", layers, net.momenta, "line+points")] * bool(net.momenta.any())
    unit = "the size of each signal's residual" if net.adaptive else "the network's units"
    return [
        sdk.Chart("steps", "Steps", tuple(steps), axis, sdk.Axis("Value"), tab="Network"),
        sdk.Chart(
            "thresholds", "Thresholds", (sdk.Series("", layers, net.thresholds, "line+points"),), axis,
            sdk.Axis("Threshold", log=True), tab="Network", caption=f"Relative to {unit}.",
        ),
        sdk.Chart(
            "sparsity", "Sparsity of the codes", (sdk.Series("", depths, non_zeros, "line+points"),), axis,
            sdk.Axis("Non-zeros a signal", limits=(0, max(net.widths))), tab="Network",
        ),
    ]  # fmt: skip


def by_layer(
    depths: Array, errors: Array, linear: float, rivals: Rivals | None, reference: float
) -> sdk.Chart:
    """The errors are sums of squares over signals whose energy is `reference`."""

    def decibels(sums: Array) -> Array:
        return np.array(
            [math.nan if math.isnan(each) else quality.decibels(each, reference) for each in sums]
        )

    series = [sdk.Series("Network", depths, decibels(errors), "line+points")]
    caption = "Only the last layer's output is trained, so earlier ones may be far off."
    if rivals:
        series += [sdk.Series(name, rivals.steps, decibels(sums)) for name, sums in rivals.by_step.items()]
        caption += f" ISTA and FISTA work in {rivals.basis}, with the best λ for each number of steps."
    return sdk.Chart(
        "by-layer",
        "Error by layer",
        tuple(series),
        sdk.Axis("Layers or steps", log=True),
        sdk.Axis("NMSE (dB)"),
        marks=(sdk.Mark("y", quality.decibels(linear, reference), "Linear decoder"),),
        tab="Comparison",
        caption=caption,
    )


def ranking(errors: dict[str, float], reference: quality.Quality, count: int) -> sdk.Table:
    scores = [quality.decibels(error, reference.variation or reference.energy) for error in errors.values()]
    columns: dict[str, Array | list[str]] = {
        "Decoder": list(errors),
        "NMSE (dB)": np.round([quality.decibels(error, reference.energy) for error in errors.values()], 2),
        "SNR (dB)": -np.round(scores, 2),
    }
    caption = f"On the same {count:,} test signals. The SNR leaves out each signal's mean."
    return sdk.Table("ranking", "Decoders compared", columns, tab="Ranking", caption=caption)


def _as_pictures(rows: Array, shape: tuple[int, ...]) -> Array | None:
    return (
        rows.reshape(-1, *shape)
        if len(shape) > 1 and shape[2:] in ((), (3,)) and min(shape[:2]) > 1
        else None
    )


def dictionary(atoms: Array, signals: Array, shape: tuple[int, ...], orthogonal: bool) -> list[sdk.Plot]:
    """`atoms` are rows; those that the signals use most come first."""
    # Atoms learned from signals with a large offset all carry some of it, which would hide their shapes.
    centred = not orthogonal and abs(signals.mean()) > 2 * signals.std()
    atoms = atoms - centred * atoms.mean(axis=1, keepdims=True)
    units = atoms / np.maximum(np.linalg.norm(atoms, axis=1, keepdims=True), 1e-30)
    use = np.std(signals @ units.T, axis=0)
    shown = units[np.argsort(-use)]
    name = "Atoms less their means" if centred else "Atoms"
    title = f"{name} ({min(len(atoms), _SHOWN_ATOMS)} of {len(atoms):,})"
    if (pictures := _as_pictures(shown[:_SHOWN_ATOMS], shape)) is not None:
        pictures = pictures / np.abs(pictures).max(axis=tuple(range(1, pictures.ndim)), keepdims=True).clip(
            1e-30
        )
        view: sdk.Plot = sdk.Images(
            "atoms", title, pictures, limits=(-1, 1), signed=len(shape) == 2, tab="Dictionary"
        )
    else:
        curves = shown[:_SHOWN_CURVES] / np.abs(shown[:_SHOWN_CURVES]).max(axis=1, keepdims=True).clip(1e-30)
        x = np.arange(atoms.shape[1])
        series = tuple(sdk.Series("", x, row + 0.45 * curve, color=0) for row, curve in enumerate(curves, 1))
        view = sdk.Chart(
            "atoms",
            f"{name} ({len(curves)} of {len(atoms):,})",
            series,
            sdk.Axis("Sample"),
            sdk.Axis("Atom"),
            tab="Dictionary",
        )
    some = (atoms if orthogonal else units)[:_SHOWN_GRAM]
    places = np.arange(1, len(some) + 1)
    gram = sdk.HeatMap(
        "gram", "Orthogonality, Φ'Φ", some @ some.T, places, places, sdk.Axis("Atom"), sdk.Axis("Atom"),
        sdk.Axis("Inner product", limits=(-1, 1)), tab="Dictionary",
        caption="For an orthogonal dictionary this is the identity.",
    )  # fmt: skip
    return [view, gram]


def extremes(recovered: Array, truth: Array, errors: Array, shape: tuple[int, ...]) -> list[sdk.Plot]:
    """The test signals with the smallest, the median and the largest squared error."""
    order = np.argsort(errors)
    picks = {"Best": order[0], "Median": order[len(order) // 2], "Worst": order[-1]}
    if _as_pictures(truth[:1], shape) is None:
        x = np.arange(truth.shape[1])
        return [
            sdk.Chart(
                name.lower(), f"{name} test signal",
                (sdk.Series("True", x, truth[row]), sdk.Series("Recovered", x, recovered[row], "dashed")),
                sdk.Axis("Sample"), sdk.Axis("Value"), tab="Signals",
            )
            for name, row in picks.items()
        ]  # fmt: skip
    rows = np.repeat(list(picks.values()), 2)
    rows[1::2] = order[np.clip([1, len(order) // 2 + 1, len(order) - 2], 0, len(order) - 1)]
    low, high = float(truth[rows].min()), float(truth[rows].max())
    return [
        sdk.Images(
            "extremes", "Test signals: true above, recovered below",
            np.concatenate([truth[rows], recovered[rows]]).reshape(-1, *shape),
            labels=(*np.repeat(list(picks), 2).tolist(), *[""] * len(rows)), columns=len(rows),
            limits=(low, high if high > low else low + 1), tab="Signals",
        )
    ]  # fmt: skip
