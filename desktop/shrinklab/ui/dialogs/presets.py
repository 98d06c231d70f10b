"""Every model's example and ready-made experiments."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from shrinklab.sdk import Model, Preset
from shrinklab.ui.labels import label, tip
from shrinklab.ui.orders import Order


class PresetsDialog(QDialog):
    chosen = Signal(object, object, bool)
    """The model, the preset, and whether to run it at once."""

    def __init__(self, parent: QWidget, models: Sequence[Model[Any]]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Presets")
        self.resize(720, 540)
        self.search = QLineEdit(placeholderText="Search, for example: gap depth", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the presets")
        self.list = QTreeWidget()
        self.list.setHeaderHidden(True)
        self.list.setItemsExpandable(False)
        self.list.setRootIsDecorated(False)
        self.list.setAccessibleName("Presets")
        self._summary = label(wrap=True)
        self._summary.setMinimumHeight(4 * self.fontMetrics().height())
        self._presets: list[tuple[QTreeWidgetItem, Model[Any], Preset]] = []
        for model in models:
            self._add(model)
        self.list.expandAll()
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.run = self._buttons.addButton("Run", QDialogButtonBox.ButtonRole.AcceptRole)
        self.fill = self._buttons.addButton("Only fill the form", QDialogButtonBox.ButtonRole.ActionRole)
        self.run.setDefault(True)
        column = QVBoxLayout(self)
        for widget in (self.search, self.list, self._summary, self._buttons):
            column.addWidget(widget)
        self._buttons.rejected.connect(self.reject)
        self._buttons.accepted.connect(lambda: self._choose(True))
        self.fill.clicked.connect(lambda: self._choose(False))
        self.list.itemDoubleClicked.connect(lambda: self._choose(True))
        self.list.currentItemChanged.connect(self._describe)
        self.search.textChanged.connect(self._filter)
        self.finished.connect(self.deleteLater)
        self._filter("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrows move through the list while the search field has the keyboard."""
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.list.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _add(self, model: Model[Any]) -> None:
        group = QTreeWidgetItem(self.list, [model.title])
        group.setFlags(Qt.ItemFlag.ItemIsEnabled)
        font = self.font()
        font.setBold(True)
        group.setFont(0, font)
        for preset in (model.example, *model.presets):
            item = QTreeWidgetItem(group, [preset.title])
            item.setToolTip(0, tip(preset.summary))
            self._presets.append((item, model, preset))

    def _current(self) -> tuple[Model[Any], Preset] | None:
        return next(((m, p) for item, m, p in self._presets if item is self.list.currentItem()), None)

    def _filter(self, text: str) -> None:
        words = text.lower().split()
        found = []
        for item, model, preset in self._presets:
            item.setHidden(
                not all(w in f"{model.title} {preset.title} {preset.summary}".lower() for w in words)
            )
            found += [] if item.isHidden() else [item]
        for group in filter(None, {item.parent() for item, _, _ in self._presets}):
            group.setHidden(not any(item.parent() is group for item in found))
        self.list.setCurrentItem(found[0] if found else self.list.invisibleRootItem())
        self._describe()

    def _describe(self) -> None:
        current = self._current()
        self.run.setEnabled(current is not None)
        self.fill.setEnabled(current is not None)
        lines = []
        if current:
            model, preset = current
            lines.append(preset.summary)
            if preset.vary:
                lines.append(f"A sweep of {Order.of_preset(model.name, preset).points:,} runs.")
            if preset.asks:
                lines.append(f"You bring {' and '.join(preset.asks.values())}.")
        self._summary.setText(" ".join(lines))

    def _choose(self, run: bool) -> None:
        if current := self._current():
            self.accept()
            self.chosen.emit(*current, run)
