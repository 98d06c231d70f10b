"""Curves with bands, heat maps and a table from the points of a sweep."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk import Axis, Chart, HeatMap, Mark, Metric, Plot, Series, Table
from shrinklab.workspace.comparing import heading_of, metric_columns, metrics_of, table_column
from shrinklab.workspace.parameters import as_text
from shrinklab.workspace.runs import Run

POINTS_TABLE = "points"
_MOST_CURVES = 8
_MOST_TABS = 6

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Outcome:
    index: int
    cell: tuple[int, ...]
    seed: int
    result: Run | str
    """The run, or why it failed."""


@dataclass(frozen=True)
class _Dimension:
    """A varied parameter as an axis; `order` lists its values from left to right."""

    axis: Axis
    positions: Floats
    order: NDArray[np.intp]

    @classmethod
    def of(cls, label: str, values: Sequence[Any]) -> "_Dimension":
        if any(type(value) not in (int, float) for value in values):
            order = np.arange(len(values))
            return cls(Axis(label, names=tuple(map(as_text, values))), order.astype(float), order)
        numbers = np.array(values, float)
        order = np.argsort(numbers)
        rising = numbers[order]
        spread_out = len(values) > 2 and rising[0] > 0 and rising[-1] > 20 * rising[0]
        log = spread_out and _unevenness(np.log(rising)) < _unevenness(rising)
        return cls(Axis(label, log=bool(log)), numbers, order)


def _unevenness(rising: Floats) -> float:
    steps = np.diff(rising)
    return float(steps.std() / steps.mean())


def sweep_plots(
    outcomes: Sequence[Outcome],
    vary: Mapping[str, Sequence[Any]],
    labels: Mapping[str, str],
    first_metrics: Sequence[str],
    overlay: Series | None,
) -> tuple[Plot, ...]:
    """A tab for each leading metric that is a number, and the table of all points."""
    runs = [each.result for each in outcomes if isinstance(each.result, Run)]
    metrics = {metric.name: metric for metric in metrics_of(runs)}
    shape = tuple(len(values) for values in vary.values())
    summaries = {name: _summary(outcomes, metric, shape) for name, metric in metrics.items()}
    summaries = {name: each for name, each in summaries.items() if np.isfinite(each[0]).any()}
    leading = [name for name in first_metrics if name in summaries]
    others = [name for name in summaries if name not in leading and not _baseline_of(name, summaries)]
    dimensions = [_Dimension.of(labels[name], values) for name, values in vary.items()]
    failed = sorted({each.cell for each in outcomes if isinstance(each.result, str)})
    plots: list[Plot] = []
    for name in (leading + others)[: max(_MOST_TABS, len(leading))]:
        extra = (overlay,) if overlay and not plots else ()
        if len(dimensions) == 1:
            shown = [name, *(other for other in summaries if _baseline_of(other, summaries) == name)]
            curves = [
                _curve(metrics[each].title, dimensions[0], *summaries[each], dashed=each != name)
                for each in shown
            ]
            plots.append(_chart(metrics[name], dimensions[0], (*curves, *extra), failed))
        else:
            plots += _surface(metrics[name], dimensions, vary, summaries[name], extra, failed)
    return (*plots, _table(outcomes, vary))


def _baseline_of(name: str, names: Mapping[str, Any]) -> str | None:
    """`linear_nmse_db` is drawn beside `nmse_db`."""
    return next((other for other in names if name.endswith(f"_{other}")), None)


def _summary(outcomes: Sequence[Outcome], metric: Metric, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Each cell's mean and standard deviation over its repeats; NaN where there are too few."""
    cells: dict[tuple[int, ...], list[float]] = {}
    for each in outcomes:
        value = each.result.metrics.get(metric.name) if isinstance(each.result, Run) else None
        if isinstance(value, int | float) and np.isfinite(value):
            cells.setdefault(each.cell, []).append(100 * value if metric.unit == "%" else value)
    mean, spread = np.full(shape, np.nan), np.full(shape, np.nan)
    for cell, values in cells.items():
        mean[cell] = centre = sum(values) / len(values)
        if len(values) > 1:
            spread[cell] = (sum((value - centre) ** 2 for value in values) / (len(values) - 1)) ** 0.5
    return mean, spread


def _curve(label: str, along: _Dimension, mean: Floats, spread: Floats, dashed: bool = False) -> Series:
    x, y, spread = along.positions[along.order], mean[along.order], spread[along.order]
    band = (y - spread, y + spread) if np.isfinite(spread).any() else (None, None)
    joined = "dashed" if dashed else "line+points"
    return Series(label, x, y, "points" if along.axis.names else joined, low=band[0], high=band[1])  # type: ignore[arg-type]


def _chart(metric: Metric, along: _Dimension, series: tuple[Series, ...], failed: list[Any]) -> Chart:
    banded = any(each.low is not None for each in series)
    return Chart(
        f"sweep-{metric.name}",
        f"{metric.title} against {along.axis.label}",
        series,
        along.axis,
        Axis(heading_of(metric)),
        tab=metric.title,
        caption="Means over the repeats, with one standard deviation to each side." if banded else "",
        marks=tuple(Mark("x", along.positions[at], "failed") for at in {cell[0] for cell in failed}),
    )


def _surface(
    metric: Metric,
    dimensions: list[_Dimension],
    vary: Mapping[str, Sequence[Any]],
    summary: tuple[Floats, Floats],
    overlay: tuple[Series, ...],
    failed: list[tuple[int, ...]],
) -> Iterator[Plot]:
    (across, up), (mean, spread) = dimensions, summary
    name, values = list(vary.items())[1]
    if len(values) <= _MOST_CURVES and not overlay:
        curves = [
            _curve(f"{name} = {as_text(values[j])}", across, mean[:, j], spread[:, j]) for j in up.order
        ]
        yield _chart(metric, across, tuple(curves), failed)
    if failed:
        i, j = np.array(failed).T
        overlay = (*overlay, Series("failed", across.positions[i], up.positions[j], "points"))
    yield HeatMap(
        f"sweep-map-{metric.name}",
        f"{metric.title}, mean over the repeats" if np.isfinite(spread).any() else metric.title,
        mean[np.ix_(across.order, up.order)].T,
        across.positions[across.order],
        up.positions[up.order],
        across.axis,
        up.axis,
        Axis(heading_of(metric)),
        tab=metric.title,
        series=overlay,
    )


def _table(outcomes: Sequence[Outcome], vary: Mapping[str, Sequence[Any]]) -> Table:
    columns: dict[str, Any] = {"Point": np.array([each.index + 1 for each in outcomes], int)}
    columns["seed"] = np.array([each.seed for each in outcomes], int)
    for axis, (name, values) in enumerate(vary.items()):
        columns[name] = table_column([values[each.cell[axis]] for each in outcomes])
    columns |= metric_columns([each.result if isinstance(each.result, Run) else None for each in outcomes])
    if any(isinstance(each.result, str) for each in outcomes):
        columns["Failure"] = [each.result if isinstance(each.result, str) else "" for each in outcomes]
    return Table(POINTS_TABLE, "All points", columns, tab="Points")
