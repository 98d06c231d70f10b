"""The export dialog."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from shrinklab.sdk import InputError, Plot, Table
from shrinklab.ui import choosing
from shrinklab.ui.background import in_background
from shrinklab.ui.exporting.clipboard import copy_figure, copy_numbers
from shrinklab.ui.exporting.forms import PageForm, WordingForm
from shrinklab.ui.exporting.preview import Export, Preview
from shrinklab.ui.labels import button, label, warn
from shrinklab.ui.settings import remembered, settings
from shrinklab.workspace.figures import FigureStyle, View, export_plots, file_stem, save_figure
from shrinklab.workspace.figures.saving import FIGURE_FORMATS, FORMATS
from shrinklab.workspace.files import free_path

_FORMAT_NAMES = {
    "pdf": "PDF figure",
    "svg": "SVG figure",
    "png": "PNG picture",
    "csv": "Numbers as CSV",
    "tex": "Numbers as a LaTeX table",
}


class ExportDialog(QDialog):
    """Saves one figure, asking before a file is replaced, or all of them under free names."""

    exported = Signal(object)
    """The list of files written. The dialog then closes."""

    def __init__(
        self,
        parent: QWidget | None,
        plots: Sequence[Plot],
        views: Mapping[str, View],
        current: Plot | None = None,
        name: str = "",
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export figures")
        self._plots, self._views, self._name = list(plots), dict(views), name
        self._wordings: dict[str, FigureStyle] = {}
        self._cancelled = threading.Event()
        self._saving = False

        self.figure_box, self.format_box = QComboBox(self), QComboBox(self)
        self.figure_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.figure_box.addItems([plot.title or plot.id for plot in plots])
        ids = [plot.id for plot in plots]
        self.figure_box.setCurrentIndex(ids.index(current.id) if current and current.id in ids else 0)
        for format, text in _FORMAT_NAMES.items():
            self.format_box.addItem(text, format)
        self.page, self.wording = PageForm(self), WordingForm(self)
        self.preview, self.status = Preview(self), label("", "muted", wrap=True)
        self.copy_button = button("&Copy", self._copy, "Put what the preview shows on the clipboard.")
        self.all_button = button(
            f"Export &all {len(plots)}…",
            self._export_all,
            "Write every figure to a folder. No file is replaced.",
        )
        self.export_button = button("&Export…", self._export_one)
        self._lay_out()
        self.export_button.setDefault(True)
        self.all_button.setVisible(len(plots) > 1)
        self.preview.described.connect(self.status.setText)
        self._enable()
        if plots:
            format = "csv" if isinstance(self._plot, Table) else remembered("export/format")
            self.format_box.setCurrentIndex(max(self.format_box.findData(format), 0))
            self.figure_box.currentIndexChanged.connect(self._show_plot)
            self.format_box.currentIndexChanged.connect(self._refresh)
            self.page.changed.connect(self._refresh)
            self.wording.changed.connect(self._reword)
            self._show_plot()

    def done(self, result: int) -> None:
        """During an export, closing waits for the current file, so that a failure is still reported."""
        if self._saving:
            self._cancelled.set()
            return
        self.page.remember()
        if self._format in FIGURE_FORMATS:
            settings().setValue("export/format", self._format)
        super().done(result)

    def _lay_out(self) -> None:
        choice, side, buttons = QFormLayout(), QVBoxLayout(), QHBoxLayout()
        choice.addRow("&Figure", self.figure_box)
        choice.addRow("For&mat", self.format_box)
        side.addLayout(choice)
        side.addWidget(self.page)
        side.addWidget(self.wording)
        side.addStretch(1)
        buttons.addWidget(self.status, 1)
        for each in (self.copy_button, self.all_button, self.export_button, button("Close", self.reject)):
            buttons.addWidget(each)
        grid = QGridLayout(self)
        grid.addWidget(self.preview, 0, 0)
        grid.addLayout(side, 0, 1)
        grid.addLayout(buttons, 1, 0, 1, 2)
        grid.setColumnStretch(0, 1)
        grid.setColumnMinimumWidth(1, 330)
        grid.setRowStretch(0, 1)
        self.resize(980, 580)

    @property
    def _plot(self) -> Plot:
        return self._plots[self.figure_box.currentIndex()]

    @property
    def _format(self) -> str:
        return str(self.format_box.currentData())

    def _export_of(self, plot: Plot) -> Export:
        style = self.page.applied_to(self._wordings.get(plot.id, FigureStyle()))
        return Export(plot, self._views.get(plot.id, View()), style, self._format)

    def _show_plot(self) -> None:
        export = self._export_of(self._plot)
        self.wording.show_plot(export.plot, export.view, export.style)
        self._refresh()

    def _reword(self) -> None:
        self._wordings[self._plot.id] = self.wording.wording()
        self._refresh()

    def _refresh(self) -> None:
        self.preview.show_export(self._export_of(self._plot))
        self._enable()

    def _enable(self) -> None:
        ready = bool(self._plots) and not self._saving
        for widget in (
            self.figure_box,
            self.format_box,
            self.copy_button,
            self.all_button,
            self.export_button,
        ):
            widget.setEnabled(ready)
        for form in (self.page, self.wording):
            form.setEnabled(ready and self._format in FIGURE_FORMATS)
        self.page.dpi.setEnabled(self._format == "png")

    def _copy(self) -> None:
        export = self._export_of(self._plot)
        if export.format in FIGURE_FORMATS:
            copy_figure(export.plot, export.view, export.style)
        else:
            copy_numbers(export.plot, export.view, latex=export.format == "tex")
        self.status.setText("Copied to the clipboard.")

    def _export_one(self) -> None:
        export = self._export_of(self._plot)
        name = f"{file_stem(self._name, export.plot.id)}.{export.format}"
        filters = f"{_FORMAT_NAMES[export.format]} (*.{export.format})"
        if path := choosing.save_file(self, "Export figure", name, filters):
            self._save(lambda: _save_one(export, path))

    def _export_all(self) -> None:
        exports, name, cancelled = list(map(self._export_of, self._plots)), self._name, self._cancelled
        if folder := choosing.choose_folder(self, "Export all figures to"):
            self._save(lambda: _save_all(exports, folder, name, cancelled))

    def _save(self, work: Callable[[], list[Path]]) -> None:
        self._saving = True
        self._cancelled.clear()
        self._enable()
        self.status.setText("Exporting…")
        in_background(self, work, self._saved, self._failed)

    def _saved(self, paths: list[Path]) -> None:
        self._saving = False
        if paths:
            self.exported.emit(paths)
        self.accept()

    def _failed(self, error: BaseException) -> None:
        self._saving = False
        self._refresh()
        if not isinstance(error, InputError):
            raise error
        warn(self, "The export failed.", str(error))


def _save_one(export: Export, path: Path) -> list[Path]:
    if path.suffix[1:].lower() in FORMATS:
        save_figure(export.plot, path, export.view, export.style)
        return [path]
    # A name such as "lambda 0.1" has no real suffix. The user was not asked about the name with one added.
    with free_path(path.parent, path.name, export.format) as free:
        return _save_one(export, free)


def _save_all(exports: Sequence[Export], folder: Path, prefix: str, cancelled: threading.Event) -> list[Path]:
    return [
        path
        for each in exports
        if not cancelled.is_set()
        for path in export_plots(
            [each.plot], folder, each.format, prefix=prefix, views={each.plot.id: each.view}, style=each.style
        )
    ]
