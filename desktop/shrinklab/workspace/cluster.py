"""Sweep points on a Dask cluster. Dask sends pickles both ways, so the cluster must be a trusted one."""

import queue
import time
from collections.abc import Generator
from dataclasses import replace
from typing import Any

from shrinklab.sdk import InputError
from shrinklab.workspace.about import package_version
from shrinklab.workspace.points import Finished, run_point
from shrinklab.workspace.sweeps import Sweep

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 20


def cluster_points(sweep: Sweep, address: str, device: str | None) -> Generator[Finished | None]:
    """Points as they finish, and None while waiting. Dask reruns those of a worker that dies."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: install Shrinklab's `cluster` extra.", "scheduler") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TimeoutError) as error:
        message = f"No Dask scheduler answers at {address}. Check the address and that it is running."
        raise InputError(message, "scheduler") from error
    with client:
        yield from _await_workers(client, address)
        _check_workers(client, sweep.model, device)
        [shared] = client.scatter([replace(sweep, points={})], broadcast=True, hash=False)
        done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        indices = {}
        for index in sweep.pending:
            future = client.submit(run_point, shared, index, device, pure=False, priority=-index)
            indices[future] = index
            future.add_done_callback(done.put)
        while indices:
            try:
                future = done.get(timeout=0.1)
            except queue.Empty:
                yield from _await_workers(client, address)
                yield None
                continue
            index = indices.pop(future)
            try:
                finished = future.result()
            except Exception as error:
                finished = index, f"The cluster lost this point: {type(error).__name__}"
            yield finished


def _await_workers(client: Any, address: str) -> Generator[None]:
    deadline = time.monotonic() + _WORKER_SECONDS
    try:
        while client.status == "running" and not client.nthreads():
            if time.monotonic() > deadline:
                raise InputError(f"The scheduler at {address} has no workers.", "scheduler")
            time.sleep(0.1)
            yield None
        if client.status != "running":
            raise ConnectionError
    except OSError as error:
        raise InputError(f"The scheduler at {address} stopped answering.", "scheduler") from error


def _check_workers(client: Any, model: str, device: str | None) -> None:
    version = package_version()

    # Defined here so that it is sent by value, and runs on a worker that lacks Shrinklab.
    def objection() -> str | None:
        try:
            from shrinklab.workspace import about, devices, plugins

            if about.package_version() != version:
                return f"It has Shrinklab {about.package_version()}, and this machine has {version}."
            devices.choose(device, plugins.registry().model(model).prefers_cpu)
        except ImportError:
            return "Shrinklab is not installed there."
        except ValueError as error:
            return str(error)
        return None

    for worker, reason in client.run(objection).items():
        if reason:
            raise InputError(f"The worker at {worker} cannot run {model}. {reason}", "scheduler")
