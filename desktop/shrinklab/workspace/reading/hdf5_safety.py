"""Reading HDF5 objects without touching another file or taking more memory than there is."""

import math
from typing import Any

import h5py
import numpy as np

from shrinklab.sdk import InputError, require_memory
from shrinklab.workspace.reading.contents import Progress

_SLAB_BYTES = 1 << 24
_STRING_BYTES = 64


def safe_child(group: Any, name: str) -> Any:
    """`group[name]`, reached by hard links only. Raises KeyError if there is none."""
    for step in filter(None, name.split("/")):
        link = group.get(step, getlink=True) if isinstance(group, h5py.Group) else None
        if link is None:
            raise KeyError(name)
        # A soft link can lead through an external one.
        if not isinstance(link, h5py.HardLink):
            target = "another file" if isinstance(link, h5py.ExternalLink) else link.path
            raise InputError(f"'{name}' is a link to {target}, and links are not followed.")
        group = group[step]
    return group


def check_storage(dataset: Any) -> None:
    """Call this before asking for the shape, which can already open a virtual data set's sources."""
    if dataset.is_virtual or dataset.external:
        raise InputError(f"'{dataset.name}' keeps its values in other files, which are not opened.")


def safe_read(dataset: Any, progress: Progress | None = None) -> Any:
    """`dataset[()]`, read in slabs so that h5py's one lock is not held for long."""
    if not isinstance(dataset, h5py.Dataset):
        raise InputError(f"'{dataset.name}' is a group, not an array.")
    check_storage(dataset)
    if dataset.shape is None:
        return np.empty(0)
    item = dataset.dtype.itemsize + _STRING_BYTES * dataset.dtype.hasobject
    size = math.prod(dataset.shape) * item
    require_memory(size + math.prod(dataset.chunks or (0,)) * item, f"Reading '{dataset.name}'")
    if size <= _SLAB_BYTES or not dataset.shape:
        return dataset[()]
    values = np.empty(dataset.shape, dataset.dtype)
    chunk = dataset.chunks[0] if dataset.chunks else 1
    rows = chunk * max(1, _SLAB_BYTES * len(values) // (size * chunk))
    for start in range(0, len(values), rows):
        if progress:
            progress(start / len(values))
        dataset.read_direct(values, np.s_[start : start + rows], np.s_[start : start + rows])
    return values
