"""New, open, save and recover, none of which loses work without asking."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from shrinklab.ui import choosing
from shrinklab.ui.background import in_background
from shrinklab.ui.labels import ask, warn
from shrinklab.ui.settings import add_recent_file
from shrinklab.ui.workbench import Workbench
from shrinklab.workspace import recovery
from shrinklab.workspace.session import Contents, Session

_FILTER = "Shrinklab sessions (*.h5)"
_MOST_PROBLEMS = 8

Next = Callable[[], object]


class SessionCommands(QObject):
    opened = Signal()

    def __init__(self, window: QWidget, bench: Workbench) -> None:
        super().__init__(window)
        self._window, self._bench = window, bench
        self._when_idle: Next | None = None
        bench.progressed.connect(self._go_on)

    @property
    def name(self) -> str:
        return path.name if (path := self._bench.session.path) else "Untitled"

    @property
    def at_risk(self) -> bool:
        return self._bench.session.modified or bool(self._bench.active)

    def new(self) -> None:
        self.leave(lambda: self._adopt(Session()))

    def choose_and_open(self) -> None:
        for path in choosing.open_files(self._window, "Open a session", f"{_FILTER};;All files (*)")[:1]:
            self.open(path)

    def open(self, path: Path) -> None:
        def read() -> None:
            left = self._bench.session.contents
            self._bench.chore(f"Opening {path.name}", lambda _: _read(path), partial(land, left))

        def land(left: Contents, session: Session) -> None:
            if session.path:
                add_recent_file(path)
            self._bench.log(f"Opened {path}.")
            # Work done while the file was being read has not been asked about.
            if self._bench.session.contents is left and all(job.cancelled for job in self._bench.active):
                self._adopt(session)
            else:
                self.leave(lambda: self._adopt(session))

        self.leave(read)

    def save(self, then: Next | None = None) -> None:
        if path := self._bench.session.path:
            self._write(path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Next | None = None) -> None:
        title = "Save the session (an existing session is added to)"
        name = self.name if self._bench.session.path else "session.h5"
        if path := choosing.save_file(self._window, title, name, _FILTER, replaces=False):
            self._write(path, then)

    def leave(self, then: Next) -> None:
        """Call `then` once the user has saved or given up whatever is not saved."""
        running = self._bench.active

        def stop_and_save() -> None:
            for task in self._bench.active:
                task.stop()
            self._when_idle = lambda: self.save(then)
            self._go_on()

        def discard() -> None:
            self._bench.cancel_all()
            then()

        if running:
            text = "A job is still running." if len(running) == 1 else f"{len(running)} jobs are unfinished."
            details = "Stopping keeps the results so far, and saves them with the session."
            ask(self._window, text, details, {"Stop and save": stop_and_save, "Don't save": discard})
        elif self._bench.session.modified:
            choices: dict[str, Next] = {"Save": lambda: self.save(then), "Don't save": then}
            ask(self._window, f"Save the changes to {self.name}?", "Otherwise they are lost.", choices)
        else:
            then()

    def offer_recovery(self) -> None:
        def offer(folders: list[Path]) -> None:
            def land(found: Session) -> None:
                self._bench.edit(lambda session: _add_all(session, found))
                self._bench.recovery.adopt(folders if not found.problems else [])
                self._bench.log("Recovered the unsaved work. Save it to keep it.")
                self._report(found)
                self.opened.emit()

            if folders:
                choices: dict[str, Next] = {
                    "Recover": lambda: self._bench.chore(
                        "Recovering", lambda _: _drawn(recovery.restore(folders)), land
                    ),
                    "Discard": lambda: self._bench.chore("Discarding", lambda _: recovery.discard(folders)),
                }
                text = "Shrinklab ended with work that was not saved."
                ask(self._window, text, "Recover it? Cancel keeps it for the next launch.", choices)

        in_background(self, recovery.abandoned, offer)

    def _go_on(self) -> None:
        if self._when_idle and not self._bench.active:
            then, self._when_idle = self._when_idle, None
            then()

    def _write(self, path: Path, then: Next | None) -> None:
        session = self._bench.session
        contents = session.contents

        def land(_: None) -> None:
            add_recent_file(path)
            self._bench.log(f"Saved {path}.")
            self._bench.edit(lambda _: session.mark_saved(contents, path))
            if then:
                self.leave(then)

        self._bench.chore(f"Saving {path.name}", lambda _: _save(contents, path), land)

    def _adopt(self, session: Session) -> None:
        self._bench.set_session(session)
        self._report(session)
        self.opened.emit()

    def _report(self, session: Session) -> None:
        for problem in session.problems:
            self._bench.log(problem, error=True)
        if session.problems:
            text = "The file is damaged, and is left as it is. Save what could be read under a new name."
            warn(self._window, text, "\n".join(session.problems[:_MOST_PROBLEMS]))


def _add_all(session: Session, found: Session) -> None:
    """Recovered work joins whatever was opened or run meanwhile."""
    for data in found.datasets:
        session.contents = session.contents.with_dataset(data)
    for item in found.items:
        label = found.label(item)
        taken = {each.number for key, each in session.contents.labels.items() if key != item.id}
        free = replace(label, number=session.contents.next_number) if label.number in taken else label
        session.contents = session.contents.with_item(item, free)


def _read(path: Path) -> Session:
    from shrinklab.workspace.storage import open_session

    return _drawn(open_session(path))


def _drawn(session: Session) -> Session:
    """Works out the sweeps' plots, so that the window's thread need not."""
    for sweep in session.sweeps:
        _ = sweep.plots
    return session


def _save(contents: Contents, path: Path) -> None:
    from shrinklab.workspace.storage import save_session

    save_session(contents, path)
