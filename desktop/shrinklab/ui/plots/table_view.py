"""A sortable table that formats only the rows on screen."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from shrinklab.sdk import Table
from shrinklab.ui.labels import tip
from shrinklab.workspace.figures import View, format_number
from shrinklab.workspace.figures.tables import is_numeric, row_order

Index = QModelIndex | QPersistentModelIndex
_FITTED_COLUMNS, _WRAPPED_ROWS = 60, 200
_ROOT = QModelIndex()
_DISPLAY, _ALIGNMENT, _TIP = (
    Qt.ItemDataRole.DisplayRole.value,
    Qt.ItemDataRole.TextAlignmentRole.value,
    Qt.ItemDataRole.ToolTipRole.value,
)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.headings: list[str] = []
        self.columns: list[Any] = []
        self.order = np.arange(0)

    def show(self, table: Table, view: View) -> None:
        self.beginResetModel()
        self.headings, self.columns = list(table.columns), list(table.columns.values())
        self.order = row_order(table, view)
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _ALIGNMENT:
            return _RIGHT if is_numeric(self.columns[index.column()]) else _LEFT
        if role in (_DISPLAY, _TIP):
            value = self.columns[index.column()][self.order[index.row()]]
            return format_number(value) if role == _DISPLAY else tip(str(value))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation == Qt.Orientation.Horizontal and section < len(self.headings):
            if role == _ALIGNMENT:
                return _RIGHT if is_numeric(self.columns[section]) else _LEFT
            return self.headings[section] if role == _DISPLAY else None
        return None


class TableView(QTableView):
    sorted = Signal(object, bool)
    """The heading, or None for the table's own order, and whether descending."""
    row_activated = Signal(int)
    """A row of the table as described, whatever the sorting."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._rows = _Rows(self)
        self.setModel(self._rows)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setStyleSheet("QTableView::item, QHeaderView::section { padding-left: 7px; padding-right: 7px }")
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._sort)
        self.activated.connect(self._activate)

    def show_table(self, table: Table, view: View) -> None:
        rows, header = self._rows, self.horizontalHeader()
        refit = list(table.columns) != rows.headings or len(rows.order) < 30
        current, scroll = self.currentIndex(), self.verticalScrollBar().value()
        current_row = rows.order[current.row()] if current.isValid() else -1
        column = current.column()
        rows.show(table, view)
        for row in np.flatnonzero(rows.order == current_row):
            self.setCurrentIndex(rows.index(int(row), column))
        self.verticalScrollBar().setValue(scroll)
        header.blockSignals(True)
        section = rows.headings.index(view.sort) if view.sort in rows.headings else -1
        header.setSortIndicator(section, Qt.SortOrder(view.descending))
        header.blockSignals(False)
        for section, heading in enumerate(rows.headings[:_FITTED_COLUMNS] if refit else ()):
            texts = [heading + "  ", *map(format_number, rows.columns[section][:30])]
            self.setColumnWidth(section, min(max(map(self.fontMetrics().horizontalAdvance, texts)) + 24, 640))
        self._wrap_last_column()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._wrap_last_column()

    def _wrap_last_column(self) -> None:
        """In a short table that ends in text, that column takes the width left, and its rows grow."""
        rows, last = self._rows, len(self._rows.columns) - 1
        wraps = last >= 0 and len(rows.order) <= _WRAPPED_ROWS and not is_numeric(rows.columns[last])
        self.setWordWrap(wraps)
        if not wraps:
            return
        width = max(self.viewport().width() - self.horizontalHeader().sectionPosition(last), 180)
        self.setColumnWidth(last, width)
        for row, source in enumerate(rows.order):
            text = format_number(rows.columns[last][source])
            box = self.fontMetrics().boundingRect(0, 0, width - 22, 0, Qt.TextFlag.TextWordWrap, text)
            self.setRowHeight(row, max(box.height(), self.fontMetrics().height()) + 8)

    def sort_by_current_column(self) -> None:
        header, section = self.horizontalHeader(), max(self.currentIndex().column(), 0)
        again = header.sortIndicatorSection() == section and not header.sortIndicatorOrder().value
        header.setSortIndicator(section, Qt.SortOrder(again))

    def _sort(self, section: int, order: Qt.SortOrder) -> None:
        heading = self._rows.headings[section] if 0 <= section < len(self._rows.headings) else None
        self.sorted.emit(heading, heading is not None and order == Qt.SortOrder.DescendingOrder)

    def _activate(self, index: QModelIndex) -> None:
        self.row_activated.emit(int(self._rows.order[index.row()]))
