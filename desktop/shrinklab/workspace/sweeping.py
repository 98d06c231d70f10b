"""Running the pending points of a sweep, on the local devices or on a cluster."""

import queue
import time
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace

from shrinklab.workspace import devices
from shrinklab.workspace.control import Cancelled, Control
from shrinklab.workspace.parameters import as_text
from shrinklab.workspace.plugins import registry
from shrinklab.workspace.points import Finished, run_point
from shrinklab.workspace.runs import Run
from shrinklab.workspace.sweeps import Sweep

_PUBLISH_SECONDS = 0.25


def run_sweep(
    sweep: Sweep,
    control: Control | None = None,
    publish: Callable[[Sweep], None] = lambda sweep: None,
    *,
    device: str | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """The sweep with all points that finished, also if it was stopped or cancelled.

    `publish` sees it a few times a second while it grows, and at the end, however that comes.
    """
    control = control or Control()
    points, failures = dict(sweep.points), dict[int, str]()
    current = replace(sweep, failures={})
    if not sweep.pending:
        return current
    if scheduler:
        from shrinklab.workspace.cluster import cluster_points

        source = cluster_points(current, scheduler, device)
    else:
        source = _local_points(current, device)
    due = 0.0
    try:
        with closing(source), suppress(Cancelled):
            for finished in source:
                if finished is not None:
                    index, result = finished
                    if isinstance(result, str):
                        failures[index] = result
                    else:
                        points[index] = _adopt(sweep, index, result)
                done = len(points) + len(failures)
                if done > len(current.points) + len(current.failures) and time.monotonic() > due:
                    start = time.monotonic()
                    current = replace(sweep, points=dict(points), failures=dict(failures))
                    publish(current)
                    due = time.monotonic() + max(_PUBLISH_SECONDS, 20 * (time.monotonic() - start))
                control.report(done / sweep.size, f"{done:,} of {sweep.size:,} points")
                if control.stopping:
                    break
    finally:
        current = replace(sweep, points=points, failures=failures)
        if points or failures:
            publish(current)
    return current


def _adopt(sweep: Sweep, index: int, run: Run) -> Run:
    setting: Mapping[str, object] = sweep.varied(index) | {"seed": run.params["seed"]}
    title = ", ".join(f"{name} = {as_text(value)}" for name, value in setting.items())
    return replace(run, title=title, inputs=sweep.inputs, runs=sweep.input_runs)


def _local_points(sweep: Sweep, wanted: str | None) -> Generator[Finished | None]:
    """One thread for each device of the best kind. None is yielded while waiting."""
    choices = list(devices.working(wanted, registry().model(sweep.model).prefers_cpu))
    best = choices[0].info
    peers = [each for each in choices if (each.info.kind, each.info.platform) == (best.kind, best.platform)]
    names = [str(each.info.index) for each in peers] if len(peers) > 1 else [wanted]
    pending = sweep.pending
    waiting, results, control = iter(pending), queue.SimpleQueue[Finished](), Control()

    def work(device: str | None) -> None:
        with suppress(Cancelled):
            for index in waiting:
                results.put(run_point(sweep, index, device, control))

    with ThreadPoolExecutor(len(names), "shrinklab-sweep") as pool:
        try:
            for name in names:
                pool.submit(work, name)
            for _ in pending:
                while True:
                    try:
                        yield results.get(timeout=0.05)
                        break
                    except queue.Empty:
                        yield None
        finally:
            control.cancelled = True
