"""The export dialog's preview."""

import io
from dataclasses import dataclass, replace

from PySide6.QtCore import QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QFontDatabase, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from shrinklab.sdk import Plot
from shrinklab.ui.background import in_background
from shrinklab.workspace.figures import FigureStyle, View, render_figure
from shrinklab.workspace.figures.tables import columns_of, write_numbers

_MM_PER_INCH = 25.4
_MARGIN = 12
_MOST_ROWS, _MOST_COLUMNS = 40, 12


@dataclass(frozen=True)
class Export:
    """Everything that decides what one file holds."""

    plot: Plot
    view: View
    style: FigureStyle
    format: str


class Preview(QWidget):
    """Renders one export at a time in the background, always moving on to the latest."""

    described = Signal(str)
    """The size of what is now shown."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.shown: QImage | str | None = None
        self._wanted: Export | None = None
        self._rendering = False
        self._timer = QTimer(self, singleShot=True, interval=120)
        self._timer.timeout.connect(self._render)
        self.setAccessibleName("Preview")
        self.setMinimumSize(380, 300)

    @property
    def busy(self) -> bool:
        return self._rendering or self._timer.isActive()

    def show_export(self, export: Export) -> None:
        self._wanted = export
        self._timer.start()

    def _render(self) -> None:
        export = self._wanted
        if self._rendering:
            self._timer.start()
        elif export is not None:
            self._rendering = True
            pixels = (self.width() - 2 * _MARGIN) * self.devicePixelRatioF()
            in_background(self, lambda: _rendered(export, pixels), self._finish, self._fail)

    def _finish(self, result: tuple[QImage | str, str]) -> None:
        self._rendering = False
        self.shown, description = result
        self.described.emit(description)
        self.update()

    def _fail(self, error: BaseException) -> None:
        self._finish(("", str(error)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._timer.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        room = QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        with QPainter(self) as painter:
            painter.fillRect(
                self.rect(), self.palette().base() if isinstance(self.shown, str) else self.palette().mid()
            )
            if isinstance(self.shown, QImage):
                sheet = QRectF(room)
                sheet.setSize(
                    QSizeF(self.shown.size()).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
                )
                sheet.moveCenter(room.center())
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(sheet.toRect(), self.shown)
            elif self.shown is None:
                painter.drawText(room, Qt.AlignmentFlag.AlignCenter, "Drawing…")
            else:
                painter.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
                painter.drawText(room, Qt.AlignmentFlag.AlignLeft, self.shown)


def _rendered(export: Export, pixels: float) -> tuple[QImage | str, str]:
    if export.format in ("csv", "tex"):
        columns = columns_of(export.plot, export.view)
        corner = [(name, values[:_MOST_ROWS]) for name, values in columns[:_MOST_COLUMNS]]
        file = io.StringIO(newline=None)
        write_numbers(corner, file, export.format)
        return file.getvalue(), f"{len(columns[0][1]) if columns else 0:,} rows of {len(columns):,} columns"
    style = export.style
    dpi = max(round(pixels / style.width * _MM_PER_INCH), 20)
    image = QImage.fromData(render_figure(export.plot, "png", export.view, replace(style, dpi=dpi)))
    size = (style.width, style.height or image.height() / dpi * _MM_PER_INCH)
    description = "{:.0f} × {:.0f} mm".format(*size)
    if export.format == "png":
        description += ", about {:,.0f} × {:,.0f} pixels".format(
            *(mm / _MM_PER_INCH * style.dpi for mm in size)
        )
    return image, description
