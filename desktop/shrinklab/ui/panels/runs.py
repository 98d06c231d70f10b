"""The session's runs and sweeps, and the jobs that will become them."""

from PySide6.QtCore import Signal

from shrinklab.ui import wording
from shrinklab.ui.panels.lists import Entry, EntryList
from shrinklab.ui.workbench import Row, Workbench


class RunList(EntryList):
    ticks_changed = Signal(object)

    def __init__(self, bench: Workbench) -> None:
        super().__init__("Runs", "Runs appear here. Tick several to compare them.", tickable=True)
        self._bench = bench
        self._rows: dict[str, Row] = {}
        bench.changed.connect(self._refresh)
        bench.progressed.connect(self._refresh)
        bench.models_changed.connect(self._reword)
        self.itemChanged.connect(lambda: self.ticks_changed.emit(self.ticked()))

    def _refresh(self) -> None:
        """Only rows that have changed are worded again, since there may be hundreds."""
        before, self._rows = self._rows, self._bench.rows
        self.set_entries(
            [
                self.entries[key] if row == before.get(key) and not row.task else self._entry(row)
                for key, row in self._rows.items()
            ]
        )

    def _reword(self) -> None:
        self._rows = {}
        self._refresh()

    def _entry(self, row: Row) -> Entry:
        if row.task and row.task.failure:
            return Entry(row.key, row.name, "failed", row.task.failure.message, "error")
        if row.task:
            return Entry(row.key, row.name, wording.progress(row.task), tone="accent")
        assert row.stored
        changes = wording.changes(self._bench.model_of(row.stored), row.stored)
        detail = " · ".join(filter(None, [wording.outcome(row.stored), changes]))
        return Entry(row.key, row.name, detail, row.comment)
