"""The network in float64 NumPy, written from its equations, and derivatives by central differences."""

from dataclasses import replace

import numpy as np


def forward(net, measurements):
    y = measurements if net.whitening is None else measurements @ net.whitening
    z = before = np.zeros((len(y), net.widths[0]))
    for layer, step, threshold, momentum in zip(
        net.layers, net.steps, net.thresholds, net.momenta, strict=True
    ):
        r = y - z @ net.blocks[layer.synthesis]
        u = z + step * r @ net.blocks[layer.analysis].T + (momentum * (z - before) if momentum else 0)
        if net.adaptive:
            threshold = threshold * np.sqrt(np.mean(r**2, axis=1, keepdims=True))
        size = u if net.positive else np.abs(u)
        passed = size > np.sort(size, axis=1)[:, [-layer.keep - 1]]
        before, z = z, np.where(size > threshold, np.where(passed, u, u - threshold * np.sign(u)), 0)
        if layer.pooled:
            z = (z[:, 0::2] + z[:, 1::2]) / np.sqrt(2)
    linear = 0 if net.linear is None else measurements @ net.linear[:-1] + net.linear[-1]
    return z @ net.decoder + linear


def loss(trainable, measurements, targets, squared=True):
    net, expansion, penalty = trainable.network, trainable.expansion, 0
    if expansion:
        blocks = [np.einsum("rq,qkm->rkm", each, expansion.to_block) for each in expansion.weights]
        decoder = np.einsum("rq,qkp->rkp", expansion.weights[expansion.decoding], expansion.to_decoder)
        net = replace(
            net, blocks=[each.reshape(-1, net.m) for each in blocks], decoder=decoder.reshape(-1, net.p)
        )
        if expansion.constraint == "penalty":
            errors = [np.eye(each.shape[1]) - each.T @ each for each in expansion.weights]
            penalty = expansion.penalty * sum(map(np.linalg.norm, errors))
    errors = np.mean((forward(net, measurements) - targets) ** 2, axis=1)
    return np.mean(errors if squared else np.sqrt(errors)) + penalty


def parts(trainable):
    """The learned arrays by name."""
    net = trainable.network
    names = ["steps", "thresholds"] * trainable.steps + ["momenta"] * trainable.momenta
    return {name: getattr(net, name) for name in names} | dict(enumerate(trainable.matrices))


def moved(trainable, part, change):
    """Steps and thresholds move in their logarithms."""
    net = trainable.network
    if isinstance(part, str):
        old = getattr(net, part)
        new = old + change if part == "momenta" else old * np.exp(change)
        return replace(trainable, network=replace(net, **{part: new}))
    matrices = [each + change if index == part else each for index, each in enumerate(trainable.matrices)]
    if trainable.expansion:
        return replace(trainable, expansion=replace(trainable.expansion, weights=tuple(matrices)))
    blocks = (*matrices[: trainable.blocks], *net.blocks[trainable.blocks :])
    decoder = matrices[-1] if trainable.decoder else net.decoder
    return replace(trainable, network=replace(net, blocks=blocks, decoder=decoder))


def assert_gradient(gradient, trainable, measurements, targets, squared=True):
    """Compares slopes along random directions, and along the gradient itself, in every learned array."""
    rng, h = np.random.default_rng(0), 1e-7
    for part, claimed in parts(gradient).items():
        weights = parts(trainable)[part]
        for direction in (claimed, *rng.standard_normal((2, *claimed.shape))):
            direction = direction / (np.linalg.norm(direction) or 1)
            claim = np.sum(claimed * direction)
            if isinstance(part, int) and trainable.expansion and trainable.expansion.constraint == "exact":
                direction = direction - weights @ direction.T @ weights
            ends = [
                loss(moved(trainable, part, sign * h * direction), measurements, targets, squared)
                for sign in (1, -1)
            ]
            assert abs((ends[0] - ends[1]) / (2 * h) - claim) <= 1e-3 * np.linalg.norm(claimed) + 1e-7, part
