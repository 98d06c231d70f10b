"""NumPy's format for one array."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import IO, Any

from numpy.lib import format as npy

from shrinklab.sdk import InputError, require_memory
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.streams import open_stream
from shrinklab.workspace.reading.wording import dimensions


def read(request: Request) -> Contents:
    with open_stream(request) as header:
        return Contents({"values": array_variable(header, lambda: open_stream(request), request.name)})


def array_variable(
    header: IO[bytes], opened: Callable[[], AbstractContextManager[IO[bytes]]], name: str
) -> Variable:
    """Reads the shape from `header` now, and the values from `opened()` when they are wanted."""
    short = npy.read_magic(header) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if short else npy.read_array_header_2_0)(header)

    def values() -> Any:
        if dtype.hasobject:
            raise InputError(
                f"{name} holds pickled Python objects, which could run code if opened. "
                "Save it as an array of numbers or of text."
            )
        require_memory(math.prod(shape) * dtype.itemsize, f"Reading {name} ({dimensions(shape)})")
        with opened() as stream:
            return npy.read_array(stream, allow_pickle=False)

    return Variable(shape, values)
