"""The import dialog."""

from shrinklab.ui.importing.dialog import ImportDialog
from shrinklab.ui.importing.drafts import Imported

__all__ = ["ImportDialog", "Imported"]
