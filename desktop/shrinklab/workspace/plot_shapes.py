"""Checking that a plot's arrays fit together, which is all that drawing it needs."""

from collections.abc import Iterator

import numpy as np

from shrinklab.sdk import Chart, HeatMap, Images, Plot, Table


def shape_faults(plot: Plot) -> Iterator[str]:
    """One sentence for each fault. No value is read, so this is quick for a plot of any size."""
    name = f"The plot '{plot.id}'"
    for series in plot.series if isinstance(plot, Chart | HeatMap) else ():
        parts = (series.x, series.y, series.low, series.high)
        if len({np.shape(part) for part in parts if part is not None}) > 1 or np.ndim(series.x) != 1:
            yield f"{name} has a series '{series.label}' whose arrays are not vectors of one length."
        if (series.low is None) != (series.high is None):
            yield f"{name} has a series '{series.label}' with only one of low and high."
    if isinstance(plot, HeatMap) and np.shape(plot.values) != (len(plot.y_values), len(plot.x_values)):
        yield f"{name} needs one row of values for each y value, and one column for each x value."
    if isinstance(plot, Images):
        if np.ndim(plot.images) < 3 or np.shape(plot.images)[3:] not in ((), (3,)):
            yield f"{name} needs pictures of shape count x height x width, with a last axis of 3 for colour."
        elif plot.labels is not None and len(plot.labels) != len(plot.images):
            yield f"{name} needs one label for each picture."
    if isinstance(plot, Table) and len({len(values) for values in plot.columns.values()}) > 1:
        yield f"{name} has columns of different lengths."
