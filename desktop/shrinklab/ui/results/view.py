"""A page on the screen: heading, buttons, plots and summary."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSpinBox, QSplitter, QStackedWidget, QVBoxLayout, QWidget

from shrinklab.ui.labels import ElidedLabel, label
from shrinklab.ui.plots import PlotTabs
from shrinklab.ui.results.pages import Page
from shrinklab.ui.results.summary import Summary
from shrinklab.workspace.figures import View


class PageView(QWidget):
    def __init__(self, buttons: QWidget) -> None:
        super().__init__()
        self.page = Page("")
        self.title = ElidedLabel(role="title")
        self._subtitle = ElidedLabel(role="muted")
        self.point = QSpinBox(prefix="Point ")
        self.point.setSpecialValueText("All points")
        self.point.setKeyboardTracking(False)
        self.point.setAccessibleName("Point of the sweep")
        self.point.setToolTip("Step through the points, or type a number from the Points tab.")
        self.banner = ElidedLabel()
        self._banner_frame = QFrame()
        self._banner_frame.setProperty("role", "banner")
        self.tabs = PlotTabs(self)
        self.message = label(wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setMargin(40)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.summary = Summary()
        self._middle = QStackedWidget()
        self._splitter = QSplitter(Qt.Orientation.Vertical)
        self._lay_out(buttons)

    def show_page(self, page: Page, views: Mapping[str, View] | None) -> None:
        """With `views` None the plots stay as the user has them."""
        self.page = page
        self.title.setText(page.title)
        self._subtitle.setText(page.subtitle)
        self.message.setText(page.message)
        self.message.setProperty("role", "error" if page.failed else "muted")
        self.message.style().polish(self.message)
        self._middle.setCurrentWidget(self.tabs if page.plots else self.message)
        tallest = self.summary.maximumHeight()
        self.summary.show_page(page)
        if tallest != self.summary.maximumHeight():
            height = min(self.summary.sizeHint().height(), self.summary.maximumHeight())
            self._splitter.setSizes([self._splitter.height() - height, height])
        self.tabs.set_plots(page.plots, views)

    def show_banner(self, text: str) -> None:
        self.banner.setText(text)
        self._banner_frame.setVisible(bool(text))

    def show_points(self, count: int, number: int) -> None:
        self.point.blockSignals(True)
        self.point.setVisible(count > 0)
        if (count, number) != (self.point.maximum(), self.point.value()):
            self.point.setMaximum(count)
            self.point.setValue(number)
        self.point.blockSignals(False)

    def _lay_out(self, buttons: QWidget) -> None:
        self._middle.addWidget(self.tabs)
        self._middle.addWidget(self.message)
        splitter = self._splitter
        splitter.addWidget(self._middle)
        splitter.addWidget(self.summary)
        splitter.setStretchFactor(0, 1)
        splitter.setCollapsible(0, False)
        strip = QHBoxLayout(self._banner_frame)
        strip.setContentsMargins(8, 3, 8, 3)
        strip.addWidget(self.banner)
        second = QHBoxLayout()
        second.addWidget(self._subtitle, 1)
        second.addWidget(self.point)
        second.addWidget(buttons)
        column = QVBoxLayout(self)
        column.setContentsMargins(4, 4, 4, 0)
        column.setSpacing(2)
        column.addWidget(self.title)
        column.addLayout(second)
        column.addWidget(splitter, 1)
        column.addWidget(self._banner_frame)
