"""The HDF5 file itself: its mark and version, and arrays with checksums."""

import io
import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk import InputError
from shrinklab.workspace.files import atomic_write
from shrinklab.workspace.reading.hdf5_safety import safe_child, safe_read

FORMAT = "shrinklab-session"
VERSION = 1

_CHUNK_BYTES = 1 << 20


class _Source(io.FileIO):
    """Claims to be endless, so that HDF5 opens a cut-off file and fails only on what is really gone."""

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at_end = whence == os.SEEK_END
        return super().seek(offset, whence)

    def tell(self) -> int:
        return 1 << 60 if self._at_end else super().tell()

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        count = super().readinto(view) or 0
        # Zeros could pass for data, since their Fletcher checksum is zero too.
        view[count:] = b"\xa5" * (len(view) - count)
        return len(view)


class _Sink(io.FileIO):
    """Holds back write errors until the end, because HDF5 cannot close a file after one."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        view = rest = memoryview(data).cast("B")
        try:
            while len(rest) and self.error is None:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = OSError(error.errno, error.strerror)
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or OSError(error.errno, error.strerror)
            return 0


@contextmanager
def creating(path: Path) -> Iterator[h5py.File]:
    """A new session file, which replaces `path` only once it is complete and on the disk."""
    with atomic_write(path) as draft, _Sink(draft, "r+") as sink:
        try:
            # From this version of the file format on, HDF5's own structures carry checksums.
            with h5py.File(sink, "w", libver=("v110", "v110")) as file:
                file.attrs["format"] = np.bytes_(FORMAT)
                file.attrs["version"] = VERSION
                yield file
        finally:
            if sink.error is not None:
                raise sink.error


@contextmanager
def opening(path: Path) -> Iterator[h5py.File]:
    with _marked(path) as file:
        if (version := int(file.attrs["version"])) > VERSION:
            raise InputError(
                f"{path.name} was saved by a newer Shrinklab, in session format {version}; this one reads "
                f"up to {VERSION}. Update Shrinklab to open it."
            )
        yield file


@contextmanager
def _marked(path: Path) -> Iterator[h5py.File]:
    try:
        source = _Source(path)
    except OSError as error:
        raise InputError(f"Could not open {path}: {error.strerror}.") from error
    refusal = InputError(f"{path.name} is not a Shrinklab session, or its first bytes are damaged.")
    with source:
        try:
            file = h5py.File(source, "r")
        except (OSError, KeyError, RuntimeError) as error:
            raise refusal from error
        with file:
            try:
                marked = bytes(file.attrs["format"]) == FORMAT.encode() and "version" in file.attrs
            except (OSError, KeyError, RuntimeError, TypeError):
                marked = False
            if not marked:
                raise refusal
            yield file


def is_session(path: Path) -> bool:
    try:
        with _marked(path):
            return True
    except InputError:
        return False


def write_array(group: h5py.Group, name: str, array: NDArray[Any]) -> None:
    if array.dtype.kind == "U":
        encoded = np.char.encode(array, "utf-8")
        array = encoded.astype(h5py.string_dtype("utf-8", max(encoded.itemsize, 1)))
    if array.size == 0 or array.ndim == 0:
        group.create_dataset(name, data=array)
        return
    chunks = list(array.shape)
    for axis, length in enumerate(array.shape):
        pieces = math.ceil(math.prod(chunks) * array.itemsize / _CHUNK_BYTES)
        chunks[axis] = math.ceil(length / pieces)
    stored = group.create_dataset(name, array.shape, array.dtype, chunks=tuple(chunks), fletcher32=True)
    # In slabs, because h5py holds one lock for all files while it writes.
    for start in range(0, len(array), 16 * chunks[0]):
        stored[start : start + 16 * chunks[0]] = array[start : start + 16 * chunks[0]]


def read_array(group: h5py.Group, name: str) -> NDArray[Any]:
    array = np.asarray(safe_read(safe_child(group, name)))
    return np.char.decode(array, "utf-8") if array.dtype.kind == "S" else array


def write_record(group: h5py.Group, record: Any) -> None:
    text = json.dumps(record, default=np.generic.item).encode()
    group.create_dataset("record", data=np.array([text]), chunks=(1,), fletcher32=True)


def read_record(group: h5py.Group) -> Any:
    return json.loads(safe_read(safe_child(group, "record"))[0])
