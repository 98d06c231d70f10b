"""The window. Nothing else imports PySide6 or pyqtgraph."""
