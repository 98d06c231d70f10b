"""The main window: its panels, and how they are wired to each other."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QVBoxLayout, QWidget

from shrinklab.ui.background import one_at_a_time
from shrinklab.ui.commands.data import DataCommands, local_files
from shrinklab.ui.commands.exports import ExportCommands
from shrinklab.ui.commands.runs import RunCommands
from shrinklab.ui.commands.sessions import SessionCommands
from shrinklab.ui.form.panel import ModelPanel
from shrinklab.ui.labels import button, warn
from shrinklab.ui.menus import Menus
from shrinklab.ui.panels.data import DataList
from shrinklab.ui.panels.devices import DeviceChoice
from shrinklab.ui.panels.log import Log
from shrinklab.ui.panels.queue import QueuePanel
from shrinklab.ui.panels.runs import RunList
from shrinklab.ui.results.stage import Stage
from shrinklab.ui.settings import settings
from shrinklab.ui.workbench import Workbench
from shrinklab.workspace.control import Failure
from shrinklab.workspace.runs import Run

_SIZE = QSize(1400, 860)
_Area = Qt.DockWidgetArea


class MainWindow(QMainWindow):
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.bench = bench = Workbench(self)
        self.data_list, self.run_list = DataList(bench), RunList(bench)
        self.stage, self.panel = Stage(bench), ModelPanel(bench)
        self.queue, self.log = QueuePanel(bench), Log()
        self.devices = DeviceChoice(bench)
        self.sessions = SessionCommands(self, bench)
        self.data, self.runs, self.exports = DataCommands(self), RunCommands(self), ExportCommands(self)
        self._leaving = False
        self.docks = self._lay_out()
        self.menus = Menus(self)
        self._wire()
        self.setAcceptDrops(True)
        self._restore_layout()
        self._show_title()

    def reveal(self, widget: QWidget) -> None:
        """Give `widget` the keyboard, opening its panel if that was closed."""
        for dock in self.docks:
            if dock.isAncestorOf(widget):
                dock.show()
                dock.raise_()
        widget.setFocus()

    def reset_layout(self) -> None:
        data, runs, model, queue, log = self.docks
        left, right, bottom = _Area.LeftDockWidgetArea, _Area.RightDockWidgetArea, _Area.BottomDockWidgetArea
        for dock, area in zip(self.docks, (left, left, right, bottom, bottom), strict=True):
            self.addDockWidget(area, dock)
            dock.show()
        letter, line = self.fontMetrics().averageCharWidth(), self.fontMetrics().height()
        self.resizeDocks([runs, model], [38 * letter, 52 * letter], Qt.Orientation.Horizontal)
        self.resizeDocks([queue, log], [letter * 50] * 2, Qt.Orientation.Horizontal)
        self.resizeDocks([data, runs, queue], [14 * line, 28 * line, 5 * line], Qt.Orientation.Vertical)

    def report_fault(self, failure: Failure) -> None:
        self.log.add(
            f"Unexpected error; your work is intact. {failure.message}\n{failure.details}", error=True
        )
        self.docks[-1].show()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if local_files(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.data.open(local_files(event.mimeData()))
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.sessions.at_risk and not self._leaving:
            event.ignore()
            self.sessions.leave(self.close_without_asking)
            return
        settings().setValue("geometry", self.saveGeometry())
        settings().setValue("layout", self.saveState())
        self.hide()
        self.bench.close()
        self.closed.emit()

    def close_without_asking(self) -> None:
        self._leaving = True
        QTimer.singleShot(0, self, self.close)

    def _lay_out(self) -> list[QDockWidget]:
        self.setCentralWidget(self.stage)
        self.menuBar().setCornerWidget(self.devices)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        bring = button("Import…", self.data.choose_files, "Ctrl+I")
        return [
            self._dock("Data", self.data_list, bring),
            self._dock("Runs", self.run_list),
            self._dock("Model", self.panel),
            self._dock("Queue", self.queue),
            self._dock("Log", self.log),
        ]

    def _dock(self, title: str, *widgets: QWidget) -> QDockWidget:
        body = QWidget()
        column = QVBoxLayout(body)
        column.setContentsMargins(5, 0, 3, 5)
        column.setSpacing(4)
        for widget in widgets:
            column.addWidget(widget)
        dock = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setFeatures(dock.features() & ~QDockWidget.DockWidgetFeature.DockWidgetFloatable)
        dock.setWidget(body)
        return dock

    def _wire(self) -> None:
        bench, stage, welcome = self.bench, self.stage, self.stage.welcome
        bench.logged.connect(self.log.add)
        bench.refused.connect(partial(warn, self))
        bench.changed.connect(self._show_title)
        bench.models_changed.connect(lambda: welcome.set_models(list(bench.registry.models.values())))
        self.sessions.opened.connect(lambda: one_at_a_time(self, self._take_up_session()))
        welcome.example_chosen.connect(lambda model: self.panel.use_preset(model, model.example))
        welcome.import_requested.connect(self.data.choose_files)
        welcome.presets_requested.connect(self.panel.show_presets)
        welcome.open_requested.connect(self.sessions.choose_and_open)
        welcome.recent_chosen.connect(self.sessions.open)
        self.data_list.chosen.connect(stage.show_data)
        self.run_list.picked.connect(stage.show_row)
        self.run_list.ticks_changed.connect(stage.compare)
        self.run_list.itemDoubleClicked.connect(self.runs.rename)
        self.panel.import_requested.connect(self.data.choose_for)
        self.panel.preview_requested.connect(stage.preview)
        stage.shown.connect(self._follow_stage)
        stage.picked.connect(self.runs.pick)
        stage.export_requested.connect(self.exports.figures)

    def _restore_layout(self) -> None:
        geometry, layout = settings().value("geometry"), settings().value("layout")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(_SIZE)
            if not self.screen().availableGeometry().contains(self.frameGeometry()):
                self.setWindowState(Qt.WindowState.WindowMaximized)
        self.reset_layout()
        if isinstance(layout, QByteArray):
            self.restoreState(layout)

    def _show_title(self) -> None:
        self.setWindowTitle(f"Shrinklab – {self.sessions.name.replace('[*]', '')}[*]")
        self.setWindowModified(self.bench.session.modified)

    def _take_up_session(self) -> Iterator[None]:
        """Go on where the user left off: the newest run on show, and its settings in the form."""
        self.stage.show_row(next(iter(self.bench.rows), None))
        yield
        self.runs.edit_and_rerun()

    def _follow_stage(self) -> None:
        focus, item = self.stage.focus, self.stage.item
        self.run_list.select(None if focus.compared else focus.key)
        self.data_list.select_data(focus.data)
        if isinstance(item, Run) and not focus.preview:
            self.panel.centre_sliders(item.model, item.metrics)
