"""Taking figures out of the window: the export dialog and the clipboard."""

from shrinklab.ui.exporting.clipboard import copy_figure, copy_numbers

__all__ = ["copy_figure", "copy_numbers"]
