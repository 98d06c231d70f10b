"""Shrinklab from Python, with no window. See docs/api.md."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from shrinklab.opencl import DeviceError
from shrinklab.sdk import Dataset, InputError
from shrinklab.workspace import reading
from shrinklab.workspace.files import require_new
from shrinklab.workspace.parameters import suggest
from shrinklab.workspace.plugins import registry
from shrinklab.workspace.requests import prepare
from shrinklab.workspace.runs import Run
from shrinklab.workspace.scripting import detached, run_detached, sweep_into
from shrinklab.workspace.session import Session
from shrinklab.workspace.sweeps import Sweep, plan_sweep

__all__ = [
    "Dataset", "DeviceError", "InputError", "Run", "Session", "Sweep", "export", "export_arrays", "load",
    "models", "open", "report", "run", "save", "sweep",
]  # fmt: skip

Place = str | os.PathLike[str]
Items = Run | Sweep | Session | Iterable[Run | Sweep]


def models() -> list[str]:
    """The names of the installed models."""
    return list(registry().models)


def load(source: Any, **options: Any) -> Dataset:
    """Read `FILE` or `FILE::NAME`, with the import options of docs/formats.md."""
    return reading.load(source, reading.parse_options(options))


def run(
    model: str, inputs: Mapping[str, Any] | None = None, *, device: str | None = None, **params: Any
) -> Run:
    """Run a model on arrays, SOURCEs, data sets or earlier runs. With no inputs, run its example."""
    return run_detached(prepare(model, inputs, params, device=device), inputs)


def sweep(
    model: str,
    inputs: Mapping[str, Any] | None = None,
    *,
    vary: Mapping[str, Sequence[Any]],
    repeats: int = 1,
    keep_arrays: bool = False,
    session: Place | None = None,
    device: str | None = None,
    scheduler: str | None = None,
    **params: Any,
) -> Sweep:
    """Run a grid of one or two parameters. With `session`, save points as they finish and resume from it."""
    plan = plan_sweep(prepare(model, inputs, params, device=device), vary, repeats, keep_arrays)
    plan = replace(plan, inputs=detached(plan.inputs, inputs))
    return sweep_into(plan, None if session is None else Path(session), device=device, scheduler=scheduler)


def save(path: Place, runs: Items) -> None:
    """Add runs and sweeps to the session at `path`, creating it if need be."""
    from shrinklab.workspace.storage import add_to_session

    add_to_session(Path(path), _items(runs))


def open(path: Place) -> Session:
    """Read a session. What a damaged one has lost is listed in its `problems`, and warned of."""
    from shrinklab.workspace.storage import open_session

    session = open_session(Path(path))
    if session.problems:
        warnings.warn(f"{path} is damaged. {' '.join(session.problems)}", stacklevel=2)
    return session


def export(runs: Items, folder: Place, format: str = "pdf", **style: Any) -> list[Path]:
    """Write every figure as pdf, svg or png, or its numbers as csv. No file is overwritten."""
    from shrinklab.workspace.figures import FigureStyle, export_plots

    known = [each.name for each in fields(FigureStyle)]
    for name in style.keys() - known:
        raise InputError(f"A figure has no setting '{name}'. {suggest(name, known)}")
    plots = [plot for item in _items(runs) for plot in item.plots]
    return export_plots(plots, Path(folder), format, style=FigureStyle(**style))


def export_arrays(run: Run, path: Place) -> None:
    """Write a run's weights and other arrays to a new NPZ or MAT file."""
    from shrinklab.workspace.applying import write_arrays

    write_arrays(run, require_new(Path(path)))


def report(session: Session | Place, path: Place) -> None:
    """Write a new, self-contained HTML report of a session."""
    from shrinklab.workspace.figures import write_report

    write_report(session if isinstance(session, Session) else open(session), require_new(Path(path)))


def _items(given: Items) -> list[Run | Sweep]:
    if isinstance(given, Session):
        return given.items
    items = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(item, Run | Sweep) for item in items):
        raise InputError("Give a run, a sweep, a list of them or a session.")
    return items
