"""A run: one model's results, with everything that reproduces them."""

import math
import secrets
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk import Dataset, Metric, Plot, Result, Value
from shrinklab.workspace.applying import apply_result

Status = Literal["running", "finished", "stopped"]


def new_id() -> str:
    return secrets.token_hex(6)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True, eq=False, kw_only=True)
class Run(Result):
    """It describes itself, so that it can be shown and exported where its plugin is missing."""

    id: str
    title: str
    created: str
    status: Status
    plots: tuple[Plot, ...] = ()
    verdict: str = ""
    remarks: tuple[str, ...] = ()
    inputs: Mapping[str, Dataset] = field(default_factory=dict)
    runs: Mapping[str, "Run"] = field(default_factory=dict)
    """Earlier runs that were inputs."""
    metric_info: tuple[Metric, ...] = ()
    citations: tuple[str, ...] = ()
    device: str = ""
    versions: Mapping[str, str] = field(default_factory=dict)
    seconds: float = 0.0

    @property
    def notes(self) -> list[str]:
        """The verdict, then the remarks."""
        return [text for text in (self.verdict, *self.remarks) if text]

    @property
    def shown_metrics(self) -> list[tuple[Metric, str]]:
        """The metrics in order of importance, each with its value as text."""
        known = {metric.name: metric for metric in self.metric_info if metric.name in self.metrics}
        others = [Metric(name, name, "") for name in self.metrics if name not in known]
        ordered = [*known.values(), *others]
        return [(metric, format_value(self.metrics[metric.name], metric.unit)) for metric in ordered]

    @property
    def headline(self) -> str:
        return next((text for _, text in self.shown_metrics), "")

    def apply(self, rows: Any, device: str | None = None) -> NDArray[Any]:
        """Use the trained or fitted model on an array or a SOURCE. Doubts about the rows are warnings."""
        outputs = apply_result(self, rows, device=device)
        for note in outputs.notes:
            warnings.warn(note, stacklevel=2)
        if outputs.classes is not None:
            return np.array(outputs.classes)[outputs.column().astype(np.intp)]
        values: NDArray[Any] = outputs.values
        return values[:, 0] if outputs.p == 1 and outputs.columns is not None else values

    def __repr__(self) -> str:
        shown = ", ".join(f"{metric.name} {text}" for metric, text in self.shown_metrics[:3])
        return f"<Run {self.id}: {self.title}; {shown}>"


def format_value(value: Value, unit: str = "") -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if math.isnan(value):
        return "unknown"
    if unit == "%":
        return f"{100 * value:.2g}%" if abs(value) < 1e-3 else f"{100 * value:.1f}%"
    if isinstance(value, int) or 1e3 <= abs(value) < 1e7:
        text = f"{value:,.0f}"
    else:
        text = f"{value:.1f}" if unit == "dB" else f"{value:.3g}"
    return f"{text} {unit}".rstrip()
