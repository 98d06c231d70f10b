"""HDF5 files. Each data set is a variable named by its path."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import h5py

from shrinklab.sdk import InputError
from shrinklab.workspace.reading.contents import MAX_DEPTH, MAX_VARIABLES, Contents, Request, Variable
from shrinklab.workspace.reading.hdf5_safety import check_storage, safe_child, safe_read


def read(request: Request) -> Contents:
    refused: list[str] = []
    with open_file(request) as file:
        found = _datasets(file, "", Walk(request), refused)
        variables = {path: Variable(shape, partial(_values, request, path)) for path, shape in found}
    return Contents(variables, notes=tuple(refused[:5]))


def open_file(request: Request) -> Any:
    return h5py.File(request.path, "r", locking="best-effort")


class Walk:
    """Keeps a walk through a file within the limits, since hard links can form cycles."""

    def __init__(self, request: Request) -> None:
        self._request, self._visits = request, 0

    def visit(self, depth: int) -> None:
        self._visits += 1
        self._request.progress(0)
        if depth > MAX_DEPTH:
            raise InputError(f"{self._request.name} is nested more than {MAX_DEPTH} deep.")
        if self._visits > MAX_VARIABLES:
            raise InputError(f"{self._request.name} holds more than {MAX_VARIABLES:,} objects.")


def _datasets(
    group: Any, prefix: str, walk: Walk, refused: list[str], seen: set[Any] | None = None
) -> Iterator[tuple[str, tuple[int, ...]]]:
    seen = {group.id} if seen is None else seen
    for name in group:
        walk.visit(prefix.count("/") + 1)
        try:
            child = safe_child(group, name)
            if isinstance(child, h5py.Dataset):
                check_storage(child)
        except InputError as error:
            refused.append(str(error))
            continue
        if isinstance(child, h5py.Dataset) and child.shape is not None:
            fields = (len(child.dtype.names),) if child.dtype.names else ()
            yield prefix + name, (*child.shape, *fields) or (1,)
        elif isinstance(child, h5py.Group) and child.id not in seen:
            seen.add(child.id)
            yield from _datasets(child, f"{prefix}{name}/", walk, refused, seen)


def _values(request: Request, path: str) -> Any:
    with open_file(request) as file:
        return safe_read(safe_child(file, path), request.progress)
