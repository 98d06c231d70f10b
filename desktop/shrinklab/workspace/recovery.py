"""Keeping unsaved work on the disk, so that the next launch can offer it back after a crash.

Each window has a folder, and holds a lock on it while it lives. Every data set, run and sweep is a small
session file of its own there, so that a new run costs one write.
"""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from shrinklab.workspace.background import BackgroundWriter
from shrinklab.workspace.files import home
from shrinklab.workspace.runs import Run, new_id
from shrinklab.workspace.session import Contents, Item, Session
from shrinklab.workspace.sweeps import Sweep


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / "owner.lock", timeout=0, thread_local=False)


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.h5"))


def _points(thing: object) -> dict[str, Run]:
    """A sweep's points share its file, or restoring would hold a thousand files open."""
    return {f"runs/{run.id}": run for run in thing.runs} if isinstance(thing, Sweep) else {}


def abandoned() -> list[Path]:
    """The folders of windows that ended without closing, and that hold work."""
    found = []
    for folder in sorted((home() / "recovery").glob("*")):
        try:
            with _lock(folder):
                found += [folder] if _files(folder) else []
        except (Timeout, OSError):
            continue
    return found


def restore(folders: Iterable[Path]) -> Session:
    """The work in `folders`, as an unsaved session."""
    from shrinklab.workspace.storage.loader import read_files
    from shrinklab.workspace.storage.sessions import merged

    contents, problems = Contents(), []
    for folder in folders:
        found, lost = read_files(_files(folder))
        contents = merged(contents, found)
        problems += lost
    return Session(contents, None, tuple(problems))


def discard(folders: Iterable[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


class Recovery:
    """Mirrors a session's unsaved work. Its methods return at once; the writing is in the background."""

    def __init__(self) -> None:
        self._folder = home() / "recovery" / new_id()
        self._owner = _lock(self._folder)
        self._writer = BackgroundWriter()
        self._unsaved = Contents()
        self._checkpoints: dict[str, Run] = {}
        self._written: dict[str, object] = {}
        self._adopted: list[Path] = []

    @property
    def error(self) -> Exception | None:
        """Why the latest write failed, if it did."""
        return self._writer.error

    def follow(self, session: Session, live: Sequence[Item] = ()) -> None:
        """Call after each change. `live` is what is still running; other checkpoints are dropped."""
        now, saved = session.contents, session.saved
        items = {
            key: item
            for key, item in now.items.items()
            if item is not saved.items.get(key) or now.labels[key].edited != saved.labels[key].edited
        }
        unsaved = Contents(
            tuple(data for data in now.datasets if data not in saved.datasets), items, now.labels
        )
        for item in live:
            unsaved = unsaved if isinstance(item, Run) else unsaved.with_item(item)
        for key in self._checkpoints.copy().keys() - {item.id for item in live}:
            del self._checkpoints[key]
        self._unsaved = unsaved
        self._writer.put("mirror", self._mirror)

    def checkpoint(self, run: Run) -> None:
        """For worker threads: keep the state of a run that has not ended."""
        note = "This is the last checkpoint of a run that was interrupted."
        self._checkpoints[run.id] = replace(run, remarks=(*run.remarks, note))
        self._writer.put("mirror", self._mirror)

    def adopt(self, folders: Iterable[Path]) -> None:
        """After `follow` has seen their restored work: remove `folders` once it is written here."""
        self._adopted += folders
        self._writer.put("mirror", self._mirror)

    def close(self) -> None:
        """On a clean exit, when the user has saved or discarded the work."""
        self._writer.close(finish=False)
        self._owner.release(force=True)
        discard([self._folder, *self._adopted])

    def _mirror(self) -> None:
        adopted, contents = list(self._adopted), self._unsaved
        for run in self._checkpoints.copy().values():
            contents = contents if run.id in contents.items else contents.with_item(run)
        if not (contents.items or contents.datasets or self._written):
            return
        from shrinklab.workspace.storage.writer import everything_in, write_file

        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._owner.acquire()
        things = everything_in(contents)
        parts = {key: _points(thing) for key, thing in things.items()}
        for key in {key for points in parts.values() for key in points}:
            del things[key]
        # What is referred to is written before what refers to it.
        for key, thing in reversed(things.items()):
            name = key.partition("/")[2]
            label = contents.labels[name] if name in contents.items else None
            state = (thing, label and (label.number, label.edited), thing in contents.datasets)
            if self._written.get(key) != state:
                write_file(self._path(key), {key: thing, **parts[key]}, contents)
                self._written[key] = state
        for key in self._written.keys() - things.keys():
            self._path(key).unlink(missing_ok=True)
            del self._written[key]
        discard(adopted)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key.replace('/', '-')}.h5"
