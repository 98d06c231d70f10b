"""Opening and saving whole sessions. Saving adds to what the file holds, so no one's runs are lost."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from shrinklab.sdk import Dataset, InputError
from shrinklab.workspace.files import remove_drafts, write_errors
from shrinklab.workspace.session import Contents, Item, Session
from shrinklab.workspace.storage.container import is_session
from shrinklab.workspace.storage.identity import dataset_id
from shrinklab.workspace.storage.loader import read_files
from shrinklab.workspace.storage.writer import Thing, everything_in, key_of, write_file
from shrinklab.workspace.sweeps import Sweep

_LOCK_SECONDS = 120


def open_session(path: Path) -> Session:
    """A damaged session comes without a `path`, so that saving it asks for a new name."""
    contents, problems = read_files([path])
    return Session(contents, None if problems else path, tuple(problems))


def stored_dataset(path: Path, key: str) -> Dataset | None:
    """The data set with this id, if `path` is a session that has it."""
    found = everything_in(open_session(path).contents).get(f"datasets/{key}") if is_session(path) else None
    return found if isinstance(found, Dataset) else None


def find_sweep(path: Path, plan: Sweep) -> Sweep | None:
    """The sweep in `path` that runs the same points on the same data as `plan`."""

    def essence(sweep: Sweep) -> object:
        given: dict[str, Thing] = {**sweep.inputs, **sweep.input_runs}
        inputs = {role: key_of(thing) for role, thing in given.items()}
        return sweep.model, sweep.params, list(sweep.vary.items()), sweep.repeats, sweep.keep_arrays, inputs

    stored = _read_whole(path, {}).items.values()
    return next((each for each in stored if isinstance(each, Sweep) and essence(each) == essence(plan)), None)


def check_target(path: Path) -> None:
    """Refuse now what a save to `path` would refuse after the work is done."""
    _check_place(path)
    _read_whole(path, {})


def _check_place(path: Path) -> None:
    folder = path.resolve().parent
    if not folder.is_dir():
        raise InputError(f"Could not write {path}: the folder {path.parent} does not exist.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"Could not write {path}: its folder is read-only.")
    if _is_taken(path):
        if not is_session(path):
            raise InputError(f"{path} exists and is not a Shrinklab session. Choose another name.")
        if not os.access(path, os.W_OK):
            raise InputError(f"Could not write {path}: it is read-only.")


def add_to_session(path: Path, items: Iterable[Item]) -> None:
    new = list(items)

    def add(stored: Contents) -> Contents:
        for item in new:
            stored = stored.with_item(_united(item, stored.items.get(item.id)))
        return stored

    _update(path, everything_in(Contents(items={item.id: item for item in new})), add)


def save_session(contents: Contents, path: Path) -> None:
    """Write `contents`, with whatever else the file holds and the user has not deleted."""
    _update(path, everything_in(contents), lambda stored: merged(contents, stored))


def merged(mine: Contents, theirs: Contents) -> Contents:
    """Where both have an item, the label edited last wins."""
    settled = {dataset_id(data) for data in (*mine.datasets, *mine.deleted) if isinstance(data, Dataset)}
    extra = tuple(data for data in theirs.datasets if dataset_id(data) not in settled)
    items, labels = dict(mine.items), {key: mine.labels[key] for key in mine.items}
    numbers = {label.number for label in labels.values()}
    for key, item in theirs.items.items():
        label = theirs.labels[key]
        if key in items:
            items[key] = _united(items[key], item)
            if label.edited > labels[key].edited:
                labels[key] = replace(label, number=labels[key].number)
        elif key not in mine.deleted:
            number = max(*numbers, theirs.next_number - 1) + 1 if label.number in numbers else label.number
            items[key], labels[key] = item, replace(label, number=number)
            numbers.add(number)
    return Contents((*mine.datasets, *extra), items, labels)


def _united(mine: Item, theirs: Item | None) -> Item:
    if not isinstance(mine, Sweep) or not isinstance(theirs, Sweep):
        return mine
    points = {**theirs.points, **mine.points}
    failures = {index: cause for index, cause in mine.failures.items() if index not in points}
    return replace(mine, points=points, failures=failures)


def _is_taken(path: Path) -> bool:
    """An empty file, as temporary-file functions leave, holds nothing to lose."""
    return path.exists() and (not path.is_file() or path.stat().st_size > 0)


def _read_whole(path: Path, known: Mapping[str, Thing]) -> Contents:
    if not _is_taken(path):
        return Contents()
    stored, problems = read_files([path], known)
    if problems:
        raise InputError(f"{path} is damaged, so it is left as it is. {problems[0]} Save under another name.")
    return stored


def _update(path: Path, known: Mapping[str, Thing], change: Callable[[Contents], Contents]) -> None:
    _check_place(path)
    with write_errors(path), _alone(path.resolve()):
        contents = change(_read_whole(path, known))
        write_file(path, everything_in(contents), contents)


@contextmanager
def _alone(path: Path) -> Iterator[None]:
    """Take turns with the other programs that save to `path`."""
    marker = path.with_name(f".{path.name}.lock")
    try:
        turn = FileLock(marker).acquire(_LOCK_SECONDS)
    except Timeout:
        raise InputError(f"Another program is still saving {path}. Try again in a moment.") from None
    with turn:
        try:
            remove_drafts(path)
            yield
        finally:
            # Safe while it is held: filelock starts again if its file has gone. Windows refuses, harmlessly.
            with suppress(OSError):
                marker.unlink()
