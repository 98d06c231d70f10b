"""Series and marks as shapes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from shrinklab.sdk.plots import Chart, Mark, Series
from shrinklab.workspace.figures.palette import DASHES, INK, PLACES, SYMBOLS, Look
from shrinklab.workspace.figures.scales import Floats, Scale, fit_scale
from shrinklab.workspace.figures.scene import HAIRLINE, Entry, Rule, Scene, Shape, Trace
from shrinklab.workspace.figures.thinning import outline, spread
from shrinklab.workspace.figures.view import View

_LINES = ("line", "dashed", "line+points")
_AXES: tuple[Literal["x", "y"], ...] = ("x", "y")
_BAND_OPACITY = 0.2


def chart_scene(chart: Chart, view: View, columns: int) -> Scene:
    shown = view.shown(chart.series)
    marks = [mark for mark in chart.marks if mark.label not in view.hidden]
    xs = [series.x for series in shown]
    xs += [_bar_ends(series, chart.x.log if view.x_log is None else view.x_log) for series in shown]
    ys = [part for series in shown for part in (series.y, series.low, series.high) if part is not None]
    x = fit_scale(chart.x, [*xs, [m.value for m in marks if m.axis == "x"]], view.x_log, margin=0.025)
    grounded = any(series.style in ("bars", "stems") for series in shown)
    y = fit_scale(chart.y, [*ys, [m.value for m in marks if m.axis == "y"]], view.y_log, zero=grounded)
    scene = Scene(x.showing(view.x_range), y.showing(view.y_range))
    floors = [
        Mark(axis, scale.floor, "Zero or below")
        for axis in _AXES
        if (scale := getattr(scene, axis)).log
        and scale.span[0] < scale.positions(scale.floor)
        and any((np.asarray(getattr(s, axis)) <= 0).any() for s in shown if s.style != "bars")
    ]
    return _with_marks(with_series(scene, chart.series, view, columns), [*chart.marks, *floors], view)


def with_series(scene: Scene, all_series: Sequence[Series], view: View, columns: int) -> Scene:
    """The scene with these series drawn on it, for a plot about `columns` pixels wide."""
    traces, legend = [], dict[str, Entry]()
    shown = set(view.shown(all_series))
    bars = [series for series in all_series if series.style == "bars" and series in shown]
    # Bars over names stand side by side; histograms lie over one another.
    opacity = 0.85 if scene.x.names is not None or len(bars) < 2 else 0.5
    for index, series in enumerate(all_series):
        look, hidden = _look(series, index), series not in shown
        if series.label:
            banded = _BAND_OPACITY if series.low is not None and series.style in _LINES else 0
            patch = opacity if series.style == "bars" else banded
            legend.setdefault(series.label, Entry(series.label, look, series.style in _LINES, patch, hidden))
        if not hidden:
            traces.append(Trace(series, scene.x.positions(series.x), scene.y.positions(series.y), look))
    shapes: list[Shape] = []
    for trace in traces:
        if trace.series.style == "bars":
            lane = (bars.index(trace.series), len(bars)) if scene.x.names is not None else (0, 1)
            shapes += _bars(trace, scene, lane, opacity, columns)
        elif trace.series.style in _LINES:
            shapes += _curve(trace, scene, columns, crowded=len(traces) > 12)
        else:
            # The head of a stem must show around a point that lies on it, such as a recovered value.
            covered = trace.series.style == "stems" and any(each.series.style == "points" for each in traces)
            shapes += _points(trace, scene, columns, 1.7 if covered else 1)
    return replace(scene, shapes=_merged(shapes), legend=tuple(legend.values()), traces=tuple(traces))


def _with_marks(scene: Scene, marks: Sequence[Mark], view: View) -> Scene:
    labels = list(dict.fromkeys(mark.label for mark in marks))
    looks = {label: Look(INK, DASHES[(1 + i) % len(DASHES)]) for i, label in enumerate(labels)}
    rules = [
        Rule(mark.axis, at, looks[mark.label])
        for mark in marks
        if np.isfinite(at := float(getattr(scene, mark.axis).positions(mark.value)))
        and mark.label not in view.hidden
    ]
    entries = [
        Entry(label, look, True, hidden=label in view.hidden) for label, look in looks.items() if label
    ]
    return replace(scene, rules=tuple(rules), legend=(*scene.legend, *entries))


def _look(series: Series, index: int) -> Look:
    place = index if series.color is None else series.color
    # Once the colours run out, dashes keep the legend's entries apart.
    lap = max(place, 0) // PLACES if series.label else 0
    dash = DASHES[1] if series.style == "dashed" else (DASHES[0], *DASHES[2:])[lap % (len(DASHES) - 1)]
    dotted = series.style in ("points", "line+points", "stems")
    symbol = SYMBOLS[max(place, 0) % len(SYMBOLS)] if dotted else None
    return Look(place % PLACES if place >= 0 else -1, dash, symbol)


def _bounds(trace: Trace, scene: Scene) -> list[Floats]:
    low, high = trace.series.low, trace.series.high
    return [] if low is None or high is None else [scene.y.positions(low), scene.y.positions(high)]


def _curve(trace: Trace, scene: Scene, columns: int, crowded: bool) -> Iterator[Shape]:
    x, y, bounds = trace.x, trace.y, _bounds(trace, scene)
    if len(x) > 2 * columns:
        kept = outline(x, [y, *bounds], scene.x, columns // (1 + len(bounds)))
        x, y, bounds = x[kept], y[kept], [bound[kept] for bound in bounds]
    known = np.isfinite(x + y)
    flanked = np.concatenate([[False], known, [False]])
    lone = known & ~flanked[:-2] & ~flanked[2:]
    if bounds:
        yield _band(x, bounds[0], bounds[1], trace.look)
        if lone.any():
            yield _uprights(x[lone], bounds[0][lone], bounds[1][lone], trace.look)
    # A wide pen would blot out a curve that swings up and down many times, and is slow to draw.
    swings = np.nansum(np.abs(np.diff(y))) / scene.y.length
    weight = HAIRLINE if swings > (12 if trace.look.dash else 40) else 0.7 if crowded or swings > 6 else 1.0
    yield Shape("line", x, y, trace.look, weight)
    dotted = known if trace.look.symbol and len(x) <= 150 else lone
    if dotted.any():
        yield _dots(x[dotted], y[dotted], trace.look)


def _band(x: Floats, low: Floats, high: Floats, look: Look) -> Shape:
    known = np.flatnonzero(np.isfinite(x + low + high))
    pieces = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
    xs = [part for at in pieces for part in (x[at], x[at[::-1]], [np.nan])]
    ys = [part for at in pieces for part in (low[at], high[at[::-1]], [np.nan])]
    return Shape("fill", np.concatenate(xs), np.concatenate(ys), look, _BAND_OPACITY)


def _points(trace: Trace, scene: Scene, columns: int, size: float) -> Iterator[Shape]:
    many = len(trace.x) > columns
    kept = (
        spread(trace.x, trace.y, scene.x, scene.y, columns // 5) if many else np.isfinite(trace.x + trace.y)
    )
    x, y = trace.x[kept], trace.y[kept]
    if trace.series.style == "stems":
        tallest = outline(trace.x, [trace.y], scene.x, columns) if many else kept
        ground = np.full_like(trace.x[tallest], _ground(scene.y))
        yield _uprights(trace.x[tallest], ground, trace.y[tallest], trace.look)
    if bounds := _bounds(trace, scene):
        yield _uprights(x, bounds[0][kept], bounds[1][kept], trace.look)
    yield _dots(x, y, trace.look, size)


def _dots(x: Floats, y: Floats, look: Look, size: float = 1) -> Shape:
    weight = 1.0 if len(x) <= 40 else 0.75 if len(x) <= 300 else 0.5
    return Shape("dots", x, y, replace(look, symbol=look.symbol or "circle"), size * weight)


def _uprights(x: Floats, low: Floats, high: Floats, look: Look) -> Shape:
    return Shape(
        "line", _pieces(x, x), _pieces(low, high), Look(look.place), HAIRLINE if len(x) > 150 else 0.7
    )


def _bars(trace: Trace, scene: Scene, lane: tuple[int, int], opacity: float, columns: int) -> Iterator[Shape]:
    width = 0.8 / lane[1] if scene.x.names is not None else _spacing(trace.x) * 0.94
    many = len(trace.x) > columns
    kept = outline(trace.x, [trace.y], scene.x, columns) if many else np.isfinite(trace.x + trace.y)
    x, y = trace.x[kept] + (lane[0] - (lane[1] - 1) / 2) * width, trace.y[kept]
    left, right, ground = x - width / 2, x + width / 2, np.full_like(y, _ground(scene.y))
    if len(x) > columns / 4:  # Such bars are narrower than a pixel.
        yield _uprights(x, ground, y, trace.look)
    else:
        yield Shape(
            "fill", _pieces(left, left, right, right), _pieces(ground, y, y, ground), trace.look, opacity
        )
    if bounds := _bounds(trace, scene):
        yield _uprights(x, bounds[0][kept], bounds[1][kept], Look(INK))


def _bar_ends(series: Series, log: bool) -> Floats:
    x = np.asarray(series.x, np.float64)
    if series.style != "bars" or log or not np.isfinite(x).any():
        return np.empty(0)
    return np.array([np.nanmin(x) - _spacing(x) / 2, np.nanmax(x) + _spacing(x) / 2])


def _spacing(x: Floats) -> float:
    steps = np.diff(np.unique(x[np.isfinite(x)]))
    return float(steps.min()) if steps.size else 1.0


def _ground(scale: Scale) -> float:
    return scale.span[0] - 20 * scale.length if scale.log else 0.0


def _pieces(*corners: Floats) -> Floats:
    return np.column_stack([*corners, np.full(len(corners[0]), np.nan)]).ravel()


def _merged(shapes: Sequence[Shape]) -> tuple[Shape, ...]:
    """Shapes that look the same joined into one, since each costs more to set up than to draw."""
    groups: dict[tuple[object, ...], list[Shape]] = defaultdict(list)
    for shape in shapes:
        groups[shape.kind, shape.look, shape.weight].append(shape)
    joined = []
    for group in groups.values():
        gap = [np.nan] if group[0].kind == "line" else []
        x = np.concatenate([part for shape in group for part in (shape.x, gap)])
        y = np.concatenate([part for shape in group for part in (shape.y, gap)])
        if np.isfinite(x + y).any():
            joined.append(replace(group[0], x=x, y=y))
    # Beyond some thousands of segments only hairlines stay legible, and quick to draw.
    lines = sorted((shape for shape in joined if shape.kind == "line"), key=lambda shape: len(shape.x))
    lines = [shape for shape in lines if shape.weight > HAIRLINE]
    totals = np.cumsum([len(shape.x) for shape in lines])
    # Lines of one length are treated alike.
    longest = min((len(s.x) for s, total in zip(lines, totals, strict=True) if total > 3000), default=np.inf)
    joined = [replace(s, weight=HAIRLINE) if s in lines and len(s.x) >= longest else s for s in joined]
    return tuple(sorted(joined, key=lambda shape: shape.kind != "fill"))
