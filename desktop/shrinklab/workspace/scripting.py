"""Runs and sweeps for callers that wait for them: the API and the command line."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from shrinklab.sdk import Dataset
from shrinklab.workspace.background import BackgroundWriter
from shrinklab.workspace.control import Control
from shrinklab.workspace.requests import Request
from shrinklab.workspace.running import execute
from shrinklab.workspace.runs import Run
from shrinklab.workspace.sweeping import run_sweep
from shrinklab.workspace.sweeps import Sweep

_COPY_ASIDE_BYTES = 4e6


def _detached(inputs: Mapping[str, Dataset]) -> dict[str, Dataset]:
    """Copies of the arrays that the caller owns, and so may change after the run."""
    return {
        role: replace(data, values=data.values.copy()) if data.origin is None else data
        for role, data in inputs.items()
    }


def run_detached(request: Request, control: Control | None = None) -> Run:
    """A run that shares no memory with the caller's arrays."""
    theirs = [data.values for data in request.inputs.values() if not data.is_sparse]
    if sum(values.nbytes for values in theirs) < _COPY_ASIDE_BYTES:
        return execute(replace(request, inputs=_detached(request.inputs)), control)
    # Large inputs are copied while the device works.
    with ThreadPoolExecutor(1, "shrinklab-copy") as pool:
        copies = pool.submit(_detached, request.inputs)
        run = execute(request, control)
    arrays = {
        name: array.copy() if any(np.may_share_memory(array, values) for values in theirs) else array
        for name, array in run.arrays.items()
    }
    return replace(run, inputs=copies.result(), arrays=arrays)


def sweep_into(
    plan: Sweep,
    path: Path | None,
    control: Control | None = None,
    *,
    device: str | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """Run `plan`, saving to the session `path` as it goes and resuming the same sweep if found there."""
    plan = replace(plan, inputs=_detached(plan.inputs))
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
        raise writer.error
    return sweep
