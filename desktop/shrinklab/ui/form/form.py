"""One model's form: inputs by role, parameters, and the sweep."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from shrinklab.sdk import InputError, Model, Preset
from shrinklab.ui.form.editors import Editor, editor_for
from shrinklab.ui.form.fields import fields_of
from shrinklab.ui.form.inputs import InputChoice
from shrinklab.ui.form.rows import Row, Section
from shrinklab.ui.form.sweep import SweepSection
from shrinklab.ui.labels import label, show_text
from shrinklab.ui.orders import Order, Source
from shrinklab.workspace.parameters import changed_params, parse_params


class ModelForm(QWidget):
    edited = Signal()
    dragged = Signal()
    import_requested = Signal(object)

    def __init__(self, model: Model[Any], parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.model = model
        self.fields = fields_of(model)
        self.inputs: dict[str, InputChoice] = {}
        self.editors: dict[str, Editor] = {}
        self.rows: dict[str, Row] = {}
        self._preset: Preset | None = None
        self._loading = False
        self._data, self._main, self.advanced = Section(), Section(), Section("Advanced")
        self._no_data = label(role="muted", wrap=True)
        self.sweep = SweepSection(model, self.fields)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 2, 6, 0)
        column.setSpacing(8)
        for part in (self._data, self._no_data, self._main, self.advanced, self.sweep):
            column.addWidget(part)
        column.addStretch()
        self._add_rows()
        self.rows |= self.sweep.rows_by_field()
        self.sweep.edited.connect(self.refresh)
        self.load(Order(model.name))

    @property
    def sources(self) -> dict[str, Source]:
        return {role: choice.source for role, choice in self.inputs.items() if choice.source is not None}

    def set_sources(self, sources: Mapping[str, Source]) -> None:
        for role, choice in self.inputs.items():
            choice.set_source(sources.get(role))
        self.refresh()

    def load(self, order: Order) -> None:
        """Show `order`; whatever it does not mention goes back to its default."""
        self._loading = True
        self._preset = order.preset
        self.set_sources(order.sources)
        for field in self.fields:
            self.editors[field.name].set_value(order.params.get(field.name, field.default))
        self.sweep.load(order)
        self._loading = False
        self.refresh()

    def order(self) -> Order:
        """What the form holds, or an InputError that names the field at fault."""
        sources = self.sources
        typed = {name: each.value() for name, each in self.editors.items() if self.rows[name].shown}
        params = self._settled(typed, self.sweep.varied)
        for spec in self.model.inputs:
            if self._preset and spec.role in self._preset.asks and spec.role not in sources:
                raise InputError(f"Choose or import {self._preset.asks[spec.role]}.", spec.role)
            if spec.required and sources and spec.role not in sources:
                raise InputError(f"This input is needed. {spec.help}", spec.role)
        order = self.sweep.fill(Order(self.model.name, sources, params))
        return replace(order, preset=self._preset_of(order))

    def mark(self, field: str | None, message: str) -> Row | None:
        """Show an error at its field, if that is in the form, and no other."""
        found = self.rows.get(field or "")
        if found and message.startswith((f"{field} ", f"{field}:")):
            message = found.title.text() + message.removeprefix(field or "")
        for row in self.rows.values():
            row.set_error(message if row is found and row.shown else "")
        for section in (self.advanced, self.sweep):
            if found in section.rows:
                section.toggle.setChecked(True)
        return found if found and found.shown else None

    def tab_stops(self) -> list[QWidget]:
        stops: list[QWidget] = []
        for section in (self._data, self._main, self.advanced, self.sweep):
            stops.append(section.toggle)
            for row in section.rows:
                stops += row.editor.controls if isinstance(row.editor, Editor) else [row.editor]
        return stops

    def refresh(self) -> None:
        if self._loading:
            return
        values = {name: editor.value() for name, editor in self.editors.items()}
        usable = [field for field in self.fields if field.applies(values, self.sources)]
        self.sweep.offer(usable)
        varied = self.sweep.varied
        for field in self.fields:
            # While a parameter is varied, those that depend on it matter for some of its values.
            steady = replace(field, when={name: at for name, at in field.when.items() if name not in varied})
            self.rows[field.name].set_shown(steady.applies(values, self.sources))
            self.editors[field.name].setEnabled(field.name not in varied)
        with suppress(InputError):
            show_text(
                self._no_data,
                "" if self.sources or (self._preset and self._preset.asks) else self._stand_in(values),
            )
        self._count_advanced()
        self.edited.emit()

    def _count_advanced(self) -> None:
        """Settings that are folded away still count, so the heading says how many there are."""
        changed = [
            field.name
            for field in self.fields
            if self.rows[field.name].shown
            and field.text(self.editors[field.name].value()) != field.text(field.default)
        ]
        count = sum(self.rows[name] in self.advanced.rows for name in (*changed, *self.sources))
        self.advanced.toggle.setText(f"Advanced ({count} set)" if count else "Advanced")

    def _settled(self, values: Mapping[str, Any], varied: Collection[str]) -> dict[str, Any]:
        """Those of `values` that are neither varied nor at their defaults, checked."""
        fixed = {name: value for name, value in values.items() if name not in varied}
        return changed_params(self.model, parse_params(self.model, fixed).model_dump(mode="json"))

    def _stand_in(self, values: dict[str, Any]) -> str:
        if self.model.draws_problem(parse_params(self.model, values)):
            return "With no data chosen, a problem is drawn from the seed."
        return f"With no data chosen, the example runs: {self.model.example.title}."

    def _preset_of(self, order: Order) -> Preset | None:
        """A preset's curves and metrics suit any sweep of the same parameters; its title may not."""
        preset = self._preset
        if preset is None or list(preset.vary) != list(order.vary):
            return None
        if self._settled(preset.params, order.vary) == order.params:
            return preset
        return replace(preset, title=f"{preset.title.removesuffix(', changed')}, changed")

    def _add_rows(self) -> None:
        for spec in self.model.inputs:
            choice = self.inputs[spec.role] = InputChoice(spec)
            choice.edited.connect(self.refresh)
            choice.import_requested.connect(self.import_requested)
            section = self.advanced if spec.advanced else self._data
            self.rows[spec.role] = section.add(spec.title, choice, spec.help)
        for field in self.fields:
            editor = self.editors[field.name] = editor_for(field)
            editor.edited.connect(self.refresh)
            editor.dragged.connect(self.dragged)
            section = self.advanced if field.advanced else self._main
            help = f"{field.help} In scripts: {field.name}."
            self.rows[field.name] = section.add(field.title, editor, help)
