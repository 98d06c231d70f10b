"""The matrix products that turn an expansion's weights into blocks, and the blocks' gradient back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shrinklab.unfolded.arena import Arena, Place, pad, padded
from shrinklab.unfolded.network import Array, Expansion


@dataclass(frozen=True)
class Product:
    """out = base + scale left right, or left' right if `transposed`. No `right` is the identity."""

    out: Place
    left: Place
    right: Place | None
    base: Place | None = None
    scale: float = 1.0
    transposed: bool = False

    def row(self) -> list[int]:
        """The `Product` of weights.cl."""
        steps = (1, self.left.width) if self.transposed else (self.left.width, 1)
        right = (self.right.rows, self.right.start) if self.right else (0, 0)
        base = self.base.start if self.base else -1
        scale = int(np.float32(self.scale).view(np.int32))
        return [self.out.start, base, self.out.rows, self.out.width, self.left.start, *steps, *right, scale]


Stage = Sequence[Product] | Place
"""Products for one launch of `multiply`, or a matrix to normalise."""


@dataclass(frozen=True)
class Stages:
    before_update: list[Stage] = field(default_factory=list)
    after_update: list[Stage] = field(default_factory=list)


def expansion_stages(arena: Arena, expansion: Expansion, mirror: int) -> Stages:
    """What surrounds Adam's step, with the gradient `mirror` floats after the weights."""
    to_block, from_block = _add_basis(arena, expansion.to_block)
    to_decoder, from_decoder = _add_basis(arena, expansion.to_decoder)
    # Often the decoder is just a multiple of the dictionary.
    factor = float(expansion.to_decoder[0, 0, 0])
    plain = np.array_equal(expansion.to_decoder, factor * np.eye(len(expansion.to_decoder))[:, None])
    expand, collect = [], []
    for j, weights in enumerate(arena.weights):
        gradient = weights.shifted(mirror)
        block = Place(arena.blocks[j].start, weights.rows, to_block.width)
        expand.append(Product(block, weights, to_block))
        collect.append(Product(gradient, block.shifted(mirror), from_block))
        if j == expansion.decoding:
            decoder = Place(arena.decoder.start, weights.rows, to_decoder.width)
            forth, back, scale = (None, None, factor) if plain else (to_decoder, from_decoder, 1.0)
            expand.append(Product(decoder, weights, forth, scale=scale))
            collect.append(Product(gradient, decoder.shifted(mirror), back, gradient, scale))
    if expansion.constraint == "none":
        return Stages([collect], [expand])

    q, width = len(expansion.to_block), arena.weights[0].width
    each = [(weights, weights.shifted(mirror), arena.reserve(width, width)) for weights in arena.weights]
    if expansion.constraint == "penalty":
        # The gradient of |E|_F, with E = W'W - I, is 2 W E / |E|_F.
        minus_one = arena.add(-np.eye(q))
        errors = [Product(square, w, w, minus_one, transposed=True) for w, _, square in each]
        pushes = [Product(g, w, square, g, 2 * expansion.penalty) for w, g, square in each]
        return Stages([collect + errors, *(square for _, _, square in each), pushes], [expand])

    # The gradient moves to the tangent space, G - W G'W, and a Newton-Schulz step, W (3 I - W'W) / 2, returns
    # the updated weights to the orthogonal matrices. The spent gradient's place serves as scratch.
    three_halves = arena.add(1.5 * np.eye(q))
    crossed = [Product(square, g, w, transposed=True) for w, g, square in each]
    tangent = [Product(g, w, square, g, -1.0) for w, g, square in each]
    factors = [Product(square, w, w, three_halves, -0.5, transposed=True) for w, _, square in each]
    retract = [step for w, g, square in each for step in (Product(g, w, square), Product(w, g, None))]
    return Stages([collect, crossed, tangent], [factors, retract + expand])


def _add_basis(arena: Arena, basis: Array) -> tuple[Place, Place]:
    q, repeats, width = basis.shape
    flat = pad(basis, q, repeats, padded(width)).reshape(q, -1)
    return arena.add(flat), arena.add(flat.T)
