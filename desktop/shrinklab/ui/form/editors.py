"""One editor for each kind of parameter."""

import math
from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QGridLayout,
    QLineEdit,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from shrinklab.ui.form.fields import Field
from shrinklab.ui.labels import label

ASIDE = " \u2003"
"""What follows this in a Choice's entry shows only while the list is open."""

_SLIDER_STEPS = 200
_SLIDER_DECADES = 4
_SLIDER_SPAN = 60


class Choice(QComboBox):
    """A list of values. It leaves the mouse wheel to the form, so that scrolling changes nothing."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self._values: list[Any] = []

    def offer(self, options: Iterable[tuple[str, Any]]) -> None:
        """Replace the (title, value) pairs, keeping the current value if it is still there."""
        kept = self.value()
        options = list(options)
        if options == [(self.itemText(place), value) for place, value in enumerate(self._values)]:
            return
        self.blockSignals(True)
        self.clear()
        self._values = [value for _, value in options]
        self.addItems([title for title, _ in options])
        self.set_value(kept)
        self.blockSignals(False)

    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None

    def set_value(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        """A long entry loses its middle, since files' names often differ at the end."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        box, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width() - 2
        name = option.currentText.partition(ASIDE)[0]
        option.currentText = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 30, 600))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Editor(QWidget):
    """Holds a value, or text that has yet to be checked."""

    edited = Signal()
    dragged = Signal()

    def __init__(self, field: Field, control: QWidget) -> None:
        super().__init__()
        self.field = field
        self.controls = [control]
        control.setAccessibleName(field.title)
        control.setAccessibleDescription(field.help)
        self.setFocusProxy(control)
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setVerticalSpacing(2)
        self.grid.addWidget(control, 0, 0)

    def value(self) -> Any:
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError


class SwitchEditor(Editor):
    def __init__(self, field: Field) -> None:
        self.box = QCheckBox()
        super().__init__(field, self.box)
        self.box.toggled.connect(self.edited)

    def value(self) -> bool:
        return self.box.isChecked()

    def set_value(self, value: Any) -> None:
        self.box.setChecked(bool(value))


class ChoiceEditor(Editor):
    def __init__(self, field: Field) -> None:
        self.choice = Choice(field.title)
        super().__init__(field, self.choice)
        options = [(str(value), value) for value in field.choices] or [("on", True), ("off", False)]
        self.choice.offer([(field.unset, None), *options] if field.optional else options)
        self.choice.currentIndexChanged.connect(self.edited)

    def value(self) -> Any:
        return self.choice.value()

    def set_value(self, value: Any) -> None:
        self.choice.set_value(value)


class TextEditor(Editor):
    """Numbers, lists and text. Left empty, it means the default or, where allowed, no value."""

    def __init__(self, field: Field) -> None:
        self.line = QLineEdit()
        super().__init__(field, self.line)
        self.line.setPlaceholderText(field.unset if field.optional else field.text(field.default))
        self.line.setAcceptDrops(False)
        self.line.textChanged.connect(self.edited)
        if field.unit:
            self.grid.addWidget(label(field.unit, "muted"), 0, 1)

    def value(self) -> Any:
        return self.line.text().strip() or (None if self.field.optional else self.field.default)

    def set_value(self, value: Any) -> None:
        self.line.setText(self.field.text(value))
        self.line.setCursorPosition(0)


class SliderEditor(TextEditor):
    """A number with a slider, which covers a narrow range whole and a wide one around the value."""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, _SLIDER_STEPS)
        self.slider.setAccessibleName(f"{field.title}, with a preview")
        self.slider.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.grid.addWidget(self.slider, 1, 0, 1, -1)
        self.controls.append(self.slider)
        self._span = (0.0, 1.0)
        self._low = -math.inf if field.low is None else field.low
        self._high = math.inf if field.high is None else field.high
        self._narrow = self._high - self._low <= _SLIDER_STEPS
        self._logarithmic = self._low >= 0 and not self._narrow
        self.centre_on(100 if field.type == "integer" else 1)
        self.slider.valueChanged.connect(self._slide)
        self.line.editingFinished.connect(self._follow_text)

    def set_value(self, value: Any) -> None:
        super().set_value(value)
        self._follow_text()

    def centre_on(self, value: float) -> None:
        """Put the handle at `value`, without changing the text."""
        if self._narrow:
            self._span = (self._low, self._high)
        else:
            value = math.log10(value if value > 0 else 1) if self._logarithmic else value
            reach = (_SLIDER_DECADES if self._logarithmic else _SLIDER_SPAN) / 2
            self._span = (value - reach, value + reach)
        low, high = self._span
        self.slider.blockSignals(True)
        self.slider.setValue(round(_SLIDER_STEPS * min(max((value - low) / (high - low or 1), 0), 1)))
        self.slider.blockSignals(False)

    def _follow_text(self) -> None:
        try:
            value = float(self.line.text())
        except ValueError:
            return
        if math.isfinite(value):
            self.centre_on(value)

    def _slide(self, step: int) -> None:
        low, high = self._span
        position = low + (high - low) * step / _SLIDER_STEPS
        value = 10**position if self._logarithmic else position
        value = min(max(value, self._low), self._high)
        super().set_value(round(value) if self.field.type == "integer" else float(f"{value:.3g}"))
        self.dragged.emit()


def editor_for(field: Field) -> Editor:
    if field.choices or (field.type == "boolean" and field.optional):
        return ChoiceEditor(field)
    if field.type == "boolean":
        return SwitchEditor(field)
    return SliderEditor(field) if field.live and field.type in ("integer", "number") else TextEditor(field)
