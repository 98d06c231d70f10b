"""What the user's choices give, worked out off the GUI thread. Nothing here touches Qt."""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from pathlib import Path

from shrinklab.sdk import Dataset, Input, InputError, Plot
from shrinklab.ui.importing.choices import Choices, guess
from shrinklab.ui.importing.sketches import Overview, overview, sketch_rows, sketch_target, sketch_whole
from shrinklab.workspace.reading import ImportOptions, load_inputs
from shrinklab.workspace.reading.documents import Document, Part, Pasted, split_source
from shrinklab.workspace.reading.inputs import drop_incomplete
from shrinklab.workspace.reading.roles import VECTORS, shaped


@dataclass(frozen=True)
class Imported:
    dataset: Dataset
    role: str | None
    """The model's input that it is meant for."""


@dataclass(eq=False)
class Draft:
    """It is filled in as far as the work got, so that an error still shows what was understood."""

    choices: Choices
    format: str = ""
    variables: Mapping[str, tuple[int, ...] | None] = field(default_factory=dict)
    overview: Overview | None = None
    imported: list[Imported] = field(default_factory=list)
    rows_plot: Plot | None = None
    side_plot: Plot | None = None
    """The target's classes or values, or the whole that the rows were cut from."""
    notes: list[str] = field(default_factory=list)
    warning: str = ""
    """Why the model would refuse the data. It can be imported all the same."""
    error: str = ""


class Attempt:
    """The link between one piece of background work and the dialog."""

    def __init__(self) -> None:
        self.share = 0.0
        self.cancelled = False

    def report(self, share: float) -> None:
        if self.cancelled:
            raise CancelledError
        self.share = share


class Drafter:
    """Keeps the parsed file, so that choosing columns and roles does not read it again."""

    def __init__(self, source: Path | str | Pasted, roles: Sequence[Input]) -> None:
        self._source, self._roles = source, {spec.role: spec for spec in roles}
        self._document: Document | None = None
        self._lock = threading.Lock()

    def draft(self, choices: Choices, attempt: Attempt) -> Draft:
        draft = Draft(choices)
        with self._lock:
            attempt.report(0)
            try:
                self._fill(draft, attempt)
            except InputError as error:
                draft.error, draft.imported = str(error), []
        return draft

    def _fill(self, draft: Draft, attempt: Attempt) -> None:
        choices = draft.choices
        if self._document is None or self._document.options.parsing() != choices.options.parsing():
            self._document = None
            self._document = self._open(choices.options, attempt)
        document = self._document
        document.progress = attempt.report
        draft.format = document.format
        draft.variables = {name: variable.shape for name, variable in document.contents.variables.items()}
        variable = choices.variable or document.candidates(vector=False)[0]
        draft.choices = replace(choices, variable=variable)
        if choices.picks is None:
            draft.choices = guess(document, variable, choices.options, list(self._roles.values()))
        picks = draft.choices.picks or {}
        titles = {part.column: self._roles[role].title for role, part in picks.items() if part.column}
        draft.overview = overview(document.table(variable), draft.choices.options, titles)

        main, others = self._datasets(document, Part(variable), draft.choices, attempt)
        role = draft.choices.role
        draft.imported = [
            Imported(main, role),
            *(Imported(data, key or None) for key, data in others.items()),
        ]
        draft.notes = list(dict.fromkeys(note for item in draft.imported for note in item.dataset.notes))
        attempt.report(1)
        targets = [
            data for key, data in others.items() if self._roles[key].kind == "labels" and key != "groups"
        ]
        if main.p == 1 and (main.classes or role is None or self._roles[role].kind in VECTORS):
            targets = [main]
        else:
            draft.rows_plot = sketch_rows(main, next(iter(targets), None))
        if main.cut:
            draft.side_plot = sketch_whole(main, document.table(variable))
        elif targets:
            draft.side_plot = sketch_target(targets[0])
        try:
            load_inputs(list(self._roles.values()), {i.role: i.dataset for i in draft.imported if i.role})
        except InputError as error:
            draft.warning = str(error)

    def _open(self, options: ImportOptions, attempt: Attempt) -> Document:
        place = self._source if isinstance(self._source, Pasted) else split_source(self._source)[0]
        return Document(place, options, attempt.report)

    def _datasets(
        self, document: Document, whole: Part, choices: Choices, attempt: Attempt
    ) -> tuple[Dataset, dict[str, Dataset]]:
        picks, options = choices.picks or {}, choices.options
        plain = ImportOptions(**options.parsing())
        others = {}
        for role, part in picks.items():
            # Which way round the samples lie was said only of the main variable.
            turned = part.column is None and plain.transpose
            source = self._open(plain.but(transpose=False), attempt) if turned else document
            dataset = source.dataset(part, plain.but(transpose=False) if turned else plain)
            is_vector = self._roles[role].kind in VECTORS
            others[role] = shaped(dataset, self._roles[role], None) if is_vector else dataset
        taken = [part.column for part in picks.values() if part.column]
        main = document.dataset(whole, options.but(drop=(*options.drop, *taken), missing="keep"))
        if options.missing == "drop":
            linked = {role: data for role, data in others.items() if data.n == main.n and data.p == 1}
            main, *rest = drop_incomplete([main, *linked.values()])
            others |= zip(linked, rest, strict=True)
        return main, others
