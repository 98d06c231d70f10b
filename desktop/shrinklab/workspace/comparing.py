"""Tables that set runs side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shrinklab.sdk import Metric, Table
from shrinklab.workspace.parameters import as_text
from shrinklab.workspace.runs import Run


def comparison(named: Sequence[tuple[str, Run]]) -> Table:
    """A row for each run: the inputs and parameters that differ, then the metrics."""
    runs = [run for _, run in named]
    settings = [
        {"model": run.model, **{role: data.name for role, data in run.inputs.items()}, **run.params}
        for run in runs
    ]
    columns: dict[str, Any] = {"Run": [name for name, _ in named]}
    for name in dict.fromkeys(name for each in settings for name in each):
        if len({as_text(each[name]) for each in settings if name in each}) > 1:
            values = ["auto" if each.get(name, "") is None else each.get(name) for each in settings]
            columns[name] = table_column(values)
    columns |= metric_columns(runs)
    columns["Time (s)"] = np.array([run.seconds for run in runs])
    return Table("comparison", "Metrics, and the settings that differ", columns, tab="Comparison")


def metrics_of(runs: Sequence[Run]) -> list[Metric]:
    """Every metric that any of the runs has, in order of importance."""
    alike = {(run.model, *run.metrics): run for run in runs}
    return list({metric.name: metric for run in alike.values() for metric, _ in run.shown_metrics}.values())


def heading_of(metric: Metric) -> str:
    return f"{metric.title} ({metric.unit})" if metric.unit else metric.title


def metric_columns(runs: Sequence[Run | None]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for metric in metrics_of([run for run in runs if run is not None]):
        column = table_column([run.metrics.get(metric.name) if run else None for run in runs])
        heading = heading_of(metric)
        in_percent = metric.unit == "%" and isinstance(column, np.ndarray)
        columns[metric.name if heading in columns else heading] = 100 * column if in_percent else column
    return columns


def table_column(values: Sequence[Any]) -> Any:
    """Numbers, so that they sort as numbers, if all values are; otherwise text. None is blank."""
    if all(value is None or type(value) in (int, float) for value in values):
        return np.array([np.nan if value is None else value for value in values])
    return ["" if value is None else as_text(value) for value in values]
