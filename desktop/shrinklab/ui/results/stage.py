"""Deciding what the middle of the window shows, and keeping it up to date."""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QWidget

from shrinklab.sdk import Dataset, Plot, Table
from shrinklab.ui.background import in_background
from shrinklab.ui.orders import Order
from shrinklab.ui.results import pages
from shrinklab.ui.results.welcome import Welcome
from shrinklab.ui.workbench import Row, Workbench
from shrinklab.workspace.jobs import Task
from shrinklab.workspace.runs import Run
from shrinklab.workspace.session import Item
from shrinklab.workspace.sweep_plots import POINTS_TABLE
from shrinklab.workspace.sweeps import Sweep

if TYPE_CHECKING:
    from shrinklab.ui.results.view import PageView

_DRAWING_SHARE = 0.04
"""The most that live plots take of one core, so that watching a run does not slow it."""
_LONGEST_WAIT_SECONDS = 2.0


@dataclass(frozen=True)
class Focus:
    """What the user chose to see. With nothing set, that is the welcome."""

    key: str | None = None
    point: int = 0
    """In a sweep, counted from 1."""
    compared: tuple[str, ...] = ()
    preview: Run | None = None
    data: Dataset | None = None
    data_plots: tuple[Plot, ...] = ()


class Stage(QStackedWidget):
    shown = Signal()
    picked = Signal(str, float)
    export_requested = Signal(object)

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.focus = Focus()
        self.welcome = Welcome()
        self.addWidget(self.welcome)
        self.buttons = QWidget(self)
        self.buttons.hide()
        QHBoxLayout(self.buttons).setContentsMargins(0, 0, 0, 0)
        self._drawn: object = None
        self._drawn_at = (0.0, 0.0)
        self._preview_failure = ""
        bench.changed.connect(self._follow_session)
        bench.started.connect(self.show_row)
        bench.ended.connect(self._follow_result)
        bench.progressed.connect(self._draw_live)
        bench.previewed.connect(self._show_preview)

    @cached_property
    def view(self) -> "PageView":
        """Made on first use, so that the window opens without pyqtgraph."""
        from shrinklab.ui.results.view import PageView

        view = PageView(self.buttons)
        self.buttons.show()
        view.point.valueChanged.connect(self.show_point)
        view.tabs.row_activated.connect(self._open_line)
        view.tabs.picked.connect(self.picked)
        view.tabs.export_requested.connect(self.export_requested)
        view.tabs.view_changed.connect(self._keep_views)
        self.addWidget(view)
        return view

    @property
    def row(self) -> Row | None:
        """The one row that is on show."""
        return (
            None if self.focus.compared or self.focus.preview else self._bench.rows.get(self.focus.key or "")
        )

    @property
    def item(self) -> Item | None:
        """The run, sweep, point or preview that is on show."""
        item = row.item if (row := self.row) else self.focus.preview
        return item.points.get(self.focus.point - 1) if isinstance(item, Sweep) and self.focus.point else item

    @property
    def plots(self) -> tuple[Plot, ...]:
        return () if self.currentWidget() is self.welcome else self.view.page.plots

    def show_row(self, key: str | None) -> None:
        self._turn_to(Focus(key))

    def show_point(self, number: int) -> None:
        self._turn_to(Focus(self.focus.key, number))

    def back(self) -> None:
        """From a preview, a point or a comparison to the run that it came from."""
        if self.focus.preview or self.focus.point or self.focus.compared or self._preview_failure:
            self.show_row(self.focus.key)

    def take_focus(self) -> None:
        card = next(iter(self.welcome.cards.values()), self.welcome)
        (card if self.currentWidget() is self.welcome else self.view.tabs.bar).setFocus()

    def compare(self, keys: list[str]) -> None:
        self._turn_to(Focus(self.focus.key, compared=tuple(keys) if len(keys) > 1 else ()))

    def show_data(self, data: Dataset) -> None:
        def draw() -> tuple[Plot, ...]:
            from shrinklab.ui.results.sketching import sketch

            return sketch(data)

        def land(plots: tuple[Plot, ...]) -> None:
            if self.focus.data is data:
                self._turn_to(Focus(data=data, data_plots=plots))

        self._turn_to(Focus(data=data))
        in_background(self, draw, land)

    def preview(self, order: Order) -> None:
        self._bench.preview(order)
        self._show_banner()

    def _turn_to(self, focus: Focus) -> None:
        self._bench.end_previews()
        self._preview_failure = ""
        same_sweep = focus.point and self.focus.point
        self.focus = focus
        self._draw(afresh=not same_sweep)

    def _open_line(self, table: str, line: int) -> None:
        for plot in self.plots:
            if isinstance(plot, Table) and plot.id == table == POINTS_TABLE and self.row:
                self.show_point(int(plot.columns["Point"][line]))

    def _follow_session(self) -> None:
        rows, focus = self._bench.rows, self.focus
        compared = tuple(key for key in focus.compared if key in rows)
        data_gone = focus.data is not None and focus.data not in self._bench.session.datasets
        if data_gone or (focus.key is not None and focus.key not in rows):
            self._turn_to(Focus(next(iter(rows), None), compared=compared if len(compared) > 1 else ()))
        elif compared != focus.compared:
            self.compare(list(compared))
        else:
            self._draw()

    def _follow_result(self, key: str, task: Task) -> None:
        if task.result is not None:
            compared = tuple(task.result.id if each == key else each for each in self.focus.compared)
            self.focus = replace(self.focus, compared=compared)
            if self.focus.key == key:
                self.focus = replace(self.focus, key=task.result.id)
                self._keep_views()

    def _show_preview(self, task: Task) -> None:
        self._preview_failure = task.failure.message if task.failure else ""
        if task.result is not None:
            self.focus = Focus(self.focus.key, preview=task.result)
        elif task.failure and self.currentWidget() is self.welcome:
            self._bench.log(f"The preview failed. {task.failure.message}", error=True)
        self._draw()

    def _draw_live(self) -> None:
        tasks = [self._bench.jobs.get(key or "") for key in self.focus.compared or (self.focus.key,)]
        if self.focus.preview or not any(tasks) or self.window().isMinimized():
            return
        waited, spent = time.monotonic() - self._drawn_at[0], time.thread_time() - self._drawn_at[1]
        if not self.plots or spent < _DRAWING_SHARE * waited or waited > _LONGEST_WAIT_SECONDS:
            self._draw()

    def _draw(self, afresh: bool = False) -> None:
        rows, focus = self._bench.rows, self.focus
        shown = [rows[key] for key in focus.compared or (focus.key,) if key in rows]
        state = (focus, [self._state_of(row) for row in shown])
        if afresh or state != self._drawn:
            self._drawn, self._drawn_at = state, (time.monotonic(), time.thread_time())
            if page := self._page(shown):
                self._put(page, afresh)
            else:
                self.setCurrentWidget(self.welcome)
            self.shown.emit()
        self._show_banner()

    def _state_of(self, row: Row) -> object:
        return row, row.item, row.task and (row.task.state, bool(self.plots) or row.task.text)

    def _page(self, shown: list[Row]) -> pages.Page | None:
        focus, model = self.focus, self._bench.model_of(self.item or (shown[0].item if shown else None))
        if focus.data:
            return pages.data_page(focus.data, focus.data_plots)
        if focus.preview:
            before = shown[0].item if shown else None
            alike = before is not None and before.model == focus.preview.model
            return pages.preview_page(focus.preview, model, before.plots if before and alike else ())
        if len(shown) != 1:
            return pages.comparison_page(shown) if shown else None
        row = shown[0]
        if isinstance(row.item, Sweep) and focus.point:
            return pages.point_page(row, row.item, focus.point - 1, model)
        return pages.row_page(row, model)

    def _put(self, page: pages.Page, afresh: bool) -> None:
        from shrinklab.workspace.figures import View

        row = self.row
        stored = self._bench.session.label(row.stored).views if row and row.stored else {}
        views = {} if self.focus.point else {name: View.from_json(view) for name, view in stored.items()}
        had_keyboard = self.welcome.isAncestorOf(self.window().focusWidget() or self)
        self.setCurrentWidget(self.view)
        if had_keyboard:
            self.view.tabs.bar.setFocus()
        self.view.show_page(page, views if afresh else None)
        sweep = row.item if row else None
        self.view.show_points(sweep.size if isinstance(sweep, Sweep) else 0, self.focus.point)

    def _show_banner(self) -> None:
        if self.currentWidget() is self.welcome:
            return
        if self._preview_failure:
            self.view.show_banner(f"The preview failed. {self._preview_failure}")
        elif self.focus.preview:
            self.view.show_banner("A preview is not recorded. Run keeps it; Esc goes back.")
        else:
            self.view.show_banner("Computing a preview…" if self._bench.previewing else "")

    def _keep_views(self) -> None:
        row = self.row
        if row and row.stored and not self.focus.point:
            views = {name: view.to_json() for name, view in self.view.tabs.views.items()}
            self._bench.session.set_views(row.stored, {name: view for name, view in views.items() if view})
