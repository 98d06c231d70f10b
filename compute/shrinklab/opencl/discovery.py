"""Finding OpenCL devices. pyopencl is imported on first use, so that the window opens without it."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

Layout = Literal["cpu", "gpu"]

# PoCL sets itself up on the first query and crashes if two threads make it at once.
_FIRST_QUERY = threading.Lock()


class DeviceError(RuntimeError):
    """A device is missing, out of memory, or its driver reported a failure."""


@dataclass(frozen=True)
class DeviceInfo:
    """One device and its limits. Sizes are in bytes."""

    index: int
    name: str
    platform: str
    driver: str
    kind: Layout
    compute_units: int
    memory: int
    max_allocation: int
    local_memory: int
    max_work_group: int
    vector_width: int
    float64: bool
    handle: Any = field(repr=False, compare=False)


def driver() -> Any:
    """The pyopencl module."""
    import pyopencl

    return pyopencl


@contextmanager
def driver_errors() -> Iterator[None]:
    """Turn pyopencl's exceptions into DeviceError."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith("pyopencl"):
            raise DeviceError(f"The OpenCL driver failed: {error}") from error
        raise


def discover() -> tuple[DeviceInfo, ...]:
    """Every device that the installed drivers offer, GPUs first."""
    with _FIRST_QUERY:
        return _discover()


@cache
def _discover() -> tuple[DeviceInfo, ...]:
    _pin_pocl_threads()
    cl = driver()
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        return ()
    handles = []
    for platform in platforms:
        try:
            handles += platform.get_devices()
        except cl.Error:
            continue
    handles.sort(key=lambda handle: (_kind(handle) != "gpu", -handle.max_compute_units))
    return tuple(_describe(index, handle) for index, handle in enumerate(handles))


def _pin_pocl_threads() -> None:
    """Linux wakes PoCL's threads on the waker's core, so a launch of a few milliseconds would use only one.

    PoCL pins thread i to core i, which is right only where the process has all cores and a thread for each.
    """
    capped = {"POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"} & os.environ.keys()
    if sys.platform == "linux" and not capped and len(os.sched_getaffinity(0)) == os.cpu_count():
        os.environ.setdefault("POCL_AFFINITY", "1")


def _kind(handle: Any) -> Layout:
    return "gpu" if handle.type & driver().device_type.GPU else "cpu"


def _describe(index: int, handle: Any) -> DeviceInfo:
    return DeviceInfo(
        index=index,
        name=handle.name.strip(),
        platform=handle.platform.name.strip(),
        driver=handle.driver_version.strip(),
        kind=_kind(handle),
        compute_units=handle.max_compute_units,
        memory=handle.global_mem_size,
        max_allocation=handle.max_mem_alloc_size,
        local_memory=handle.local_mem_size,
        max_work_group=handle.max_work_group_size,
        vector_width=handle.native_vector_width_float,
        # Apple's GPUs define cl_khr_fp64 in the compiler without having it, so ask the device.
        float64=bool(handle.double_fp_config),
        handle=handle,
    )
