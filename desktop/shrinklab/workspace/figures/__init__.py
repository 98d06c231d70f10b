"""Plots as figures, tables and reports, and the geometry that the window's live plots share with them."""

from shrinklab.workspace.figures.formatting import format_number
from shrinklab.workspace.figures.overlays import overlay
from shrinklab.workspace.figures.report import write_report
from shrinklab.workspace.figures.saving import FORMATS, export_plots, file_stem, render_figure, save_figure
from shrinklab.workspace.figures.view import ONE_COLUMN, TWO_COLUMNS, FigureStyle, View

__all__ = [
    "FORMATS", "ONE_COLUMN", "TWO_COLUMNS", "FigureStyle", "View", "export_plots", "file_stem",
    "format_number", "overlay", "render_figure", "save_figure", "write_report",
]  # fmt: skip
