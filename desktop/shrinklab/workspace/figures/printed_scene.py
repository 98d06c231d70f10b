"""A scene as a matplotlib figure."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from shrinklab.workspace.figures.formatting import printable, shorten
from shrinklab.workspace.figures.lettering import POINTS_PER_MM, text_width, wrapped
from shrinklab.workspace.figures.palette import BLANK, INK, SYMBOLS, Look, color, color_table
from shrinklab.workspace.figures.scales import Scale
from shrinklab.workspace.figures.scene import Entry, Scene, Shape, caption_size
from shrinklab.workspace.figures.staging import Drawing, stage
from shrinklab.workspace.figures.view import FigureStyle, View

_MARKERS = dict(zip(SYMBOLS, "os^DvP*", strict=True))
_MOST_ENTRIES = 30
_MOST_VECTOR_DOTS = 20_000


def scene_figure(plot: Drawing, view: View, style: FigureStyle) -> Figure:
    scene, size = stage(plot, view, 2400), style.font_size
    width = style.width * POINTS_PER_MM
    engine = ConstrainedLayoutEngine(compress=scene.pictures)
    figure = Figure(layout=engine)
    axes = figure.add_subplot(xlim=scene.x.span, ylim=scene.y.span[:: -1 if scene.y.downwards else 1])
    axes.set_autoscale_on(False)
    _draw(axes, scene, style)
    title = wrapped(plot.title if style.title is None else style.title, 1.05 * size, width - 2 * size)
    if title:
        figure.suptitle(title, size=1.05 * size)
    extra = 1.35 * size * len(title.splitlines()) + _add_legend(figure, scene, style)
    if scene.pictures:
        axes.set_aspect("equal")
        axes.set_axis_off()
        body = min(
            (width - 5 * size * bool(scene.color)) * scene.y.length / scene.x.length + size, 1.3 * width
        )
    else:
        body = min(width * (0.78 if scene.raster else 0.66), 130 + 0.24 * width)
        body = max(body, min(1.25 * size * len(scene.y.names or ()) + 4 * size, 1.3 * width))
        x_ticks = scene.x.ticks(scene.x.span, 0.75 * width / size, across=True)
        if scene.x.slants(x_ticks, 0.75 * width / size):
            extra += 0.7 * max(text_width(text, size) for text in x_ticks.labels.values())
        for axis, scale, label, room in (
            (axes.xaxis, scene.x, style.x_label, width - 6 * size),
            (axes.yaxis, scene.y, style.y_label, body - 2 * size),
        ):
            axis.set_label_text(wrapped(scale.label if label is None else label, size, room))
    height = style.height * POINTS_PER_MM if style.height else max(body, 5 * size) + extra
    figure.set_size_inches(width / 72, height / 72)
    scales: list[tuple[Axis, Scale]] = (
        [] if scene.pictures else [(axes.xaxis, scene.x), (axes.yaxis, scene.y)]
    )
    if scene.color and scene.raster:
        bar = _add_color_bar(axes, scene, size / width)
        label = scene.color.label if style.color_label is None else style.color_label
        bar.set_label_text(wrapped(label, size, body - 2 * size))
        scales.append((bar, scene.color))
    # Ticks depend on the room that the axes get, and that room on the ticks' labels.
    for _ in range(2):
        for ticked, scale in scales:
            _set_ticks(ticked, scale, size)
        engine.execute(figure)
        axes.apply_aspect()
    figure.set_layout_engine(None)
    _add_captions(axes, scene, size)
    return figure


def _draw(axes: Axes, scene: Scene, style: FigureStyle) -> None:
    size = style.font_size
    if raster := scene.raster:
        pixels = raster.pixels if raster.pixels.ndim == 3 else color_table(raster.ramp)[raster.pixels]
        # PDF viewers smooth very small pictures whatever the file asks, so each pixel is repeated.
        repeats = [max(1, 600 // length) for length in pixels.shape[:2]]
        pixels = pixels.repeat(repeats[0], 0).repeat(repeats[1], 1)
        axes.imshow(
            pixels, extent=(*raster.x, *raster.y), origin="lower", aspect="auto", interpolation="none"
        )
    else:
        axes.xaxis.grid(scene.x.names is None)
        axes.yaxis.grid(scene.y.names is None)
        axes.spines[["top", "right"]].set_visible(False)
    for index, shape in enumerate(scene.shapes):
        if shape.kind == "fill":
            _fill(axes, shape)
        elif shape.kind == "dots":
            heavy = len(shape.x) > _MOST_VECTOR_DOTS
            axes.plot(
                shape.x, shape.y, ls="none", rasterized=heavy, **_symbol(shape.look, size * shape.weight)
            )
        else:
            marked = _symbol(_marked(shape.look), size) if style.symbols and not shape.look.symbol else {}
            if marked and any(entry.line and entry.look == shape.look for entry in scene.legend):
                along = np.flatnonzero((shape.x >= scene.x.span[0]) & (shape.x <= scene.x.span[1]))
                wanted = scene.x.span[0] + scene.x.length * (np.arange(7) + 0.2 + 0.23 * (index % 4)) / 7
                at = [along[np.abs(shape.x[along] - x).argmin()] for x in wanted if along.size]
                axes.plot(shape.x[at], shape.y[at], ls="none", zorder=3, **marked)
            axes.plot(shape.x, shape.y, **_stroke(shape.look, size * shape.weight))
    for rule in scene.rules:
        (axes.axvline if rule.axis == "x" else axes.axhline)(rule.position, **_stroke(rule.look, size))


def _fill(axes: Axes, shape: Shape) -> None:
    corners = np.column_stack([shape.x, shape.y])
    pieces = np.split(corners, np.flatnonzero(np.isnan(corners).any(axis=1)))
    outlines = [known for piece in pieces if len(known := piece[np.isfinite(piece).all(axis=1)])]
    axes.add_collection(PolyCollection(outlines, fc=color(shape.look.place), alpha=shape.weight, lw=0))


def _stroke(look: Look, size: float) -> dict[str, Any]:
    width = size * (0.09 if look.place == INK else 0.15)
    return {"color": color(look.place), "lw": width, "ls": (0, look.dash) if look.dash else "-"}


def _symbol(look: Look, size: float) -> dict[str, Any]:
    symbol = look.symbol or "circle"
    scale = {"square": 0.42, "diamond": 0.4, "circle": 0.47, "star": 0.7}.get(symbol, 0.54)
    return {"marker": _MARKERS[symbol], "ms": scale * size, "mew": 0, "mfc": color(look.place)}


def _marked(look: Look) -> Look:
    return replace(look, symbol=look.symbol or SYMBOLS[look.place % len(SYMBOLS)])


def _handle(entry: Entry, style: FigureStyle) -> tuple[Any, ...]:
    parts: list[Any] = [Patch(fc=color(entry.look.place), alpha=entry.opacity, lw=0)] if entry.opacity else []
    if entry.line:
        parts.append(Line2D([], [], **_stroke(entry.look, style.font_size)))
    if entry.look.symbol or (style.symbols and entry.line and entry.look.place != INK):
        parts.append(Line2D([], [], ls="none", **_symbol(_marked(entry.look), style.font_size)))
    return tuple(parts)


def _add_legend(figure: Figure, scene: Scene, style: FigureStyle) -> float:
    """Puts the legend below the axes, in as few rows as fit, and returns its height."""
    reworded, size = dict(style.legend), 0.9 * style.font_size
    room = style.width * POINTS_PER_MM - size
    shown = [e for e in scene.legend if not e.hidden and reworded.get(e.label, e.label)]
    if not shown:
        return 0
    handles: list[Any] = [_handle(entry, style) for entry in shown[:_MOST_ENTRIES]]
    labels = [
        wrapped(reworded.get(e.label, e.label), size, room - 4 * size, 2) for e in shown[:_MOST_ENTRIES]
    ]
    if len(shown) > _MOST_ENTRIES:
        handles.append((Patch(alpha=0),))
        labels.append(f"and {len(shown) - _MOST_ENTRIES} more")
    widths = np.array([text_width(label, size) + 3.6 * size for label in labels])
    fitting = (
        n for n in range(len(labels), 1, -1) if sum(map(max, np.array_split(widths, n))) <= room + size
    )
    rows = math.ceil(len(labels) / next(fitting, 1))
    columns = math.ceil(len(labels) / rows)
    while columns > 1 and sum(map(max, np.array_split(widths, columns))) > room + size:
        columns -= 1
    legend = figure.legend(
        handles,
        ["-"] * len(labels),
        loc="outside lower center",
        ncols=columns,
        fontsize=size,
        frameon=False,
        handlelength=1.9,
        handletextpad=0.5,
        columnspacing=1.2,
        labelspacing=0.3,
        borderpad=0,
        borderaxespad=0.3,
    )
    # Given at the start, labels that begin with an underscore would be dropped.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    return float(legend.get_window_extent().height * 72 / figure.dpi + size)


def _add_color_bar(axes: Axes, scene: Scene, unit: float) -> Axis:
    assert scene.color and scene.raster
    bar = axes.inset_axes((1 + 0.9 * unit, 0, 1.1 * unit, 1))
    ramp = color_table(scene.raster.ramp)[:BLANK, None]
    bar.imshow(ramp, extent=(0, 1, *scene.color.span), origin="lower", aspect="auto")
    bar.set_xticks([])
    bar.yaxis.tick_right()
    bar.yaxis.set_label_position("right")
    return bar.yaxis


def _set_ticks(axis: Axis, scale: Scale, size: float) -> None:
    across = axis is axis.axes.xaxis
    # The colour bar is as tall as the main axes, and has no size of its own until it is drawn.
    box = axis.axes.figure.axes[0].get_window_extent()
    length = (box.width if across else box.height) * 72 / axis.axes.figure.dpi
    # Names get smaller type before any of them is left out.
    size = min(max(length / scale.length / 1.16, 0.62 * size), 0.9 * size) if scale.names else 0.9 * size
    room = length / size
    axis.set_tick_params(labelsize=size)
    ticks = scale.ticks(scale.span, room, across)
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    upright: dict[str, Any] = {"rotation": 0, "ha": "center"} if across else {}
    labels = [printable(text) for text in ticks.labels.values()]
    axis.set_ticks(list(ticks.labels), labels, **(slant if across and scale.slants(ticks, room) else upright))
    axis.set_ticks(list(ticks.minor), minor=True)


def _add_captions(axes: Axes, scene: Scene, size: float) -> None:
    box = axes.get_window_extent()
    x_unit, y_unit = box.width / scene.x.length, box.height / scene.y.length
    to_points = 72 / axes.figure.dpi
    size = caption_size(scene.captions, x_unit * to_points, y_unit * to_points, 0.9 * size, 4.5)
    for caption in scene.captions if size else ():
        if scene.x.span[0] < caption.x < scene.x.span[1] and scene.y.span[0] < caption.y < scene.y.span[1]:
            text, room = printable(caption.text), caption.width * x_unit * to_points
            if (width := text_width(text, size)) > 1.08 * room:
                text = shorten(text, int(len(text) * room / width))
            axes.text(
                caption.x, caption.y, text, size=size, color=caption.color or "black", ha="center",
                va="center_baseline", in_layout=False,
            )  # fmt: skip
