"""Text to read and copy: citations and diagnostics."""

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from shrinklab.ui.labels import button, label


class TextDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, purpose: str, text: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.resize(680, 440)
        self.text = QPlainTextEdit(text)
        self.text.setReadOnly(True)
        self.text.setAccessibleName(title)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        copy = button("Copy", lambda: QGuiApplication.clipboard().setText(text))
        buttons.addButton(copy, QDialogButtonBox.ButtonRole.ActionRole)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self.deleteLater)
        column = QVBoxLayout(self)
        column.addWidget(label(purpose, wrap=True))
        column.addWidget(self.text)
        column.addWidget(buttons)
