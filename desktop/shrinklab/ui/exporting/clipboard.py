"""Copying a plot to the clipboard. The work is done in the background, so the copy lands a moment later."""

import io

from PySide6.QtGui import QGuiApplication, QImage

from shrinklab.sdk import Plot
from shrinklab.ui.background import in_background
from shrinklab.workspace.figures import FigureStyle, View, render_figure
from shrinklab.workspace.figures.tables import columns_of, write_numbers


def copy_figure(plot: Plot, view: View | None = None, style: FigureStyle | None = None) -> None:
    """Copies the figure as it would be exported."""
    clipboard = QGuiApplication.clipboard()
    in_background(
        clipboard, lambda: QImage.fromData(render_figure(plot, "png", view, style)), clipboard.setImage
    )


def copy_numbers(plot: Plot, view: View | None = None, latex: bool = False) -> None:
    """Copies the plot's numbers as a LaTeX table, or with tabs between them, as spreadsheets expect."""

    def text() -> str:
        file = io.StringIO(newline=None)
        write_numbers(columns_of(plot, view or View()), file, "tex" if latex else "tsv")
        return file.getvalue()

    clipboard = QGuiApplication.clipboard()
    in_background(clipboard, text, clipboard.setText)
