"""Drawing a scene with pyqtgraph."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QWidget

from shrinklab.ui.labels import label
from shrinklab.ui.plots.axis import ScaleItem
from shrinklab.ui.plots.items import Overlay, RasterItem, draw_raster, draw_shape, item_type
from shrinklab.ui.plots.pens import is_dark, small_font
from shrinklab.workspace.figures.palette import BLANK
from shrinklab.workspace.figures.readouts import Readout
from shrinklab.workspace.figures.scales import Scale, Span
from shrinklab.workspace.figures.scene import Raster, Scene


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    """Axes around a view box. It only draws; a Navigator takes the mouse and the keys."""

    def __init__(self, parent: QWidget) -> None:
        self.shown: Scene | None = None
        super().__init__(parent, background=None)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._font = small_font(self)
        self._grid = pg.GraphicsLayout()
        self._grid.layout.setSpacing(0)
        self.setCentralItem(self._grid)
        self.box = self._add_box(1)
        self._left = self._add_axis("left", self.box, 0, 0)
        self._bottom = self._add_axis("bottom", self.box, 1, 1)
        self._bar: tuple[Any, RasterItem, ScaleItem] | None = None
        self._raster: RasterItem | None = None
        self._overlay = Overlay(self._font)
        self.box.addItem(self._overlay, ignoreBounds=True)
        self._items: dict[type, list[Any]] = defaultdict(list)
        self.readout = label("")
        self.readout.setParent(self)
        self.readout.setFont(self._font)
        self.readout.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.readout.setStyleSheet(
            "background: palette(window); border: 1px solid palette(mid); border-radius: 3px; padding: 3px"
        )
        self.readout.hide()

    def show_scene(self, scene: Scene) -> None:
        self.shown, colors = scene, self.palette()
        self.setBackground(colors.base().color())
        self.box.invertY(scene.y.downwards)
        for axis, scale in ((self._left, scene.y), (self._bottom, scene.x)):
            axis.set_scale(
                Scale(names=()) if scene.pictures else scale, colors, grid=not (scene.raster or scale.names)
            )
            axis.hide() if scene.pictures else axis.show()
        self._show_shapes(scene)
        self._show_raster(scene)
        self._overlay.set_scene(scene, colors)
        self._show_spans()

    def look_at(self, x: Span, y: Span) -> None:
        """Shows other positions of the same scene."""
        assert self.shown
        self.shown = replace(self.shown, x=replace(self.shown.x, span=x), y=replace(self.shown.y, span=y))
        self._show_spans()

    def position(self, pixel: QPointF) -> QPointF:
        return QPointF(self.box.mapSceneToView(pixel))

    def in_box(self, pixel: QPointF) -> bool:
        return bool(self.box.sceneBoundingRect().contains(pixel))

    def show_readout(self, readout: Readout | None, pointer: QPointF | None = None) -> None:
        point = QPointF(*readout.point) if readout and readout.point else None
        self._overlay.set_ring(point)
        self.readout.setVisible(readout is not None)
        if readout is None:
            return
        self.readout.setText(readout.text)
        self.readout.adjustSize()
        near: QPoint = (pointer if pointer is not None else self.box.mapViewToScene(point)).toPoint()
        width, height = self.readout.width(), self.readout.height()
        x = near.x() + 14 if near.x() + 14 + width < self.width() else near.x() - 14 - width
        y = near.y() - 10 - height if near.y() > 10 + height else near.y() + 18
        self.readout.move(max(min(x, self.width() - width), 0), min(y, self.height() - height))

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        if self.hasFocus() and self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange):
            painter.setPen(self.palette().highlight().color())
            painter.drawRect(self.viewport().rect().adjusted(0, 0, -1, -1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.shown is not None:
            self._show_spans()

    def _show_spans(self) -> None:
        assert self.shown
        x, y = self.shown.x, self.shown.y
        spare = [0.0, 0.0]
        if self.shown.pictures:
            # Margins, rather than a wider range, keep the pixels square and the colour bar beside them.
            bar = 24 + self._bar[2].fixedWidth if self._bar and self.shown.color else 0
            width, height = max(self.width() - 20 - bar, 1), max(self.height() - 14, 1)
            zoom = min(width / x.length, height / y.length)
            spare = [(width - zoom * x.length) / 2, (height - zoom * y.length) / 2]
        self._grid.layout.setContentsMargins(4 + spare[0], 9 + spare[1], 16 + spare[0], 5 + spare[1])
        self.box.setRange(xRange=x.span, yRange=y.span, padding=0)

    def _add_box(self, column: int) -> Any:
        box = pg.ViewBox(enableMouse=False, enableMenu=False, defaultPadding=0)
        box.disableAutoRange()
        self._grid.addItem(box, 0, column)
        return box

    def _add_axis(self, side: str, box: Any, row: int, column: int) -> ScaleItem:
        axis = ScaleItem(side, self._font)
        axis.linkToView(box)
        axis.setZValue(-1000)
        self._grid.addItem(axis, row, column)
        return axis

    def _show_shapes(self, scene: Scene) -> None:
        spare, self._items = self._items, defaultdict(list)
        for depth, shape in enumerate(scene.shapes):
            kind = item_type(shape)
            if spare[kind]:
                item = spare[kind].pop(0)
            else:
                item = kind()
                self.box.addItem(item, ignoreBounds=True)
            item.setZValue(depth)
            draw_shape(item, shape, is_dark(self.palette()), self.devicePixelRatioF())
            self._items[kind].append(item)
        for items in spare.values():
            for item in items:
                self.box.removeItem(item)

    def _show_raster(self, scene: Scene) -> None:
        if scene.raster is not None:
            if self._raster is None:
                self._raster = RasterItem()
                self.box.addItem(self._raster, ignoreBounds=True)
            draw_raster(self._raster, scene.raster)
        if self._raster is not None:
            self._raster.setVisible(scene.raster is not None)
        barred = scene.color is not None and scene.raster is not None
        if barred and self._bar is None:
            box, ramp = self._add_box(2), RasterItem()
            box.addItem(ramp, ignoreBounds=True)
            self._bar = box, ramp, self._add_axis("right", box, 0, 3)
        if self._bar is None:
            return
        box, ramp, axis = self._bar
        box.setFixedWidth(12 * barred)
        self._grid.layout.setColumnSpacing(1, 12 * barred)
        if scene.color is not None and scene.raster is not None:
            levels = np.arange(BLANK, dtype=np.uint8)[:, None]
            draw_raster(ramp, Raster(levels, scene.raster.ramp, (0, 1), scene.color.span))
            box.setRange(xRange=(0, 1), yRange=scene.color.span, padding=0)
            axis.set_scale(scene.color, self.palette(), grid=False)
        box.setVisible(barred)
        axis.show() if barred else axis.hide()
