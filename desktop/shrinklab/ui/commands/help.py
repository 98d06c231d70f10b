"""The Help menu."""

from PySide6.QtWidgets import QWidget

from shrinklab.ui.background import in_background
from shrinklab.ui.dialogs.manual import ManualDialog
from shrinklab.ui.dialogs.text import TextDialog
from shrinklab.ui.workbench import Workbench
from shrinklab.workspace import about


def show_manual(window: QWidget) -> None:
    dialog = window.findChild(ManualDialog) or ManualDialog(window, about.manual_folder())
    dialog.show()
    dialog.raise_()


def show_citations(window: QWidget, bench: Workbench) -> None:
    """The methods behind the session's runs or, while it has none, behind every model."""
    used = [text for run in bench.session.runs for text in run.citations]
    sources = used or [text for model in bench.registry.models.values() for text in model.citations]
    text = "\n\n".join([f"{about.CITATION} Version {about.package_version()}.", *dict.fromkeys(sources)])
    purpose = (
        f"Please cite Shrinklab, and the methods {'that this session used' if used else 'that you use'}."
    )
    TextDialog(window, "How to cite", purpose, text).open()


def show_diagnostics(window: QWidget) -> None:
    purpose = "Paste this into a bug report. It holds nothing of your data."
    in_background(
        window, about.diagnostics, lambda text: TextDialog(window, "Diagnostics", purpose, text).open()
    )
