"""What happened, in order."""

import time

from PySide6.QtCore import QEvent
from PySide6.QtGui import QSyntaxHighlighter
from PySide6.QtWidgets import QPlainTextEdit

from shrinklab.ui.theme import color

_ERROR = "Error: "


class _Errors(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        if text.partition("  ")[2].startswith(_ERROR):
            self.setFormat(0, self.currentBlock().length(), color("error"))


class Log(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "list")
        self.setAccessibleName("Log")
        self.setReadOnly(True)
        self.setTabChangesFocus(True)
        self.setMaximumBlockCount(2000)
        _Errors(self.document())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            for highlighter in self.document().findChildren(_Errors):
                highlighter.rehighlight()

    def add(self, text: str, error: bool = False) -> None:
        # A line separator keeps a traceback in the block of its message.
        lines = text.replace("\n", "\u2028")
        self.appendPlainText(f"{time.strftime('%H:%M:%S')}  {_ERROR if error else ''}{lines}")
        self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())
