"""Writing data sets, runs and sweeps into a new session file."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from shrinklab.sdk import Dataset
from shrinklab.workspace.runs import Run
from shrinklab.workspace.session import Contents, Label
from shrinklab.workspace.storage import plot_codec
from shrinklab.workspace.storage.container import creating, write_array, write_record
from shrinklab.workspace.storage.identity import arrays_of, dataset_id, layout_of
from shrinklab.workspace.sweeps import Sweep

Thing = Dataset | Run | Sweep

RUN_FIELDS = (
    "model", "title", "created", "status", "params", "metrics", "state", "verdict", "device", "versions",
    "seconds",
)  # fmt: skip
SWEEP_FIELDS = ("model", "title", "created", "params", "vary", "axis_labels", "repeats", "keep_arrays")


def key_of(thing: Thing) -> str:
    """Its path in a session file."""
    if isinstance(thing, Dataset):
        return f"datasets/{dataset_id(thing)}"
    return f"{'runs' if isinstance(thing, Run) else 'sweeps'}/{thing.id}"


def everything_in(contents: Contents) -> dict[str, Thing]:
    """All that is listed and all that it refers to, by key, data sets last."""
    found: dict[str, Thing] = {key_of(data): data for data in reversed(contents.datasets)}

    def visit(things: Iterable[Thing]) -> None:
        for thing in things:
            if found.setdefault(key_of(thing), thing) is thing and not isinstance(thing, Dataset):
                visit(thing.inputs.values())
                visit(
                    thing.runs.values()
                    if isinstance(thing, Run)
                    else (*thing.input_runs.values(), *thing.runs)
                )

    visit(contents.items.values())
    return dict(sorted(found.items(), key=lambda pair: isinstance(pair[1], Dataset)))


def write_file(path: Path, things: Mapping[str, Thing], contents: Contents) -> None:
    """Write `things`; `contents` says which of them are listed, and their labels."""
    places = {key_of(data): place for place, data in enumerate(contents.datasets)}
    with creating(path) as file:
        # The index comes first and the bulky data sets last, so that a cut-off file keeps most runs.
        for name in ("runs", "sweeps", "datasets"):
            file.create_group(name)
        groups = {key: file.create_group(key) for key in things}
        file.flush()
        for key, thing in things.items():
            if isinstance(thing, Dataset):
                record = _dataset(groups[key], thing) | {"place": places.get(key)}
            else:
                record = _run(groups[key], thing) if isinstance(thing, Run) else _sweep(groups[key], thing)
                label = contents.labels[thing.id] if thing.id in contents.items else None
                record |= {"label": _label(label), "inputs": _ids(thing.inputs)}
            write_record(groups.pop(key), record)


def _label(label: Label | None) -> dict[str, Any] | None:
    return None if label is None else vars(label) | {"views": dict(label.views)}


def _ids(things: Mapping[str, Dataset] | Mapping[str, Run] | Mapping[int, Run]) -> dict[str, str]:
    return {str(role): key_of(thing).partition("/")[2] for role, thing in things.items()}


def _fields(thing: Thing, names: Collection[str]) -> dict[str, Any]:
    return {name: getattr(thing, name) for name in names}


def _dataset(group: Any, data: Dataset) -> dict[str, Any]:
    for name, array in arrays_of(data).items():
        write_array(group, name, array)
    origin = data.origin and {"source": data.origin.source, "options": dict(data.origin.options)}
    return layout_of(data) | {
        "name": data.name,
        "notes": data.notes,
        "dropped": data.dropped,
        "origin": origin,
    }


def _plots(group: Any, value: Any) -> Any:
    described, packed = plot_codec.encode(value)
    for name, array in packed.items():
        write_array(group, f"plot_{name}", array)
    return described


def _run(group: Any, run: Run) -> dict[str, Any]:
    # HDF5 gives `/` and `.` in a name a meaning, so such arrays are stored under a number.
    stored = {name: name if name.isidentifier() else str(at) for at, name in enumerate(run.arrays)}
    for name, array in run.arrays.items():
        write_array(group.require_group("arrays"), stored[name], array)
    return _fields(run, (*RUN_FIELDS, "remarks", "citations")) | {
        "arrays": stored,
        "metric_info": [asdict(metric) for metric in run.metric_info],
        "input_runs": _ids(run.runs),
        "plots": _plots(group, run.plots),
    }


def _sweep(group: Any, sweep: Sweep) -> dict[str, Any]:
    return _fields(sweep, (*SWEEP_FIELDS, "first_metrics", "failures")) | {
        "input_runs": _ids(sweep.input_runs),
        "points": _ids(sweep.points),
        "overlay": _plots(group, sweep.overlay),
    }
