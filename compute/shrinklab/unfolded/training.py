"""The training schedule: cosine decay, the best model on a validation set, backing off and stopping."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shrinklab.opencl import Device, Pacer
from shrinklab.unfolded.learner import Learner
from shrinklab.unfolded.network import Array, Examples, Expansion, Layer, Network, Trainable

_WARM_UP = 0.03
# The validation loss, over the best so far and over the first, at which training has diverged.
_DIVERGED, _WORSE_THAN_START = 30.0, 4.0
_LEAST_GAIN = 0.998


@dataclass(frozen=True)
class Rates:
    """Adam's largest rates."""

    scalars: float
    blocks: float
    decoder: float


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rates: Rates
    squared: bool = True
    may_stop: bool = True
    """End early when the validation loss stalls."""


@dataclass(frozen=True)
class Epoch:
    """Losses are means over the signals, in the units of `Learner`. Epoch 0 is the start."""

    number: int
    training_loss: float
    validation_loss: float
    best: bool
    event: Literal["diverged", "stalled"] | None = None


class Training:
    def __init__(
        self, device: Device, start: Trainable, examples: Examples, validation: Examples, schedule: Schedule
    ) -> None:
        self._device, self._schedule, self._validation = device, schedule, validation
        self._count = len(examples.targets)
        self._learner = Learner(
            device, start, examples.measurements, examples.targets, schedule.batch, schedule.squared
        )
        rows = min(self._learner.forward.rows, len(validation.targets))
        firsts = range(0, len(validation.targets), rows)
        self._chunks = [
            (first, device.upload(validation.measurements[first : first + rows])) for first in firsts
        ]
        self._outputs = device.empty((rows, start.network.p))
        self.best_loss = math.inf

    def best(self) -> Trainable:
        return self._learner.saved()

    def judge(self) -> float:
        """The validation loss of the present weights, which are saved if it is the best so far."""
        outputs = np.empty(self._validation.targets.shape, np.float32)
        for first, chunk in self._chunks:
            self._learner.forward(chunk, self._outputs, chunk.shape[0])
            self._outputs.read(outputs[first : first + chunk.shape[0]])
        loss = mean_loss(outputs, self._validation.targets, self._schedule.squared)
        if loss < self.best_loss:
            self.best_loss = loss
            self._learner.save()
        return loss

    def run(self, rng: np.random.Generator) -> Iterator[float | Epoch]:
        """Yield the share done, about ten times a second, and each finished epoch."""
        learner, schedule, rates = self._learner, self._schedule, self._schedule.rates
        batches = -(-self._count // learner.batch)
        total = schedule.epochs * batches
        patience = max(4, schedule.epochs // 6)
        first_loss = mark = self.judge()
        yield Epoch(0, math.nan, first_loss, True)
        pacer, caution, idle, stalls = Pacer(), 1.0, 0, 0
        for epoch in range(schedule.epochs):
            learner.shuffle(rng.permutation(self._count))
            done = 0
            while done < batches:
                with pacer.stretch(batches - done) as count:
                    for index in range(done, done + count):
                        pace = caution * _pace((epoch * batches + index + 0.5) / total)
                        learner.differentiate(index)
                        learner.update(
                            pace * rates.scalars,
                            pace * rates.blocks,
                            pace * rates.decoder,
                        )
                    self._device.finish()
                done += count
                yield (epoch * batches + done) / total
            training_loss, loss = learner.take_losses() / batches, self.judge()
            event: Literal["diverged", "stalled"] | None = None
            idle += 1
            if loss < _LEAST_GAIN * mark:
                mark, idle, stalls = loss, 0, 0
            elif not loss <= min(_DIVERGED * self.best_loss, _WORSE_THAN_START * first_loss) + 1e-12:
                event = "diverged"
            elif idle >= patience and schedule.may_stop:
                event, idle, stalls = "stalled", 0, stalls + 1
            if event:
                learner.restore()
                caution *= 0.3 if math.isfinite(loss) else 0.1
            yield Epoch(epoch + 1, training_loss, loss, loss == self.best_loss, event)
            if stalls == 2:
                return


def warm_up(device: Device) -> None:
    """Build the kernels, by training the smallest network."""
    one = np.ones((1, 1))
    network = Network((one,), (Layer(0, 0),), one[0], one[0], one[0], one)
    start = Trainable(network, expansion=Expansion((one,), one[None], one[None]))
    examples = Examples(one, one)
    list(
        Training(device, start, examples, examples, Schedule(1, 1, Rates(0, 0, 0))).run(
            np.random.default_rng(0)
        )
    )


def _pace(share: float) -> float:
    return min(share / _WARM_UP, 1.0) * 0.5 * (1 + math.cos(math.pi * share))


def squared_errors(outputs: Array, targets: Array) -> Array:
    """Each signal's squared error; infinite or NaN where the output is."""
    with np.errstate(over="ignore", invalid="ignore"):
        difference = outputs - targets
        errors: Array = np.einsum("ij,ij->i", difference, difference).astype(float)
    return errors


def mean_loss(outputs: Array, targets: Array, squared: bool) -> float:
    errors = squared_errors(outputs, targets) / targets.shape[1]
    return float(np.mean(errors if squared else np.sqrt(errors)))
