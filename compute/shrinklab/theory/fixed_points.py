"""Solving many small fixed points x = F(x) at once."""

from collections.abc import Callable

import numpy as np

from shrinklab.theory.steps import Array, Steps

_DEPTH = 4
# Plain damping is slow but reliable, so it takes over from an acceleration that has not settled by then.
_ACCELERATED = 80


def iterate(
    update: Callable[[Array, Array], Steps[Array]],
    start: Array,
    tolerance: float,
    limit: int,
    mixing: float = 0.5,
) -> Steps[tuple[Array, Array]]:
    """Anderson's method on each row of `start` (problems x unknowns); returns the rows and which converged.

    `update(rows, x)` gives F for the problems `rows`. A problem leaves the batch once every change is
    below `tolerance` times (1 + |x|), so whatever `update` last recorded for it belongs to its solution.
    `mixing` is the share of a change that is taken before there is anything to extrapolate from.
    """
    result, converged = start.copy(), np.zeros(len(start), bool)
    rows, x = np.arange(len(start)), start
    moves = np.zeros((len(start), _DEPTH, start.shape[1]))
    changes = moves.copy()
    last_x = last_residual = x
    for count in range(limit):
        image = yield from update(rows, x)
        result[rows] = image
        residual, scale = image - x, 1 + np.abs(x)
        size = np.abs(residual / scale).max(axis=1)
        converged[rows] = size < tolerance
        going = size >= tolerance
        if not going.any():
            break
        step = residual * (0.5 if count else mixing)
        if 0 < count < _ACCELERATED:
            moves[:, count % _DEPTH], changes[:, count % _DEPTH] = x - last_x, residual - last_residual
            worse = size > 1.5 * np.abs(last_residual / scale).max(axis=1)
            moves[worse] = changes[worse] = 0
            step = _extrapolate(moves, changes, residual, scale)
        last_x, last_residual, x = x, residual, x + step
        if not going.all():
            rows, x, moves, changes = rows[going], x[going], moves[going], changes[going]
            last_x, last_residual = last_x[going], last_residual[going]
        yield 1 - len(rows) / len(start)
    return result, converged


def _extrapolate(moves: Array, changes: Array, residual: Array, scale: Array) -> Array:
    """The step that cancels as much of the residual as the remembered changes can, kept within reach."""
    weighted = changes / scale[:, None]
    normal = weighted @ weighted.mT
    diagonal = np.einsum("bii->bi", normal)
    diagonal += 1e-6 * diagonal + 1e-200
    mix = np.linalg.solve(normal, weighted @ (residual / scale)[..., None])
    step = residual / 2 - (mix.mT @ (moves + changes / 2))[:, 0]
    # Far from the solution the secant can point backwards, where damping still makes headway.
    backwards = (step * residual / scale**2).sum(axis=1) < 0
    step[backwards] = residual[backwards] / 2
    reach = np.abs(step / np.sqrt(scale)).max(axis=1, keepdims=True)
    return np.asarray(step / np.maximum(reach, 1))
