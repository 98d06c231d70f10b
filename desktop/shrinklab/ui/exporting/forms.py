"""The export dialog's fields: the page, which all figures share, and the wording of each."""

import json
from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QGroupBox,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QWidget,
)

from shrinklab.sdk import Chart, HeatMap, Plot
from shrinklab.ui.labels import tip
from shrinklab.ui.settings import remembered, settings
from shrinklab.workspace.figures import ONE_COLUMN, TWO_COLUMNS, FigureStyle, View

_WIDTHS = {"One column": int(ONE_COLUMN), "Two columns": int(TWO_COLUMNS)}
_AUTOMATIC = 19


class PageForm(QGroupBox):
    changed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Page", parent)
        self.preset = QComboBox(self)
        self.preset.addItems([*_WIDTHS, "Other"])
        self.preset.setAccessibleName("Journal width")
        self.width_box = self._number("Width", 30, 1000, " mm", int(ONE_COLUMN))
        self.height_box = self._number("Height", _AUTOMATIC, 1000, " mm", _AUTOMATIC)
        self.height_box.setSpecialValueText("Automatic")
        self.font_size = self._number("Font size", 4, 48, " pt", 8)
        self.dpi = self._number("Resolution", 50, 1200, " dpi", 300)
        self.dpi.setSingleStep(50)
        self.dpi.setToolTip(tip("For PNG. PDF and SVG are sharp at any size."))
        self.serif = self._switch("Serif", "Type that matches a paper set in Times.")
        self.symbols = self._switch("Symbols on curves", "Keeps many curves apart in grey print.")
        form, width, font = QFormLayout(self), QHBoxLayout(), QHBoxLayout()
        for row, widgets in ((width, (self.preset, self.width_box)), (font, (self.font_size, self.serif))):
            for widget in widgets:
                row.addWidget(widget, 1)
        form.addRow("Width", width)
        form.addRow("&Height", self.height_box)
        form.addRow("Font", font)
        form.addRow("&Resolution", self.dpi)
        form.addRow("", self.symbols)
        self.setTabOrder(self.font_size, self.serif)
        self._restore()
        self._follow_width()
        self._automatic = self.height_box.value() == _AUTOMATIC
        self.preset.textActivated.connect(self._follow_preset)
        self.width_box.valueChanged.connect(self._follow_width)
        self.height_box.valueChanged.connect(self._leave_automatic)

    def applied_to(self, style: FigureStyle) -> FigureStyle:
        return replace(
            style,
            width=self.width_box.value(),
            height=None if self.height_box.value() == _AUTOMATIC else self.height_box.value(),
            font_size=self.font_size.value(),
            dpi=self.dpi.value(),
            serif=self.serif.isChecked(),
            symbols=self.symbols.isChecked(),
        )

    def remember(self) -> None:
        numbers = {box.accessibleName(): box.value() for box in self.findChildren(QSpinBox)}
        switches = {box.text(): box.isChecked() for box in self.findChildren(QCheckBox)}
        settings().setValue("export/page", json.dumps(numbers | switches))

    def _restore(self) -> None:
        with suppress(ValueError, TypeError, KeyError):
            stored = json.loads(remembered("export/page"))
            for number in self.findChildren(QSpinBox):
                number.setValue(stored[number.accessibleName()])
            for switch in self.findChildren(QCheckBox):
                switch.setChecked(stored[switch.text()])

    def _number(self, name: str, least: int, most: int, unit: str, value: int) -> QSpinBox:
        box = QSpinBox(self, minimum=least, maximum=most, suffix=unit)
        box.setValue(value)
        box.setAccessibleName(name)
        box.valueChanged.connect(self.changed)
        return box

    def _switch(self, text: str, help: str) -> QCheckBox:
        box = QCheckBox(text, self)
        box.setToolTip(tip(help))
        box.toggled.connect(self.changed)
        return box

    def _follow_preset(self, name: str) -> None:
        self.width_box.setValue(_WIDTHS[name]) if name in _WIDTHS else self.width_box.setFocus()

    def _follow_width(self) -> None:
        names = {width: name for name, width in _WIDTHS.items()}
        self.preset.setCurrentText(names.get(self.width_box.value(), "Other"))

    def _leave_automatic(self, height: int) -> None:
        """The first step up from Automatic goes to a useful height, not to the smallest."""
        stepped, self._automatic = self._automatic and height == _AUTOMATIC + 1, height == _AUTOMATIC
        if stepped and not self.height_box.lineEdit().isModified():
            self.height_box.setValue(round(0.75 * self.width_box.value()))


class WordingForm(QGroupBox):
    changed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Wording", parent)
        self._form = QFormLayout(self)
        self.title_edit, self.x_edit, self.y_edit, self.color_edit = self._edits = [
            self._text(name) for name in ("&Title", "&X axis", "&Y axis", "C&olour bar")
        ]
        self.entries = QListWidget(self)
        self.entries.setAccessibleName("Legend entries")
        self.entries.setToolTip(tip("Double-click an entry to reword it. An empty one is left out."))
        self.entries.setMinimumHeight(50)
        self.entries.itemChanged.connect(self.changed)
        self._form.addRow("&Legend", self.entries)

    def show_plot(self, plot: Plot, view: View, wording: FigureStyle) -> None:
        self.blockSignals(True)
        own: list[str | None] = [plot.title, None, None, None]
        labels: list[str] = []
        if isinstance(plot, Chart | HeatMap):
            own[1:] = plot.x.label, plot.y.label, plot.color.label if isinstance(plot, HeatMap) else None
            labels = [series.label for series in plot.series]
            labels += [mark.label for mark in plot.marks] if isinstance(plot, Chart) else []
        edited = (wording.title, wording.x_label, wording.y_label, wording.color_label)
        for edit, usual, text in zip(self._edits, own, edited, strict=True):
            edit.setText(usual or "" if text is None else text)
            edit.setCursorPosition(0)
            self._form.setRowVisible(edit, usual is not None)
        self.entries.clear()
        for label in dict.fromkeys(label for label in labels if label and label not in view.hidden):
            item = QListWidgetItem(dict(wording.legend).get(label, label))
            item.setData(Qt.ItemDataRole.UserRole, label)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            self.entries.addItem(item)
        self._form.setRowVisible(self.entries, self.entries.count() > 0)
        self.blockSignals(False)

    def wording(self) -> FigureStyle:
        items = map(self.entries.item, range(self.entries.count()))
        return FigureStyle(
            title=self.title_edit.text(),
            x_label=self.x_edit.text(),
            y_label=self.y_edit.text(),
            color_label=self.color_edit.text(),
            legend=tuple((item.data(Qt.ItemDataRole.UserRole), item.text()) for item in items),
        )

    def _text(self, name: str) -> QLineEdit:
        edit = QLineEdit(self, placeholderText="None", clearButtonEnabled=True)
        edit.setAccessibleName(name.replace("&", ""))
        edit.textChanged.connect(self.changed)
        self._form.addRow(name, edit)
        return edit
