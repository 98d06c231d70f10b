"""The part of the form that turns a run into a sweep."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox

from shrinklab.sdk import InputError, Model
from shrinklab.ui.form.editors import Choice
from shrinklab.ui.form.fields import Field
from shrinklab.ui.form.rows import Row, Section
from shrinklab.ui.form.values import read_values, values_text
from shrinklab.ui.orders import Order
from shrinklab.workspace.parameters import parse_values

_VALUES_HELP = "A list such as 2, 5, 10, or a series such as 10, 20, ..., 100 or 1, 2, 4, ..., 64."


class _Axis:
    """One varied parameter and its values."""

    def __init__(self, section: "SweepSection", title: str, help: str) -> None:
        self.choice = Choice(title)
        self.values = QLineEdit()
        self.values.setPlaceholderText("10, 20, ..., 100")
        self.choice_row = section.add(title, self.choice, help)
        self.values_row = section.add("Values", self.values, _VALUES_HELP)
        self.choice.activated.connect(self._suggest)
        self.choice.currentIndexChanged.connect(section.edited)
        self.values.textChanged.connect(section.edited)

    @property
    def field(self) -> Field | None:
        chosen: Field | None = self.choice.value()
        return chosen

    def _suggest(self) -> None:
        if self.field:
            every = (False, True) if self.field.type == "boolean" else self.field.choices
            self.values.setText(values_text(self.field, every))
            self.values.setFocus()


class SweepSection(Section):
    edited = Signal()

    def __init__(self, model: Model[Any], fields: Sequence[Field]) -> None:
        super().__init__("Sweep")
        self._model = model
        self._fields = {field.name: field for field in fields}
        self.axes = (
            _Axis(
                self, "Vary", "Run once for each value of this parameter, and plot the metrics against it."
            ),
            _Axis(self, "And vary", "A second parameter gives a family of curves and a heat map."),
        )
        self.repeats = QSpinBox(minimum=1, maximum=10_000)
        self.keep = QCheckBox()
        self.scheduler = QLineEdit(placeholderText="this machine")
        self._options = (
            self.add("Repeats", self.repeats, "Runs of each point, with seeds counting up, for error bands."),
            self.add("Keep arrays", self.keep, "Keep each point's plots and weights, not only its metrics."),
            self.add("Scheduler", self.scheduler, "The address of a trusted Dask cluster: tcp://HOST:8786."),
        )
        self.repeats.valueChanged.connect(self.edited)
        self.offer(fields)

    @property
    def varied(self) -> list[str]:
        return [axis.field.name for axis in self._used() if axis.field]

    @property
    def is_filled_in(self) -> bool:
        return all(axis.values.text().strip() for axis in self._used())

    @property
    def address(self) -> str | None:
        return self.scheduler.text().strip() or None

    def offer(self, fields: Sequence[Field]) -> None:
        """List the parameters that can be varied now, and show the rows that are needed."""
        first, second = self.axes
        first.choice.offer([("nothing", None), *((each.title, each) for each in fields)])
        second.choice.offer([("nothing", None), *((f.title, f) for f in fields if f != first.field)])
        for row in (first.values_row, second.choice_row, *self._options):
            row.set_shown(first.field is not None)
        second.values_row.set_shown(second in self._used())

    def load(self, order: Order) -> None:
        known = [name for name in order.vary if name in self._fields]
        for axis, name in zip(self.axes, (*known, None, None), strict=False):
            self.offer(list(self._fields.values()))
            axis.choice.set_value(self._fields[name] if name else None)
            axis.values.setText(values_text(self._fields[name], order.vary[name]) if name else "")
            axis.values.setCursorPosition(0)
        self.repeats.setValue(order.repeats)
        self.keep.setChecked(order.keep_arrays)
        self.toggle.setChecked(bool(known))

    def fill(self, order: Order) -> Order:
        """`order` with the sweep's settings. An InputError's field is `vary` or `vary-2`."""
        vary = {}
        for axis, name in zip(self._used(), ("vary", "vary-2"), strict=False):
            assert axis.field
            try:
                values = parse_values(
                    self._model, axis.field.name, read_values(axis.field, axis.values.text())
                )
            except InputError as error:
                raise InputError(str(error), name) from None
            if not values:
                raise InputError("List the values to try.", name)
            vary[axis.field.name] = values
        if not vary:
            return order
        repeats, keep = self.repeats.value(), self.keep.isChecked()
        return replace(order, vary=vary, repeats=repeats, keep_arrays=keep, scheduler=self.address)

    def rows_by_field(self) -> dict[str, Row]:
        first, second = self.axes
        repeats, _, scheduler = self._options
        return {
            "vary": first.values_row,
            "vary-2": second.values_row,
            "repeats": repeats,
            "scheduler": scheduler,
        }

    def _used(self) -> list[_Axis]:
        return [axis for axis in self.axes if axis.field] if self.axes[0].field else []
