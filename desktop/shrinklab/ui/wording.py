"""Runs, jobs and data sets in a few words."""

from typing import Any

from shrinklab.sdk import Dataset, Model
from shrinklab.workspace.jobs import Task
from shrinklab.workspace.parameters import as_text, changed_params
from shrinklab.workspace.runs import Run
from shrinklab.workspace.session import Item

_LONGEST_LIST = 4


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.2f} s" if seconds < 1 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def shape(data: Dataset) -> str:
    return f"{data.n:,} × {data.p:,}"


def description(data: Dataset) -> str:
    if data.classes is not None:
        return f"{data.n:,} labels, {len(data.classes):,} classes"
    if data.item_shape and len(data.item_shape) > 1:
        kind = "patches" if data.cut else "picture" if data.n == 1 else "pictures"
        return f"{data.n:,} {kind} of {data.item_shape[0]} × {data.item_shape[1]}"
    if data.cut:
        return f"{data.n:,} windows of {data.p:,}"
    return f"{shape(data)}, sparse" if data.is_sparse else shape(data)


def setting(value: Any) -> str:
    if isinstance(value, list | tuple):
        if len(value) > _LONGEST_LIST:
            return f"{setting(value[0])} … {setting(value[-1])} ({len(value)} values)"
        return ", ".join(map(setting, value))
    return f"{value:.4g}" if isinstance(value, float) else "automatic" if value is None else as_text(value)


def changes(model: Model[Any] | None, item: Item) -> str:
    """The parameters that are not at their defaults."""
    varied = () if isinstance(item, Run) else item.vary
    changed = changed_params(model, item.params) if model else {}
    words = [f"{name} = {setting(value)}" for name, value in changed.items() if name not in varied]
    return ", ".join(["from an earlier run", *words] if isinstance(item, Run) and item.runs else words)


def outcome(item: Item) -> str:
    if not isinstance(item, Run):
        return item.headline
    headline = next((f"{text} {_in_a_sentence(metric.title)}" for metric, text in item.shown_metrics), "done")
    return f"{headline}, stopped" if item.status == "stopped" else headline


def _in_a_sentence(title: str) -> str:
    return title[:1].lower() + title[1:] if title[1:2].islower() else title


def progress(task: Task) -> str:
    if task.cancelled or task.stopping:
        return "cancelling…" if task.cancelled else "stopping…"
    if task.state == "queued":
        return "waiting"
    if not task.fraction:
        return task.text or "working…"
    left = task.seconds_left
    return f"{task.fraction:.0%}" + ("" if left is None else f", {duration(max(left, 1))} left")
