"""The one network behind every architecture, as plain values.

Rows are samples. From z = 0, with y the whitened measurements, layer l computes

    r = y - z B_l
    u = z + step_l r W_l' + momentum_l (z - z_before)
    z = pool(shrink(u, threshold_l))

and the output is `z decoder`, plus a linear function of the measurements if there is one. B_l and W_l
(d x m) are two of the `blocks`; they are the same block in the thesis's model.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Constraint = Literal["exact", "penalty", "none"]


@dataclass(frozen=True, eq=False)
class Examples:
    measurements: Array
    """n x m."""
    targets: Array
    """n x p."""

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: slice | Array) -> "Examples":
        return Examples(self.measurements[rows], self.targets[rows])

    def spread(self, most: int) -> "Examples":
        """At most so many, evenly spaced."""
        return self.take(slice(None, None, -(-len(self) // most)))


@dataclass(frozen=True)
class Layer:
    synthesis: int
    """The block that is B_l."""
    analysis: int
    """The block that is W_l."""
    keep: int = 0
    """Support selection: this many of the largest entries pass unshrunk, if they exceed the threshold."""
    pooled: bool = False
    """Neighbouring entries are added in pairs and divided by sqrt(2). Pooling rules out momentum."""


@dataclass(frozen=True, eq=False)
class Network:
    blocks: tuple[Array, ...]
    layers: tuple[Layer, ...]
    steps: Array
    thresholds: Array
    momenta: Array
    decoder: Array
    """d x p."""
    adaptive: bool = False
    """Each threshold is multiplied by the root mean square of that signal's r."""
    positive: bool = False
    """Shrinking also sets negative entries to zero."""
    whitening: Array | None = None
    """m x m, applied to the measurements first."""
    linear: Array | None = None
    """(m + 1) x p: `measurements @ linear[:-1] + linear[-1]` is added to the output."""

    @property
    def m(self) -> int:
        return int(self.blocks[0].shape[1])

    @property
    def p(self) -> int:
        return int(self.decoder.shape[1])

    @property
    def widths(self) -> list[int]:
        return [len(self.blocks[layer.synthesis]) for layer in self.layers]


@dataclass(frozen=True, eq=False)
class Expansion:
    """Blocks and decoder as linear functions of dictionaries or filters.

    Each row of `weights[j]` (rows x q) gives k consecutive rows of block j through `to_block` (q x k x m).
    The rows of `weights[decoding]` give the decoder through `to_decoder` (q x k x p).
    """

    weights: tuple[Array, ...]
    to_block: Array
    to_decoder: Array
    decoding: int = 0
    constraint: Constraint = "none"
    """How each of `weights` is kept orthogonal."""
    penalty: float = 0.0
    """The multiple of |I - weights' weights|_F that the `penalty` constraint adds to the loss."""

    def blocks(self) -> tuple[Array, ...]:
        return tuple(_expand(each, self.to_block) for each in self.weights)

    def decoder(self) -> Array:
        return _expand(self.weights[self.decoding], self.to_decoder)


def _expand(weights: Array, basis: Array) -> Array:
    rows: Array = weights @ basis.reshape(len(basis), -1)
    return rows.reshape(-1, basis.shape[2])


@dataclass(frozen=True, eq=False)
class Trainable:
    """A network, and which of its parts training changes."""

    network: Network
    steps: bool = True
    """Steps and thresholds."""
    momenta: bool = False
    blocks: int = 0
    """So many of the first blocks are weights themselves."""
    decoder: bool = False
    expansion: Expansion | None = None
    """If given, its weights are learned instead, and make all the blocks and the decoder."""

    @property
    def matrices(self) -> tuple[Array, ...]:
        """The learned matrices."""
        if self.expansion:
            return self.expansion.weights
        return (*self.network.blocks[: self.blocks], *[self.network.decoder] * self.decoder)

    def settled(self) -> "Trainable":
        """With weights made exactly orthogonal, if so constrained, and the matrices that they make."""
        expansion = self.expansion
        if expansion is None:
            return self
        if expansion.constraint == "exact":
            expansion = replace(expansion, weights=tuple(map(nearest_orthogonal, expansion.weights)))
        network = replace(self.network, blocks=expansion.blocks(), decoder=expansion.decoder())
        return replace(self, network=network, expansion=expansion)


def nearest_orthogonal(matrix: Array) -> Array:
    """The polar factor: orthonormal rows or columns, whichever are fewer."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    polar: Array = left @ right
    return polar
