"""Devices, programs, buffers and typed launches. Nothing else imports pyopencl."""

from shrinklab.opencl.buffers import Buffer, Local
from shrinklab.opencl.device import Device
from shrinklab.opencl.discovery import DeviceError, DeviceInfo, Layout, discover
from shrinklab.opencl.pacing import Pacer
from shrinklab.opencl.programs import Kernel, Program

__all__ = [
    "Buffer",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "Kernel",
    "Layout",
    "Local",
    "Pacer",
    "Program",
    "discover",
]
