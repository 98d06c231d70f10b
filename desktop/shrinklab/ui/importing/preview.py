"""The table as it was understood: its first rows, and a list of its columns to tick."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView, QTabWidget, QWidget

from shrinklab.sdk import Input
from shrinklab.ui.importing.sketches import Overview
from shrinklab.ui.labels import label, menu_text, tip
from shrinklab.ui.theme import color
from shrinklab.workspace.figures.formatting import format_number, shorten
from shrinklab.workspace.reading.wording import counted, listed

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_FITTED_COLUMNS = 40


class _Model(QAbstractTableModel):
    view: Overview

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._size = (0, 0)

    def show(self, view: Overview, size: tuple[int, int]) -> None:
        """At the same size, the user's place and selection are kept."""
        if size == self._size:
            self.view = view
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, size[1] - 1)
            self.dataChanged.emit(self.index(0, 0), self.index(size[0] - 1, size[1] - 1))
            return
        self.beginResetModel()
        self.view, self._size = view, size
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._size[0]

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._size[1]

    def use(self, column: int) -> str:
        view = self.view
        if column in view.roles or column in view.left_out:
            return view.roles.get(column, "left out")
        if column in view.table.faults:
            return "unreadable"
        return "doubtful" if column in view.table.doubts else "text" if column in view.table.levels else ""

    def remark(self, column: int) -> str:
        table = self.view.table
        doubt = table.doubts.get(column)
        return table.faults.get(column) or (f"It {doubt.reason}." if doubt else "")

    def tint(self, column: int) -> Any:
        if column in self.view.roles:
            return color("accent")
        name = {"left out": "disabled", "unreadable": "error", "doubtful": "warning"}.get(self.use(column))
        return color(name) if name else None


class _Cells(_Model):
    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        column = self.view.order[index.column()]
        if role == _Role.TextAlignmentRole:
            return _LEFT if column in self.view.table.levels else _RIGHT
        if role not in (_Role.DisplayRole, _Role.ForegroundRole):
            return None
        value = self.view.head[index.row(), index.column()]
        if np.isnan(value):
            return "missing" if role == _Role.DisplayRole else color("warning")
        if role == _Role.ForegroundRole:
            return self.tint(column)
        if levels := self.view.table.levels.get(column):
            return shorten(levels[int(value)], 60)
        return format_number(int(value) if abs(float(value)) < 1e15 and value == int(value) else value, 6)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return section + 1 if role == _Role.DisplayRole else None
        if section >= self._size[1]:
            return None
        column = self.view.order[section]
        if role == _Role.DisplayRole:
            return f"{shorten(self.view.table.key(column), 24)}\n{self.use(column) or ' '}"
        if role == _Role.TextAlignmentRole:
            return _LEFT if column in self.view.table.levels else _RIGHT
        if role == _Role.ToolTipRole:
            return tip(f"{self.view.table.title(column)}\n{self.remark(column)}".strip())
        return self.tint(column) if role == _Role.ForegroundRole else None


class _Columns(_Model):
    ticked = Signal(int, bool)

    HEADINGS = ("Column", "Index", "Use", "Holds", "Missing", "Remark")

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        column = self.view.order[index.row()]
        if role == _Role.CheckStateRole and index.column() == 0:
            return Qt.CheckState.Unchecked if column in self.view.left_out else Qt.CheckState.Checked
        if role == _Role.ForegroundRole:
            return self.tint(column) if column not in self.view.left_out else color("muted")
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        table, missing = self.view.table, self.view.missing[column]
        levels = table.levels.get(column)
        text = (
            table.title(column),
            str(column),
            "indicators" if self.use(column) == "text" else self.use(column) or "used",
            f"{counted(len(levels), 'label')}: {listed(levels[:10], 10)}" if levels else "numbers",
            f"{missing:,}" if missing else "",
            self.remark(column),
        )[index.column()]
        return text if role == _Role.DisplayRole else tip(text)

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        self.ticked.emit(self.view.order[index.row()], Qt.CheckState(value) == Qt.CheckState.Checked)
        return True

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | (
            Qt.ItemFlag.ItemIsUserCheckable if index.column() == 0 else Qt.ItemFlag.NoItemFlags
        )

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        is_heading = orientation == Qt.Orientation.Horizontal and role == _Role.DisplayRole
        return self.HEADINGS[section] if is_heading else None


class TablePreview(QTabWidget):
    """Signals give columns by their index in the file."""

    used = Signal(object, bool)
    picked = Signal(int, str)
    """A column and its role."""
    categorised = Signal(object)

    def __init__(self, parent: QWidget, roles: Sequence[Input]) -> None:
        super().__init__(parent)
        self._roles = roles
        self._cells, self._columns = _Cells(self), _Columns(self)
        self._columns.ticked.connect(self._tick)
        self.cells, self.columns = self._add(self._cells, "&Table"), self._add(self._columns, "&Columns")
        self.cells.setSelectionBehavior(QTableView.SelectionBehavior.SelectColumns)
        self.cells.verticalHeader().setDefaultAlignment(_RIGHT)
        header = self.cells.horizontalHeader()
        header.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("0" * 11))
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self._open_from_header)
        self.columns.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.columns.verticalHeader().hide()
        self.columns.horizontalHeader().setStretchLastSection(True)
        self.columns.horizontalHeader().setDefaultAlignment(_LEFT)
        self.setCornerWidget(label("Right-click a column to choose its use", "muted"))
        self.menu = QMenu(self)
        self.menu.triggered.connect(self._obey)

    def show_overview(self, view: Overview) -> None:
        self._cells.show(view, (len(view.head), len(view.order)))
        self._columns.show(view, (len(view.order), len(_Columns.HEADINGS)))
        self.setTabText(1, f"&Columns ({view.table.width:,})")
        n = view.table.values.shape[0]
        self.setTabText(0, "&Table" if n == len(view.head) else f"&Table (first {len(view.head):,} rows)")
        usual = self.cells.horizontalHeader().defaultSectionSize()
        for section in range(min(len(view.order), _FITTED_COLUMNS)):
            wanted = self.cells.horizontalHeader().sectionSizeHint(section)
            self.cells.setColumnWidth(section, max(usual, wanted))
        for section, digits in enumerate((24, 7, 12, 26, 9)):
            self.columns.setColumnWidth(section, self.fontMetrics().horizontalAdvance("0" * digits))

    def selected_columns(self) -> list[int]:
        if self.currentWidget() is self.columns:
            places = [index.row() for index in self.columns.selectionModel().selectedRows()]
        else:
            places = [index.column() for index in self.cells.selectionModel().selectedColumns()]
        return [self._cells.view.order[place] for place in places]

    def _add(self, model: _Model, title: str) -> QTableView:
        view = QTableView(self)
        view.setModel(model)
        view.setAccessibleName(title.lstrip("&"))
        view.setAccessibleDescription("The menu key sets what the selected columns are used for.")
        view.setFrameShape(QTableView.Shape.NoFrame)
        view.setAlternatingRowColors(True)
        view.setShowGrid(False)
        view.setWordWrap(False)
        view.setTabKeyNavigation(False)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.horizontalHeader().setHighlightSections(False)
        view.verticalHeader().setHighlightSections(False)
        view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._open_from_view)
        self.addTab(view, title)
        return view

    def _tick(self, column: int, used: bool) -> None:
        selected = self.selected_columns()
        self.used.emit(selected if column in selected else [column], used)

    def _open_from_header(self, point: QPoint) -> None:
        header = self.cells.horizontalHeader()
        section = header.logicalIndexAt(point)
        if section >= 0 and self._cells.view.order[section] not in self.selected_columns():
            self.cells.selectColumn(section)
        self._open_menu(header.mapToGlobal(point))

    def _open_from_view(self, point: QPoint) -> None:
        view = self.cells if self.currentWidget() is self.cells else self.columns
        self._open_menu(view.viewport().mapToGlobal(point))

    def _open_menu(self, point: QPoint) -> None:
        if not (selected := self.selected_columns()):
            return
        self.menu.clear()
        self.menu.addAction("Use").setData(("use", ""))
        self.menu.addAction("Leave out").setData(("leave", ""))
        self.menu.addAction("Categories on or off").setData(("categories", ""))
        self.menu.addSeparator()
        for spec in self._roles if len(selected) == 1 else ():
            self.menu.addAction(menu_text(f"Use as {spec.title.lower()}")).setData(("pick", spec.role))
        self.menu.popup(point)

    def _obey(self, action: QAction) -> None:
        verb, role = action.data()
        selected = self.selected_columns()
        if verb == "pick":
            self.picked.emit(selected[0], role)
        elif verb == "categories":
            self.categorised.emit(selected)
        else:
            self.used.emit(selected, verb == "use")
