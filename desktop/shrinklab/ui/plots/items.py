"""The pyqtgraph items that a scene is drawn with."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPalette, QPen, QTransform
from PySide6.QtWidgets import QGraphicsPathItem

from shrinklab.ui.plots.painting import guarded
from shrinklab.ui.plots.pens import SYMBOL_CODES, is_dark, line_pen, paint_color, symbol_size
from shrinklab.workspace.figures.palette import color_table
from shrinklab.workspace.figures.scales import Floats, Scale
from shrinklab.workspace.figures.scene import HAIRLINE, Raster, Scene, Shape, caption_size


class _Layer(pg.GraphicsObject):  # type: ignore[misc]
    """An item that covers whatever its view box shows."""

    def viewTransformChanged(self) -> None:
        self.prepareGeometryChange()

    def boundingRect(self) -> QRectF:
        view = self.getViewBox()
        return QRectF() if view is None else QRectF(view.viewRect())


class Overlay(_Layer):
    """What is sized in pixels but placed in the data: marks, captions, and a ring on the point being read."""

    def __init__(self, font: QFont) -> None:
        super().__init__()
        self._font, self._colors = font, QPalette()
        self._scene = Scene(Scale(), Scale())
        self._ring: QPointF | None = None
        self.setZValue(1e6)

    def set_scene(self, scene: Scene, colors: QPalette) -> None:
        self._scene, self._colors = scene, colors
        self.update()

    def set_ring(self, at: QPointF | None) -> None:
        if at is not self._ring:
            self._ring = at
            self.update()

    @guarded
    def paint(self, painter: QPainter) -> None:
        to_pixels, ink = painter.transform(), self._colors.text().color()
        box = to_pixels.mapRect(self.boundingRect())
        painter.resetTransform()
        for rule in self._scene.rules:
            at = to_pixels.map(QPointF(rule.position, rule.position))
            painter.setPen(line_pen(rule.look, is_dark(self._colors), painter.device().devicePixelRatioF()))
            if rule.axis == "x":
                painter.drawLine(QPointF(at.x(), box.top()), QPointF(at.x(), box.bottom()))
            else:
                painter.drawLine(QPointF(box.left(), at.y()), QPointF(box.right(), at.y()))
        units = abs(to_pixels.m11()), abs(to_pixels.m22())
        font = QFont(self._font)
        size = caption_size(self._scene.captions, *units, QFontMetricsF(font).height() / 1.17, 7)
        font.setPixelSize(max(round(size), 1))
        painter.setFont(font)
        for caption in self._scene.captions if size else ():
            at, room = to_pixels.map(QPointF(caption.x, caption.y)), min(caption.width * units[0], 2000)
            if not box.contains(at):
                continue
            text = painter.fontMetrics().elidedText(
                caption.text, Qt.TextElideMode.ElideRight, int(1.1 * room)
            )
            painter.setPen(QColor(caption.color) if caption.color else ink)
            painter.drawText(
                QRectF(at.x() - room, at.y() - size, 2 * room, 2 * size), Qt.AlignmentFlag.AlignCenter, text
            )
        if self._ring is not None:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for pen in (QPen(self._colors.base().color(), 3), QPen(ink, 1.4)):
                painter.setPen(pen)
                painter.drawEllipse(to_pixels.map(self._ring), 5, 5)


class Curve(pg.PlotCurveItem):  # type: ignore[misc]
    passes = 1
    """A hairline is drawn this often, a pixel apart, to keep its weight on a fine screen."""

    @guarded
    def paint(self, painter: QPainter) -> None:
        to_pixels = painter.transform()
        for index in range(self.passes):
            shift = index / self.passes
            painter.setTransform(to_pixels * QTransform.fromTranslate(shift, shift))
            super().paint(painter, None, None)


class Cloud(_Layer):
    """Thousands of dots as small squares, which are ready many times sooner than symbols."""

    def __init__(self) -> None:
        super().__init__()
        self._points, self._pen = (np.empty(0), np.empty(0)), QPen()

    def set_points(self, x: Floats, y: Floats, pen: QPen) -> None:
        self._points, self._pen = (x, y), pen
        self.update()

    @guarded
    def paint(self, painter: QPainter) -> None:
        to_pixels, (x, y) = painter.transform(), self._points
        painter.resetTransform()
        painter.setPen(self._pen)
        x, y = x * to_pixels.m11() + to_pixels.dx(), y * to_pixels.m22() + to_pixels.dy()
        painter.drawPointsNp(x.clip(-9, 1e4), y.clip(-9, 1e4))  # type: ignore[arg-type]


def item_type(shape: Shape) -> type:
    if shape.kind == "dots":
        return Cloud if len(shape.x) > 8000 else pg.ScatterPlotItem
    return Curve if shape.kind == "line" else QGraphicsPathItem


def draw_shape(item: Any, shape: Shape, dark: bool, ratio: float) -> None:
    """Makes an item of the shape's `item_type` show it, on a screen with `ratio` pixels to the point."""
    look = shape.look
    if shape.kind == "line":
        hairline = shape.weight <= HAIRLINE
        pen = line_pen(look, dark, 1 if hairline else ratio, shape.weight)
        item.passes = round(ratio) if hairline and len(shape.x) < 1000 else 1
        # A long, wide path is slow to stroke. Separate segments are quick, but rougher and without dashes.
        smooth = shape.weight == 1 and len(shape.x) < 600
        item.setSegmentedLineMode("off" if look.dash or hairline or smooth else "on")
        item.setData(shape.x, shape.y, pen=pen, connect="finite", antialias=True)
    elif isinstance(item, Cloud):
        item.set_points(shape.x, shape.y, QPen(paint_color(look, dark), 3))
    elif shape.kind == "dots":
        code, size = SYMBOL_CODES[look.symbol or "circle"], symbol_size(look, shape.weight)
        item.setData(
            shape.x, shape.y, symbol=code, size=size, pen=None, brush=paint_color(look, dark), antialias=True
        )
    else:
        path = pg.arrayToQPath(shape.x, shape.y, connect="finite")
        path.setFillRule(Qt.FillRule.WindingFill)
        item.setPath(path)
        item.setPen(QPen(Qt.PenStyle.NoPen))
        item.setBrush(paint_color(look, dark, shape.weight))


def draw_raster(item: Any, raster: Raster) -> None:
    table = None if raster.pixels.ndim == 3 else color_table(raster.ramp)
    item.setImage(np.ascontiguousarray(raster.pixels), autoLevels=False, levels=None, lut=table)
    item.setRect(QRectF(QPointF(raster.x[0], raster.y[0]), QPointF(raster.x[1], raster.y[1])))


class RasterItem(pg.ImageItem):  # type: ignore[misc]
    """Shows square pixels when enlarged, and blends them when reduced."""

    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")
        self.setZValue(-1)

    @guarded
    def paint(self, painter: QPainter) -> None:
        scale = painter.deviceTransform()
        painter.setRenderHint(
            QPainter.RenderHint.SmoothPixmapTransform, max(abs(scale.m11()), abs(scale.m22())) < 1.5
        )
        super().paint(painter, None, None)
