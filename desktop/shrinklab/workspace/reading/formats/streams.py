"""A file's bytes: unpacked if it is compressed, with progress, and within the limits."""

import bz2
import gzip
import io
import lzma
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any

from shrinklab.sdk import InputError, require_memory
from shrinklab.workspace.reading.contents import Progress, Request

BLOCK = 1 << 22

_BUFFER = 1 << 16
_LONE_RETURN = re.compile(rb"\r(?=[^\n])")
_BOMB_BYTES = 100e6
_BOMB_RATIO = 400
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


class _Watched(io.RawIOBase):
    """Reports how far a file has been read. It has no `fileno`, so libraries cannot go around it."""

    def __init__(self, file: io.FileIO, size: int, progress: Progress) -> None:
        self._file, self._size, self._progress = file, max(size, 1), progress

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        self._progress(self._file.tell() / self._size)
        return self._file.readinto(memoryview(buffer)[:BLOCK]) or 0


@contextmanager
def open_stream(request: Request) -> Iterator[IO[bytes]]:
    with io.FileIO(request.path) as file:
        stream = io.BufferedReader(_Watched(file, request.path.stat().st_size, request.progress), _BUFFER)
        head = stream.peek(8)
        unpack = next((opener for magic, opener in _UNPACKERS.items() if re.match(magic, head)), None)
        yield unpack(stream) if unpack else stream


def read_bytes(request: Request, growth: float) -> bytes:
    """All of a text file, whose parsing takes `growth` times its size in memory."""
    size = request.path.stat().st_size
    require_memory(size * growth, f"Reading {request.name}")
    done = 0.0

    def follow(share: float) -> None:
        nonlocal done
        done = share
        request.progress(share)

    with open_stream(replace(request, progress=follow)) as stream:
        if isinstance(stream, io.BufferedReader):
            return stream.read(size)
        data = io.BytesIO()
        while data.write(stream.read(BLOCK)):
            check_unpacked(request.name, done * size + _BUFFER, data.tell(), growth)
        return data.getvalue()


def check_unpacked(name: str, packed: float, unpacked: int, growth: float) -> None:
    if unpacked > max(_BOMB_BYTES, _BOMB_RATIO * packed):
        raise InputError(
            f"In {name}, {packed / 1e6:,.2f} MB unpack to {unpacked / 1e6:,.0f} MB, over {_BOMB_RATIO} times "
            "as much, as in a compression bomb. If the file is sound, unpack it first."
        )
    require_memory(unpacked * growth, f"Unpacking and reading {name}")


def read_text(request: Request, growth: float) -> tuple[bytes, str]:
    """The file's text in UTF-8, which the parsers take without a further copy, and the file's encoding."""
    from charset_normalizer import from_bytes

    data, encoding = read_bytes(request, growth), request.options.encoding
    # Digits and commas look like noise to the library, and a table has too few letters to tell the old code
    # pages apart. So it is asked only which of the usual encodings decodes the bytes.
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "utf_32", "cp1252"]
    match = from_bytes(data, steps=1, chunk_size=1, threshold=100, cp_isolation=candidates).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(
            f"{request.name} is in no known format, nor is it text in {encoding or 'a usual encoding'}. "
            "If it is text, set the import option encoding."
        )
    utf8 = data if match.encoding == "utf_8" else text.encode()
    return with_line_feeds(utf8.removeprefix(BOM_UTF8)), match.encoding


def with_line_feeds(text: bytes) -> bytes:
    """Old Macs end lines with a carriage return alone."""
    return _LONE_RETURN.sub(b"\n", text) if _LONE_RETURN.search(text, 0, 1 << 18) else text
