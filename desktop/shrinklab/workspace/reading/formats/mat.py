"""MATLAB files up to version 7. The fields of structs are the variables `s.a` and `s(2).a`."""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

import numpy as np
from scipy import io, sparse

from shrinklab.sdk import InputError, require_memory
from shrinklab.workspace.reading.contents import MAX_DEPTH, Contents, Request, Variable
from shrinklab.workspace.reading.formats.streams import open_stream
from shrinklab.workspace.reading.wording import dimensions, listed

_COMPRESSED = 15


def read(request: Request) -> Contents:
    with open_stream(request) as stream:
        listing = io.whosmat(stream)
        sizes = list(_unpacked_sizes(stream, request.name)) if io.matlab.matfile_version(stream)[0] else []
    variables, skipped = {}, []
    for index, (name, shape, kind) in enumerate(listing):
        size = sizes[index] if sizes else 0
        if kind not in ("sparse", "logical"):
            size = max(size, math.prod(shape) * (8 if kind in ("struct", "cell") else 1))
        load = partial(_load, request, name, size, shape)
        if kind in ("struct", "cell"):
            variables |= {path: Variable.of(value) for path, value in _members(name, load(), 1)}
        elif kind in ("function", "opaque", "object", "unknown"):
            skipped.append(name)
        elif not name.startswith("__"):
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


def _load(request: Request, name: str, size: int, shape: tuple[int, ...]) -> Any:
    require_memory(size, f"Reading {request.name}::{name} ({dimensions(shape)})")
    with open_stream(request) as stream, warnings.catch_warnings(action="ignore"):
        value = io.loadmat(stream, variable_names=[name], spmatrix=False)[name]
    if isinstance(value, str):
        raise ValueError(value)
    return _checked(value)


def _checked(value: Any) -> Any:
    if hasattr(value, "check_format"):
        value.check_format()
    return value


def _members(name: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > MAX_DEPTH:
        raise InputError(f"Structs and cells are nested more than {MAX_DEPTH} deep.")
    if sparse.issparse(value):
        yield name, _checked(value)
    elif type(value) is not np.ndarray:
        return
    elif value.dtype.names:
        for index, element in enumerate(value.ravel("F")):
            for field in value.dtype.names:
                yield from _members(
                    f"{element_name(name, index, value.size)}.{field}", element[field], depth + 1
                )
    elif value.dtype.hasobject:
        for path, item in from_cells(name, list(value.ravel("F"))):
            yield from _members(path, item, depth + 1)
    else:
        yield name, value


def _unpacked_sizes(stream: IO[bytes], name: str) -> Iterator[int]:
    """Each variable's bytes once unpacked, which SciPy's listing does not tell for structs and cells."""
    end = stream.seek(0, 2)
    stream.seek(126)
    tag = struct.Struct("<II" if stream.read(2) == b"IM" else ">II")
    while len(header := stream.read(8)) == 8:
        kind, size = tag.unpack(header)
        following = stream.tell() + size
        if following > end:
            raise InputError(f"{name} is cut off: it has {end:,} of at least {following:,} bytes.")
        if kind == _COMPRESSED:
            _, size = tag.unpack(zlib.decompressobj().decompress(stream.read(1024), 8))
        yield size
        stream.seek(following)
