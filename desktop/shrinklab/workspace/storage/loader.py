"""Reading session files, giving up only what is damaged."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from shrinklab.sdk import Cut, Dataset, InputError, Metric, Origin
from shrinklab.workspace.reading.hdf5_safety import safe_child
from shrinklab.workspace.runs import Run
from shrinklab.workspace.session import Contents, Item, Label
from shrinklab.workspace.storage import plot_codec
from shrinklab.workspace.storage.container import opening, read_array, read_record
from shrinklab.workspace.storage.identity import remember_id
from shrinklab.workspace.storage.writer import RUN_FIELDS, SWEEP_FIELDS, Thing
from shrinklab.workspace.sweeps import MAX_POINTS, Sweep

# What HDF5 raises for broken bytes, and what a record of the wrong form leads to.
_DAMAGE = (OSError, RuntimeError, KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError)
_NOUNS = {"datasets": "data set", "runs": "run", "sweeps": "sweep"}


def read_files(paths: Iterable[Path], known: Mapping[str, Thing] | None = None) -> tuple[Contents, list[str]]:
    """What the files hold together, and what could not be read. `known` things are not read again."""
    with ExitStack() as files:
        loader = _Loader(known or {})
        for path in paths:
            loader.index(files.enter_context(opening(path)))
        return loader.contents(), loader.problems


class _Loader:
    def __init__(self, known: Mapping[str, Thing]) -> None:
        self._known = known
        self._parents: dict[str, Any] = {}
        self._loaded: dict[str, Any] = {}
        self._labels: dict[str, Label] = {}
        self._places: dict[Dataset, int] = {}
        self.problems: list[str] = []

    def index(self, file: Any) -> None:
        for kind, noun in _NOUNS.items():
            try:
                parent = safe_child(file, kind)
                for name in parent:
                    self._parents[f"{kind}/{name}"] = parent
            except _DAMAGE:
                self.problems.append(f"The list of {noun}s cannot be read.")

    def contents(self) -> Contents:
        things = [self._get(key) for key in self._parents]
        items: dict[str, Item] = {each.id: each for each in things if isinstance(each, Run | Sweep)}
        datasets = tuple(sorted(self._places, key=self._places.__getitem__))
        contents = Contents(datasets, {key: items[key] for key in self._labels}, self._labels)
        if self.problems:
            # The points of a lost sweep, and the inputs of a lost run, are still worth having.
            points = {run.id for each in items.values() if isinstance(each, Sweep) for run in each.runs}
            for key in items.keys() - points - self._labels.keys():
                contents = contents.with_item(items[key])
        return contents

    def _get(self, key: str) -> Any:
        if key not in self._loaded:
            self._loaded[key] = None
            kind, _, name = key.partition("/")
            try:
                self._loaded[key] = self._read(kind, name, safe_child(self._parents[key], name))
            except _DAMAGE as error:
                cause = f": {error}" if isinstance(error, InputError) else "."
                self.problems.append(f"The {_NOUNS[kind]} {name} cannot be read{cause}")
        return self._loaded[key]

    def _all(self, kind: str, ids: Mapping[str, str]) -> dict[str, Any]:
        found = {role: self._get(f"{kind}/{name}") for role, name in ids.items()}
        return {role: thing for role, thing in found.items() if thing is not None}

    def _read(self, kind: str, name: str, group: Any) -> Thing:
        record = read_record(group)
        known = self._known.get(f"{kind}/{name}")
        if kind == "datasets":
            data = known if isinstance(known, Dataset) else _dataset(group, record)
            remember_id(data, name)
            if record["place"] is not None:
                self._places[data] = int(record["place"])
            return data
        item: Item
        if kind == "sweeps":
            item = self._sweep(name, group, record)
        else:
            item = known if isinstance(known, Run) else self._run(name, group, record)
        if record["label"] is not None:
            self._labels[name] = replace(Label(**record["label"]), number=int(record["label"]["number"]))
        return item

    def _run(self, name: str, group: Any, record: Any) -> Run:
        arrays = safe_child(group, "arrays") if record["arrays"] else None
        return Run(
            id=name,
            **{field: record[field] for field in RUN_FIELDS},
            arrays={title: read_array(arrays, stored) for title, stored in record["arrays"].items()},
            plots=_plots(group, record["plots"]),
            remarks=tuple(record["remarks"]),
            citations=tuple(record["citations"]),
            metric_info=tuple(Metric(**each) for each in record["metric_info"]),
            inputs=self._all("datasets", record["inputs"]),
            runs=self._all("runs", record["input_runs"]),
        )

    def _sweep(self, name: str, group: Any, record: Any) -> Sweep:
        sweep = Sweep(
            id=name,
            **{field: record[field] for field in SWEEP_FIELDS},
            first_metrics=tuple(record["first_metrics"]),
            overlay=_plots(group, record["overlay"]),
            inputs=self._all("datasets", record["inputs"]),
            input_runs=self._all("runs", record["input_runs"]),
            points={int(index): run for index, run in self._all("runs", record["points"]).items()},
            failures={int(index): str(cause) for index, cause in record["failures"].items()},
        )
        if not 0 < sweep.size <= MAX_POINTS:
            raise ValueError("impossible size")
        return sweep


def _plots(group: Any, described: Any) -> Any:
    return plot_codec.decode(described, lambda name: read_array(group, f"plot_{name}"))


def _dataset(group: Any, record: Any) -> Dataset:
    if record["sparse"]:
        from scipy.sparse import csr_array

        parts = tuple(read_array(group, name) for name in ("data", "indices", "indptr"))
        values = csr_array(parts, shape=tuple(record["shape"]))
        values.check_format()
    else:
        values = read_array(group, "values").reshape(record["shape"])
    optional = {name: record[name] for name in ("columns", "classes", "item_shape")}
    return Dataset(
        record["name"],
        values,
        **{name: tuple(value) for name, value in optional.items() if value is not None},
        indicators={name: tuple(levels) for name, levels in record["indicators"].items()},
        cut=record["cut"] and Cut(**{name: tuple(value) for name, value in record["cut"].items()}),
        origin=record["origin"] and Origin(**record["origin"]),
        notes=tuple(record["notes"]),
        dropped=tuple(record["dropped"]),
    )
