"""Gradient steps on the device. The examples, the weights and Adam's moments stay there."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from shrinklab.opencl import Device
from shrinklab.unfolded.arena import Arena, Kernels, Place, padded
from shrinklab.unfolded.decoding import Pass
from shrinklab.unfolded.network import Array, Trainable
from shrinklab.unfolded.products import Stage, Stages, expansion_stages


class Learner:
    """Fits the layers and decoder of a network to `targets` (n x p) from whitened `measurements` (n x m).

    A signal's loss is its mean squared error or, unless `squared`, the root of that.
    """

    def __init__(
        self, device: Device, start: Trainable, measurements: Array, targets: Array, batch: int, squared: bool
    ) -> None:
        self._device, self._start, self._squared = device, start, squared
        self._kernels = kernels = Kernels(device)
        self._arena = arena = Arena(start.network, start.expansion)
        self.batch = min(batch, len(targets))
        self._rows = padded(self.batch)

        # The two floats before the gradient are the sum of the batches' losses and the last of them.
        self._mirror = arena.reserve(1, 16).end
        arena.reserve(1, arena.unpacked)
        stages = expansion_stages(arena, start.expansion, self._mirror) if start.expansion else Stages()
        self._shape, self._numbers = arena.upload(device, kernels)
        self._before_update = [self._bind(stage) for stage in stages.before_update]
        self._after_update = [self._bind(stage) for stage in stages.after_update]

        self._stack_rows = arena.tops[-1 if start.expansion else start.blocks]
        self._decoder_rows = arena.code_width if start.expansion or start.decoder else 0
        if start.expansion:
            self._learned = arena.decoder.start
        elif start.matrices:
            self._learned = arena.blocks[0].start + self._stack_rows * arena.m
        else:
            self._learned = arena.scalars.end
        self._moments = device.zeros(2 * self._learned)
        self._steps = 0

        examples = np.zeros((len(targets), arena.m + arena.p), np.float32)
        examples[:, : start.network.m] = measurements
        examples[:, arena.m : arena.m + start.network.p] = targets
        self._examples = device.upload(examples)
        self._order = device.upload(np.arange(len(targets)), np.int32)
        self._memory = device.zeros(arena.tape_floats(self._rows, arena.depth))
        self._shares = device.zeros((self._rows, 3 * arena.depth + 1))
        self._saved = device.empty(arena.size)
        self.forward = Pass(device, kernels, arena, self._shape, self._numbers)
        """Decodes with the present weights."""
        self.save()

        parts = 2 * device.info.compute_units
        rows = self._stack_rows + self._decoder_rows
        on_gpu = device.layout == "gpu"
        self._gather_span = 1 if on_gpu else min(max(padded(rows // parts), 16), 64)
        self._adam_span = 4 * kernels.items if on_gpu else max(padded(self._learned // parts), 8192)

    def _bind(self, stage: Stage) -> Callable[[], None]:
        program, items = self._kernels.program, self._kernels.items
        if isinstance(stage, Place):
            return partial(
                program["normalise"], 1, items, self._numbers, stage.start, stage.end - stage.start
            )
        table = self._device.upload([product.row() for product in stage], np.int32)
        groups = max(product.out.rows for product in stage) // self._kernels.tile
        return partial(program["multiply"], groups, items, self._numbers, table, len(stage))

    def shuffle(self, order: Array) -> None:
        self._order.write(order)

    def differentiate(self, index: int) -> None:
        """Queue the gradient of the loss on batch `index` of the present order."""
        program, items, tile = self._kernels.program, self._kernels.items, self._kernels.tile
        first = index * self.batch
        count = min(self.batch, self._order.size - first)
        tiles = -(-count // tile)
        program["learn"](
            tiles, items, self._shape, self._numbers, self._memory, self._rows, self._examples,
            self._order, first, count, self._squared, self._shares,
        )  # fmt: skip
        program["gather"](
            1 - (self._stack_rows + self._decoder_rows) // -self._gather_span, items, self._shape,
            self._numbers, self._mirror, self._memory, self._rows, tiles * tile, self._shares,
            self._stack_rows, self._decoder_rows, self._gather_span, self._start.steps, self._start.momenta,
        )  # fmt: skip
        for launch in self._before_update:
            launch()

    def update(self, scalar_rate: float, block_rate: float, decoder_rate: float) -> None:
        """Queue Adam's step. An expansion's weights move at `block_rate`."""
        arena = self._arena
        self._steps += 1
        third = arena.scalars.end if self._start.expansion else arena.decoder.end
        self._kernels.program["adam"](
            -(-self._learned // self._adam_span), self._kernels.items, self._numbers, self._mirror,
            self._moments, self._learned, self._adam_span, arena.scalars.end, third, scalar_rate,
            decoder_rate, block_rate,  self._steps,
        )  # fmt: skip
        for launch in self._after_update:
            launch()
        panels = (self._stack_rows + self._decoder_rows) // 16
        self._kernels.program["pack"](
            panels, self._kernels.items, self._shape, self._numbers, self._stack_rows
        )

    def take_losses(self) -> float:
        """Wait, and return the sum of the batches' losses since the last call."""
        total = self._numbers.read(np.empty(1, np.float32), self._mirror - 2)
        self._numbers.write([0], self._mirror - 2)
        return float(total[0])

    def save(self) -> None:
        """Remember the present weights."""
        self._saved.copy_from(self._numbers)

    def restore(self) -> None:
        """Return to the saved weights, and start Adam afresh."""
        self._numbers.copy_from(self._saved)
        self._moments.fill(0)
        self._steps = 0

    def saved(self) -> Trainable:
        numbers = self._saved.read(np.empty(self._arena.unpacked, np.float32))
        found = self._unpack(numbers)
        start, network = self._start.network, found.network
        learned = self._start.steps
        steps = np.exp(network.steps) if learned else start.steps
        thresholds = np.exp(network.thresholds) if learned else start.thresholds
        return replace(found, network=replace(network, steps=steps, thresholds=thresholds))

    def gradient(self) -> Trainable:
        """The last gradient, in the form of the weights. It is by the logarithms of steps and thresholds."""
        return self._unpack(self._numbers.read(np.empty(self._arena.unpacked, np.float32), self._mirror))

    def _unpack(self, numbers: Array) -> Trainable:
        arena, start = self._arena, self._start

        def cut(places: list[Place], like: tuple[Array, ...]) -> tuple[Array, ...]:
            pairs = zip(places, like, strict=True)
            return tuple(place.of(numbers)[: len(old), : old.shape[1]].astype(float) for place, old in pairs)

        steps, thresholds, momenta = numbers[: 3 * arena.depth].reshape(3, -1).astype(float)
        decoder, *blocks = cut([arena.decoder, *arena.blocks], (start.network.decoder, *start.network.blocks))
        network = replace(
            start.network,
            blocks=tuple(blocks),
            decoder=decoder,
            steps=steps,
            thresholds=thresholds,
            momenta=momenta,
        )
        expansion = start.expansion and replace(start.expansion, weights=cut(arena.weights, start.matrices))
        return replace(start, network=network, expansion=expansion)
