"""Choosing a device that works. Each is tested once, in a child process, because bad drivers crash."""

import hashlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache

from shrinklab.opencl import Device, DeviceInfo, Layout, discover
from shrinklab.sdk import InputError
from shrinklab.workspace.files import home

_DRIVERS = {
    "win32": "Install your graphics card's driver, or Intel's CPU Runtime for OpenCL.",
    "darwin": "macOS has a driver for its GPU; for the CPU, install PoCL from conda-forge.",
}
DRIVER_ADVICE = _DRIVERS.get(
    sys.platform,
    "Install your graphics card's OpenCL driver, or PoCL for the CPU "
    "(on Debian and Ubuntu: sudo apt-get install pocl-opencl-icd gcc).",
)
_FORCED_LAYOUTS: dict[str, Layout] = {"cpu-layout": "cpu", "gpu-layout": "gpu"}

_testing = threading.Lock()
_opened = threading.local()


@dataclass(frozen=True)
class Choice:
    """A working device and the launch layout to use on it."""

    info: DeviceInfo
    layout: Layout

    @property
    def name(self) -> str:
        return f"{self.info.name} ({self.info.platform}, {self.layout.upper()} layout)"

    def open(self) -> Device:
        """The calling thread's own connection to it."""
        mine: dict[Choice, Device] = vars(_opened).setdefault("devices", {})
        if self not in mine:
            mine[self] = Device(self.info, self.layout)
        return mine[self]


class Lease:
    """Opens a device when first called; `scope` then releases the buffers made on it."""

    def __init__(self, scope: ExitStack, wanted: str | None, prefers_cpu: bool) -> None:
        self._scope = scope
        self._wish = (wanted, prefers_cpu)
        self.choice: Choice | None = None

    def __call__(self) -> Device:
        if self.choice is None:
            self.choice = choose(*self._wish)
            self._scope.enter_context(self.choice.open().scope())
        return self.choice.open()


def survey() -> list[tuple[DeviceInfo, str | None]]:
    """Every device, with the reason if it failed its self-test."""
    return [(info, failure(info)) for info in discover()]


def choose(wanted: str | None = None, prefers_cpu: bool = False) -> Choice:
    """The device `wanted`: an index, `cpu`, `gpu` or part of a name. By default the best one."""
    return next(working(wanted, prefers_cpu))


def working(wanted: str | None = None, prefers_cpu: bool = False) -> Iterator[Choice]:
    """The working devices that match, best first; InputError if there is none."""
    text = (wanted or os.environ.get("SHRINKLAB_DEVICE") or "auto").strip().lower()
    found = sorted(discover(), key=lambda info: prefers_cpu and info.kind != "cpu")
    if not found:
        raise InputError(f"No OpenCL device was found. {DRIVER_ADVICE}", "device")
    matching = [info for info in found if _matches(info, text)]
    if not matching:
        names = "; ".join(f"{info.index}: {info.name} ({info.kind})" for info in discover())
        raise InputError(f"No device matches '{text}'. The devices are {names}.", "device")
    for info in matching:
        if failure(info) is None:
            yield Choice(info, _FORCED_LAYOUTS.get(text, info.kind))
    if all(failure(info) for info in matching):
        causes = " ".join(f"{info.name} failed its self-test: {failure(info)}" for info in matching)
        raise InputError(f"No OpenCL device works. {causes} {DRIVER_ADVICE}", "device")


def _matches(info: DeviceInfo, text: str) -> bool:
    if text == "auto" or text in _FORCED_LAYOUTS:
        return True
    if text in ("cpu", "gpu"):
        return info.kind == text
    return str(info.index) == text if text.isdigit() else text in f"{info.name} {info.platform}".lower()


def failure(info: DeviceInfo) -> str | None:
    """Why the device does not work, or None. A pass is remembered; a failure is tried again next launch."""
    with _testing:
        return _failure(info)


@cache
def _failure(info: DeviceInfo) -> str | None:
    identity = f"{info.name}|{info.platform}|{info.driver}|{sys.executable}"
    passed = home() / "devices" / hashlib.sha256(identity.encode()).hexdigest()[:16]
    if passed.exists():
        return None
    # -P keeps the user's current folder off the child's import path.
    command = [sys.executable, "-P", "-m", "shrinklab.opencl.selftest", str(info.index)]
    try:
        child = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)
    except subprocess.TimeoutExpired:
        return "it gave no answer in two minutes."
    if child.returncode != 0:
        said = child.stderr.strip().splitlines()
        return said[-1] if said else f"its driver crashed (status {child.returncode})."
    with suppress(OSError):
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.write_text(identity, "utf-8")
    return None
