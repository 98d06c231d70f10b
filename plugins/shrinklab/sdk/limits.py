"""Refusing work that the machine cannot hold, before it starts."""

import sys

from shrinklab.sdk.errors import InputError


def available_memory() -> int:
    """Bytes that this process can still take."""
    import psutil

    free: int = psutil.virtual_memory().available
    if sys.platform == "linux":
        process = psutil.Process()
        cap, _ = process.rlimit(psutil.RLIMIT_AS)
        if cap != psutil.RLIM_INFINITY:
            free = min(free, max(cap - process.memory_info().vms, 0))
    return free


def require_memory(size: float, what: str) -> None:
    """Raise InputError, with both figures, unless `size` bytes are free for `what` ("Reading big.npy")."""
    if size > 16e6 and size > (free := available_memory()):
        raise InputError(f"{what} needs {size / 1e9:,.2f} GB of memory, but {free / 1e9:,.2f} GB is free.")
