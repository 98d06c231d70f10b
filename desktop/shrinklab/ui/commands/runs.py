"""What can be done with the run that is on show."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QInputDialog

from shrinklab.sdk import Input
from shrinklab.ui import choosing
from shrinklab.ui.orders import Order
from shrinklab.workspace.jobs import Task
from shrinklab.workspace.runs import Run
from shrinklab.workspace.session import Item, Session
from shrinklab.workspace.sweeps import Sweep

if TYPE_CHECKING:
    from shrinklab.ui.window import MainWindow


class RunCommands(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._bench, self._stage = window, window.bench, window.stage

    @property
    def stored(self) -> Item | None:
        """The item on show, if it is in the session and at rest."""
        row = self._stage.row
        return row.stored if row and row.task is None else None

    @property
    def with_arrays(self) -> Run | None:
        item = self._stage.item
        return item if isinstance(item, Run) and item.arrays and item.status != "running" else None

    @property
    def apply_role(self) -> Input | None:
        model = self._bench.model_of(self.with_arrays)
        return model.apply.input if model and model.apply else None

    @property
    def continue_role(self) -> Input | None:
        """The input through which the shown run's own model takes an earlier run."""
        model = None if self._stage.focus.preview else self._bench.model_of(self.with_arrays)
        specs = model.inputs if model else ()
        return next((s for s in specs if s.kind == "run" and model and model.name in s.models), None)

    @property
    def unfinished_sweep(self) -> Sweep | None:
        item = self.stored
        return item if isinstance(item, Sweep) and len(item.points) < item.size else None

    @property
    def job(self) -> Task | None:
        """The job on show, or else the oldest."""
        row, active = self._stage.row, self._bench.active
        return row.task if row and row.task in active else next(iter(active), None)

    def stop(self) -> None:
        if self.job:
            self.job.stop()

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def rename(self) -> None:
        if item := self.stored:
            before = self._bench.session.label(item).title

            def change(title: str) -> None:
                if title.strip() not in ("", before):
                    self._bench.edit(lambda session: session.rename(item, title.strip()))

            self._prompt("Rename", "The run's name:", before, change)

    def comment(self) -> None:
        if item := self.stored:
            before = self._bench.session.label(item).comment

            def change(text: str) -> None:
                if text != before:
                    self._bench.edit(lambda session: session.comment(item, text))

            self._prompt("Comment", "Your notes, kept with the run:", before, change, lines=True)

    def delete(self) -> None:
        """The data set or the runs on show. A job is cancelled instead."""
        focus, rows = self._stage.focus, self._bench.rows
        chosen = [rows[key] for key in focus.compared or (focus.key,) if key in rows]
        for row in chosen:
            if row.task and row.task.ended:
                self._bench.forget(row.key)
            elif row.task:
                row.task.cancel()
        things = [focus.data] if focus.data else [row.stored for row in chosen if row.stored and not row.task]
        if things:
            self._bench.edit(lambda session: session.delete(*things))
            self._bench.log("Deleted. Edit > Undo brings it back.")

    def travel(self, step: Callable[[Session], None]) -> None:
        """Undo or redo, and show a run that this brings back."""
        before = self._bench.rows
        self._bench.edit(step)
        for key in list(self._bench.rows.keys() - before)[:1]:
            self._stage.show_row(key)

    def edit_and_rerun(self) -> None:
        if (item := self._stage.item) and self._bench.model_of(item):
            self._window.panel.load(Order.repeating(item))
            self._window.reveal(self._window.panel.models)

    def continue_training(self) -> None:
        if (run := self.with_arrays) and (spec := self.continue_role):
            order = Order.repeating(run)
            self._bench.start(replace(order, sources={**order.sources, spec.role: run}))

    def resume(self) -> None:
        if sweep := self.unfinished_sweep:
            form = self._window.panel.form
            self._bench.resume(sweep, form.sweep.address if form and form.model.name == sweep.model else None)

    def pick(self, parameter: str, value: float) -> None:
        """Preview the run on show with the clicked value."""
        item = self._stage.item
        model = self._bench.model_of(item)
        if isinstance(item, Run) and model and parameter in item.params:
            order = Order.repeating(item)
            whole = model.params.model_fields[parameter].annotation in (int, int | None)
            picked = round(value) if whole else float(f"{value:.4g}")
            self._window.panel.load(replace(order, params={**order.params, parameter: picked}))
            self._window.panel.preview()

    def apply(self) -> None:
        from shrinklab.ui.dialogs.applying import ApplyDialog

        if not (run := self.with_arrays) or not (spec := self.apply_role):
            return
        dialog = ApplyDialog(self._window, self._bench, run, self._stage.view.page.title, spec)

        def bring() -> None:
            for path in choosing.open_files(dialog, f"Import: {spec.title}")[:1]:
                self._window.data.show_dialog(dialog, path, [spec], use=lambda got: dialog.use(got[0][0]))

        dialog.import_requested.connect(bring)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _prompt(
        self, title: str, text: str, value: str, done: Callable[[str], None], lines: bool = False
    ) -> None:
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle(title)
        dialog.setLabelText(text)
        dialog.setOption(QInputDialog.InputDialogOption.UsePlainTextEditForTextInput, lines)
        dialog.setTextValue(value)
        dialog.resize(480, dialog.sizeHint().height())
        dialog.textValueSelected.connect(done)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
