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
        bench.changed.connect(self._refresh)
        bench.progressed.connect(self._show_progress)
        self.itemChanged.connect(lambda: self.ticks_changed.emit(self.ticked()))

    def _refresh(self) -> None:
        self.set_entries([self._entry(row) for row in self._bench.rows.values()])

    def _show_progress(self) -> None:
        if self._bench.jobs:
            rows = self._bench.rows.values()
            self.set_entries([self._entry(row) if row.task else self.entries[row.key] for row in rows])

    def _entry(self, row: Row) -> Entry:
        if row.task and row.task.failure:
            return Entry(row.key, row.name, "failed", row.task.failure.message, "error")
        if row.task:
            return Entry(row.key, row.name, wording.progress(row.task), tone="accent")
        assert row.stored
        changes = wording.changes(self._bench.model_of(row.stored), row.stored)
        detail = " · ".join(filter(None, [wording.outcome(row.stored), changes]))
        return Entry(row.key, row.name, detail, self._bench.session.label(row.stored).comment)
