"""Bringing data in, from files and from the clipboard."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from shrinklab.sdk import Dataset, Input
from shrinklab.ui import choosing
from shrinklab.ui.background import in_background
from shrinklab.ui.form.casting import imported_with
from shrinklab.ui.form.inputs import suits
from shrinklab.ui.labels import warn

if TYPE_CHECKING:
    from shrinklab.ui.window import MainWindow

Use = Callable[[list[tuple[Dataset, str | None]]], object]


def local_files(mime: QMimeData | None) -> list[Path]:
    return [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()] if mime else []


class DataCommands(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._bench = window, window.bench

    def choose_files(self) -> None:
        self.open(choosing.open_files(self._window, "Import data"))

    def choose_folder(self) -> None:
        if folder := choosing.choose_folder(self._window, "Import a folder of pictures"):
            self.open([folder])

    def choose_for(self, spec: Input) -> None:
        """Import for one of the form's roles."""
        panel = self._window.panel

        def use(imported: list[tuple[Dataset, str | None]]) -> None:
            if all(role != spec.role for _, role in imported) and suits(spec, imported[0][0]):
                imported[0] = (imported[0][0], spec.role)
            panel.use(imported)

        assert panel.form
        for path in choosing.open_files(self._window, f"Import: {spec.title}")[:1]:
            self.show_dialog(self._window, path, imported_with(spec, panel.form.model), use=use)

    def paste(self) -> None:
        mime = QGuiApplication.clipboard().mimeData()
        if files := local_files(mime):
            self.open(files)
        elif mime and mime.text().strip():
            self.show_dialog(self._window, None, self._window.panel.roles, text=mime.text())
        else:
            warn(self._window, "There is no table to paste.", "Copy some cells in a spreadsheet first.")

    def open(self, paths: Sequence[Path]) -> None:
        """Open the first of `paths` that is a session; with none, import them one after another."""

        def find_session() -> Path | None:
            from shrinklab.workspace.storage import is_session

            return next((path for path in paths if path.is_file() and is_session(path)), None)

        def land(session: Path | None) -> None:
            if session and len(paths) > 1:
                self._bench.log(f"{session.name} is a session, so the other files were not opened.")
            if session:
                self._window.sessions.open(session)
            else:
                self._import_each(list(paths))

        if paths:
            in_background(self, find_session, land)

    def show_dialog(
        self,
        parent: QWidget,
        path: Path | None,
        roles: Sequence[Input],
        *,
        text: str | None = None,
        use: Use | None = None,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        from shrinklab.ui.importing import ImportDialog

        dialog = ImportDialog(parent, path, text=text, roles=roles)

        def land(accepted: int) -> None:
            imported = list(dialog.imported) if accepted else []
            dialog.deleteLater()
            for each in imported:
                self._bench.add_data(each.dataset)
            if imported:
                (use or self._window.panel.use)([(each.dataset, each.role) for each in imported])
            if imported and not use:
                self._window.stage.show_data(imported[0].dataset)
                self._window.panel.run_button.setFocus()
            then()

        dialog.finished.connect(land)
        dialog.open()

    def _import_each(self, paths: list[Path]) -> None:
        if paths:
            self.show_dialog(
                self._window, paths[0], self._window.panel.roles, then=lambda: self._import_each(paths[1:])
            )
