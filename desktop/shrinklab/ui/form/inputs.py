"""Choosing the data, or the earlier run, that plays a role."""

from PySide6.QtCore import Signal

from shrinklab.sdk import Dataset, Input
from shrinklab.ui import wording
from shrinklab.ui.form.editors import ASIDE, Choice
from shrinklab.ui.orders import Source
from shrinklab.workspace.runs import Run
from shrinklab.workspace.session import Session

_IMPORT = object()


def suits(spec: Input, data: Dataset) -> bool:
    if spec.kind in ("column", "labels"):
        return 1 in (data.n, data.p) and (spec.kind == "labels" or data.classes is None)
    return spec.kind != "run" and data.classes is None


class InputChoice(Choice):
    edited = Signal()
    import_requested = Signal(object)

    def __init__(self, spec: Input) -> None:
        super().__init__(spec.title)
        self.spec = spec
        self.source: Source | None = None
        self._session = Session()
        self.setAccessibleDescription(spec.help)
        self.activated.connect(self._choose)
        self.set_source(None)

    def follow(self, session: Session) -> None:
        """List what the session holds. A choice that is no longer there is dropped."""
        source = self.source
        deleted = (source.id if isinstance(source, Run) else source) in session.contents.deleted
        replaced, self._session = session is not self._session, session
        self.set_source(None if deleted or replaced else source)

    def set_source(self, source: Source | None) -> None:
        options: dict[object, str] = {None: "choose…" if self.spec.required else "none"}
        if self.spec.kind == "run":
            for item in reversed(self._session.items):
                if isinstance(item, Run) and item.arrays and item.model in (self.spec.models or [item.model]):
                    label = self._session.label(item)
                    options[item] = f"{label.number}. {label.title}"
        for data in self._session.datasets:
            if suits(self.spec, data):
                options[data] = f"{data.name}{ASIDE}{wording.shape(data)}"
                source = data if _same_data(source, data) and source not in self._session.datasets else source
        if source is not None and source not in options:
            options[source] = _title(source)
        if self.spec.kind != "run":
            options[_IMPORT] = "Import a file…"
        self.source = source
        self.offer((title, value) for value, title in options.items())
        self.set_value(source)

    def _choose(self) -> None:
        if self.value() is _IMPORT:
            self.set_value(self.source)
            self.import_requested.emit(self.spec)
        else:
            self.source = self.value()
            self.edited.emit()


def _same_data(source: Source | None, listed: Dataset) -> bool:
    """A run holds a listed data set in the shape that its role gave it."""
    if not isinstance(source, Dataset) or source.origin is None:
        return False
    return (source.name, source.origin) == (listed.name, listed.origin)


def _title(source: Source) -> str:
    if isinstance(source, str):
        return f"{source.removeprefix('example:').rpartition('::')[2]} (example)"
    return source.title if isinstance(source, Run) else source.name
