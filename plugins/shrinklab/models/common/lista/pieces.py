"""More training signals from the same data: pieces cut at other offsets, and mirrored patches."""

import math
from dataclasses import replace

import numpy as np

from shrinklab import sdk
from shrinklab.unfolded.linear import linear_decoder, predict
from shrinklab.unfolded.network import Array, Examples
from shrinklab.unfolded.training import mean_loss

_MOST_PIECES, _MOST_NUMBERS = 30_000, 12e6
_LARGEST_PATCH = 768
# The linear decoder may lose this much from mirrored examples that are as good as real ones.
_CHANCE = 1.03


def _room(p: int) -> int:
    return int(min(_MOST_PIECES, _MOST_NUMBERS / p))


def shifted(cut: sdk.Cut, pieces: Array, rows: Array) -> Array:
    """Pieces at many more offsets that lie wholly within the pieces `rows`."""
    finer = (replace(cut, stride=(stride,) * len(cut.size)) for stride in range(1, min(cut.stride)))
    fine = next((each for each in finer if each.count <= _room(pieces.shape[1])), cut)
    chosen = np.zeros(pieces.shape, np.float32)
    chosen[rows] = 1
    inside = fine.pieces(cut.stitch(chosen) > 0).all(axis=1)
    more: Array = fine.pieces(cut.stitch(pieces))[inside] if inside.sum() > len(rows) else pieces[rows]
    return more


def mirrored(
    signals: Array, shape: tuple[int, ...], matrix: Array, validation: Examples, rng: np.random.Generator
) -> Array | None:
    """Several copies of the signals, mirrored at random, if they behave like patches of a picture.

    They do if neighbouring pixels are alike, and the linear decoder does as well on the validation examples
    after learning from mirrored signals too. Flat rows whose length is a square may be patches.
    """
    n, p = signals.shape
    shape = shape if len(shape) > 1 else (math.isqrt(p),) * 2
    if math.prod(shape) != p or min(shape[:2]) < 3 or p > _LARGEST_PATCH:
        return None
    some = signals[:: -(-n // 4000)].reshape(-1, *shape)
    if any(np.mean(np.diff(some, axis=axis) ** 2) > np.var(some) for axis in (1, 2)):
        return None

    def error(*patches: Array) -> float:
        rows = np.concatenate(patches).reshape(-1, p)
        linear = linear_decoder(rows @ matrix.T, rows, matrix)
        return mean_loss(predict(linear, validation.measurements), validation.targets, True)

    allowed = _CHANCE * error(some)
    if any(error(some, np.flip(some, axis)) > allowed for axis in (1, 2)):
        return None
    patches = np.tile(signals, (int(np.clip(_room(p) // n, 1, 8)), 1)).reshape(-1, *shape)
    views = [np.flip(patches, 1), np.flip(patches, 2)]
    if shape[0] == shape[1] and error(some, some.swapaxes(1, 2)) <= allowed:
        views.append(patches.swapaxes(1, 2))
    for view in views:
        half = rng.random(len(patches)) < 0.5
        patches[half] = view[half]
    return patches.reshape(-1, p)
