"""The session and the queue as the widgets see them: polled on a timer, and announced by signals."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from shrinklab.sdk import Dataset, Model
from shrinklab.ui import wording
from shrinklab.ui.orders import Order
from shrinklab.workspace.control import Failure
from shrinklab.workspace.jobs import JobQueue, Task
from shrinklab.workspace.plugins import Registry
from shrinklab.workspace.recovery import Recovery
from shrinklab.workspace.session import Item, Session
from shrinklab.workspace.sweeps import Sweep

_POLL_MS = 25
_PROGRESS_SECONDS = 0.2
_PREVIEW_GRACE_SECONDS = 0.5


@dataclass(frozen=True)
class Row:
    """A line in the list of runs: a stored item, a job, or a stored sweep that is being resumed."""

    key: str
    title: str
    number: int = 0
    stored: Item | None = None
    task: Task | None = None
    comment: str = ""

    @property
    def item(self) -> Item | None:
        return (self.task.live if self.task else None) or self.stored

    @property
    def name(self) -> str:
        return f"{self.number}. {self.title}" if self.number else self.title


class Workbench(QObject):
    changed = Signal()
    """The data sets, the rows or their labels have changed."""
    progressed = Signal()
    started = Signal(str)
    ended = Signal(str, object)
    """The key that a job's row had, and its task."""
    previewed = Signal(object)
    models_changed = Signal()
    logged = Signal(str, bool)
    refused = Signal(str, str)
    """Something failed that has no row to say so: what was tried, and why not."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.session = Session()
        self.registry = Registry(())
        self.device: str | None = None
        self.recovery = Recovery()
        self.queue = JobQueue(self.recovery.checkpoint)
        self.jobs: dict[str, Task] = {}
        """Runs and sweeps under way, and those that have just failed, by their rows' keys."""
        self._rows: dict[str, Row] = {}
        self._listed: object = None
        self._chores: dict[Task, Callable[[Task], object]] = {}
        self._keys = (f"job-{count}" for count in itertools.count())
        self._preview: Task | None = None
        self._next_preview: Order | None = None
        self._preview_began = self._progress_shown = 0.0
        self._recovery_error = ""
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)
        self.changed.connect(self._keep_safe)

    @property
    def rows(self) -> dict[str, Row]:
        """Newest first."""
        state = (self.session.contents, [(key, task, task.title) for key, task in self.jobs.items()])
        if state != self._listed:
            rows = {}
            for item in self.session.items:
                label = self.session.label(item)
                rows[item.id] = Row(
                    item.id, label.title, label.number, item, self.jobs.get(item.id), label.comment
                )
            for key, task in self.jobs.items():
                rows.setdefault(key, Row(key, self.title(task), task=task))
            self._listed, self._rows = state, dict(reversed(rows.items()))
        return self._rows

    @property
    def active(self) -> list[Task]:
        return [task for task in self.queue.tasks if task in self.jobs.values()]

    def title(self, task: Task) -> str:
        """Until its inputs are loaded, a job has only its model's name."""
        model = self.registry.models.get(task.title)
        return model.title if model else task.title

    def model_of(self, item: Item | None) -> Model[Any] | None:
        return self.registry.models.get(item.model) if item else None

    def log(self, text: str, error: bool = False) -> None:
        self.logged.emit(text, error)

    def set_registry(self, registry: Registry) -> None:
        self.registry = registry
        self.models_changed.emit()

    def set_session(self, session: Session) -> None:
        """Jobs of the session before are cancelled, and their results never land."""
        self.cancel_all()
        self.jobs.clear()
        self.end_previews()
        self.session = session
        self.changed.emit()

    def edit(self, change: Callable[[Session], object]) -> None:
        change(self.session)
        self.changed.emit()

    def add_data(self, data: Dataset) -> None:
        self.log(f"Imported {data.name}: {wording.description(data)}.")
        self.edit(lambda session: session.add(data))

    def start(self, order: Order) -> Task:
        what = (order.model, order.sources, order.params, self.device)
        if not order.vary:
            return self._follow(next(self._keys), self.queue.run(*what))
        task = self.queue.sweep(
            *what,
            vary=order.vary,
            repeats=order.repeats,
            keep_arrays=order.keep_arrays,
            preset=order.preset,
            scheduler=order.scheduler,
        )
        return self._follow(next(self._keys), task)

    def resume(self, sweep: Sweep, scheduler: str | None) -> None:
        self._follow(sweep.id, self.queue.resume(sweep, self.device, scheduler))

    def cancel_all(self) -> None:
        for task in self.active:
            task.cancel()

    def forget(self, key: str) -> None:
        """Take a failed job off the list."""
        del self.jobs[key]
        self.changed.emit()

    def preview(self, order: Order) -> None:
        """The preview under way gets a moment to finish, or a steady drag would never show any."""
        self._next_preview = order
        self._timer.start()
        self._poll()

    def end_previews(self) -> None:
        if self._preview:
            self._preview.cancel()
        self._preview = self._next_preview = None

    @property
    def previewing(self) -> bool:
        return bool(self._preview or self._next_preview)

    def chore(
        self,
        title: str,
        work: Callable[[Task], Any],
        done: Callable[[Any], object] | None = None,
        failed: Callable[[Failure], object] | None = None,
        lane: str = "chores",
    ) -> None:
        """Work that shows in the queue, and that closing the window waits for.

        It can be cancelled if it reports progress to its task.
        """

        def land(task: Task) -> None:
            if task.failure:
                self._report(task, task.failure)
                (failed or refuse)(task.failure)
            elif done and task.state == "finished":
                done(task.result)

        def refuse(failure: Failure) -> None:
            self.refused.emit(f"{title} failed.", failure.message)

        self._chores[self.queue.chore(title, work, lane)] = land
        self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        self.queue.close()
        self.recovery.close()

    def _follow(self, key: str, task: Task) -> Task:
        self.end_previews()
        self.jobs = {other: job for other, job in self.jobs.items() if job in self.active} | {key: task}
        self._timer.start()
        self.changed.emit()
        self.started.emit(key)
        return task

    def _poll(self) -> None:
        ended = self.queue.collect()
        for task in ended:
            if task in self._chores:
                self._chores.pop(task)(task)
            elif task is self._preview:
                self._preview = None
                self.previewed.emit(task)
            for key in [key for key, job in self.jobs.items() if job is task]:
                self._land(key, task)
        now = time.monotonic()
        if self._next_preview and (not self._preview or now > self._preview_began + _PREVIEW_GRACE_SECONDS):
            order, self._next_preview, self._preview_began = self._next_preview, None, now
            self._preview = self.queue.preview(order.model, order.sources, order.params, self.device)
        if ended or now > self._progress_shown + _PROGRESS_SECONDS:
            self._progress_shown = now
            if any(task.kind == "sweep" for task in self.active):
                self._keep_safe()
            self.progressed.emit()
        if not self.queue.tasks:
            self._timer.stop()

    def _land(self, key: str, task: Task) -> None:
        if task.result is not None:
            self.session.add(task.result)
        if task.result is not None or task.state != "failed" or key in self.session.contents.items:
            del self.jobs[key]
        if task.failure and task.state == "failed":
            self._report(task, task.failure)
            if key not in self.jobs:
                self.refused.emit(f"{task.title} could not go on.", task.failure.message)
        elif task.result is None:
            self.log(f"{self.title(task)} was cancelled.")
        else:
            self.log(f"{self.rows[task.result.id].name}: {wording.outcome(task.result)}.")
        self.ended.emit(key, task)
        self.changed.emit()

    def _report(self, task: Task, failure: Failure) -> None:
        self.log(f"{self.title(task)} failed. {failure.message}\n{failure.details}".strip(), error=True)

    def _keep_safe(self) -> None:
        self.recovery.follow(self.session, [item for task in self.active if (item := task.live)])
        error = str(self.recovery.error or "")
        if error and error != self._recovery_error:
            self.log(f"Work is not being kept for recovery, so save it soon. {error}", error=True)
        self._recovery_error = error
