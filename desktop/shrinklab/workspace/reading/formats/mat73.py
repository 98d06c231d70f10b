"""MATLAB 7.3 files: HDF5 with the axes reversed. Variables are named as in the older format."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.hdf5 import Walk, open_file
from shrinklab.workspace.reading.formats.mat import element_name, from_cells, skipped_note
from shrinklab.workspace.reading.hdf5_safety import check_storage, safe_child, safe_read


def read(request: Request) -> Contents:
    lister = _Lister(request)
    with open_file(request) as file:
        tops = [name for name in file if not name.startswith("#")]
        variables = dict(pair for name in tops for pair in lister.members(name, safe_child(file, name), 1))
    return Contents(variables, notes=skipped_note(lister.skipped))


class _Lister:
    def __init__(self, request: Request) -> None:
        self._request, self._walk = request, Walk(request)
        self.skipped: list[str] = []

    def members(self, name: str, node: Any, depth: int) -> Iterator[tuple[str, Variable]]:
        self._walk.visit(depth)
        if isinstance(node, h5py.Dataset):
            check_storage(node)
        if "MATLAB_object_decode" in node.attrs:
            self.skipped.append(name)
        elif "MATLAB_sparse" in node.attrs:
            yield name, Variable(_sparse_shape(node), partial(self._later, node.ref))
        elif isinstance(node, h5py.Group):
            for field in node:
                child = safe_child(node, field)
                # The field of a struct array is a bare list of references, one for each element.
                items = _referenced(child) if not _class(child) and _has_references(child) else [child]
                for index, item in enumerate(items):
                    yield from self.members(
                        f"{element_name(name, index, len(items))}.{field}", item, depth + 1
                    )
        elif _has_references(node):
            cells = [_values(item) if _class(item) == "char" else item for item in _referenced(node)]
            for path, item in from_cells(name, cells):
                if isinstance(item, np.ndarray):
                    yield path, Variable.of(item)
                else:
                    yield from self.members(path, item, depth + 1)
        elif _class(node) == "char" or "MATLAB_empty" in node.attrs:
            yield name, Variable.of(_values(node))
        else:
            yield name, Variable(node.shape[::-1], partial(self._later, node.ref))

    def _later(self, reference: Any) -> Any:
        with open_file(self._request) as file:
            return _values(file[reference], self._request)


def _class(node: Any) -> str:
    name = node.attrs.get("MATLAB_class", "")
    return name.decode() if isinstance(name, bytes) else str(name)


def _has_references(node: Any) -> bool:
    return isinstance(node, h5py.Dataset) and node.dtype == h5py.ref_dtype


def _referenced(node: Any) -> list[Any]:
    file = node.file
    return [file[reference] for reference in safe_read(node).ravel()]


def _sparse_shape(node: Any) -> tuple[int, int]:
    starts = safe_child(node, "jc")
    check_storage(starts)
    return int(node.attrs["MATLAB_sparse"]), len(starts) - 1


def _values(node: Any, request: Request | None = None) -> Any:
    def part(dataset: Any) -> Any:
        values = safe_read(dataset, request.progress if request else None)
        return values["real"] + 1j * values["imag"] if values.dtype.names else values

    if "MATLAB_sparse" in node.attrs:
        if "data" not in list(node):
            return sparse.csc_array(_sparse_shape(node))
        data, rows, starts = (part(safe_child(node, name)) for name in ("data", "ir", "jc"))
        matrix = sparse.csc_array((data, rows.astype(np.int64), starts.astype(np.int64)), _sparse_shape(node))
        matrix.check_format()
        return matrix
    if "MATLAB_empty" in node.attrs:
        return np.empty((0, 0), "U1" if _class(node) == "char" else float)
    values = part(node).T
    if _class(node) == "char":
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le", "replace") for row in values])
    return values
