"""The mouse and the keys on a canvas."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QRubberBand

from shrinklab.sdk import Chart
from shrinklab.ui.plots.canvas import Canvas
from shrinklab.workspace.figures.readouts import read_at, read_point
from shrinklab.workspace.figures.scales import Span
from shrinklab.workspace.figures.scene import Scene
from shrinklab.workspace.figures.staging import Drawing

_SHIFT = Qt.KeyboardModifier.ShiftModifier
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_ZOOMS: dict[int, float] = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}

HELP = (
    "The wheel zooms, over an axis that axis alone. Drag to pan, or with Shift to zoom to a box; "
    "double-click to reset. The arrow keys read values, and with Shift pan; + and − zoom."
)


class Navigator(QObject):
    moved = Signal(bool, bool)
    """The canvas shows other positions: along x, along y."""
    reset = Signal()
    picked = Signal(str, float)

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.plot: Drawing | None = None
        self._canvas = canvas
        self._grip: QPointF | None = None
        self._gesture = ""
        self._band = QRubberBand(QRubberBand.Shape.Rectangle, canvas)
        self._band.hide()
        self._trace, self._point = 0, -1
        canvas.viewport().setMouseTracking(True)
        canvas.viewport().installEventFilter(self)
        canvas.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent | QWheelEvent) and self.plot and (scene := self._canvas.shown):
            self._wheel(event, scene) if isinstance(event, QWheelEvent) else self._mouse(event, scene)
            event.accept()
            return True
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and self._canvas.shown:
            return self.plot is not None and self._key(event, self._canvas.shown)
        if event.type() in (QEvent.Type.Leave, QEvent.Type.FocusOut):
            self._canvas.show_readout(None)
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self._canvas.viewport().update()
        return False

    @property
    def _sets(self) -> str | None:
        return self.plot.sets if isinstance(self.plot, Chart) else None

    def _mouse(self, event: QMouseEvent, scene: Scene) -> None:
        at, kind, left = event.position(), event.type(), event.button() == Qt.MouseButton.LeftButton
        if kind == QEvent.Type.MouseButtonDblClick and left:
            self.reset.emit()
        elif kind == QEvent.Type.MouseButtonPress and (left or event.button() == Qt.MouseButton.MiddleButton):
            picks = self._sets and left and self._canvas.in_box(at)
            self._grip, self._gesture = (
                at,
                "box" if event.modifiers() & _SHIFT else "pick" if picks else "pan",
            )
            self._drag(at, scene)
        elif kind == QEvent.Type.MouseButtonRelease:
            box = self._band.geometry().toRectF()
            if self._band.isVisible() and min(box.width(), box.height()) > 5:
                self._show_pixels(box, scene)
            self._band.hide()
            self._grip = None
        elif kind == QEvent.Type.MouseMove:
            self._drag(at, scene)
            self._read(at, scene)

    def _drag(self, at: QPointF, scene: Scene) -> None:
        if self._grip is None:
            return
        if self._gesture == "box":
            self._band.setGeometry(QRectF(self._grip, at).normalized().toRect())
            self._band.show()
        elif self._gesture == "pick":
            self._pick(scene.x.value(np.clip(self._canvas.position(at).x(), *scene.x.span)))
        elif at != self._grip:
            shift, self._grip = self._grip - at, at
            self._show_pixels(self._frame.translated(shift), scene)

    def _read(self, at: QPointF, scene: Scene) -> None:
        reading = self._canvas.in_box(at) and (self._grip is None or self._gesture == "pick")
        position, frame = self._canvas.position(at), self._frame
        readout = None
        if reading and self.plot is not None:
            pixel = scene.x.length / frame.width(), scene.y.length / frame.height()
            readout = read_at(self.plot, scene, position.x(), position.y(), pixel)
        self._canvas.show_readout(readout, at)

    def _wheel(self, event: QWheelEvent, scene: Scene) -> None:
        at, factor = event.position(), 0.8 ** (event.angleDelta().y() / 120)
        x_alone = at.y() > self._frame.bottom() and not scene.pictures
        y_alone = at.x() < self._frame.left() and not scene.pictures
        self._zoom(at, 1 if y_alone else factor, 1 if x_alone else factor, scene)

    def _key(self, event: QKeyEvent, scene: Scene) -> bool:
        key, frame = event.key(), self._frame
        if key in _ZOOMS:
            self._zoom(frame.center(), _ZOOMS[key], _ZOOMS[key], scene)
        elif key in _ARROWS and (event.modifiers() & _SHIFT or scene.raster or not scene.traces):
            right, down = _ARROWS[key]
            self._show_pixels(frame.translated(right * frame.width() / 10, down * frame.height() / 10), scene)
            self._read(frame.center(), self._canvas.shown or scene)
        elif key in _ARROWS:
            self._step(*_ARROWS[key], scene)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and self._sets and scene.traces:
            if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
                return False
            if (value := self._step(0, 0, scene)) is not None:
                self._pick(value)
        else:
            return False
        return True

    def _step(self, along: int, across: int, scene: Scene) -> float | None:
        """Reads the next point or the next curve, and returns the x value there."""
        self._trace = (self._trace + across) % len(scene.traces)
        trace = scene.traces[self._trace]
        points = np.flatnonzero(
            (trace.x >= scene.x.span[0]) & (trace.x <= scene.x.span[1]) & np.isfinite(trace.y)
        )
        if not points.size:
            return None
        points = points[np.argsort(trace.x[points], kind="stable")]
        self._point = int(np.clip(self._point + along * max(1, len(points) // 100), 0, len(points) - 1))
        readout = read_point(scene, trace, points[self._point])
        self._canvas.show_readout(readout)
        self._canvas.setAccessibleDescription(readout.text)
        return float(trace.series.x[points[self._point]])

    def _pick(self, value: float) -> None:
        self.picked.emit(self._sets, float(value))

    @property
    def _frame(self) -> QRectF:
        return QRectF(self._canvas.box.geometry())

    def _zoom(self, at: QPointF, x_factor: float, y_factor: float, scene: Scene) -> None:
        frame = self._frame
        left, top = at.x() - (at.x() - frame.left()) * x_factor, at.y() - (at.y() - frame.top()) * y_factor
        self._show_pixels(QRectF(left, top, frame.width() * x_factor, frame.height() * y_factor), scene)

    def _show_pixels(self, pixels: QRectF, scene: Scene) -> None:
        """Makes what now lies under this rectangle fill the frame."""
        frame = self._frame
        if frame.isEmpty():
            return
        pixels = pixels.translated(-frame.topLeft())
        x = _part(scene.x.span, pixels.left() / frame.width(), pixels.right() / frame.width())
        top, bottom = pixels.top() / frame.height(), pixels.bottom() / frame.height()
        y = _part(scene.y.span, *((top, bottom) if scene.y.downwards else (1 - bottom, 1 - top)))
        self._canvas.look_at(x, y)
        self._canvas.show_readout(None)
        self.moved.emit(x != scene.x.span, y != scene.y.span)


def _part(span: Span, start: float, end: float) -> Span:
    """The span between two shares of `span`, unless that is too narrow or wide for floating point."""
    length = span[1] - span[0]
    low, high = span[0] + start * length, span[0] + end * length
    usable = 1e-9 * max(abs(low), abs(high), 1e-200) < high - low < 1e200
    return (low, high) if usable and abs(start) + abs(end - 1) > 1e-9 else span
