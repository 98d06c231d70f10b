"""The manual, read inside the application."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QHBoxLayout, QListWidget, QTextBrowser, QWidget

from shrinklab.ui.background import in_background

_PICTURE_WIDTH = 660
_FIRST = ("README.md", "window.md", "tutorials", "models")


class _Page(QTextBrowser):
    def loadResource(self, type: int, name: QUrl | str) -> Any:
        found = super().loadResource(type, name)
        if type != QTextDocument.ResourceType.ImageResource.value or not found:
            return found
        picture = QImage.fromData(found)
        ratio = self.devicePixelRatioF()
        width = round(min(picture.width(), _PICTURE_WIDTH) * ratio)
        picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture


class ManualDialog(QDialog):
    def __init__(self, parent: QWidget, folder: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle("Shrinklab manual")
        self.resize(1040, 660)
        self.contents = QListWidget()
        self.contents.setAccessibleName("Contents")
        self.contents.setFixedWidth(240)
        self.contents.setWordWrap(True)
        self.contents.setSpacing(2)
        self.page = _Page()
        self.page.setAccessibleName("Page")
        self.page.setOpenExternalLinks(True)
        self.page.document().setDocumentMargin(16)
        self.page.sourceChanged.connect(lambda: self.page.moveCursor(QTextCursor.MoveOperation.Start))
        row = QHBoxLayout(self)
        row.addWidget(self.contents)
        row.addWidget(self.page)
        in_background(self, lambda: _pages(folder), self._list)

    def _list(self, pages: dict[Path, str]) -> None:
        urls = [QUrl.fromLocalFile(path) for path in pages]
        self.contents.addItems(list(pages.values()))
        self.contents.currentRowChanged.connect(lambda row: self.page.setSource(urls[row]))
        self.contents.setCurrentRow(0)


def _pages(folder: Path) -> dict[Path, str]:
    """Each page with its heading, those on using the window first."""

    def place(path: Path) -> tuple[int, Path]:
        part = path.relative_to(folder).parts[0]
        return _FIRST.index(part) if part in _FIRST else len(_FIRST), path

    paths = sorted(folder.rglob("*.md"), key=place)
    return {path: path.read_text("utf-8").partition("\n")[0].lstrip("# ").replace("`", "") for path in paths}
