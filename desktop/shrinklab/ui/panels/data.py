"""The session's data sets."""

from PySide6.QtCore import Signal

from shrinklab.sdk import Dataset
from shrinklab.ui import wording
from shrinklab.ui.panels.lists import Entry, EntryList
from shrinklab.ui.workbench import Workbench


class DataList(EntryList):
    chosen = Signal(object)

    def __init__(self, bench: Workbench) -> None:
        super().__init__("Data sets", "Drop a file here, or paste a table.")
        self._bench = bench
        self._datasets: dict[str, Dataset] = {}
        bench.changed.connect(self._refresh)
        self.picked.connect(lambda key: self.chosen.emit(self._datasets[key]))

    def select_data(self, data: Dataset | None) -> None:
        self.select(str(id(data)))

    def _refresh(self) -> None:
        self._datasets = {str(id(data)): data for data in self._bench.session.datasets}
        self.set_entries(
            [
                Entry(key, data.name, wording.description(data), data.origin.source if data.origin else "")
                for key, data in self._datasets.items()
            ]
        )
