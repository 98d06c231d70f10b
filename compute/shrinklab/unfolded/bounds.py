"""Bounds on the generalization gap from chapter 2 of Schnoor's thesis, and a held-out certificate.

The loss is the norm of the error after clipping the output to the ball of radius `output_norm`. Every
bound holds with probability 1 - DELTA.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from shrinklab.solvers.norms import spectral_norm
from shrinklab.unfolded.network import Array, Trainable

DELTA = 0.05


@dataclass(frozen=True)
class Limits:
    """Sizes, and suprema over the class of networks."""

    n: float
    m: int
    p: int
    depth: int
    width: int
    weights: float
    """K, the number of weights."""
    input_norm: float = 1.0
    output_norm: float = 1.0
    measurement_norm: float = 1.0
    """|Y|_F / sqrt(n)."""
    step: float = 1.0
    lam: float = 0.0
    block_norm: float = 1.0
    weight_norm: float = 1.0
    lipschitz: float = 1.0
    """D, of the maps from weights to blocks."""
    expansion: float = 1.0
    """The largest |I - step B'B|."""
    step_range: float = 0.0
    lam_range: float = 0.0
    """With `step_range`: half the width of the interval in which they are learned."""


Theorem = Callable[[Limits], float]


def theorem_2_1(at: Limits) -> float:
    """For an orthogonal dictionary, depth >= 2, a fixed step |A|^2 <= 1, and input_norm = output_norm."""
    layers = math.sqrt(at.p * at.m * 2 * math.log(5 * at.depth))
    decoder = at.p * math.sqrt(1 + math.log1p(8 * at.depth))
    return at.output_norm * (8 * (layers + decoder) + math.sqrt(128 * math.log(4 / DELTA))) / math.sqrt(at.n)


def theorem_2_8(at: Limits) -> float:
    """For an orthogonal dictionary and any fixed step. `block_norm` is |A|."""
    sums, powers = _geometric(at)
    reach = math.log(at.step * at.measurement_norm * at.block_norm * 8 / at.output_norm)
    changes = _log_sum(powers + np.logaddexp(0, math.log(2 * at.step * at.block_norm**2) + sums[:-1]))
    layers = math.sqrt(at.p * at.m * (1 + np.logaddexp(0, reach + changes)))
    decoder = at.p * math.sqrt(1 + np.logaddexp(0, reach + sums[-1]))
    return 8 * at.output_norm * (layers + decoder) / math.sqrt(at.n) + _confidence(at)


def theorem_2_11(at: Limits) -> float:
    """For the general model. It works in logarithms, since expansion^depth can overflow."""
    sums, powers = _geometric(at)
    b, y, root = at.block_norm, at.measurement_norm, math.sqrt(at.width)
    z = math.log(at.step * b) + sums
    by_steps = _log_sum(powers + np.logaddexp(math.log(at.lam * root + b * y), math.log(b * b * y) + z[:-1]))
    by_lams = math.log(at.step * root) + sums[-1]
    layers = math.log(b * at.step) + _log_sum(powers + np.logaddexp(0, math.log(2 * b) + z[:-1]))
    by_weights = math.log(at.lipschitz * y) + np.logaddexp(layers, z[-1])
    c = 16 / at.output_norm
    scalars = _psi(c * at.lam_range, by_lams) + _psi(c * at.step_range, by_steps)
    complexity = math.sqrt(at.weights) * _psi(c * at.weight_norm, by_weights) + math.sqrt(at.depth) * scalars
    return 8 * at.output_norm * complexity / math.sqrt(at.n) + _confidence(at)


def _geometric(at: Limits) -> tuple[Array, Array]:
    """The logarithms of 1 + a + ... + a^(l-1) for l = 0..L, and of a^(L-l) for l = 1..L."""
    powers = np.arange(at.depth) * math.log(max(at.expansion, 1e-300))
    return np.append(-np.inf, np.logaddexp.accumulate(powers)), powers[::-1]


def _log_sum(logs: Array) -> float:
    return float(np.logaddexp.reduce(logs))


def _psi(factor: float, log: float) -> float:
    """Psi(factor exp(log)), where Psi(t)^2 = log(1 + t) + t log(1 + 1/t)."""
    if factor <= 0:
        return 0.0
    log += math.log(factor)
    t = math.exp(np.clip(log, -700, 40))
    return math.sqrt(np.logaddexp(0, log) + t * math.log1p(1 / t))


def _confidence(at: Limits) -> float:
    return 4 * (at.input_norm + at.output_norm) * math.sqrt(2 * math.log(4 / DELTA) / at.n)


def signals_needed(theorem: Theorem, at: Limits) -> float:
    """The n from which the bound is below the largest possible loss. Each theorem falls as 1 / sqrt(n)."""
    return at.n * (theorem(at) / (at.input_norm + at.output_norm)) ** 2


def certificate(losses: Array, largest: float) -> float:
    """Maurer and Pontil's bound on the true loss, from two or more held-out losses in [0, largest]."""
    n, log = len(losses), math.log(2 / DELTA)
    return float(
        losses.mean() + math.sqrt(2 * losses.var(ddof=1) * log / n) + 7 * largest * log / (3 * (n - 1))
    )


def clipped_losses(outputs: Array, targets: Array, radius: float) -> Array:
    """|clip(output) - target| for each row."""
    losses = np.empty(len(outputs))
    # In blocks, so that the temporaries stay in the cache.
    block = max(1, 2**15 // outputs.shape[1])
    for first in range(0, len(outputs), block):
        rows = outputs[first : first + block].astype(float)
        rows *= (radius / np.maximum(row_norms(rows), radius))[:, None]
        rows -= targets[first : first + block]
        losses[first : first + block] = row_norms(rows)
    return losses


def row_norms(rows: Array) -> Array:
    norms: Array = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=float))
    return norms


def limits_of(trainable: Trainable, n: int, radius: float, measurement_norm: float) -> Limits:
    """Read off a network of the thesis's kind, in its own units."""
    net, expansion = trainable.network, trainable.expansion
    norms = [spectral_norm(block) for block in net.blocks]
    largest = np.array([norms[layer.synthesis] for layer in net.layers])
    lams, learned = net.thresholds / net.steps, float(trainable.steps)
    at = Limits(
        n, net.m, net.p, len(net.layers), max(net.widths), sum(each.size for each in trainable.matrices),
        radius, radius, measurement_norm, net.steps.max(), lams.max(),
        block_norm=max(*norms, spectral_norm(net.decoder)),
        # The class holds blocks with a null space, so the norm is never below 1.
        expansion=max(1.0, float(np.max(net.steps * largest**2)) - 1),
        step_range=learned * np.ptp(net.steps) / 2,
        lam_range=learned * np.ptp(lams) / 2,
    )  # fmt: skip
    if expansion is None:
        return replace(at, weight_norm=at.block_norm)
    # A dictionary is measured by its spectral norm, and a bank of filters by its Frobenius norm.
    filters = expansion.to_block.shape[1] > 1
    sizes = [float(np.linalg.norm(each)) if filters else spectral_norm(each) for each in expansion.weights]
    maps = (each.reshape(len(each), -1) for each in (expansion.to_block, expansion.to_decoder))
    return replace(at, weight_norm=max(sizes), lipschitz=max(map(spectral_norm, maps)))
