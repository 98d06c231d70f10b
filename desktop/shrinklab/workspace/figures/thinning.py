"""Choosing the points of a long series that make a visible difference."""

import numpy as np
from numpy.typing import NDArray

from shrinklab.workspace.figures.scales import Floats, Scale


def outline(x: Floats, ys: list[Floats], scale: Scale, columns: int) -> NDArray[np.intp]:
    """The points that keep every peak, trough and gap of the curves `ys`, across `columns` pixels."""
    edges = np.linspace(*scale.span, columns + 1)
    if (x[1:] >= x[:-1]).all():
        starts = np.searchsorted(x, edges)
    elif (x[1:] <= x[:-1]).all():
        starts = len(x) - np.searchsorted(x[::-1], edges)
    else:
        starts, ys = np.linspace(0, len(x), columns + 1).astype(np.intp), [x, *ys]
    starts = np.unique(starts)
    first, last = starts[0], starts[-1]
    kept = [np.array([first - 1, first, last - 1, last])]
    for y in ys if last > first else ():
        part = y[first:last]
        for extreme in (np.fmin, np.fmax):
            peaks = np.repeat(extreme.reduceat(part, starts[:-1] - first), np.diff(starts))
            kept.append(_first_in_each(first + np.flatnonzero(part == peaks), starts))
        kept.append(_first_in_each(first + np.flatnonzero(np.isnan(part)), starts))
    return np.unique(np.concatenate(kept).clip(0, len(x) - 1))


def spread(x: Floats, y: Floats, x_scale: Scale, y_scale: Scale, cells: int) -> NDArray[np.intp]:
    """One point from each occupied cell of a grid over the view, whose rim takes the points outside."""
    known = np.flatnonzero(np.isfinite(x + y))
    column, row = (
        ((at[known] - scale.span[0]) * (cells / scale.length) + 1).clip(0, cells + 1).astype(np.intp)
        for at, scale in ((x, x_scale), (y, y_scale))
    )
    grid = np.full((cells + 2) ** 2, -1)
    grid[column * (cells + 2) + row] = known
    return np.sort(grid[grid >= 0])


def _first_in_each(points: NDArray[np.intp], starts: NDArray[np.intp]) -> NDArray[np.intp]:
    found = np.searchsorted(points, starts[:-1])
    return points[found[found < len(points)]]
