"""Runs and sweeps for callers that wait for them: the API and the command line."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shrinklab.sdk import Dataset, InputError
from shrinklab.workspace.background import BackgroundWriter
from shrinklab.workspace.control import Control
from shrinklab.workspace.files import home
from shrinklab.workspace.requests import Request
from shrinklab.workspace.running import execute
from shrinklab.workspace.runs import Run, new_id
from shrinklab.workspace.sweeping import run_sweep
from shrinklab.workspace.sweeps import Sweep

_COPY_ASIDE_BYTES = 4e6


def detached(inputs: Mapping[str, Dataset], sources: Mapping[str, Any] | None) -> dict[str, Dataset]:
    """With copies of whatever the caller holds, and so may change after the run."""
    held = {role for role, source in (sources or {}).items() if not isinstance(source, str | os.PathLike)}
    return {
        role: replace(data, values=data.values.copy()) if role in held else data
        for role, data in inputs.items()
    }


def run_detached(request: Request, sources: Mapping[str, Any] | None) -> Run:
    """A run that shares no memory with the caller's `sources`."""
    theirs = [data.values for data in request.inputs.values() if not data.is_sparse]
    if sum(values.nbytes for values in theirs) < _COPY_ASIDE_BYTES:
        return execute(replace(request, inputs=detached(request.inputs, sources)))
    # Large inputs are copied while the device works.
    with ThreadPoolExecutor(1, "shrinklab-copy") as pool:
        copies = pool.submit(detached, request.inputs, sources)
        run = execute(request)
    arrays = {
        name: array.copy() if any(np.may_share_memory(array, values) for values in theirs) else array
        for name, array in run.arrays.items()
    }
    return replace(run, inputs=copies.result(), arrays=arrays)


def rescue(item: Run | Sweep, error: Exception) -> InputError:
    """After a failed save, put the work where the next launch finds it; the error to raise says where."""
    from shrinklab.workspace.storage import add_to_session

    path = home() / "recovery" / new_id() / "rescued.h5"
    try:
        path.parent.mkdir(mode=0o700, parents=True)
        add_to_session(path, [item])
    except (OSError, InputError):
        return InputError(str(error))
    return InputError(f"{error} The result was saved in {path} instead.")


def sweep_into(
    plan: Sweep,
    path: Path | None,
    control: Control | None = None,
    *,
    device: str | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """Run `plan`, saving to the session `path` as it goes and resuming the same sweep if found there."""
    if path is None:
        return run_sweep(plan, control, device=device, scheduler=scheduler)
    from shrinklab.workspace import storage

    storage.check_target(path)
    writer = BackgroundWriter()

    def save(sweep: Sweep) -> None:
        writer.put(path, lambda: storage.add_to_session(path, [sweep]))

    try:
        sweep = run_sweep(
            storage.find_sweep(path, plan) or plan, control, save, device=device, scheduler=scheduler
        )
    finally:
        writer.close()
    if writer.error is not None:
        raise rescue(sweep, writer.error)
    return sweep
