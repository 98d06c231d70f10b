"""An axis for pyqtgraph that draws a Scale."""

import math

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPalette

from shrinklab.ui.plots.painting import guarded
from shrinklab.workspace.figures.scales import Scale, Ticks

_TICK, _PAD = 4, 4


class ScaleItem(pg.AxisItem):  # type: ignore[misc]
    """An axis with the ticks that the exported figure has, and with plain text for its labels."""

    def __init__(self, side: str, font: QFont) -> None:
        self._scale, self._font, self._ticks, self._slanted = Scale(), font, Ticks({}), False
        self._colors = QPalette()
        self._grid = False
        super().__init__(side)
        self.enableAutoSIPrefix(False)
        self.geometryChanged.connect(self._place_ticks)

    def set_scale(self, scale: Scale, colors: QPalette, grid: bool) -> None:
        self._scale, self._colors, self._grid = scale, colors, grid
        self._place_ticks()

    def setRange(self, low: float, high: float) -> None:
        super().setRange(low, high)
        self._place_ticks()

    @property
    def _across(self) -> bool:
        return bool(self.orientation == "bottom")

    def _place_ticks(self) -> None:
        metrics, size = QFontMetricsF(self._font), self.size()
        room = (size.width() if self._across else size.height()) / (metrics.height() / 1.17)
        self._ticks = self._scale.ticks(self.range, room, self._across)
        self._slanted = self._across and self._scale.slants(self._ticks, room)
        widest = max(map(metrics.horizontalAdvance, self._ticks.labels.values()), default=0)
        text = (
            0.71 * (widest + metrics.height())
            if self._slanted
            else metrics.height()
            if self._across
            else widest
        )
        # Rounding up keeps a live plot from shifting whenever a tick label grows by a digit.
        depth = _TICK + _PAD + (text if self._across else 8 * math.ceil(text / 8))
        depth += bool(self._scale.label) * (metrics.height() + _PAD)
        if depth != (self.fixedHeight if self._across else self.fixedWidth):
            (self.setHeight if self._across else self.setWidth)(depth)
        self.update()

    def boundingRect(self) -> QRectF:
        box, view = QRectF(self.rect()), self.linkedView()
        if view is not None and self._grid:
            box |= view.mapRectToItem(self, view.boundingRect())
        return box.adjusted(-120, -12, 40, 12)

    @guarded
    def paint(self, painter: QPainter) -> None:
        box, (low, high) = QRectF(self.rect()), sorted(self.range)
        if not high > low:
            return
        metrics, text_color = QFontMetricsF(self._font), self._colors.text().color()
        outwards = QPointF(0, 1) if self._across else QPointF(-1 if self.orientation == "left" else 1, 0)
        edge = box.right() if self.orientation == "left" else box.left()

        def point(position: float) -> QPointF:
            share = (position - low) / (high - low)
            if self._across:
                return QPointF(round(share * box.width()), 0)
            return QPointF(edge, round((share if self._scale.downwards else 1 - share) * box.height()))

        faint = QColor(text_color)
        faint.setAlphaF(0.09)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        if self._grid and (view := self.linkedView()) is not None:
            painter.setPen(faint)
            for at in map(point, self._ticks.labels):
                painter.drawLine(at, at - outwards * (view.height() if self._across else view.width()))
        painter.setPen(self._colors.placeholderText().color())
        painter.drawLine(point(low), point(high))
        for length, positions in ((_TICK, self._ticks.labels), (_TICK / 2, self._ticks.minor)):
            for at in map(point, positions):
                painter.drawLine(at, at + outwards * length)
        painter.setPen(text_color)
        painter.setFont(self._font)
        for position, text in self._ticks.labels.items():
            width = metrics.horizontalAdvance(text)
            painter.save()
            painter.translate(point(position) + outwards * (_TICK + _PAD - 1))
            if self._across and not self._slanted:
                painter.drawText(QPointF(-width / 2, metrics.ascent()), text)
            else:
                painter.rotate(-45 if self._slanted else 0)
                painter.drawText(
                    QPointF(0 if self.orientation == "right" else -width, metrics.capHeight() / 2), text
                )
            painter.restore()
        length = box.width() if self._across else box.height()
        label = metrics.elidedText(self._scale.label, Qt.TextElideMode.ElideRight, length + 24)
        if self._across:
            painter.translate(length / 2, box.height() - metrics.descent())
        else:
            painter.translate(
                metrics.ascent() if self.orientation == "left" else box.width() - metrics.descent(),
                length / 2,
            )
            painter.rotate(-90)
        painter.drawText(QPointF(-metrics.horizontalAdvance(label) / 2, 0), label)
