"""File dialogs that start in the folder used last."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from shrinklab.ui.settings import remembered, settings


def open_files(parent: QWidget, title: str, filters: str = "All files (*)") -> list[Path]:
    dialog = QFileDialog(parent, title, remembered("folder"), filters)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    return _chosen(dialog)


def save_file(parent: QWidget, title: str, name: str, filters: str, replaces: bool = True) -> Path | None:
    """Asks first if writing `replaces` a file. A name without an ending gets the chosen filter's.

    `filters` is like "NumPy (*.npz);;MATLAB (*.mat)".
    """
    dialog = QFileDialog(parent, title, remembered("folder"), filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not replaces)

    def follow(chosen: str) -> None:
        dialog.setDefaultSuffix(chosen.partition("*.")[2].replace(")", " ").partition(" ")[0])

    follow(filters)
    dialog.filterSelected.connect(follow)
    dialog.selectFile(name)
    return next(iter(_chosen(dialog)), None)


def choose_folder(parent: QWidget, title: str) -> Path | None:
    dialog = QFileDialog(parent, title, remembered("folder"))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    return next(iter(_chosen(dialog)), None)


def _chosen(dialog: QFileDialog) -> list[Path]:
    paths = [Path(name) for name in dialog.selectedFiles()] if dialog.exec() else []
    dialog.deleteLater()
    if paths:
        settings().setValue("folder", str(paths[0].parent))
    return paths
