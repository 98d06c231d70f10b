"""Where a network's numbers lie on the device.

One buffer holds, in order: the scalars (log steps, log thresholds, momenta), the weights of an expansion, the
decoder, and the stack of all blocks; then decoder and stack again, transposed in panels of 16 rows. Training
appends what it needs. Every matrix is padded with zeros to multiples of 16.
"""

from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from shrinklab.opencl import Buffer, Device, DeviceError, Program
from shrinklab.unfolded.network import Array, Expansion, Network

ADAM = {"BETA1": 0.9, "BETA2": 0.99, "EPSILON": 1e-8, "CLIP": 5.0}
# A batch gives each compute unit about one signal, so groups must be large to keep it busy.
GPU_GROUP = 512
_MOST_FLOATS = 2**31 - 1


def padded(size: int) -> int:
    return -(-size // 16) * 16


def pad(values: Array, *shape: int) -> Array:
    result = np.zeros(shape, np.float32)
    result[tuple(map(slice, values.shape))] = values
    return result


def addressable(floats: int) -> int:
    if floats > _MOST_FLOATS:
        raise DeviceError(
            f"This network needs an array of {4 * floats / 1e9:.1f} GB, and at most 8.5 GB can be addressed. "
            "Use fewer layers, atoms or signals a batch."
        )
    return floats


class Kernels:
    """The program in the device's layout, and the sizes that go with it."""

    def __init__(self, device: Device) -> None:
        on_gpu = device.layout == "gpu"
        self.tile = 1 if on_gpu else 16
        # A CPU that runs the GPU layout, as in tests, gains nothing from large groups.
        self.items = (
            min(device.info.max_work_group, GPU_GROUP if device.info.kind == "gpu" else 16) if on_gpu else 1
        )
        constants = {name: f"{value}f" for name, value in ADAM.items()}
        files = (f"{device.layout}.cl", "layers.cl", "passes.cl", "weights.cl")
        # PoCL's optimiser turns the GPU layout's barriers into endless loops.
        plain = on_gpu and "Portable" in device.info.platform
        self.program: Program = device.program(
            "shrinklab.unfolded", *files, GROUP=self.items, UNOPTIMISED=plain, **constants
        )


@dataclass(frozen=True)
class Place:
    """A padded matrix in the arena."""

    start: int
    rows: int
    width: int

    @property
    def end(self) -> int:
        return self.start + self.rows * self.width

    def shifted(self, distance: int) -> "Place":
        return replace(self, start=self.start + distance)

    def of(self, arena: Array) -> Array:
        return arena[self.start : self.end].reshape(self.rows, self.width)


class Arena:
    """The places of one network's parts. `add` reserves more, and `upload` puts all on the device."""

    def __init__(self, network: Network, expansion: Expansion | None = None) -> None:
        self.size = 0
        self._contents: list[tuple[Place, Array]] = []
        self._network = network
        self.m, self.p, self.depth = padded(network.m), padded(network.p), len(network.layers)
        logs = np.log(np.maximum([network.steps, network.thresholds], 1e-30))
        self.scalars = self.add(np.append(logs, network.momenta)[None], rows=1)
        self.weights = [self.add(each) for each in expansion.weights] if expansion else []
        repeats = expansion.to_block.shape[1] if expansion else 1
        rooms = [padded(len(each) // repeats) * repeats for each in (network.decoder, *network.blocks)]
        self.decoder = self.add(network.decoder, rooms[0])
        self.blocks = [self.add(block, rows) for block, rows in zip(network.blocks, rooms[1:], strict=True)]
        self.tops = [0, *accumulate(rooms[1:])]
        """The row of the stack at which each block starts."""
        self.unpacked = self.size
        self._packed_decoder = self.reserve(self.decoder.rows, self.p)
        self._packed_stack = self.reserve(self.tops[-1], self.m)
        self.code_width = padded(len(network.decoder))
        widest = padded(max(network.widths))
        # Rows a power of two apart would evict each other from the cache.
        self.wide = widest + 16 * (widest % 128 == 0)

    def reserve(self, rows: int, width: int) -> Place:
        place = Place(self.size, rows, width)
        self.size = addressable(place.end)
        return place

    def add(self, values: Array, rows: int | None = None) -> Place:
        place = self.reserve(rows or padded(len(values)), padded(values.shape[1]))
        self._contents.append((place, values))
        return place

    def tape_floats(self, rows: int, slots: int) -> int:
        """The size of the memory that `open_tape` in layers.cl divides up."""
        return addressable(rows * (self.m + self.p + (2 * slots + 2) * self.wide + 2 * slots * self.m))

    def upload(self, device: Device, kernels: Kernels) -> tuple[Buffer, Buffer]:
        """The `Shape` of layers.cl, and the arena."""
        net = self._network
        shape = [
            self.depth,
            self.m,
            self.p,
            net.m,
            net.p,
            self.wide,
            self.code_width,
            net.adaptive,
            net.positive,
        ]
        shape += [
            self.blocks[0].start,
            self.decoder.start,
            self._packed_stack.start,
            self._packed_decoder.start,
        ]
        for layer, width in zip(net.layers, net.widths, strict=True):
            shape += [
                padded(width),
                self.tops[layer.synthesis],
                self.tops[layer.analysis],
                layer.keep,
                layer.pooled,
            ]
        numbers = np.zeros(self.size, np.float32)
        for place, values in self._contents:
            place.of(numbers)[: len(values), : values.shape[1]] = values
        buffers = device.upload(shape, np.int32), device.upload(numbers)
        panels = (self.tops[-1] + self.decoder.rows) // 16
        kernels.program["pack"](panels, kernels.items, *buffers, self.tops[-1])
        return buffers
