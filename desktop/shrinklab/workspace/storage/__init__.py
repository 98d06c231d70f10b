"""Sessions in HDF5 files. docs/sessions.md describes the layout."""

from shrinklab.workspace.storage.container import is_session
from shrinklab.workspace.storage.identity import dataset_id
from shrinklab.workspace.storage.sessions import (
    add_to_session,
    check_target,
    find_sweep,
    open_session,
    save_session,
    stored_dataset,
)

__all__ = [
    "add_to_session",
    "check_target",
    "dataset_id",
    "find_sweep",
    "is_session",
    "open_session",
    "save_session",
    "stored_dataset",
]
