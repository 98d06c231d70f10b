"""NumPy's archives of arrays, and SciPy's of one sparse matrix."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from shrinklab.sdk import require_memory
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.npy import array_variable
from shrinklab.workspace.reading.formats.streams import open_stream


def read(request: Request) -> Contents:
    @contextmanager
    def member(name: str) -> Iterator[IO[bytes]]:
        with open_stream(request) as stream, zipfile.ZipFile(stream) as archive, archive.open(name) as file:
            yield file

    with open_stream(request) as stream, zipfile.ZipFile(stream) as archive:
        members = {m.filename[:-4]: m for m in archive.infolist() if m.filename.endswith(".npy")}
        if {"format", "shape", "data"} <= members.keys():
            require_memory(2 * sum(m.file_size for m in members.values()), f"Reading {request.name}")
            return Contents({"matrix": Variable.of(_sparse(stream))})
        variables = {}
        for name, info in members.items():
            with archive.open(info) as header:
                variables[name] = array_variable(
                    header, partial(member, info.filename), f"{request.name}::{name}"
                )
    return Contents(variables)


def _sparse(stream: IO[bytes]) -> Any:
    from scipy import sparse

    stream.seek(0)
    matrix = sparse.load_npz(stream)
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    return matrix
