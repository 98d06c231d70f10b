"""Taking results out of the window."""

from collections.abc import Callable
from copy import copy
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication

from shrinklab.sdk import Plot
from shrinklab.ui import choosing
from shrinklab.workspace.applying import write_arrays
from shrinklab.workspace.jobs import Task
from shrinklab.workspace.session import Item, Session

if TYPE_CHECKING:
    from shrinklab.ui.window import MainWindow


class ExportCommands(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._bench, self._stage = window, window.bench, window.stage

    def figures(self, current: Plot | None = None) -> None:
        from shrinklab.ui.exporting import ExportDialog

        view = self._stage.view
        current = current or next(iter(view.tabs.visible_plots), None)
        dialog = ExportDialog(self._window, self._stage.plots, view.tabs.views, current, self._name())
        dialog.exported.connect(lambda paths: self._bench.log(f"Wrote {', '.join(map(str, paths))}."))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def copy_figure(self) -> None:
        from shrinklab.ui.exporting import copy_figure

        tabs = self._stage.view.tabs
        focused = [
            each.plot for each in tabs.plot_views if each.isAncestorOf(self._window.focusWidget() or tabs)
        ]
        for plot in [*filter(None, focused), *tabs.visible_plots][:1]:
            copy_figure(plot, tabs.views.get(plot.id))
            self._bench.log(f"Copied the figure '{plot.title}'.")

    def arrays(self) -> None:
        if run := self._window.runs.with_arrays:
            filters = "NumPy (*.npz);;MATLAB (*.mat)"
            self._write("Export the arrays", self._name(), filters, lambda path, _: write_arrays(run, path))

    def report(self) -> None:
        from shrinklab.workspace.figures import write_report

        session = self._snapshot()
        name = session.path.stem if session.path else "report"
        self._write(
            "Export a report",
            name,
            "Web page (*.html)",
            lambda path, task: write_report(session, path, task.report),
        )

    def copy_python(self) -> None:
        from shrinklab.workspace.reproducing import as_python

        self._copy("as Python", as_python)

    def copy_command(self) -> None:
        from shrinklab.workspace.reproducing import as_command

        self._copy("as a command", as_command)

    def _copy(self, how: str, write: Callable[[Item, Session], str]) -> None:
        def land(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self._bench.log(f"Copied the run {how}.")

        if item := self._stage.item:
            session = self._snapshot()
            self._bench.chore(f"Copying {how}", lambda _: write(item, session), land)

    def _write(self, title: str, name: str, filters: str, write: Callable[[Path, Task], object]) -> None:
        from shrinklab.workspace.figures import file_stem

        if path := choosing.save_file(self._window, title, file_stem(name), filters):
            written = f"Wrote {path}."
            self._bench.chore(
                f"Writing {path.name}",
                partial(write, path),
                lambda _: self._bench.log(written),
                lane="exports",
            )

    def _name(self) -> str:
        row = self._stage.row
        return row.title if row else self._stage.view.page.title

    def _snapshot(self) -> Session:
        """A session that the user's next edit does not change under another thread."""
        return copy(self._bench.session)
