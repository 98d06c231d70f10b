"""A legend that lies outside the plot, and whose entries switch curves on and off."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QWidget

from shrinklab.ui.labels import tip
from shrinklab.ui.plots.pens import ICON_SIZE, is_dark, legend_icon, small_font
from shrinklab.workspace.figures.formatting import shorten
from shrinklab.workspace.figures.scene import Entry

_MOST_ROWS = 5


class Legend(QListWidget):
    toggled = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._entries: tuple[Entry, ...] = ()
        self._look, self._fitted_width = (0, 0.0), 0
        self.setAccessibleName("Legend")
        self.setAccessibleDescription("Space hides or shows a curve.")
        self.setFont(small_font(self))
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setIconSize(QSize(*ICON_SIZE))
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.itemClicked.connect(self._toggle)
        self.hide()

    def set_entries(self, entries: tuple[Entry, ...]) -> None:
        palette = self.palette()
        look = (palette.cacheKey(), self.devicePixelRatioF())
        if (entries, look) == (self._entries, self._look):
            return
        self._entries, self._look = entries, look
        while self.count() > len(entries):
            self.takeItem(self.count() - 1)
        for row, entry in enumerate(entries):
            item = self.item(row) or QListWidgetItem(self)
            item.setText(shorten(entry.label, 60))
            item.setIcon(legend_icon(entry, is_dark(palette), self.devicePixelRatioF()))
            item.setForeground(palette.placeholderText() if entry.hidden else palette.text())
            item.setToolTip(tip(f"{'Show' if entry.hidden else 'Hide'} {entry.label}"))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, "hidden" if entry.hidden else "shown")
            width = self.fontMetrics().horizontalAdvance(item.text()) + ICON_SIZE[0] + 18
            item.setSizeHint(QSize(width, self._row_height))
        self.setVisible(bool(entries))
        self._fit()

    @property
    def _row_height(self) -> int:
        return self.fontMetrics().height() + 3

    def _fit(self) -> None:
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.doItemsLayout()
        rows = len({self.visualItemRect(self.item(row)).top() for row in range(self.count())})
        if rows > _MOST_ROWS:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setFixedHeight(min(rows, _MOST_ROWS) * self._row_height + 2 * self.frameWidth() + 1)

    def _toggle(self, item: QListWidgetItem) -> None:
        self.toggled.emit(self._entries[self.row(item)].label)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._fitted_width != self.width():
            self._fitted_width = self.width()
            self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentItem():
            self._toggle(self.currentItem())
        else:
            super().keyPressEvent(event)
