"""Running a network on measurements."""

import numpy as np

from shrinklab.opencl import Buffer, Device
from shrinklab.unfolded.arena import Arena, Kernels, pad, padded
from shrinklab.unfolded.network import Array, Network
from shrinklab.unfolded.waiting import Work

# Multiplications a launch for each compute unit: a few hundredths of a second.
_WORK = 1.5e9
_CHUNK_BYTES = 32e6
_GROUPS_A_UNIT = 8
# A wider Gram matrix falls out of the second-level cache.
_WIDEST_GRAM = 320


class Pass:
    """Launches `decode` on an arena that is already on the device."""

    def __init__(
        self, device: Device, kernels: Kernels, arena: Arena, shape: Buffer, numbers: Buffer
    ) -> None:
        self._kernels = kernels
        self._groups = _GROUPS_A_UNIT * device.info.compute_units
        self._buffers = shape, numbers
        self._memory = device.zeros(arena.tape_floats(self._groups * kernels.tile, 3))
        work = arena.wide * (2 * arena.depth * arena.m + arena.p)
        fitting = min(
            _WORK * device.info.compute_units / work,
            _CHUNK_BYTES / (4 * (arena.m + arena.p)),
        )
        self.rows = max(padded(int(fitting)), 16)
        """How many rows one launch should take."""
        self.depth = arena.depth
        self.gram: Buffer | None = None
        self.whitening: Buffer | None = None
        self.linear: Buffer | None = None

    def __call__(
        self, measurements: Buffer, signals: Buffer, count: int, active: Buffer | None = None
    ) -> None:
        self._kernels.program["decode"](
            self._groups, self._kernels.items, *self._buffers, self.gram, self.whitening, self.linear,
            self._memory, measurements, signals, active, count, self.depth,
        )  # fmt: skip


class Decoder:
    """A network on a device. Its buffers live until the device's scope ends or it is dropped."""

    def __init__(self, device: Device, network: Network) -> None:
        self._device = device
        self._network = network
        kernels, arena = Kernels(device), Arena(network)
        self._pass = Pass(device, kernels, arena, *arena.upload(device, kernels))
        if network.whitening is not None:
            self._pass.whitening = device.upload(pad(network.whitening, arena.m, arena.m))
        if network.linear is not None:
            linear = pad(network.linear[:-1], arena.m + 1, arena.p)
            linear[-1, : network.p] = network.linear[-1]
            self._pass.linear = device.upload(linear)
        pairs = {(layer.synthesis, layer.analysis) for layer in network.layers}
        width = padded(network.widths[0])
        # With B W' at hand, a layer costs only as much as its code has non-zeros.
        if device.layout == "cpu" and len(pairs) == 1 and width <= min(2 * arena.m, _WIDEST_GRAM):
            synthesis, analysis = (network.blocks[block] for block in pairs.pop())
            first = analysis.T if network.whitening is None else network.whitening @ analysis.T
            parts = pad(synthesis @ analysis.T, width, width), pad(first, arena.m, width)
            self._pass.gram = device.upload(np.vstack(parts))

    def run(self, measurements: Array, depth: int | None = None, active: Array | None = None) -> Work[Array]:
        """The signals, n x p, in float32.

        `depth` stops after so many layers, and `active` (float32) receives the codes' numbers of non-zeros.
        """
        n, device = len(measurements), self._device
        self._pass.depth = depth or len(self._network.layers)
        signals = np.empty((n, self._network.p), np.float32)
        # A CPU works on the host's own memory.
        in_place = device.info.kind == "cpu"
        for first in range(0, n, self._pass.rows):
            part = slice(first, first + self._pass.rows)
            rows, outputs = np.ascontiguousarray(measurements[part], np.float32), signals[part]
            with device.scope():
                source = device.borrow(rows) if in_place else device.upload(rows)
                result = device.borrow(outputs) if in_place else device.empty(outputs.shape)
                counts = None if active is None else device.empty(len(rows))
                self._pass(source, result, len(rows), counts)
                result.read(outputs)
                if counts is not None and active is not None:
                    counts.read(active[part])
            yield
        return signals
