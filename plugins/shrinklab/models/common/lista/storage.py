"""A trained network as a run's arrays and state; applying and exporting it."""

from collections.abc import Callable, Mapping
from dataclasses import astuple, replace
from typing import Any

import numpy as np

from shrinklab import sdk
from shrinklab.solvers.settings import complete
from shrinklab.unfolded.architectures import Design
from shrinklab.unfolded.decoding import Decoder
from shrinklab.unfolded.frames import Frame
from shrinklab.unfolded.network import Array, Expansion, Layer, Network, Trainable

# Squares of larger whitened measurements leave the range of float32.
_LARGEST = 1e15
_SCALARS = ("steps", "thresholds", "momenta")


def checkpoint(design: Design, extra: Mapping[str, Any]) -> sdk.Checkpoint:
    """The network in its own units, so that training can go on from it. `extra` joins the state."""
    trainable, frame = design.trainable, design.frame
    net, expansion = trainable.network, trainable.expansion
    arrays = {name: getattr(net, name) for name in (*_SCALARS, "decoder")}
    arrays |= {f"block_{j}": block for j, block in enumerate(net.blocks)}
    arrays |= {"whitening": frame.whitening, "dictionary": design.atoms().T}
    if frame.linear is not None:
        arrays["linear"] = frame.linear
    if expansion:
        arrays |= {f"weights_{j}": weights for j, weights in enumerate(expansion.weights)}
        arrays |= {"to_block": expansion.to_block, "to_decoder": expansion.to_decoder}
    state = {
        "architecture": design.architecture,
        "start": design.start,
        "unsquared": design.unsquared,
        "units": [frame.scale, frame.size],
        "blocks": len(net.blocks),
        "layers": [list(astuple(layer)) for layer in net.layers],
        "shrinkage": [net.adaptive, net.positive],
        "learned": [trainable.steps, trainable.momenta, trainable.blocks, trainable.decoder],
        "expansion": expansion and [expansion.decoding, expansion.constraint, expansion.penalty],
    }
    return sdk.Checkpoint(arrays, {**state, **extra})


def design_of(run: sdk.Result) -> Design:
    arrays, state = run.arrays, run.state

    def numbered(name: str) -> tuple[Array, ...]:
        return tuple(arrays[f"{name}_{j}"] for j in range(state["blocks"]))

    steps, thresholds, momenta = (arrays[name] for name in _SCALARS)
    layers = tuple(Layer(*layer) for layer in state["layers"])
    network = Network(
        numbered("block"), layers, steps, thresholds, momenta, arrays["decoder"], *state["shrinkage"]
    )
    trainable = Trainable(network, *state["learned"])
    if state["expansion"]:
        expansion = Expansion(
            numbered("weights"), arrays["to_block"], arrays["to_decoder"], *state["expansion"]
        )
        trainable = replace(trainable, expansion=expansion)
    scale, size = state["units"]
    frame = Frame(arrays["whitening"], scale, size, arrays.get("linear"))
    return Design(state["architecture"], trainable, frame, state["start"], state["unsquared"])


def deployed(design: Design, linear_only: Array | None) -> Network:
    """From the caller's measurements to the caller's signals; with `linear_only`, the layers add nothing."""
    network = design.frame.outside(design.trainable.network)
    if linear_only is None:
        return network
    return replace(network, decoder=np.zeros_like(network.decoder), linear=linear_only)


def _network_of(run: sdk.Result) -> Network:
    if "layers" not in run.state:
        raise sdk.InputError("This run ended before it had a network. Run it again.")
    return deployed(design_of(run), run.arrays.get("linear_only"))


def apply(run: sdk.Result, rows: sdk.Dataset, open_device: Callable[[], sdk.Device]) -> sdk.Dataset:
    network = _network_of(run)
    if network.m == rows.n == 1:
        rows = replace(rows, values=rows.values.T)
    if rows.p != network.m:
        cure = "Use measurements made with the run's matrix."
        if rows.n == network.m:
            cure = "If the measurements are columns, transpose them."
        elif rows.p == network.p:
            cure = "These look like signals: multiply them by the transpose of the run's matrix first."
        raise sdk.InputError(
            f"The network takes {network.m:,} measurements a row, but {rows.name} is {rows.n:,} x "
            f"{rows.p:,}. {cure}",
            "measurements",
        )
    sdk.require_memory(4 * rows.n * network.p, f"Recovering {rows.n:,} signals")
    measurements = rows.dense() if rows.is_sparse else rows.values
    assert network.whitening is not None
    size = max(float(measurements.max()), -float(measurements.min()))
    if size * np.abs(network.whitening).max() > _LARGEST:
        raise sdk.InputError(
            f"{rows.name} reaches {size:.1e}, far beyond what the network was trained on. Check its units.",
            "measurements",
        )
    signals = complete(Decoder(open_device(), network).run(measurements))
    shape = tuple(run.state["shape"])
    return sdk.Dataset(f"Recovered from {rows.name}", signals, item_shape=shape if len(shape) > 1 else None)


def exports(run: sdk.Result) -> dict[str, Array]:
    """The arrays of the forward pass in the manual, and the matrix, dictionary and test reconstruction."""
    net = _network_of(run)
    linear = np.zeros((net.m + 1, net.p)) if net.linear is None else net.linear
    arrays = {name: np.asarray(getattr(net, name)) for name in (*_SCALARS, "decoder", "whitening")}
    arrays |= {"linear": linear[:-1], "offset": linear[-1]}
    arrays |= {"adaptive": np.array(int(net.adaptive)), "positive": np.array(int(net.positive))}
    arrays |= {f"block_{j}": block for j, block in enumerate(net.blocks)}
    for name in ("synthesis", "analysis", "keep", "pooled"):
        arrays[name] = np.array([getattr(layer, name) for layer in net.layers], int)
    kept = ("matrix", "dictionary", "reconstruction", "test_rows", "stitched")
    return arrays | {name: run.arrays[name] for name in kept if name in run.arrays}
