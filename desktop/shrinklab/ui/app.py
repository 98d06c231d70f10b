"""Opening the window."""

import signal
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from shrinklab.ui.guards import Guards
from shrinklab.ui.settings import remembered
from shrinklab.ui.startup import start
from shrinklab.ui.theme import apply_theme, icon
from shrinklab.ui.window import MainWindow


def main(files: Sequence[str]) -> int:
    """Show the window, on a session or on data files, until it is closed."""
    application = QApplication(["shrinklab"])
    application.setApplicationName("Shrinklab")
    application.setDesktopFileName("shrinklab")
    application.setWindowIcon(icon())
    guards = Guards(application)
    apply_theme(remembered("theme", "system"))
    application.styleHints().colorSchemeChanged.connect(lambda: apply_theme(remembered("theme", "system")))
    window = MainWindow()
    guards.uncaught.connect(window.report_fault)
    window.closed.connect(application.quit, Qt.ConnectionType.QueuedConnection)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    application.processEvents()
    start(window, files)
    return application.exec()
