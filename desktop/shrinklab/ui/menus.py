"""The menus, their shortcuts, and the buttons above the plots."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton

from shrinklab.ui.commands import help
from shrinklab.ui.dialogs.plugins import PluginsDialog
from shrinklab.ui.labels import button, menu_text
from shrinklab.ui.settings import recent_files, remembered, settings
from shrinklab.ui.theme import THEMES, apply_theme
from shrinklab.workspace.session import Session

if TYPE_CHECKING:
    from shrinklab.ui.window import MainWindow

Call = Callable[[], object]

_BUTTONS = {
    "resume": ("Resume", "Run the points that are still missing."),
    "apply": ("Apply…", "Use this model on new data."),
    "figures": ("Export…", "Save figures as PDF, SVG or PNG, or their numbers."),
}
_FOR_A_RUN = ("rerun", "continue", "resume", "apply", "", "rename", "comment", "delete", "")
_OUT_OF_A_RUN = ("figures", "arrays", "copy-figure", "python", "command")


class Menus(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.actions: dict[str, QAction] = {}
        self._conditions: dict[str, Call] = {}
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._run(bar.addMenu("&Run"))
        self._view(bar.addMenu("&View"))
        self._help(bar.addMenu("&Help"))
        self.buttons = self._shortcuts_to_menus()
        bench = window.bench
        for signal in (bench.changed, bench.models_changed, window.stage.shown):
            signal.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        for name, condition in self._conditions.items():
            self.actions[name].setEnabled(bool(condition()))
        for name, widget in self.buttons.items():
            widget.setVisible(self.actions[name].isEnabled())
        session = self._window.bench.session
        self.actions["undo"].setText(f"&Undo {session.undo_text or ''}".strip())
        self.actions["redo"].setText(f"&Redo {session.redo_text or ''}".strip())

    def _add(
        self, menu: QMenu, name: str, text: str, call: Call, keys: str = "", when: Call | None = None
    ) -> None:
        action = self.actions[name] = menu.addAction(text)
        action.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
        action.triggered.connect(lambda: call())
        if when:
            self._conditions[name] = when

    def _file(self, menu: QMenu) -> None:
        window, add = self._window, partial(self._add, menu)
        sessions, exports = window.sessions, window.exports
        add("new", "&New session", sessions.new, "Ctrl+N")
        add("open", "&Open a session…", sessions.choose_and_open, "Ctrl+O")
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        add("save", "&Save", sessions.save, "Ctrl+S")
        add("save-as", "Save &as…", sessions.save_as, "Ctrl+Shift+S")
        menu.addSeparator()
        add("import", "&Import data…", window.data.choose_files, "Ctrl+I")
        add("folder", "Import a &folder of pictures…", window.data.choose_folder)
        menu.addSeparator()
        add("figures", "&Export figures and tables…", exports.figures, "Ctrl+E", lambda: window.stage.plots)
        add(
            "arrays",
            "Export arrays and &weights…",
            exports.arrays,
            "Ctrl+Shift+E",
            lambda: window.runs.with_arrays,
        )
        add("report", "Export a re&port…", exports.report, when=lambda: window.bench.session.contents.items)
        menu.addSeparator()
        add("quit", "&Quit", window.close, "Ctrl+Q")

    def _edit(self, menu: QMenu) -> None:
        window, add = self._window, partial(self._add, menu)
        bench, stage, runs, exports = window.bench, window.stage, window.runs, window.exports
        add("undo", "", lambda: runs.travel(Session.undo), "Ctrl+Z", lambda: bench.session.undo_text)
        add(
            "redo",
            "",
            lambda: runs.travel(Session.redo),
            "Ctrl+Shift+Z; Ctrl+Y",
            lambda: bench.session.redo_text,
        )
        menu.addSeparator()
        add("copy-figure", "Copy the &figure", exports.copy_figure, "Ctrl+Shift+C", lambda: stage.plots)
        add("python", "Copy as P&ython", exports.copy_python, when=lambda: stage.item)
        add("command", "Copy as c&ommand", exports.copy_command, when=lambda: stage.item)
        add("paste", "&Paste a table", window.data.paste, "Ctrl+V")
        menu.addSeparator()
        add("rename", "Re&name…", runs.rename, "F2", lambda: runs.stored)
        add("comment", "&Comment…", runs.comment, "Shift+F2", lambda: runs.stored)
        add(
            "delete",
            "&Delete",
            runs.delete,
            "Del",
            lambda: stage.row or stage.focus.compared or stage.focus.data,
        )
        self.actions["delete"].setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        menu.addSeparator()
        add("plugins", "P&lugins…", lambda: PluginsDialog(window, bench).open())

    def _run(self, menu: QMenu) -> None:
        window, add = self._window, partial(self._add, menu)
        bench, runs, panel = window.bench, window.runs, window.panel
        add("run", "&Run", panel.run, "Ctrl+Return; Ctrl+Enter; F5", lambda: panel.form)
        add("preview", "Pre&view", panel.preview, "Shift+F5", lambda: panel.form)
        add("presets", "&Presets…", panel.show_presets, "Ctrl+P", lambda: panel.form)
        menu.addSeparator()
        add("stop", "&Stop and keep", runs.stop, "Ctrl+.", lambda: runs.job)
        add("cancel", "&Cancel", runs.cancel, "Shift+Esc", lambda: runs.job)
        add("cancel-all", "Cancel a&ll", bench.cancel_all, when=lambda: runs.job)
        menu.addSeparator()
        add(
            "rerun",
            "&Edit and rerun",
            runs.edit_and_rerun,
            "Ctrl+R",
            lambda: bench.model_of(window.stage.item),
        )
        add("continue", "Continue &training", runs.continue_training, "Ctrl+T", lambda: runs.continue_role)
        add("resume", "Res&ume the sweep", runs.resume, when=lambda: runs.unfinished_sweep)
        add("apply", "&Apply to new data…", runs.apply, "Ctrl+U", lambda: runs.apply_role)

    def _view(self, menu: QMenu) -> None:
        window, add = self._window, partial(self._add, menu)
        add("welcome", "&Examples", lambda: window.stage.show_row(None), "Ctrl+0")
        add(
            "compare",
            "&Compare the ticked runs",
            lambda: window.stage.compare(window.run_list.ticked()),
            "Ctrl+K",
        )
        add("back", "&Back to one run", window.stage.back, "Esc")
        menu.addSeparator()
        go = menu.addMenu("&Go to")
        places = {"Data": window.data_list, "Runs": window.run_list, "Model": window.panel.models}
        for number, (title, widget) in enumerate(places.items(), 1):
            self._add(go, f"go-{number}", f"&{title}", partial(window.reveal, widget), f"Ctrl+{number}")
        self._add(go, "go-4", "&Plots", window.stage.take_focus, "Ctrl+4")
        menu.addMenu("&Panels").addActions([dock.toggleViewAction() for dock in window.docks])
        add("layout", "&Reset the layout", window.reset_layout)
        themes, group = menu.addMenu("&Theme"), QActionGroup(self)
        for name, text in zip(THEMES, ("As the &system", "&Light", "&Dark"), strict=True):
            self._add(themes, name, text, partial(_choose_theme, name))
            group.addAction(self.actions[name]).setCheckable(True)
            self.actions[name].setChecked(name == remembered("theme", "system"))

    def _help(self, menu: QMenu) -> None:
        window, add = self._window, partial(self._add, menu)
        add("manual", "&Manual", lambda: help.show_manual(window), "F1")
        add("cite", "How to &cite…", lambda: help.show_citations(window, window.bench))
        add("diagnostics", "&Diagnostics…", lambda: help.show_diagnostics(window))

    def _shortcuts_to_menus(self) -> dict[str, QPushButton]:
        """Context menus for the lists, and buttons above the plots."""
        window, more = self._window, QMenu(self._window)
        for name in (*_FOR_A_RUN, *_OUT_OF_A_RUN):
            more.addAction(self.actions[name]) if name else more.addSeparator()
        window.run_list.addActions(more.actions())
        window.data_list.addActions([self.actions[name] for name in ("import", "paste", "delete")])
        buttons = {
            name: button(text, self.actions[name].trigger, tip) for name, (text, tip) in _BUTTONS.items()
        }
        opener = QPushButton("More")
        opener.setMenu(more)
        row = window.stage.buttons.layout()
        assert row is not None
        for widget in (*buttons.values(), opener):
            row.addWidget(widget)
        return buttons

    def _list_recent(self) -> None:
        self.recent.clear()
        for name in recent_files():
            self.recent.addAction(menu_text(name), partial(self._window.sessions.open, Path(name)))
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)


def _choose_theme(name: str) -> None:
    settings().setValue("theme", name)
    apply_theme(name)
