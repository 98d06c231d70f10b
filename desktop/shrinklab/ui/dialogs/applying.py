"""Using a stored run on new data, and saving what comes out."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHBoxLayout, QVBoxLayout, QWidget

from shrinklab.sdk import Dataset, Input, Plot
from shrinklab.ui import choosing, wording
from shrinklab.ui.form.inputs import InputChoice
from shrinklab.ui.labels import button, label, show_text
from shrinklab.ui.plots import PlotTabs
from shrinklab.ui.results.sketching import sketch
from shrinklab.ui.workbench import Workbench
from shrinklab.workspace.applying import apply_result, write_outputs
from shrinklab.workspace.control import Failure
from shrinklab.workspace.figures import file_stem
from shrinklab.workspace.runs import Run


class ApplyDialog(QDialog):
    import_requested = Signal(object)

    def __init__(self, parent: QWidget, bench: Workbench, run: Run, name: str, spec: Input) -> None:
        super().__init__(parent)
        self._bench, self._run = bench, run
        self.outputs: Dataset | None = None
        self.setWindowTitle("Apply to new data")
        self.resize(760, 540)
        self.rows = InputChoice(replace(spec, required=True))
        self.rows.follow(bench.session)
        self._tabs = PlotTabs(self)
        self.status = label("Choose or import the new data, and the result appears here.", "muted", True)
        self.error = label(role="error", wrap=True)
        self.error.hide()
        self.save = button("Save the result…", self._save, role="primary")
        self.save.setEnabled(False)
        self.bring = button("Import a file…", lambda: self.import_requested.emit(spec))
        buttons = QDialogButtonBox()
        buttons.addButton(button("Close", self.reject), QDialogButtonBox.ButtonRole.ActionRole)
        buttons.addButton(self.save, QDialogButtonBox.ButtonRole.ActionRole)
        choice = QHBoxLayout()
        choice.addWidget(label(spec.title))
        choice.addWidget(self.rows, 1)
        choice.addWidget(self.bring)
        column = QVBoxLayout(self)
        column.addWidget(label(name, "title", wrap=True))
        column.addWidget(label(spec.help, "muted", wrap=True))
        column.addLayout(choice)
        column.addWidget(self._tabs, 1)
        for widget in (self.status, self.error, buttons):
            column.addWidget(widget)
        self.bring.setFocus()
        self.rows.edited.connect(self._apply)
        self.rows.import_requested.connect(self.import_requested)

    def use(self, data: Dataset) -> None:
        self.rows.set_source(data)
        self._apply()

    def _apply(self) -> None:
        source, run, device = self.rows.source, self._run, self._bench.device

        def work(_: object) -> tuple[Dataset, tuple[Plot, ...]]:
            outputs = apply_result(run, source, device=device)
            return outputs, sketch(outputs)

        def land(result: tuple[Dataset, tuple[Plot, ...]]) -> None:
            if self.rows.source is source:
                outputs, plots = result
                self._show(
                    outputs, plots, " ".join([f"Result: {wording.description(outputs)}.", *outputs.notes])
                )

        def refuse(failure: Failure) -> None:
            if self.rows.source is source:
                self._show(None, [], "")
                show_text(self.error, failure.message)

        self._show(None, [], "Computing…" if source else "")
        if source:
            self._bench.chore("Applying a run", work, land, refuse, lane="applying")

    def _show(self, outputs: Dataset | None, plots: Sequence[Plot], status: str) -> None:
        self.outputs = outputs
        self._tabs.set_plots(plots, {})
        self.status.setText(status)
        self.error.hide()
        self.save.setEnabled(outputs is not None)

    def _save(self) -> None:
        outputs = self.outputs
        assert outputs
        filters = "Table (*.csv);;NumPy (*.npy);;MATLAB (*.mat)"
        if path := choosing.save_file(self, "Save the result", file_stem(outputs.name), filters):

            def saved(_: None) -> None:
                self._bench.log(f"Wrote {path}.")
                self.status.setText(f"Saved as {path}.")

            self._bench.chore(f"Writing {path.name}", lambda _: write_outputs(outputs, path), saved)
