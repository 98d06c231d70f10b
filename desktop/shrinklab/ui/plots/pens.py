"""A series' look in Qt's terms."""

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from shrinklab.workspace.figures.palette import INK, SYMBOLS, Look, color
from shrinklab.workspace.figures.scene import Entry

SYMBOL_CODES = dict(zip(SYMBOLS, ("o", "s", "t1", "d", "t", "+", "star"), strict=True))
ICON_SIZE = (24, 12)


def is_dark(palette: QPalette) -> bool:
    return palette.base().color().lightness() < 128


def small_font(widget: QWidget) -> QFont:
    font = widget.font()
    font.setPointSizeF(max(font.pointSizeF() * 0.92, 7))
    return font


def paint_color(look: Look, dark: bool, opacity: float = 1.0) -> QColor:
    result = QColor(color(look.place, dark))
    result.setAlphaF(opacity)
    return result


def line_pen(look: Look, dark: bool, ratio: float, weight: float = 1.0) -> QPen:
    """A pen that no zoom widens. Qt counts its width in the screen's own pixels, `ratio` to the point."""
    width = 1.0 if look.place == INK else 2 * weight
    pen = QPen(
        paint_color(look, dark),
        ratio * width,
        c=Qt.PenCapStyle.FlatCap if look.dash else Qt.PenCapStyle.RoundCap,
    )
    pen.setCosmetic(True)
    if look.dash:
        pen.setDashPattern([length * max(1, 1.5 / width) for length in look.dash])
    return pen


def symbol_size(look: Look, weight: float = 1.0) -> float:
    return weight * (7 if look.symbol in ("circle", "square") else 9)


def legend_icon(entry: Entry, dark: bool, ratio: float) -> QIcon:
    width, height = ICON_SIZE
    picture = QPixmap(round(width * ratio), round(height * ratio))
    picture.setDevicePixelRatio(ratio)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setOpacity(0.25 if entry.hidden else 1)
        painter.fillRect(QRectF(1, 1, width - 2, height - 2), paint_color(entry.look, dark, entry.opacity))
        if entry.line:
            painter.setPen(line_pen(entry.look, dark, ratio))
            painter.drawLine(QPointF(2, height / 2), QPointF(width - 2, height / 2))
        if entry.look.symbol:
            painter.translate(width / 2, height / 2)
            brush, code = paint_color(entry.look, dark), SYMBOL_CODES[entry.look.symbol]
            pg.graphicsItems.ScatterPlotItem.drawSymbol(
                painter, code, symbol_size(entry.look), QPen(Qt.PenStyle.NoPen), brush
            )
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)
    return icon
