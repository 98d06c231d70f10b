"""The list that the panels share: rows of a title over a quieter line, and a hint while it is empty."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from shrinklab.ui.labels import tip
from shrinklab.ui.theme import color

_ENTRY = Qt.ItemDataRole.UserRole
_Index = QModelIndex | QPersistentModelIndex
_ELISIONS = {
    Qt.AlignmentFlag.AlignTop: Qt.TextElideMode.ElideMiddle,
    Qt.AlignmentFlag.AlignBottom: Qt.TextElideMode.ElideRight,
}


@dataclass(frozen=True)
class Entry:
    id: str
    title: str
    detail: str
    help: str = ""
    tone: str = "muted"
    """The colour of `detail`."""


class _TwoLines(QStyledItemDelegate):
    def __init__(self, view: "EntryList") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 8)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        entry = self._view.entries[index.data(_ENTRY)]
        self.initStyleOption(option, index)
        style = self._view.style()
        area = style.subElementRect(QStyle.SubElement.SE_ItemViewItemText, option, self._view)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, color("selection"))
        option.state &= ~QStyle.StateFlag.State_Selected
        option.text = ""
        style.drawControl(QStyle.ControlElement.CE_ItemViewItem, option, painter, self._view)
        area.adjust(4, 4, -4, -4)
        lines = (
            (entry.title, "text", Qt.AlignmentFlag.AlignTop),
            (entry.detail, entry.tone, Qt.AlignmentFlag.AlignBottom),
        )
        for text, tone, place in lines:
            painter.setPen(color(tone))
            shown = option.fontMetrics.elidedText(text, _ELISIONS[place], area.width())
            painter.drawText(area, place | Qt.TextFlag.TextSingleLine, shown)


class EntryList(QListWidget):
    picked = Signal(str)

    def __init__(self, name: str, hint: str, tickable: bool = False) -> None:
        super().__init__()
        self.entries: dict[str, Entry] = {}
        self._items: dict[str, QListWidgetItem] = {}
        self._hint = hint
        self._tickable = tickable
        self.setProperty("role", "list")
        self.setAccessibleName(name)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setItemDelegate(_TwoLines(self))
        self.itemSelectionChanged.connect(self._announce)

    def set_entries(self, entries: Sequence[Entry]) -> None:
        """Change only what differs, so that selection, ticks and scrolling stay."""
        self.blockSignals(True)
        before, self.entries = self.entries, {entry.id: entry for entry in entries}
        for gone in before.keys() - self.entries.keys():
            self.takeItem(self.row(self._items.pop(gone)))
        for place, entry in enumerate(entries):
            if entry.id not in before:
                item = self._items[entry.id] = QListWidgetItem()
                item.setData(_ENTRY, entry.id)
                if self._tickable:
                    item.setCheckState(Qt.CheckState.Unchecked)
                self.insertItem(place, item)
            if entry != before.get(entry.id):
                item = self._items[entry.id]
                item.setText(f"{entry.title}, {entry.detail}")
                item.setToolTip(tip(f"{entry.title}\n{entry.detail}\n{entry.help}".strip()))
        self.blockSignals(False)

    def _announce(self) -> None:
        for item in self.selectedItems():
            self.picked.emit(item.data(_ENTRY))

    def select(self, id: str | None) -> None:
        self.blockSignals(True)
        if id not in self._items:
            self.clearSelection()
        elif not self._items[id].isSelected():
            self.setCurrentItem(self._items[id], QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.blockSignals(False)

    def ticked(self) -> list[str]:
        """From the bottom up."""
        return [id for id in reversed(self.entries) if self._items[id].checkState() == Qt.CheckState.Checked]

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.entries:
            with QPainter(self.viewport()) as painter:
                painter.setPen(color("muted"))
                area = self.viewport().rect().adjusted(10, 0, -10, 0)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._hint)
