"""MATLAB files up to version 7. The fields of structs are the variables `s.a` and `s(2).a`."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import io, sparse

from shrinklab.sdk import require_memory
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.mat_tags import Element, check_variable, describe, list_elements
from shrinklab.workspace.reading.formats.streams import open_stream
from shrinklab.workspace.reading.wording import dimensions, listed


def read(request: Request) -> Contents:
    with open_stream(request) as stream, warnings.catch_warnings(action="ignore"):
        is_tagged = io.matlab.matfile_version(stream)[0] > 0
        elements = list_elements(stream, request.name) if is_tagged else None
        listing = io.whosmat(stream) if elements is None else [describe(stream, e) for e in elements]
    variables: dict[str, Variable] = {}
    skipped = []
    for index, (name, shape, kind) in enumerate(listing):
        load = partial(_load, request, name, shape, elements[index] if elements else None)
        if kind in ("struct", "cell"):
            variables |= {path: Variable.of(value) for path, value in _members(name, load())}
        elif kind == "object":
            skipped.append(name)
        elif name:
            variables[name] = Variable(shape, load)
    return Contents(variables, notes=skipped_note(skipped))


def skipped_note(names: list[str]) -> tuple[str, ...]:
    note = f"MATLAB objects such as tables and strings cannot be read ({listed(names)}); save them as arrays."
    return (note,) if names else ()


def element_name(name: str, index: int, count: int) -> str:
    return name if count == 1 else f"{name}({index + 1})"


def from_cells(name: str, items: list[Any]) -> Iterator[tuple[str, Any]]:
    """A cell array of texts is one column of labels; any other gives its cells as `c{1}`, `c{2}`."""
    if items and all(isinstance(i, np.ndarray) and i.dtype.kind == "U" and i.size <= 1 for i in items):
        yield name, np.array(["".join(item.ravel()) for item in items])
    else:
        yield from ((f"{name}{{{index + 1}}}", item) for index, item in enumerate(items))


def _load(request: Request, name: str, shape: tuple[int, ...], element: Element | None) -> Any:
    what = f"Reading {request.name}::{name} ({dimensions(shape)})"
    with open_stream(request) as stream, warnings.catch_warnings(action="ignore"):
        if element:
            check_variable(stream, element, what)
        else:
            require_memory(request.path.stat().st_size, what)
        value = io.loadmat(stream, variable_names=[name], spmatrix=False)[name]
    if isinstance(value, str):
        raise ValueError(value)
    return _checked(value)


def _checked(value: Any) -> Any:
    if hasattr(value, "check_format"):
        value.check_format()
    return value


def _members(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if sparse.issparse(value):
        yield name, _checked(value)
    elif type(value) is not np.ndarray:
        return
    elif value.dtype.names:
        for index, element in enumerate(value.ravel("F")):
            for field in value.dtype.names:
                yield from _members(f"{element_name(name, index, value.size)}.{field}", element[field])
    elif value.dtype.hasobject:
        for path, item in from_cells(name, list(value.ravel("F"))):
            yield from _members(path, item)
    else:
        yield name, value
