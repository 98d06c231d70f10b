"""The plots of several runs as one set."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shrinklab.sdk.plots import Axis, Chart, Plot, Series
from shrinklab.workspace.figures.palette import GREY

_MOST_CURVES = 6


def overlay(named: Sequence[tuple[str, Sequence[Plot]]]) -> list[Plot]:
    """Charts with the same id and axes are merged. Other plots stand side by side, named for their runs."""
    if len(named) == 1:
        return list(named[0][1])
    groups: dict[str, list[tuple[int, str, Plot]]] = defaultdict(list)
    names = [name for name, _ in named]
    for place, (name, plots) in enumerate(named):
        distinct = name if names.count(name) == 1 else f"{name} ({place + 1})"
        for plot in plots:
            groups[plot.id].append((place, distinct, plot))
    result: list[Plot] = []
    for group in groups.values():
        tab = group[0][2].tab or group[0][2].title
        charts = [(place, name, plot) for place, name, plot in group if isinstance(plot, Chart)]
        if len(charts) == len(group) > 1 and _comparable([chart for _, _, chart in charts]):
            result.append(_merge(charts))
        else:
            result += [
                replace(plot, id=f"{plot.id}@{place}", title=f"{name}: {plot.title}", tab=tab)
                for place, name, plot in group
            ]
    return result


def _comparable(charts: Sequence[Chart]) -> bool:
    axes = {(chart.x.label, chart.x.names, chart.y.label, chart.y.names) for chart in charts}
    return len(axes) == 1 and all(len(chart.series) <= _MOST_CURVES for chart in charts)


def _merge(charts: Sequence[tuple[int, str, Chart]]) -> Chart:
    """A run keeps one colour where its curves differ in style; otherwise each curve gets its own."""
    first = charts[0][2]
    common = [curve for curve in first.series if all(_has(chart.series, curve) for _, _, chart in charts)]
    # Curves that all runs share, such as the true signal, are drawn once in grey, unless that is all of them.
    common = common if len(common) < len(first.series) else []
    series = [
        replace(curve, color=GREY if len(common) == 1 else charts[-1][0] + 1 + i)
        for i, curve in enumerate(common)
    ]
    own = [[curve for curve in chart.series if not _has(common, curve)] for _, _, chart in charts]
    by_run = all(len({curve.style for curve in _restyled(curves)}) == len(curves) for curves in own)
    free = (color for color in itertools.count() if all(curve.color != color for curve in series))
    for (place, name, _), curves in zip(charts, own, strict=True):
        for curve in _restyled(curves) if by_run else curves:
            label = f"{name}: {curve.label}" if curve.label and len(curves) > 1 else name
            series.append(replace(curve, label=label, color=place if by_run else next(free)))
    marks = [
        mark
        if all(mark in other.marks for _, _, other in charts)
        else replace(mark, label=f"{name}: {mark.label}")
        for _, name, chart in charts
        for mark in chart.marks
    ]
    return replace(
        first,
        series=tuple(series),
        x=_shared([chart.x for _, _, chart in charts]),
        y=_shared([chart.y for _, _, chart in charts]),
        marks=tuple(dict.fromkeys(marks)),
        sets=None,
        caption=first.caption if all(chart.caption == first.caption for _, _, chart in charts) else "",
    )


def _has(curves: Sequence[Series], wanted: Series) -> bool:
    return any(
        curve.label == wanted.label
        and np.array_equal(curve.x, wanted.x)
        and np.array_equal(curve.y, wanted.y)
        for curve in curves
    )


def _restyled(curves: Sequence[Series]) -> Sequence[Series]:
    """Of two plain lines, such as training and validation loss, the second becomes dashed."""
    if [curve.style for curve in curves] == ["line", "line"]:
        return curves[0], replace(curves[1], style="dashed")
    return curves


def _shared(axes: Sequence[Axis]) -> Axis:
    limits = [axis.limits for axis in axes if axis.limits is not None]
    widest = (min(map(min, limits)), max(map(max, limits))) if len(limits) == len(axes) else None
    return replace(axes[0], limits=widest)
