"""Heat maps and grids of pictures as rasters."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk.plots import Axis, HeatMap, Images
from shrinklab.workspace.figures.curves import with_series
from shrinklab.workspace.figures.formatting import format_number
from shrinklab.workspace.figures.palette import BLANK, Ramp, color_table
from shrinklab.workspace.figures.scales import Floats, Scale, Span, fit_scale
from shrinklab.workspace.figures.scene import Caption, Cells, Raster, Scene
from shrinklab.workspace.figures.view import View

_MOST_CAPTIONS = 900


@dataclass(frozen=True)
class Tiling:
    """Where each picture lies in one large one. All lengths are in the pictures' pixels."""

    count: int
    height: int
    width: int
    columns: int
    gap: int
    heading: int
    """The room for a label above each picture."""

    @classmethod
    def of(cls, plot: Images) -> "Tiling":
        count, height, width = plot.images.shape[:3]
        columns = max(min(plot.columns or _columns(count, height / width), count), 1)
        rows = max(math.ceil(count / columns), 1)
        extent = max(columns * width, 1.5 * rows * height)
        heading = math.ceil(min(0.042 * extent, 0.45 * height)) if plot.labels else 0
        return cls(count, height, width, columns, max(1, round(0.03 * width)), heading)

    @property
    def pitch(self) -> tuple[int, int]:
        return self.heading + self.height + self.gap, self.width + self.gap

    @property
    def shape(self) -> tuple[int, int]:
        rows = max(math.ceil(self.count / self.columns), 1)
        return rows * self.pitch[0] - self.gap, self.columns * self.pitch[1] - self.gap

    def corner(self, index: int) -> tuple[int, int]:
        row, column = divmod(index, self.columns)
        return row * self.pitch[0] + self.heading, column * self.pitch[1]

    def locate(self, x: float, y: float) -> tuple[int, int, int] | None:
        """The picture at a position, with the row and column in it."""
        row, down = divmod(math.floor(y), self.pitch[0])
        column, along = divmod(math.floor(x), self.pitch[1])
        index = row * self.columns + column
        inside = 0 <= down - self.heading < self.height and along < self.width and 0 <= column < self.columns
        return (index, down - self.heading, along) if inside and 0 <= index < self.count else None


def _columns(count: int, aspect: float) -> int:
    """A grid of about 3 : 2, with few empty places."""
    if count < 4:
        return count
    ideal = math.sqrt(1.5 * count * aspect)
    return min(range(1, count + 1), key=lambda n: abs(math.log(n / ideal)) + 0.3 * bool(count % n))


def images_scene(plot: Images, view: View) -> Scene:
    tiling, colored = Tiling.of(plot), plot.images.ndim == 4
    low, high = plot.limits or _extremes(plot.images)
    if plot.signed and plot.limits is None:
        low, high = -max(-low, high), max(-low, high)
    color = fit_scale(Axis(), [[low, high]], margin=0)
    pixels = np.zeros((*tiling.shape, 4), np.uint8) if colored else np.full(tiling.shape, BLANK, np.uint8)
    captions = []
    for index, picture in enumerate(_levels(plot.images, color.span)):
        top, left = tiling.corner(index)
        tile = pixels[top : top + tiling.height, left : left + tiling.width]
        if colored:
            tile[..., :3], tile[..., 3] = picture, 255
        else:
            tile[:] = picture
        if plot.labels and index < min(len(plot.labels), _MOST_CAPTIONS):
            centre = (left + tiling.width / 2, top - tiling.heading / 2)
            captions.append(Caption(plot.labels[index], *centre, tiling.width, tiling.heading))
    x, y = Scale(span=(0, tiling.shape[1])), Scale(span=(0, tiling.shape[0]), downwards=True)
    return Scene(
        x.showing(view.x_range),
        y.showing(view.y_range),
        raster=Raster(pixels, "signed" if plot.signed else "grey", x.span, y.span),
        color=None if colored else replace(color, whole=False),
        captions=tuple(captions),
        pictures=True,
    )


def heat_map_scene(plot: HeatMap, view: View, columns: int) -> Scene:
    x, x_order, x_edges = _cell_axis(plot.x, plot.x_values, view.x_log)
    y, y_order, y_edges = _cell_axis(plot.y, plot.y_values, view.y_log)
    x, y = x.showing(view.x_range), replace(y, downwards=y.names is not None).showing(view.y_range)
    values = np.asarray(plot.values)[y_order][:, x_order]
    low, high = _extremes(values)
    color = fit_scale(plot.color, [values if plot.color.log else [low, high]], margin=0)
    color = replace(color, stops=(low,)) if low == high and plot.color.limits is None else color
    signed = not color.log and color.span[0] < 0 and math.isclose(color.span[0], -color.span[1])
    ramp: Ramp = "signed" if signed else "ordered"
    levels = _levels(color.positions(values) if color.log else values, color.span)
    cells = Cells(
        values, np.asarray(plot.x_values)[x_order], np.asarray(plot.y_values)[y_order], x_edges, y_edges
    )
    scene = Scene(x, y, color=replace(color, whole=False), cells=cells)
    if values.size:
        pixels = levels[_even(y_edges)][:, _even(x_edges)]
        raster = Raster(pixels, ramp, (x_edges[0], x_edges[-1]), (y_edges[0], y_edges[-1]))
        annotated = plot.annotate and values.size <= _MOST_CAPTIONS
        scene = replace(scene, raster=raster, captions=_annotations(cells, levels, ramp) if annotated else ())
    # The palette's first colour would vanish among the cells.
    series = [replace(s, color=5 + i) if s.color is None else s for i, s in enumerate(plot.series)]
    return with_series(scene, series, view, columns)


def _cell_axis(axis: Axis, values: NDArray[Any], log: bool | None) -> tuple[Scale, Any, Floats]:
    """The scale, the index that sorts the cells along it, and their edges, which lie half way between."""
    scale = fit_scale(axis, [values], log)
    at = scale.positions(values)
    known = np.isfinite(at)
    order = slice(None) if known.all() and (at[1:] >= at[:-1]).all() else np.argsort(at)[: known.sum()]
    at = at[order]
    if len(at) > 1 and at[0] < at[-1]:
        middles = (at[1:] + at[:-1]) / 2
        edges = np.concatenate([[2 * at[0] - middles[0]], middles, [2 * at[-1] - middles[-1]]])
    else:
        edges = np.linspace(*scale.span, max(len(at), 1) + 1)
    stops = tuple(map(float, values)) if len(values) <= 12 else ()
    return (
        replace(scale, span=(float(edges[0]), float(edges[-1])), stops=stops).showing(axis.limits),
        order,
        edges,
    )


def _even(edges: Floats) -> Any:
    """The index that resamples cells of uneven width to even pixels."""
    widths = np.diff(edges)
    if np.allclose(widths, widths[0], rtol=1e-3, atol=0):
        return slice(None)
    count = max(1200, len(widths))
    return np.searchsorted(edges, edges[0] + (np.arange(count) + 0.5) / count * widths.sum()) - 1


def _annotations(cells: Cells, levels: NDArray[np.uint8], ramp: Ramp) -> tuple[Caption, ...]:
    light = color_table(ramp)[:, :3] @ [0.3, 0.59, 0.11] > 135
    x, y = cells.x_edges, cells.y_edges
    return tuple(
        Caption(
            format_number(round(value, 3) if abs(value) < 1 <= 30 * largest else value, 3),
            (x[j] + x[j + 1]) / 2,
            (y[i] + y[i + 1]) / 2,
            x[j + 1] - x[j],
            y[i + 1] - y[i],
            "#000000" if light[levels[i, j]] else "#ffffff",
        )
        for largest in [max(map(abs, _extremes(cells.values)))]
        for (i, j), value in np.ndenumerate(cells.values.astype(float))
        if not np.isnan(value)
    )


def _extremes(values: NDArray[Any]) -> Span:
    ends = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    return ends if np.isfinite(ends).all() else _extremes(values[np.isfinite(values)])


def _levels(values: NDArray[Any], span: Span) -> NDArray[np.uint8]:
    """Each value's place in a colour table."""
    scaled = np.subtract(values, span[0], dtype=np.result_type(values.dtype, np.float32))
    scaled *= (BLANK - 0.001) / (span[1] - span[0])
    np.clip(scaled, 0, BLANK - 1, out=scaled)
    return np.asarray(np.fmin(scaled, BLANK, out=scaled).astype(np.uint8))
