"""Running one request on the calling thread."""

from collections.abc import Callable, Generator
from contextlib import ExitStack

from shrinklab.sdk import Checkpoint, Job, Note, Progress
from shrinklab.workspace.control import Control
from shrinklab.workspace.devices import Lease
from shrinklab.workspace.recording import Recording
from shrinklab.workspace.requests import Request
from shrinklab.workspace.runs import Run


def execute(
    request: Request,
    control: Control | None = None,
    recording: Recording | None = None,
    *,
    preview: bool = False,
    on_checkpoint: Callable[[Run], None] | None = None,
) -> Run:
    """Compute until the model ends or is stopped. A cancelled run raises Cancelled."""
    model = request.model
    watch = control or Control()
    recording = recording or Recording(request)
    with ExitStack() as scope:
        lease = Lease(scope, request.device, model.prefers_cpu)
        job = Job(request.params, request.inputs, request.runs, lease, lambda: watch.stopping, preview)
        updates = model.compute(job)
        try:
            for update in updates:
                watch.check()
                recording.device = lease.choice.name if lease.choice else ""
                if isinstance(update, Progress):
                    watch.report(update.fraction, update.text)
                else:
                    recording.add(update)
                if on_checkpoint is not None and isinstance(update, Checkpoint):
                    on_checkpoint(recording.snapshot("stopped"))
                if watch.stopping and not model.wraps_up:
                    break
        finally:
            if isinstance(updates, Generator):
                updates.close()
    watch.check()
    if watch.stopping:
        recording.add(Note("This run was stopped by hand before its end."))
    return recording.snapshot("stopped" if watch.stopping else "finished")
