"""Checking the structure of a version 5 MAT file, since SciPy's reader can crash the process on a bad one.

The file is a run of elements, each a tag (type, size) and its bytes. A matrix is an element made of
further ones: flags, dimensions, a name, then its values or the matrices that it contains.
"""

import math
import struct
import zlib
from dataclasses import dataclass
from typing import IO

from shrinklab.sdk import InputError, require_memory
from shrinklab.workspace.reading.contents import MAX_DEPTH
from shrinklab.workspace.reading.formats.streams import BLOCK

_MATRIX, _COMPRESSED = 14, 15
_VALUE_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX = 0x800
_HEADER_BYTES = 128
_HEAD_BYTES = 2048


@dataclass(frozen=True)
class Element:
    """Where a variable is in the file."""

    start: int
    compressed: bool
    order: str


@dataclass(frozen=True)
class _Part:
    size: int
    head: bytes
    """Its first bytes, which are all of them for flags, dimensions and names."""


def list_elements(stream: IO[bytes], name: str) -> list[Element]:
    end = stream.seek(0, 2)
    stream.seek(_HEADER_BYTES - 2)
    order = "<" if stream.read(2) == b"IM" else ">"
    elements, start = [], _HEADER_BYTES
    while start < end:
        stream.seek(start)
        kind, size = struct.unpack(f"{order}II", stream.read(8))
        elements.append(Element(start, kind == _COMPRESSED, order))
        start += 8 + size
    if start > end:
        raise InputError(f"{name} is cut off: it has {end:,} of at least {start:,} bytes.")
    return elements


def describe(stream: IO[bytes], element: Element) -> tuple[str, tuple[int, ...], str]:
    """Name, shape and kind, as from SciPy's `whosmat`, which fails on a file that also holds an object."""
    source = _Source(stream, element)
    _expect(source.tag()[0] == _MATRIX)
    flags, second, third = (source.part(*source.tag())[0] for _ in range(3))
    kind = _integers(flags, element.order)[0] & 0xFF
    if kind == _OPAQUE:
        return second.head.decode("latin-1"), (), "object"
    shape = _integers(second, element.order)
    kinds = {_CELL: "cell", _STRUCT: "struct", _OBJECT: "object", _FUNCTION: "object"}
    return third.head.decode("latin-1"), shape[:-1] if kind == _CHAR else shape, kinds.get(kind, "array")


def check_variable(stream: IO[bytes], element: Element, what: str) -> None:
    """Raises ValueError if the variable is malformed, and InputError if it is beyond the limits."""
    source = _Source(stream, element)
    kind, size = source.tag()
    _expect(kind == _MATRIX)
    require_memory(size, what)
    _check_matrix(source, size, 1)


class _Source:
    """A variable's bytes, unpacked only as far as they are needed."""

    def __init__(self, stream: IO[bytes], element: Element) -> None:
        stream.seek(element.start + 8 * element.compressed)
        self._stream, self.order, self._skipped = stream, element.order, 0
        self._unpacker = zlib.decompressobj() if element.compressed else None

    def tag(self) -> tuple[int, int]:
        return struct.unpack(f"{self.order}II", self.read(8))

    def part(self, kind: int, size: int) -> tuple[_Part, int]:
        """The element of values that has this tag, and how many bytes it takes after the tag."""
        _expect(kind & 0xFFFF in _VALUE_TYPES)
        # Up to four bytes are kept in the tag itself, whose first half then holds both type and size.
        if kind >> 16:
            return _Part(kind >> 16, struct.pack(f"{self.order}I", size)[: kind >> 16]), 0
        padded = size + -size % 8
        head = self.read(min(size, _HEAD_BYTES))
        self._skipped = padded - len(head)
        return _Part(size, head), padded

    def read(self, count: int) -> bytes:
        skipped, self._skipped = self._skipped, 0
        if self._unpacker is None:
            self._stream.seek(skipped, 1)
            return self._stream.read(count)
        for done in range(0, skipped, BLOCK):
            self.read(min(BLOCK, skipped - done))
        data = b""
        while len(data) < count:
            packed = self._unpacker.unconsumed_tail or self._stream.read(1 << 14)
            more = self._unpacker.decompress(packed, count - len(data))
            _expect(bool(more or (packed and not self._unpacker.eof)))
            data += more
        return data


def _check_matrix(source: _Source, size: int, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"The structs or cells are nested more than {MAX_DEPTH} deep.")
    parts: list[_Part] = []
    children, left = 0, size
    while left > 0:
        kind, length = source.tag()
        if kind == _MATRIX:
            children += 1
            if length:
                _check_matrix(source, length, depth + 1)
        else:
            _expect(not children and len(parts) < 7)
            part, length = source.part(kind, length)
            parts.append(part)
        left -= 8 + length
    _expect(left > -8 and len(parts) >= 3 and parts[0].size == 8)
    _check_counts(parts, children, size, source.order)


def _check_counts(parts: list[_Part], children: int, size: int, order: str) -> None:
    """SciPy reads as many elements as the flags and dimensions promise, wherever the matrix ends."""
    flags = _integers(parts[0], order)[0]
    kind, is_complex = flags & 0xFF, bool(flags & _COMPLEX)
    if kind == _OPAQUE:
        _expect((len(parts), children) == (4, 1))
        return
    shape = _integers(parts[1], order)
    count = math.prod(shape)
    _expect(len(shape) >= 2 and min(shape) >= 0 and (kind == _SPARSE or count <= max(size, 1 << 16)))
    if kind in (_STRUCT, _OBJECT):
        name_size = _integers(parts[-2], order)[0]
        _expect(name_size > 0)
        expected = 5 + (kind == _OBJECT), count * (parts[-1].size // name_size)
    else:
        others = {_CELL: (3, count), _FUNCTION: (3, 1), _CHAR: (4, 0), _SPARSE: (6 + is_complex, 0)}
        expected = others.get(kind, (4 + is_complex, 0))
    _expect(0 < kind < _OPAQUE and (len(parts), children) == expected)


def _integers(part: _Part, order: str) -> tuple[int, ...]:
    _expect(len(part.head) >= 4)
    return struct.unpack_from(f"{order}{len(part.head) // 4}i", part.head)


def _expect(sound: bool) -> None:
    if not sound:
        raise ValueError("a variable's structure is not valid")
