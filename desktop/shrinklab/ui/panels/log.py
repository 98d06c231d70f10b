"""What happened, in order."""

import time

from PySide6.QtGui import QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from shrinklab.ui.theme import color


class Log(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "list")
        self.setAccessibleName("Log")
        self.setReadOnly(True)
        self.setTabChangesFocus(True)
        self.setMaximumBlockCount(2000)

    def add(self, text: str, error: bool = False) -> None:
        style = QTextCharFormat()
        if error:
            style.setForeground(color("error"))
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        if not self.document().isEmpty():
            cursor.insertBlock()
        cursor.insertText(f"{time.strftime('%H:%M:%S')}  {text}", style)
        self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())
