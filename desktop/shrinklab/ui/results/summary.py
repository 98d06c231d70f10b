"""Under the plots: the leading metrics, what they mean, the notes and the user's comment."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from shrinklab.ui.labels import ElidedLabel, label, show_text, tip
from shrinklab.ui.results.pages import Page

_MOST_TILES = 6
_GAP = 22
_ANY_HEIGHT = 10_000


class _Tile(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.value, self.title = ElidedLabel(role="title"), ElidedLabel(role="muted")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.value)
        column.addWidget(self.title)


class Summary(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.tiles = [_Tile() for _ in range(_MOST_TILES)]
        self._filled = 0
        self.verdict = label(wrap=True)
        self.comment = label(role="accent", wrap=True)
        self.notes = label(role="muted", wrap=True)
        row = QHBoxLayout()
        row.setSpacing(_GAP)
        for tile in self.tiles:
            row.addWidget(tile)
        row.addStretch()
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(6, 2, 6, 2)
        column.setSpacing(4)
        column.addLayout(row)
        for text in (self.verdict, self.comment, self.notes):
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            column.addWidget(text)
        column.addStretch()
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(self.fontMetrics().height())
        self.setAccessibleName("Metrics and notes")

    def sizeHint(self) -> QSize:
        return QSize(400, round(7.5 * self.fontMetrics().height()))

    def show_page(self, page: Page) -> None:
        self._filled = len(page.metrics)
        for tile, (metric, text) in zip(self.tiles, page.metrics, strict=False):
            tile.value.setText(text)
            tile.title.setText(metric.title)
            tile.setToolTip(tip(metric.help))
            tile.setAccessibleName(f"{metric.title}: {text}")
        self._fit_tiles()
        show_text(self.verdict, page.verdict)
        show_text(self.comment, page.comment)
        show_text(self.notes, "\n".join(f"• {note}" for note in page.notes))
        self._fit_height()
        self.setVisible(bool(page.metrics or page.verdict or page.comment or page.notes))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_tiles()
        self._fit_height()

    def _fit_height(self) -> None:
        """With metrics it keeps its height, so that the plots do not jump as a run's notes come in."""
        texts = [text for text in (self.verdict, self.comment, self.notes) if text.text()]
        needed = sum(text.heightForWidth(self.width() - 12) + 4 for text in texts) + 4
        self.setMaximumHeight(_ANY_HEIGHT if self._filled else needed)

    def _fit_tiles(self) -> None:
        """Those that do not fit are left to the Details tab."""
        room = self.width() - 8
        for place, tile in enumerate(self.tiles):
            room -= tile.sizeHint().width() + _GAP
            tile.setVisible(place < self._filled and (room >= 0 or place == 0))
