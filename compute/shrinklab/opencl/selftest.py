"""A small computation with a known answer, to tell working drivers from broken ones."""

import sys

import numpy as np

from shrinklab.opencl.buffers import Local
from shrinklab.opencl.device import Device
from shrinklab.opencl.discovery import DeviceError, DeviceInfo, discover


def self_test(info: DeviceInfo) -> None:
    """Build and run a kernel; raise DeviceError if it fails. A bad driver can also crash the process."""
    device = Device(info)
    rows, width = 5, min(16, info.max_work_group)
    values = np.linspace(-3, 3, rows * width).reshape(rows, width)
    with device.scope():
        sums = device.empty(rows)
        kernel = device.program("shrinklab.opencl", "selftest.cl")["shrunk_sums"]
        kernel(rows, width, device.upload(values), 1.0, Local(width), sums)
        expected = (values - values.clip(-1, 1)).sum(axis=1)
        if not np.allclose(sums.read(), expected, atol=1e-4):
            raise DeviceError("A test kernel gave a wrong answer.")


if __name__ == "__main__":
    try:
        self_test(discover()[int(sys.argv[1])])
    except DeviceError as error:
        sys.exit(" ".join(str(error).split()))
