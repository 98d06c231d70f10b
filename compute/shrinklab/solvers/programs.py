"""Building the solvers' kernels in either precision."""

from typing import Any

import numpy as np

from shrinklab.opencl import Device, Program

Precision = type[np.floating[Any]]

# The smallest relative gap that plain float32 steps reach reliably.
PLAIN_SINGLE_GAP = 1e-4


def widest(device: Device) -> Precision:
    return np.float64 if device.info.float64 else np.float32


def lanes(device: Device, precision: Precision) -> int:
    """Values in the kernels' vector type."""
    if device.layout == "gpu":
        return 4
    floats = 16 if device.info.vector_width >= 16 else 8
    return floats if precision is np.float32 else floats // 2


def build(device: Device, precision: Precision, *names: str, **defines: int | float) -> Program:
    """The files `names` after vectors.cl, with `real` standing for `precision`."""
    single = precision is np.float32
    return device.program(
        __package__,
        "vectors.cl",
        *names,
        real="float" if single else "double",
        whole="int" if single else "long",
        widest="double" if device.info.float64 else "float",
        LANES=lanes(device, precision),
        **defines,
    )
