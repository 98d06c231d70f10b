"""The values at a place in a scene, as text."""

from dataclasses import dataclass

import numpy as np

from shrinklab.sdk.plots import Images
from shrinklab.workspace.figures.formatting import format_number
from shrinklab.workspace.figures.rasters import Tiling
from shrinklab.workspace.figures.scales import Scale
from shrinklab.workspace.figures.scene import Scene, Trace
from shrinklab.workspace.figures.staging import Drawing

_REACH = 30


@dataclass(frozen=True)
class Readout:
    text: str
    point: tuple[float, float] | None = None
    """The position of the data point that was read, if any."""


def read_at(plot: Drawing, scene: Scene, x: float, y: float, pixel: tuple[float, float]) -> Readout | None:
    """The nearest point, or the cell or pixel, at a position; `pixel` is a screen pixel's size there."""
    if isinstance(plot, Images):
        return _read_picture(plot, x, y)
    if cells := scene.cells:
        i, j = np.searchsorted(cells.y_edges, y) - 1, np.searchsorted(cells.x_edges, x) - 1
        if not (0 <= i < cells.values.shape[0] and 0 <= j < cells.values.shape[1] and scene.color):
            return None
        value = _line(scene.color, "Value", cells.values[i, j])
        return Readout(f"{_place(scene, cells.x_values[j], cells.y_values[i])}\n{value}")
    best, found = float(_REACH), None
    for trace in scene.traces:
        near = np.flatnonzero(np.abs(trace.x - x) < _REACH * pixel[0])
        rise = trace.y[near] - y
        if trace.series.style in ("bars", "stems") and not scene.y.log:
            rise = np.where(rise * np.sign(y) > 0, np.minimum(np.abs(rise), 5 * pixel[1]), rise)
        distances = np.nan_to_num(np.hypot((trace.x[near] - x) / pixel[0], rise / pixel[1]), nan=np.inf)
        if near.size and distances.min() < best:
            best, found = distances.min(), (trace, int(near[distances.argmin()]))
    return read_point(scene, *found) if found else Readout(_place(scene, scene.x.value(x), scene.y.value(y)))


def read_point(scene: Scene, trace: Trace, index: int) -> Readout:
    series = trace.series
    text = _place(scene, series.x[index], series.y[index])
    if series.low is not None and series.high is not None:
        text += f" ({format_number(series.low[index])} to {format_number(series.high[index])})"
    return Readout(f"{series.label}\n{text}".strip(), (float(trace.x[index]), float(trace.y[index])))


def _read_picture(plot: Images, x: float, y: float) -> Readout | None:
    if (found := Tiling.of(plot).locate(x, y)) is None:
        return None
    index, row, column = found
    name = plot.labels[index] if plot.labels and index < len(plot.labels) else f"Picture {index + 1}"
    value = ", ".join(map(format_number, np.atleast_1d(plot.images[found])))
    return Readout(f"{name}\nRow {row}, column {column}: {value}".strip())


def _place(scene: Scene, x: float, y: float) -> str:
    return f"{_line(scene.x, 'x', x)}\n{_line(scene.y, 'y', y)}"


def _line(scale: Scale, fallback: str, value: float) -> str:
    return f"{scale.label or fallback}: {scale.text(value)}"
