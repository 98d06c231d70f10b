"""The model panel: the choice of model, its presets, its form and Run."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QHBoxLayout,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from shrinklab.sdk import Dataset, Input, InputError, Model, Preset
from shrinklab.ui.dialogs.presets import PresetsDialog
from shrinklab.ui.form.casting import best_model, carried, cast, own_data
from shrinklab.ui.form.editors import Choice, SliderEditor
from shrinklab.ui.form.form import ModelForm
from shrinklab.ui.labels import button, label, show_text
from shrinklab.ui.orders import Order
from shrinklab.ui.settings import remembered, settings
from shrinklab.ui.workbench import Workbench
from shrinklab.workspace.jobs import Task

_LAYOUT_MS = 20
_TYPING_PAUSE_MS = 600


class ModelPanel(QWidget):
    import_requested = Signal(object)
    preview_requested = Signal(object)

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._forms: dict[str, ModelForm] = {}
        self._submitted: Task | None = None
        self._imported: list[Dataset] = []
        self._chosen = False
        self.form: ModelForm | None = None
        self.models = Choice("Model")
        self.models.activated.connect(lambda: self.choose(self.models.value()))
        self.presets = button("Presets…", self.show_presets, "Ready-made runs and sweeps.")
        self._summary = label(role="muted", wrap=True)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(page := QWidget())
        self._shelf = QVBoxLayout(page)
        self._shelf.setContentsMargins(0, 0, 0, 0)
        self._help = label(role="muted", wrap=True)
        self.error = label(role="error", wrap=True)
        self.run_button = button("Run", self.run, "Ctrl+Enter", "primary")
        self.run_button.setEnabled(False)
        self.reset_button = button("Reset", self.reset, "Put the parameters back to their defaults.")
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._check_quietly)
        self._lay_out()
        bench.models_changed.connect(self._list_models)
        bench.changed.connect(self._follow_session)
        bench.ended.connect(self._show_failure)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._explain)

    def sizeHint(self) -> QSize:
        return QSize(46 * self.fontMetrics().averageCharWidth(), 400)

    @property
    def roles(self) -> list[Input]:
        """What imported data can be used as. Until the user has chosen a model, the data chooses one."""
        return (
            [spec for spec in self.form.model.inputs if spec.kind != "run"]
            if self.form and self._chosen
            else []
        )

    def form_of(self, name: str) -> ModelForm:
        """Each model keeps its form, and so what was typed into it."""
        if name not in self._forms:
            form = self._forms[name] = ModelForm(
                self._bench.registry.models[name], self._shelf.parentWidget()
            )
            form.hide()
            form.edited.connect(self._edited)
            form.dragged.connect(self.preview)
            form.import_requested.connect(self.import_requested)
            for section in (form.advanced, form.sweep):
                section.toggle.clicked.connect(partial(self._scroll_to, section))
            self._shelf.addWidget(form)
        return self._forms[name]

    def choose(self, name: str) -> ModelForm:
        """Switch to a model, bringing along the data that it can use."""
        before, self._chosen = self.form, True
        form = self._show(name)
        if before and before is not form:
            latest = cast(
                [data for data in self._imported if data in self._bench.session.datasets], form.model
            )
            brought = carried(own_data(before.sources), before.model, form.model)
            if set(brought.values()) < set(latest.values()) and not own_data(form.sources):
                brought = latest
            if brought:
                form.set_sources(brought)
        return form

    def load(self, order: Order) -> None:
        self._chosen = True
        self._show(order.model).load(order)

    def use(self, imported: Sequence[tuple[Dataset, str | None]]) -> None:
        """Give new data sets their roles. The examples that they would be mixed with step aside."""
        self._imported = [data for data, _ in imported]
        sources = {role: data for data, role in imported if role}
        models = [*([self.form.model] if self.form else []), *self._bench.registry.models.values()]
        if not sources and (model := best_model(self._imported, models)):
            self._show(model.name).set_sources(cast(self._imported, model))
        elif self.form and sources:
            self.form.set_sources(own_data(self.form.sources) | sources)

    def show_presets(self) -> None:
        models = sorted(
            self._bench.registry.models.values(), key=lambda each: each.name != self.models.value()
        )
        dialog = PresetsDialog(self.window(), models)
        dialog.chosen.connect(self.use_preset)
        dialog.open()

    def use_preset(self, model: Model[Any], preset: Preset, run: bool = True) -> None:
        """A preset that asks for the user's own data waits for Run, so that the choice can be checked."""
        order = Order.of_preset(model.name, preset)
        own = {
            role: data
            for role, data in own_data(self.choose(model.name).sources).items()
            if role in preset.asks
        }
        self.load(replace(order, sources={**order.sources, **own}))
        if not preset.asks and run:
            self.run()
        elif self._checked() and preset.asks:
            show_text(self._help, f"This needs {' and '.join(preset.asks.values())}. Check that, then Run.")

    def reset(self) -> None:
        """Back to the model's defaults, keeping the user's own data."""
        if self.form:
            self.load(Order(self.form.model.name, own_data(self.form.sources)))

    def run(self) -> None:
        if order := self._checked():
            self._submitted = self._bench.start(order)

    def preview(self) -> None:
        if self.form and not self.form.sweep.varied and (order := self._checked(reveal=False)):
            self.preview_requested.emit(order)

    def centre_sliders(self, model: str, metrics: Mapping[str, Any]) -> None:
        """Where a run chose a value that was left open, dragging starts from that value."""
        for name, editor in self._forms[model].editors.items() if model in self._forms else ():
            if (
                isinstance(editor, SliderEditor)
                and editor.value() is None
                and type(metrics.get(name)) in (int, float)
            ):
                editor.centre_on(metrics[name])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not isinstance(
            self.focusWidget(), QToolButton
        ):
            self.run()
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        top = QHBoxLayout()
        top.addWidget(self.models, 1)
        top.addWidget(self.presets)
        column = QVBoxLayout(self)
        column.setContentsMargins(4, 0, 6, 6)
        column.addLayout(top)
        column.addWidget(self._summary)
        column.addWidget(self._scroll, 1)
        column.addWidget(self._help)
        column.addWidget(self.error)
        bottom = QHBoxLayout()
        bottom.addWidget(self.run_button, 1)
        bottom.addWidget(self.reset_button)
        column.addLayout(bottom)
        self._help.hide()
        self.error.hide()
        self.setMinimumWidth(38 * self.fontMetrics().averageCharWidth())

    def _list_models(self) -> None:
        models = self._bench.registry.models
        self.models.offer((model.title, name) for name, model in models.items())
        for name in self._forms.keys() - models.keys():
            gone = self._forms.pop(name)
            self.form = None if gone is self.form else self.form
            gone.hide()
            gone.deleteLater()
        self.run_button.setEnabled(bool(models))
        if not models:
            self._summary.clear()
        elif self.form is None:
            self._show(name if (name := remembered("model")) in models else next(iter(models)))

    def _show(self, name: str) -> ModelForm:
        form = self.form_of(name)
        if form is not self.form:
            if self.form:
                self.form.hide()
            self.form = form
            self._follow_session()
            form.show()
            self._order_tabs(form)
            self.models.set_value(name)
            self._summary.setText(form.model.summary)
            self._help.hide()
            settings().setValue("model", name)
        return form

    def _order_tabs(self, form: ModelForm) -> None:
        stops: list[QWidget] = [
            self.models,
            self.presets,
            *form.tab_stops(),
            self.run_button,
            self.reset_button,
        ]
        for first, second in pairwise(stops):
            self.setTabOrder(first, second)

    def _follow_session(self) -> None:
        if self.form:
            before = self.form.sources
            for choice in self.form.inputs.values():
                choice.follow(self._bench.session)
            if self.form.sources != before or not self.form.isVisible():
                self.form.refresh()

    def _edited(self) -> None:
        if self.form is None:
            return
        self._mark(None, "")
        self._pause.start()
        text = "Run sweep" if self.form.sweep.varied else "Run"
        with suppress(InputError):
            text += f" of {self.form.order().points:,} points" if self.form.sweep.varied else ""
        self.run_button.setText(text)

    def _check_quietly(self) -> None:
        """Point out a wrong value once typing pauses, but not an input that has yet to be chosen."""
        try:
            if self.form and self.form.sweep.is_filled_in:
                self.form.order()
        except InputError as error:
            if self.form and error.field not in self.form.inputs:
                self._mark(error.field, str(error))

    def _checked(self, reveal: bool = True) -> Order | None:
        self._mark(None, "")
        try:
            return self.form.order() if self.form else None
        except InputError as error:
            self._mark(error.field, str(error), reveal)
            return None

    def _mark(self, field: str | None, message: str, reveal: bool = False) -> None:
        row = self.form.mark(field, message) if self.form else None
        show_text(self.error, "" if row else message)
        if row and reveal:
            row.editor.setFocus()
            self._scroll_to(row.error)

    def _scroll_to(self, widget: QWidget, *_: object) -> None:
        """Once the layout has made room for it."""
        QTimer.singleShot(_LAYOUT_MS, widget, partial(self._scroll.ensureWidgetVisible, widget, 0, 8))

    def _show_failure(self, key: str, task: Task) -> None:
        failure = task.failure
        if task is self._submitted:
            self._submitted = None
            if failure and self.form and failure.field in self.form.rows:
                self._mark(failure.field, failure.message, reveal=True)

    def _explain(self, _: QWidget | None, focused: QWidget | None) -> None:
        """The help of the field that has the keyboard stays in view above Run."""
        while focused is not None and self._scroll.isAncestorOf(focused):
            if text := focused.property("help"):
                show_text(self._help, text)
                self._scroll_to(focused)
                return
            focused = focused.parentWidget()
        if focused is not None and not self.isAncestorOf(focused):
            self._help.hide()
