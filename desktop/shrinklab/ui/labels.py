"""Labels, tooltips and messages in which users' names stay plain text."""

import html
from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QMessageBox, QPushButton, QWidget

_SCALES = {"display": 1.9, "title": 1.25, "heading": 1.0}


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Roles: `display`, `title`, `heading`, `muted`, `accent`, `error` and `warning`."""
    widget = QLabel()
    widget.setWordWrap(wrap)
    _dress(widget, text, role)
    return widget


class ElidedLabel(QLabel):
    """One line that ends in an ellipsis when it does not fit, and so never widens its window."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        _dress(self, text, role)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        self.setToolTip("" if shown == self.text() else tip(self.text()))
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)


class Button(QPushButton):
    """Enter presses it while it has the keyboard, in or out of a dialog."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def button(text: str, clicked: Callable[[], object], help: str = "", role: str = "") -> QPushButton:
    widget = Button(text)
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    widget.setToolTip(tip(help))
    widget.clicked.connect(lambda: clicked())
    return widget


def tip(text: str) -> str:
    """`text` as a tooltip that wraps and shows markup as it was typed."""
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>" if text else ""


def menu_text(text: str) -> str:
    """`text` for a menu or a button, where a single & would become a shortcut."""
    return text.replace("&", "&&")


def show_text(widget: QLabel, text: str) -> None:
    """Set a label's text, and hide the label while it has none."""
    widget.setText(text)
    widget.setVisible(bool(text))


def ask(parent: QWidget, text: str, details: str, choices: dict[str, Callable[[], object]]) -> None:
    """Ask without blocking. The first choice is the default; Cancel does nothing."""
    box = _message(parent, QMessageBox.Icon.Question, text, details)
    for place, (title, chosen) in enumerate(choices.items()):
        choice = box.addButton(title, QMessageBox.ButtonRole.AcceptRole)
        box.finished.connect(lambda _, c=choice, f=chosen: f() if box.clickedButton() is c else None)
        if place == 0:
            box.setDefaultButton(choice)
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.open()


def warn(parent: QWidget, text: str, details: str) -> None:
    _message(parent, QMessageBox.Icon.Warning, text, details).open()


def _message(parent: QWidget, icon: QMessageBox.Icon, text: str, details: str) -> QMessageBox:
    box = QMessageBox(icon, "Shrinklab", f"{text}\n\n{details}", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.finished.connect(box.deleteLater)
    return box


def _dress(widget: QLabel, text: str, role: str) -> None:
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", role)
    if role in _SCALES:
        font = widget.font()
        font.setPointSizeF(font.pointSizeF() * _SCALES[role])
        font.setWeight(QFont.Weight.DemiBold)
        widget.setFont(font)
