"""Building programs, and launches whose arguments are checked against the kernel's own signature."""

import operator
import re
import threading
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shrinklab.opencl.buffers import Buffer, Local
from shrinklab.opencl.discovery import DeviceInfo, driver

Defines = Mapping[str, int | float | str]
Argument = Buffer | Local | int | float | np.number[Any] | None

_TYPES = {
    "char": np.int8,
    "uchar": np.uint8,
    "short": np.int16,
    "ushort": np.uint16,
    "int": np.int32,
    "uint": np.uint32,
    "long": np.int64,
    "ulong": np.uint64,
    "float": np.float32,
    "double": np.float64,
}
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_TYPE = re.compile(rf"\b({'|'.join(_TYPES)})(\d*)\b")

_built: dict[tuple[int, str], Any] = {}
_building: dict[tuple[int, str], threading.Lock] = {}


def _build(context: Any, info: DeviceInfo, source: str, options: list[str]) -> Any:
    """Programs, unlike kernels, may be shared between threads, so each is built once a process."""
    key = (info.index, source)
    with _building.setdefault(key, threading.Lock()):
        if key not in _built:
            _built[key] = driver().Program(context, source).build(options)
        return _built[key]


# Some drivers write a log for every successful build.
warnings.filterwarnings("ignore", message="Non-empty compiler output")


@dataclass(frozen=True)
class _Parameter:
    name: str
    dtype: np.dtype[Any]
    lanes: int
    pointer: bool

    def convert(self, value: Argument) -> Any:
        if not self.pointer:
            return value if self.dtype.kind == "f" else operator.index(value)  # type: ignore[arg-type]
        if isinstance(value, Buffer) and value.dtype == self.dtype and value.handle is not None:
            return value.handle
        if isinstance(value, Local):
            return driver().LocalMemory(max(value.count, 1) * self.lanes * self.dtype.itemsize)
        if value is None:
            return None
        raise TypeError(f"{self.name} takes a live buffer of {self.dtype}")


def _signature(source: str, name: str, defines: Defines) -> list[_Parameter]:
    found = re.search(rf"\bvoid\s+{name}\s*\(([^)]*)\)", _COMMENT.sub("", source))
    if found is None:
        raise KeyError(f"The program has no kernel named {name}")
    parameters = []
    for text in found[1].split(","):
        declared = _TYPE.search(re.sub(r"\w+", lambda word: str(defines.get(word[0], word[0])), text))
        if declared is None:
            raise TypeError(f"{name}: the type of '{text.strip()}' is neither built in nor a define")
        dtype, lanes = np.dtype(_TYPES[declared[1]]), int(declared[2] or 1)
        parameters.append(_Parameter(f"{name}({text.strip()})", dtype, lanes, "*" in text))
    return parameters


class Kernel:
    """One kernel on one queue. It belongs to the thread that made it."""

    def __init__(self, queue: Any, handle: Any, parameters: list[_Parameter]) -> None:
        self._queue = queue
        self._handle = handle
        self._parameters = parameters
        self._owner = threading.get_ident()
        handle.set_scalar_arg_dtypes([None if each.pointer else each.dtype for each in parameters])
        size = driver().kernel_work_group_info.WORK_GROUP_SIZE
        self.max_work_group: int = handle.get_work_group_info(size, queue.device)

    def __call__(self, groups: int | Sequence[int], items: int | Sequence[int], *arguments: Argument) -> None:
        """Queue `groups` work-groups of `items` work-items each. `None` is a null pointer."""
        if threading.get_ident() != self._owner:
            raise RuntimeError("A kernel was launched from a thread that does not own it")
        counts = tuple(groups) if isinstance(groups, Sequence) else (groups,)
        sizes = tuple(items) if isinstance(items, Sequence) else (items,)
        values = [each.convert(value) for each, value in zip(self._parameters, arguments, strict=True)]
        if all(counts):
            self._handle(self._queue, counts, sizes, *values, g_times_l=True)


class Program:
    """A built program; `program["name"]` is its kernel, made once."""

    def __init__(self, queue: Any, info: DeviceInfo, source: str, defines: Defines) -> None:
        header = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" if info.float64 else ""
        for name, value in defines.items():
            header += f"#define {name} {int(value) if isinstance(value, bool) else value}\n"
        self._queue = queue
        self._source = source
        self._defines = defines
        options = ["-cl-std=CL1.2", "-cl-mad-enable", "-w"]
        # PoCL's optimiser can turn barriers inside long loops into an endless loop; such programs opt out.
        options += ["-cl-opt-disable"] if defines.get("UNOPTIMISED") else []
        self._handle = _build(queue.context, info, header + source, options)
        self._kernels: dict[str, Kernel] = {}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            parameters = _signature(self._source, name, self._defines)
            self._kernels[name] = Kernel(self._queue, driver().Kernel(self._handle, name), parameters)
        return self._kernels[name]
