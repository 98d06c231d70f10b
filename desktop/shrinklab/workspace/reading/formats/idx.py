"""The format of MNIST: two zero bytes, a type, a rank, the sizes, then the values, all big-endian."""

import math
import struct

import numpy as np

from shrinklab.sdk import InputError, require_memory
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.streams import BLOCK, open_stream
from shrinklab.workspace.reading.wording import dimensions

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read(request: Request) -> Contents:
    with open_stream(request) as stream:
        zeros, code, rank = struct.unpack(">HBB", stream.read(4))
        if zeros or code not in _TYPES:
            raise InputError(f"{request.name} does not start as an IDX file does.")
        shape, dtype = struct.unpack(f">{rank}I", stream.read(4 * rank)), np.dtype(_TYPES[code])
        size = math.prod(shape) * dtype.itemsize
        require_memory(size, f"Reading {request.name} ({dimensions(shape)})")
        raw, filled = np.empty(size, np.uint8), 0
        while block := stream.read(min(BLOCK, size - filled)):
            raw[filled : filled + len(block)] = np.frombuffer(block, np.uint8)
            filled += len(block)
        if filled < size:
            raise InputError(f"{request.name} is cut off: it has {filled:,} of {size:,} bytes of values.")
        # Reading on also makes gzip compare its checksum.
        if stream.read(1):
            raise InputError(f"{request.name} has more than the {dimensions(shape)} values that it declares.")
    values = raw.view(dtype).reshape(shape)
    if not dtype.isnative:
        values = values.byteswap(inplace=True).view(dtype.newbyteorder("="))
    return Contents({"values": Variable.of(values)})
