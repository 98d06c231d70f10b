"""Titled rows with help and a place for an error, in sections that fold."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QLabel, QLineEdit, QToolButton, QVBoxLayout, QWidget

from shrinklab.ui.labels import label, tip

_TITLE_WIDTH = 19
"""In average characters, the same in all sections so that their fields line up."""


@dataclass(eq=False)
class Row:
    form: QFormLayout
    title: QLabel
    editor: QWidget
    error: QLabel
    shown: bool = True

    def set_shown(self, shown: bool) -> None:
        if shown != self.shown:
            self.shown = shown
            self.form.setRowVisible(self.editor, shown)
            self.set_error("")

    def set_error(self, message: str) -> None:
        if message == self.error.text():
            return
        self.error.setText(message)
        self.form.setRowVisible(self.error, bool(message))
        if isinstance(line := self.editor.focusProxy() or self.editor, QLineEdit):
            line.setProperty("invalid", bool(message))
            line.style().polish(line)


class Section(QWidget):
    """Rows under a heading that folds them away or, with no heading, always in view."""

    def __init__(self, heading: str = "") -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.toggle = QToolButton()
        self.toggle.setText(heading)
        self.toggle.setProperty("role", "section")
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle.setIconSize(self.toggle.iconSize() * 0.6)
        self.toggle.setCheckable(True)
        self.toggle.toggled.connect(self._unfold)
        self._body = QWidget()
        self.form = QFormLayout(self._body)
        self.form.setContentsMargins(0, 0, 0, 0)
        self.form.setVerticalSpacing(5)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        column.addWidget(self.toggle)
        column.addWidget(self._body)
        if not heading:
            self.toggle.hide()
        self._unfold(not heading)

    def add(self, title: str, editor: QWidget, help: str) -> Row:
        row = Row(self.form, label(title, wrap=True), editor, label(role="error", wrap=True))
        row.title.setFixedWidth(_TITLE_WIDTH * self.fontMetrics().averageCharWidth())
        for widget in (row.title, editor):
            widget.setToolTip(tip(help))
        if not (editor.focusProxy() or editor).accessibleName():
            editor.setAccessibleName(title)
        editor.setProperty("help", f"{title}: {help}")
        self.form.addRow(row.title, editor)
        self.form.addRow(row.error)
        self.form.setRowVisible(row.error, False)
        self.rows.append(row)
        return row

    def _unfold(self, unfolded: bool) -> None:
        self.toggle.setArrowType(Qt.ArrowType.DownArrow if unfolded else Qt.ArrowType.RightArrow)
        self._body.setVisible(unfolded)
