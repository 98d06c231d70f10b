"""One plot, with its title, legend, caption and commands."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QContextMenuEvent, QKeySequence, QPalette, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from shrinklab.sdk import Chart, Plot, Table
from shrinklab.ui.exporting.clipboard import copy_figure, copy_numbers
from shrinklab.ui.labels import label, tip
from shrinklab.ui.plots.canvas import Canvas
from shrinklab.ui.plots.legend import Legend
from shrinklab.ui.plots.navigator import HELP, Navigator
from shrinklab.ui.plots.stager import Stager
from shrinklab.ui.plots.table_view import TableView
from shrinklab.workspace.figures import View
from shrinklab.workspace.figures.scales import Scale
from shrinklab.workspace.figures.scene import Scene
from shrinklab.workspace.figures.staging import Drawing


class PlotView(QWidget):
    picked = Signal(str, float)
    """The parameter that the chart `sets`, and the value under the pointer."""
    view_changed = Signal()
    export_requested = Signal()
    row_activated = Signal(int)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._plot: Plot | None = None
        self._view = View()
        self.canvas: Canvas | None = None
        self.table: TableView | None = None
        self._stager = Stager(self)
        self._stager.staged.connect(self._show_scene)
        self.setAutoFillBackground(True)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self._title, self._caption = label("", "heading", wrap=True), label("", "muted", wrap=True)
        for text in (self._title, self._caption):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            text.setWordWrap(True)
        self.legend = Legend(self)
        self.legend.toggled.connect(self._toggle_entry)

        self.menu = QMenu(self)
        self.reset_action = self._command("Reset zoom", "0", self.reset_zoom)
        self.x_log_action = self._command("Logarithmic x axis", "X", self._toggle_x_log, checkable=True)
        self.y_log_action = self._command("Logarithmic y axis", "Y", self._toggle_y_log, checkable=True)
        self._show_all = self._command("Show all curves", "A", self._show_all_entries)
        self._sort = self._command("Sort by this column", "S", self._sort_by_current_column)
        self.menu.addSeparator()
        self._copy_figure_action = self._command("Copy figure", "Ctrl+C", self._copy_figure)
        self._copy_numbers_action = self._command("Copy numbers", "N", self._copy_numbers)
        self._command("Export…", "E", self._export)

        header = QHBoxLayout()
        header.setSpacing(0)
        header.addWidget(self._title, 1)
        self._buttons = {
            action: self._button(header, text, action.text(), action)
            for text, action in (
                ("Reset", self.reset_action),
                ("log x", self.x_log_action),
                ("log y", self.y_log_action),
            )
        }
        more = self._button(header, "⋯", "Plot commands", None)
        more.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        more.clicked.connect(self._open_menu)
        self._more = more
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(8, 4, 6, 6)
        self._layout.setSpacing(2)
        self._layout.addLayout(header)
        self._layout.addWidget(self.legend)
        self._layout.addWidget(self._caption)

    @property
    def plot(self) -> Plot | None:
        return self._plot

    @property
    def view(self) -> View:
        return self._view

    @property
    def busy(self) -> bool:
        """Whether a large plot is still being prepared."""
        return self._stager.busy

    def set_plot(self, plot: Plot, view: View | None = None) -> None:
        """Without a `view`, a plot with the same id keeps the user's, and another starts afresh."""
        if view is None:
            view = self._view if self._plot is None or self._plot.id == plot.id else View()
        if plot is not self._plot or view != self._view:
            self._plot, self._view = plot, view
            self._draw()

    def set_view(self, view: View) -> None:
        if view != self._view:
            self._view = view
            self._draw()

    def reset_zoom(self) -> None:
        self._change(replace(self._view, x_range=None, y_range=None))

    def _draw(self) -> None:
        plot = self._plot
        if plot is None:
            return
        self._title.setText(plot.title)
        self._caption.setText(plot.caption)
        self._caption.setVisible(bool(plot.caption))
        body: QWidget
        if isinstance(plot, Table):
            body = table = self.table or self._add_table()
            self._stager.cancel()
            table.show_table(plot, self._view)
            self.legend.set_entries(())
        else:
            body = self.canvas or self._add_canvas()
            before = self._navigator.plot
            self._stager.request(plot, self._view, max(self.width(), 600))
            if self._stager.busy and (before is None or before.id != plot.id):
                self._show_scene(None, Scene(Scale(), Scale(), pictures=True))
        body.setAccessibleName(plot.title)
        for widget in (self.canvas, self.table):
            if widget is not None:
                widget.setVisible(widget is body)
        self._update_commands()

    def _show_scene(self, plot: Drawing | None, scene: Scene) -> None:
        assert self.canvas
        self._navigator.plot = plot
        self.canvas.show_scene(scene)
        picks = isinstance(plot, Chart) and plot.sets
        shape = Qt.CursorShape.PointingHandCursor if picks else Qt.CursorShape.CrossCursor
        self.canvas.viewport().setCursor(shape)
        self.legend.set_entries(scene.legend)
        self._update_commands()

    def _update_commands(self) -> None:
        is_table = isinstance(self._plot, Table)
        scene = self.canvas.shown if self.canvas and not is_table else None
        self.reset_action.setVisible(scene is not None)
        self.reset_action.setEnabled(bool(self._view.x_range or self._view.y_range))
        for action, scale in ((self.x_log_action, scene and scene.x), (self.y_log_action, scene and scene.y)):
            action.setVisible(bool(scale and (scale.can_log or scale.log)))
            action.setChecked(bool(scale and scale.log))
        self._show_all.setVisible(bool(self._view.hidden))
        self._sort.setVisible(is_table)
        self._copy_figure_action.setShortcut(QKeySequence("" if is_table else "Ctrl+C"))
        self._copy_numbers_action.setShortcut(QKeySequence("Ctrl+C" if is_table else "N"))
        for action, button in self._buttons.items():
            roomy = self.width() > 330 or action is self.reset_action
            button.setVisible(roomy and action.isVisible() and action.isEnabled())
            button.setChecked(action.isChecked())

    def _add_canvas(self) -> Canvas:
        self.canvas = Canvas(self)
        self.canvas.setAccessibleDescription(HELP)
        self._more.setToolTip(tip(HELP))
        self._navigator = Navigator(self.canvas)
        self._navigator.moved.connect(self._follow_canvas)
        self._navigator.reset.connect(self.reset_zoom)
        self._navigator.picked.connect(self.picked)
        self._add_body(self.canvas)
        return self.canvas

    def _add_table(self) -> TableView:
        self.table = TableView(self)
        self.table.sorted.connect(self._sort_by)
        self.table.row_activated.connect(self.row_activated)
        self._add_body(self.table)
        return self.table

    def _add_body(self, body: QWidget) -> None:
        body.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        body.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        body.setMinimumSize(160, 110)
        self._layout.insertWidget(1, body, 1)
        self.setTabOrder(self._more, body)
        self.setTabOrder(body, self.legend)

    def _command(self, text: str, keys: str, slot: Callable[[], None], checkable: bool = False) -> QAction:
        action = self.menu.addAction(text)
        action.setCheckable(checkable)
        action.setShortcut(QKeySequence(keys))
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        action.triggered.connect(slot)
        self.addAction(action)
        return action

    def _button(self, header: QHBoxLayout, text: str, name: str, action: QAction | None) -> QToolButton:
        button = QToolButton(self)
        button.setText(text)
        button.setAutoRaise(True)
        button.setAccessibleName(name)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if action is not None:
            button.setCheckable(action.isCheckable())
            button.setToolTip(f"{name} ({action.shortcut().toString()})")
            button.clicked.connect(action.trigger)
        header.addWidget(button, 0, Qt.AlignmentFlag.AlignTop)
        return button

    def _change(self, view: View) -> None:
        if view != self._view:
            self.set_view(view)
            self.view_changed.emit()

    def _follow_canvas(self, along_x: bool, along_y: bool) -> None:
        assert self.canvas and self.canvas.shown
        scene = self.canvas.shown
        x, y = ((scale.value(scale.span[0]), scale.value(scale.span[1])) for scale in (scene.x, scene.y))
        # An axis that the user left alone goes on following the data.
        view = self._view
        self._view = replace(
            view, x_range=x if along_x else view.x_range, y_range=y if along_y else view.y_range
        )
        # Which points of a curve are drawn depends on the zoom; pictures only need moving.
        self._draw() if scene.traces or self.busy else self._update_commands()
        self.view_changed.emit()

    def _toggle_x_log(self) -> None:
        self._change(replace(self._view, x_log=self.x_log_action.isChecked(), x_range=None))

    def _toggle_y_log(self) -> None:
        self._change(replace(self._view, y_log=self.y_log_action.isChecked(), y_range=None))

    def _toggle_entry(self, entry: str) -> None:
        self._change(replace(self._view, hidden=tuple(sorted({*self._view.hidden} ^ {entry}))))

    def _show_all_entries(self) -> None:
        self._change(replace(self._view, hidden=()))

    def _sort_by(self, heading: str | None, descending: bool) -> None:
        self._change(replace(self._view, sort=heading, descending=descending))

    def _sort_by_current_column(self) -> None:
        if self.table:
            self.table.sort_by_current_column()

    def _copy_figure(self) -> None:
        if self._plot:
            copy_figure(self._plot, self._view)

    def _copy_numbers(self) -> None:
        if self._plot:
            copy_numbers(self._plot, self._view)

    def _export(self) -> None:
        self.export_requested.emit()

    def _open_menu(self) -> None:
        self.menu.popup(self._more.mapToGlobal(self._more.rect().bottomLeft()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu.popup(event.globalPos())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_commands()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.DevicePixelRatioChange):
            # The children learn of the change after this widget does.
            QTimer.singleShot(0, self, self._draw)
        return super().event(event)
