"""The queue of background work. Its owner polls it; nothing here calls back into a window."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Literal

from shrinklab.sdk import InputError, Model, Preset
from shrinklab.workspace import devices
from shrinklab.workspace.control import Cancelled, Control, Failure
from shrinklab.workspace.plugins import registry
from shrinklab.workspace.recording import Recording
from shrinklab.workspace.requests import Request, prepare
from shrinklab.workspace.running import execute
from shrinklab.workspace.runs import Run
from shrinklab.workspace.sweeping import run_sweep
from shrinklab.workspace.sweeps import Sweep, plan_sweep

State = Literal["queued", "running", "finished", "failed", "cancelled"]
Kind = Literal["run", "sweep", "preview", "chore"]


class Task(Control):
    """One piece of work. Any thread may read it, stop it or cancel it."""

    def __init__(self, title: str, kind: Kind) -> None:
        super().__init__()
        self.title = title
        self.kind = kind
        self.state: State = "queued"
        self.result: Any = None
        """A Run, a chore's value, or a Sweep, which keeps its finished points however it ended."""
        self.failure: Failure | None = None
        self.recording: Recording | None = None
        self._seen: tuple[int, Run] | None = None

    @property
    def live(self) -> Run | Sweep | None:
        """What there is to show now: the same object until something changes."""
        recording = self.recording
        if recording is None:
            return self.result if self.kind != "chore" else None
        if self._seen is None or self._seen[0] != recording.revision:
            self._seen = (recording.revision, recording.snapshot())
        return self._seen[1]

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")

    def stop(self) -> None:
        """End early and keep the result so far."""
        self.stopping = True
        self.cancelled |= self.state == "queued"

    def cancel(self) -> None:
        self.cancelled = True


class JobQueue:
    """One worker thread for each device, one for previews, and one for chores such as saving."""

    def __init__(self, on_checkpoint: Callable[[Run], None] | None = None) -> None:
        self._on_checkpoint = on_checkpoint
        self._lock = threading.Lock()
        self._workers: dict[object, ThreadPoolExecutor] = {}
        self._closed = False
        self.tasks: list[Task] = []
        """Those that `collect` has not handed over yet, oldest first."""

    def run(
        self, model: str, sources: Mapping[str, Any], params: Mapping[str, Any], device: str | None
    ) -> Task:
        task = Task(model, "run")

        def route() -> None:
            request = prepare(model, sources, params, device=device)
            task.title = request.title
            self._forward(task, _lane(request.model, device), lambda: self._execute(task, request))

        return self._begin(task, "routing", route, last=False)

    def preview(
        self, model: str, sources: Mapping[str, Any], params: Mapping[str, Any], device: str | None
    ) -> Task:
        """A run that waits behind no job and cancels the previews before it."""
        for earlier in self.tasks:
            if earlier.kind == "preview":
                earlier.cancel()
        task = Task(model, "preview")
        return self._begin(
            task, "previews", lambda: self._execute(task, prepare(model, sources, params, device=device))
        )

    def sweep(
        self,
        model: str,
        sources: Mapping[str, Any],
        params: Mapping[str, Any],
        device: str | None,
        *,
        vary: Mapping[str, Sequence[Any]],
        repeats: int = 1,
        keep_arrays: bool = False,
        preset: Preset | None = None,
        scheduler: str | None = None,
    ) -> Task:
        task = Task(model, "sweep")

        def route() -> None:
            request = prepare(model, sources, params, device=device)
            self._route_sweep(
                task, plan_sweep(request, vary, repeats, keep_arrays, preset), device, scheduler
            )

        return self._begin(task, "routing", route, last=False)

    def resume(self, sweep: Sweep, device: str | None, scheduler: str | None = None) -> Task:
        task = Task(sweep.title, "sweep")
        return self._begin(
            task, "routing", lambda: self._route_sweep(task, sweep, device, scheduler), last=False
        )

    def chore(self, title: str, work: Callable[[Task], Any], lane: str = "chores") -> Task:
        """Anything else that must not hold up the window. Chores of one lane run in order."""
        task = Task(title, "chore")
        return self._begin(task, lane, lambda: work(task))

    def warm_up(self, models: Sequence[Model[Any]], device: str | None) -> None:
        """Test the device and build the models' kernels, giving way as soon as there is real work."""

        def build(model: Model[Any]) -> None:
            # A run reports the same fault, where the user can act on it.
            with suppress(Exception):
                if model.warm_up and not any(task.kind != "chore" for task in self.tasks):
                    opened = devices.choose(device, model.prefers_cpu).open()
                    with opened.scope():
                        model.warm_up(opened)

        for model in models:
            self._submit("builds", build, model)

    def collect(self) -> list[Task]:
        """Hand over the tasks that have ended. A cancelled run has no result, however far it got."""
        ended = [task for task in self.tasks if task.ended or (task.cancelled and task.state == "queued")]
        self.tasks = [task for task in self.tasks if task not in ended]
        for task in ended:
            if task.cancelled and (task.kind != "chore" or task.state == "queued"):
                task.state = "cancelled"
                task.result = task.result if task.kind == "sweep" else None
        return ended

    def close(self) -> None:
        """Cancel all runs and wait for the threads. Chores, such as a save, are finished first."""
        for task in self.tasks:
            if task.kind != "chore":
                task.cancel()
        with self._lock:
            self._closed = True
        for lane, worker in self._workers.items():
            worker.shutdown(cancel_futures=lane == "builds")

    def _submit(self, lane: object, function: Callable[..., None], *arguments: Any) -> None:
        with self._lock:
            if not self._closed:
                if lane not in self._workers:
                    self._workers[lane] = ThreadPoolExecutor(1, f"shrinklab-{lane}")
                self._workers[lane].submit(function, *arguments)

    def _begin(self, task: Task, lane: str, work: Callable[[], Any], last: bool = True) -> Task:
        self.tasks = [*self.tasks, task]
        self._forward(task, lane, work, last)
        return task

    def _forward(self, task: Task, lane: object, work: Callable[[], Any], last: bool = True) -> None:
        self._submit(lane, _perform, task, work, last)

    def _execute(self, task: Task, request: Request) -> Run:
        task.recording = Recording(request)
        preview = task.kind == "preview"
        keep = None if preview else self._on_checkpoint
        return execute(request, task, task.recording, preview=preview, on_checkpoint=keep)

    def _route_sweep(self, task: Task, sweep: Sweep, device: str | None, scheduler: str | None) -> None:
        def publish(grown: Sweep) -> None:
            _ = grown.plots  # Worked out here, so that the window's thread need not.
            task.result = grown

        def work() -> Any:
            run_sweep(sweep, task, publish, device=device, scheduler=scheduler)
            return task.result

        task.title = sweep.title
        lane = "cluster" if scheduler else _lane(registry().model(sweep.model), device)
        self._forward(task, lane, work)


def _lane(model: Model[Any], device: str | None) -> object:
    try:
        return devices.choose(device, model.prefers_cpu).info.index
    except InputError:
        # The model may need no device; if it does, it fails with this same message.
        return "host"


def _perform(task: Task, work: Callable[[], Any], last: bool) -> None:
    """Do one stage of a task; only the `last` one runs and finishes it."""
    state: State = "finished"
    try:
        if last and not task.cancelled:
            task.state = "running"
        task.check()
        result = work()
        if not last:
            return
        task.result = result
    except Cancelled:
        state = "cancelled"
    except (Exception, SystemExit) as error:
        task.failure, state = Failure.of(error), "failed"
    task.recording = None
    task.state = state
