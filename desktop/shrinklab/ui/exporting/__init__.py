"""Taking figures out of the window: the export dialog and the clipboard."""

from shrinklab.ui.exporting.clipboard import copy_figure, copy_numbers
from shrinklab.ui.exporting.dialog import ExportDialog

__all__ = ["ExportDialog", "copy_figure", "copy_numbers"]
