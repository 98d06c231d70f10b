"""All the plots of a run: tabs, with a grid in each."""

import math
from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QPalette, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QTabBar, QVBoxLayout, QWidget

from shrinklab.sdk import Plot
from shrinklab.ui.plots.plot_view import PlotView
from shrinklab.workspace.figures import View

_SMALLEST = (225, 180)
_TRIMMINGS = (80, 100)
"""The room that axes, title and legend take from a plot."""


class PlotTabs(QWidget):
    """Only the current tab has widgets, and each turn of the event loop brings one of them up to date."""

    picked = Signal(str, float)
    view_changed = Signal()
    export_requested = Signal(object)
    row_activated = Signal(str, int)
    """A table's id, and the row that was double-clicked."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._tabs: dict[str, list[Plot]] = {}
        self._views: dict[str, View] = {}
        self._chosen = ""
        self._cells: list[PlotView] = []
        self._arranged = (0, 0, 0)
        self.bar = QTabBar(self)
        self.bar.setAccessibleName("Plots")
        self.bar.setExpanding(False)
        self.bar.setDocumentMode(True)
        self.bar.currentChanged.connect(self._choose)
        self._area = QScrollArea(self)
        self._area.setWidgetResizable(True)
        self._area.setFrameShape(QFrame.Shape.NoFrame)
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._page = QWidget(self._area)
        self._page.setBackgroundRole(QPalette.ColorRole.Base)
        self._grid = QGridLayout(self._page)
        self._area.setWidget(self._page)
        layout = QVBoxLayout(self)
        for box in (layout, self._grid):
            box.setContentsMargins(0, 0, 0, 0)
            box.setSpacing(0)
        layout.addWidget(self.bar)
        layout.addWidget(self._area, 1)
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._draw_next)

    def set_plots(self, plots: Sequence[Plot], views: Mapping[str, View] | None = None) -> None:
        """Shows these plots. `views`, if given, replace the views kept by plot id."""
        tabs: dict[str, list[Plot]] = {}
        for plot in plots:
            tabs.setdefault(plot.tab or plot.title, []).append(plot)
        names_changed, self._tabs = list(tabs) != list(self._tabs), tabs
        if views is not None:
            self._views = dict(views)
        if names_changed:
            self.bar.blockSignals(True)
            while self.bar.count():
                self.bar.removeTab(0)
            for name in tabs:
                self.bar.addTab(name.replace("&", "&&"))
            self.bar.setCurrentIndex(list(tabs).index(self._chosen) if self._chosen in tabs else 0)
            self.bar.blockSignals(False)
        self._timer.start(0)

    @property
    def views(self) -> dict[str, View]:
        """The views that differ from the plots' own, by plot id."""
        return {id: view for id, view in self._views.items() if view != View()}

    @property
    def visible_plots(self) -> list[Plot]:
        return list(list(self._tabs.values())[self.bar.currentIndex()]) if self._tabs else []

    @property
    def plot_views(self) -> list[PlotView]:
        """The current tab's widgets, as far as they are built."""
        return self._cells[: len(self.visible_plots)]

    @property
    def settled(self) -> bool:
        """Whether the current tab shows the latest plots."""
        busy = self._timer.isActive() or any(cell.busy for cell in self._cells)
        return self._stale() is None and not busy

    def _stale(self) -> int | None:
        for index, plot in enumerate(self.visible_plots):
            cell = self._cells[index] if index < len(self._cells) else None
            if cell is None or cell.plot is not plot or cell.view != self._views.get(plot.id, View()):
                return index
        return None

    def _draw_next(self) -> None:
        if not self.isVisible():
            return
        plots, index = self.visible_plots, self._stale()
        if index == len(self._cells):
            self._add_cell()
        elif index is not None:
            self._cells[index].set_plot(plots[index], self._views.get(plots[index].id, View()))
        self._arrange()
        if index is not None:
            self._timer.start(1)

    def _add_cell(self) -> None:
        cell = PlotView(self._page)
        cell.setMinimumSize(*_SMALLEST)
        cell.hide()
        cell.picked.connect(self.picked)
        cell.view_changed.connect(self._keep_view)
        cell.export_requested.connect(self._export)
        cell.row_activated.connect(self._activate)
        self._cells.append(cell)

    def _arrange(self) -> None:
        plots = self.visible_plots
        count, columns = len(plots), _columns(len(plots), self._area.width(), self._area.height())
        if self._arranged != (count, columns, len(self._cells)):
            self._arranged = (count, columns, len(self._cells))
            rows = math.ceil(count / columns)
            for cell in self._cells:
                self._grid.removeWidget(cell)
            for index, cell in enumerate(self._cells[:count]):
                row, column = divmod(index, columns)
                self._grid.addWidget(cell, row, column, 1, columns - column if index == count - 1 else 1)
            for row in range(max(rows, self._grid.rowCount())):
                self._grid.setRowStretch(row, row < rows)
            for column in range(max(columns, self._grid.columnCount())):
                self._grid.setColumnStretch(column, column < columns)
        for index, cell in enumerate(self._cells):
            cell.setVisible(index < count and cell.plot is not None and cell.plot.id == plots[index].id)

    def _choose(self, index: int) -> None:
        self._chosen = list(self._tabs)[index]
        self._timer.start(0)

    def _sending(self) -> tuple[PlotView, Plot]:
        cell = self.sender()
        assert isinstance(cell, PlotView) and cell.plot is not None
        return cell, cell.plot

    def _keep_view(self) -> None:
        cell, plot = self._sending()
        self._views[plot.id] = cell.view
        self.view_changed.emit()

    def _export(self) -> None:
        self.export_requested.emit(self._sending()[1])

    def _activate(self, row: int) -> None:
        self.row_activated.emit(self._sending()[1].id, row)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._timer.start(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()


def _columns(count: int, width: int, height: int) -> int:
    """The number of columns in which plots of about 3 : 2 come out largest, without scrolling if possible."""

    def size(columns: int) -> tuple[bool, float]:
        each = height / math.ceil(max(count, 1) / columns)
        return each >= _SMALLEST[1] + 30, min((width / columns - _TRIMMINGS[0]) / 1.5, each - _TRIMMINGS[1])

    return max(range(1, max(min(count, width // _SMALLEST[0]), 1) + 1), key=size)
