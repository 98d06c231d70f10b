"""The user's work: data sets, runs and sweeps, with their labels and an undo history."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from shrinklab.sdk import Dataset, InputError
from shrinklab.workspace.runs import Run, now
from shrinklab.workspace.sweeps import Sweep

Item = Run | Sweep


@dataclass(frozen=True)
class Label:
    """What the user may change about a run or a sweep."""

    number: int
    title: str
    comment: str = ""
    views: Mapping[str, Any] = field(default_factory=dict)
    """The state of each plot's view, as JSON values."""
    edited: str = ""
    """When the title or comment last changed. Of two windows' labels, the later is kept."""


@dataclass(frozen=True, eq=False)
class Contents:
    """A session at one moment. It never changes, so other threads can save it."""

    datasets: tuple[Dataset, ...] = ()
    items: Mapping[str, Item] = field(default_factory=dict)
    labels: Mapping[str, Label] = field(default_factory=dict)
    deleted: frozenset[str | Dataset] = frozenset()
    """What the user removed. Saving keeps everything else that it finds in the file."""

    def with_item(self, item: Item, label: Label | None = None) -> "Contents":
        """Add `item`, or replace the one with its id; its inputs join the data sets."""
        if label is None:
            label = self.labels.get(item.id) or Label(self.next_number, item.title)
        added = self
        for data in item.inputs.values():
            added = added if data in self.deleted else added.with_dataset(data)
        items, labels = {**self.items, item.id: item}, {**self.labels, item.id: label}
        return replace(added, items=items, labels=labels, deleted=self.deleted - {item.id})

    def with_dataset(self, data: Dataset, even_if_alike: bool = False) -> "Contents":
        """A role may reshape a listed data set, which gives another object with its name and origin."""
        for listed in self.datasets:
            alike = data.origin is not None and (listed.name, listed.origin) == (data.name, data.origin)
            if listed is data or (alike and not even_if_alike):
                return self
        return replace(self, datasets=(*self.datasets, data), deleted=self.deleted - {data})

    def without(self, thing: Item | Dataset) -> "Contents":
        if isinstance(thing, Dataset):
            kept = tuple(data for data in self.datasets if data is not thing)
            return replace(self, datasets=kept, deleted=self.deleted | {thing})
        items = {key: item for key, item in self.items.items() if key != thing.id}
        return replace(self, items=items, deleted=self.deleted | {thing.id})

    @property
    def next_number(self) -> int:
        return 1 + max((label.number for label in self.labels.values()), default=0)


@dataclass(frozen=True)
class _Removal:
    things: tuple[Item | Dataset, ...]
    text: str = "Delete"

    def do(self, contents: Contents) -> Contents:
        for thing in self.things:
            contents = contents.without(thing)
        return contents

    def undo(self, contents: Contents) -> Contents:
        for thing in self.things:
            is_data = isinstance(thing, Dataset)
            contents = contents.with_dataset(thing, True) if is_data else contents.with_item(thing)  # type: ignore[arg-type]
        return contents


@dataclass(frozen=True)
class _Relabelling:
    key: str
    before: Mapping[str, Any]
    after: Mapping[str, Any]
    text: str

    def do(self, contents: Contents) -> Contents:
        return _relabelled(contents, self.key, **self.after, edited=now())

    def undo(self, contents: Contents) -> Contents:
        return _relabelled(contents, self.key, **self.before, edited=now())


def _relabelled(contents: Contents, key: str, **changes: Any) -> Contents:
    return replace(contents, labels={**contents.labels, key: replace(contents.labels[key], **changes)})


class Session:
    """Changed by one thread only; hand `contents` to the others."""

    def __init__(
        self, contents: Contents | None = None, path: Path | None = None, problems: tuple[str, ...] = ()
    ) -> None:
        self.contents = contents or Contents()
        self.path = path
        self.problems = problems
        """What could not be read from a damaged file."""
        self.saved = self.contents if path else Contents()
        self._done: list[_Removal | _Relabelling] = []
        self._undone: list[_Removal | _Relabelling] = []

    @property
    def datasets(self) -> tuple[Dataset, ...]:
        return self.contents.datasets

    @property
    def items(self) -> list[Item]:
        """Runs and sweeps, oldest first."""
        return sorted(self.contents.items.values(), key=lambda item: (self.label(item).number, item.created))

    @property
    def runs(self) -> list[Run]:
        """Every run, those of sweeps included."""
        return [run for item in self.items for run in (item.runs if isinstance(item, Sweep) else [item])]

    @property
    def sweeps(self) -> list[Sweep]:
        return [item for item in self.items if isinstance(item, Sweep)]

    def label(self, item: Item) -> Label:
        """A sweep's point has the number 0."""
        return self.contents.labels.get(item.id) or Label(0, item.title)

    def find(self, key: str) -> Item:
        """By id, or by the number that the window shows."""
        runs = self.runs
        for item in (*self.items, *runs, *(earlier for run in runs for earlier in run.runs.values())):
            if key in (item.id, str(self.label(item).number or item.id)):
                return item
        known = ", ".join(f"{self.label(item).number} ({item.id})" for item in self.items[:20])
        raise InputError(f"The session has no run '{key}'. Its runs are: {known or 'none'}.")

    def run(self, key: str | int | None = None) -> Run:
        """The run with this id or number; by default the latest."""
        if not self.runs:
            raise InputError("The session has no runs.")
        found = self.runs[-1] if key is None else self.find(str(key))
        if isinstance(found, Sweep):
            raise InputError(f"'{key}' is a sweep. Name one of its runs by id.")
        return found

    @property
    def modified(self) -> bool:
        """Whether closing would lose work. Zooming a plot does not count."""

        def essence(contents: Contents) -> object:
            labels = [contents.labels[key] for key in sorted(contents.items)]
            return set(contents.datasets), contents.items, [(each.title, each.comment) for each in labels]

        return self.contents is not self.saved and essence(self.contents) != essence(self.saved)

    def mark_saved(self, contents: Contents, path: Path) -> None:
        self.saved, self.path = contents, path

    def add(self, thing: Item | Dataset) -> None:
        if isinstance(thing, Dataset):
            self.contents = self.contents.with_dataset(thing, even_if_alike=True)
        else:
            self.contents = self.contents.with_item(thing)

    def set_views(self, item: Item, views: Mapping[str, Any]) -> None:
        if item.id in self.contents.items:
            self.contents = _relabelled(self.contents, item.id, views=views)

    def delete(self, *things: Item | Dataset) -> None:
        self._edit(_Removal(things))

    def rename(self, item: Item, title: str) -> None:
        self._edit(_Relabelling(item.id, {"title": self.label(item).title}, {"title": title}, "Rename"))

    def comment(self, item: Item, text: str) -> None:
        self._edit(_Relabelling(item.id, {"comment": self.label(item).comment}, {"comment": text}, "Comment"))

    @property
    def undo_text(self) -> str | None:
        return self._done[-1].text if self._done else None

    @property
    def redo_text(self) -> str | None:
        return self._undone[-1].text if self._undone else None

    def undo(self) -> None:
        if self._done:
            self._undone.append(self._done.pop())
            self.contents = self._undone[-1].undo(self.contents)

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._undone.pop())
            self.contents = self._done[-1].do(self.contents)

    def _edit(self, edit: _Removal | _Relabelling) -> None:
        self._undone = [edit]
        self.redo()
