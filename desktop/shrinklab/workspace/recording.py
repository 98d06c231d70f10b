"""Folding a model's updates into a run, which other threads can look at as it grows."""

import json
import threading
import time
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk import Append, Chart, Checkpoint, Metrics, Note, Plot, Update, Value, Verdict
from shrinklab.workspace.about import versions
from shrinklab.workspace.plot_shapes import shape_faults
from shrinklab.workspace.plugins import registry
from shrinklab.workspace.requests import Request
from shrinklab.workspace.runs import Run, Status, new_id, now


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"A {type(value).__name__} cannot be stored in a run's state")


class Recording:
    def __init__(self, request: Request) -> None:
        model = request.model
        plugin = next((each for each in registry().plugins if model in each.models), None)
        self._blank = Run(
            model.name,
            request.params.model_dump(mode="json"),
            {},
            {},
            {},
            id=new_id(),
            title=request.title,
            created=now(),
            status="running",
            inputs=request.inputs,
            runs=request.runs,
            metric_info=model.metrics,
            citations=model.citations,
            versions=versions() | ({plugin.package: plugin.version} if plugin else {}),
        )
        self._start = time.perf_counter()
        self._lock = threading.Lock()
        self._metrics: dict[str, Value] = {}
        self._arrays: dict[str, NDArray[Any]] = {}
        self._state: dict[str, Any] = {}
        self._plots: dict[str, Plot] = {}
        self._appended: dict[str, list[Append]] = {}
        self._remarks = dict.fromkeys(request.remarks)
        self._verdict = ""
        self.device = ""
        self.revision = 0

    def add(self, update: Update) -> None:
        """Whatever could not be saved is refused here, where the plugin at fault is still running."""
        with self._lock:
            match update:
                case Metrics(values):
                    self._metrics |= {name: _metric(name, value) for name, value in values.items()}
                case Note(text):
                    self._remarks[str(text)] = None
                case Verdict(text):
                    self._verdict = str(text)
                case Checkpoint(arrays, state):
                    self._arrays |= {name: _array(name, array) for name, array in arrays.items()}
                    self._state |= json.loads(json.dumps(dict(state), default=_plain))
                case Append(plot, _, y):
                    chart = self._plots.get(plot)
                    if not isinstance(chart, Chart) or y.keys() - {each.label for each in chart.series}:
                        raise ValueError(f"Append names a chart or series that was not yielded: {plot}")
                    self._appended.setdefault(plot, []).append(update)
                case _ if isinstance(update, Plot):
                    if fault := next(iter(shape_faults(update)), None):
                        raise ValueError(fault)
                    self._plots[update.id] = update
                    self._appended.pop(update.id, None)
                case _:
                    raise TypeError(f"A model cannot yield a {type(update).__name__}")
            self.revision += 1

    def snapshot(self, status: Status = "running") -> Run:
        """The run so far. Plots that have not changed since the last snapshot are the same objects."""
        with self._lock:
            while self._appended:
                key, points = self._appended.popitem()
                chart = self._plots[key]
                assert isinstance(chart, Chart)
                self._plots[key] = _extend(chart, points)
            return replace(
                self._blank,
                metrics=dict(self._metrics),
                arrays=dict(self._arrays),
                state=dict(self._state),
                plots=tuple(self._plots.values()),
                remarks=tuple(self._remarks),
                verdict=self._verdict,
                status=status,
                device=self.device,
                seconds=time.perf_counter() - self._start,
            )


def _metric(name: str, value: Any) -> Value:
    plain = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if not isinstance(plain, Value):
        raise TypeError(f"The metric '{name}' must be one number or text")
    return plain


def _array(name: str, values: Any) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "biufcU":
        raise TypeError(f"The array '{name}' must hold numbers or text, not {array.dtype}")
    return array


def _extend(chart: Chart, points: list[Append]) -> Chart:
    def extended(label: str, x: NDArray[Any], y: NDArray[Any]) -> dict[str, Any]:
        new = [point for point in points if label in point.y]
        return {
            "x": np.append(x, [point.x for point in new]),
            "y": np.append(y, [point.y[label] for point in new]),
        }

    series = tuple(replace(each, **extended(each.label, each.x, each.y)) for each in chart.series)
    return replace(chart, series=series)
