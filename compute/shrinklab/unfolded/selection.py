"""Choosing a network and its schedule from the training and validation examples."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from shrinklab.opencl import Device
from shrinklab.unfolded import architectures, starts
from shrinklab.unfolded.architectures import Blueprint, Design
from shrinklab.unfolded.decoding import Decoder
from shrinklab.unfolded.frames import Task, root_mean_square
from shrinklab.unfolded.linear import predict
from shrinklab.unfolded.network import Examples
from shrinklab.unfolded.starts import Start
from shrinklab.unfolded.training import Rates, Schedule, Training, mean_loss
from shrinklab.unfolded.waiting import Work, aside

# An error this many times smaller than a rival's, before any training, settles the choice.
_CLEAR = 1.8
# Multiplications for a whole training, counted as if the codes were dense: well under a minute on two cores.
_WORK = 1.6e12
_STEPS, _EPOCHS = (200, 2500), (2, 200)
_TRIAL_SHARE = 0.15
_LEVELS = (0.1, 0.3, 1.0, 2.0, 4.0, 8.0)


@dataclass(frozen=True, eq=False)
class Candidate:
    design: Design
    error: float
    """The mean squared error on validation examples, in the caller's units."""
    trained: bool = False


def schedule_for(
    design: Design,
    n: int,
    epochs: int | None = None,
    batch: int | None = None,
    rate: float | None = None,
) -> Schedule:
    """Fills in what is not given. `rate` is Adam's, for scalars and for weights with rows of norm 1."""
    trainable = design.trainable
    net, expansion = trainable.network, trainable.expansion
    batch = min(batch or (128 if n >= 4000 else 64 if n >= 500 else 32), n)
    work = batch * (4 * sum(net.widths) * net.m + 3 * net.decoder.size)
    if expansion:
        q, repeats, _ = expansion.to_block.shape
        rows = sum(map(len, expansion.weights))
        work += rows * q * (2 * repeats * (net.m + net.p) + 4 * q * (expansion.constraint != "none"))
    steps = np.clip(_WORK / work, *_STEPS)
    usual = int(np.clip(round(steps / math.ceil(n / batch)), *_EPOCHS))

    weights = trainable.matrices[0] if trainable.matrices else net.blocks[0]
    row_norm = root_mean_square(weights) * math.sqrt(weights.shape[1])
    if rate is not None:
        rates = Rates(rate, rate * row_norm, rate * (row_norm if expansion else 1.0))
    elif expansion:
        move = min(0.05 / math.sqrt(weights.shape[1]), 0.6 / weights.shape[1]) * row_norm
        rates = Rates(0.02, move, move)
    else:
        # A step changes the output the more, the more entries move together.
        move = 0.08 * min(1.0, 128 / len(weights)) ** 0.75 * (1.0 if trainable.decoder else 0.03)
        rates = Rates(0.02, move * root_mean_square(weights), move / math.sqrt(len(net.decoder)))

    return Schedule(usual if epochs is None else epochs, batch, rates, not design.unsquared, epochs is None)


class Selection:
    """Builds the networks that a blueprint allows, and compares them on the validation examples."""

    def __init__(self, device: Device, plan: Blueprint, task: Task, validation: Examples, seed: int) -> None:
        self._device, self._plan, self._task = device, plan, task
        self._validation, self._few = validation, validation.spread(256)
        self._rng = np.random.default_rng([seed, 11])
        self._linear_error = mean_loss(predict(task.linear, self._few.measurements), self._few.targets, True)
        self.candidates: list[Candidate] = []

    def choose(self, stop_requested: Callable[[], bool]) -> Work[Design]:
        yield from self._propose()
        least = min(each.error for each in self.candidates)
        close = [each for each in self.candidates if each.error <= _CLEAR * least]
        if len(close) > 1:
            for each in close:
                self.candidates[self.candidates.index(each)] = yield from self._trial(
                    each.design, stop_requested
                )
        return min(self.candidates, key=lambda each: (not each.trained, each.error)).design

    @property
    def _settled(self) -> bool:
        return any(_CLEAR * each.error < self._linear_error for each in self.candidates)

    def _propose(self) -> Work[None]:
        plan, task = self._plan, self._task
        frame = yield from aside(getattr, task, "orthonormal" if plan.precondition else "plain")
        if plan.architecture in ("auto", "oblique"):
            yield from self._propose_freely()
        elif plan.architecture in ("alista", "coupled"):
            extras = plan.architecture == "alista"
            plan = plan.preferring(support_selection=True, adaptive=extras, momentum=extras)
            yield from self._add(architectures.analytic, plan, task, frame)
        elif plan.architecture == "convolutional":
            yield from self._add(architectures.convolutional, plan, task, frame, self._rng)
            if plan.precondition and not self._settled:
                yield from self._add(architectures.convolutional, plan, task, task.corrective, self._rng)
        else:
            start = yield from self._sized(plan, (yield from self._sparse_start(plan)))
            yield from self._add(architectures.dictionaries, plan, task, frame, start)
            if not plan.precondition or plan.start == "random" or self._settled:
                return
            yield from self._add(architectures.dictionaries, plan, task, task.corrective, start)
            if plan.constraint == "none" and plan.start == "auto":
                start = yield from self._sized(plan, (yield from starts.independent(task, self._rng)))
                yield from self._add(architectures.dictionaries, plan, task, task.white, start)
            if plan.architecture == "free" and not task.has_matrix:
                yield from self._add(architectures.features, plan, task, self._rng)

    def _propose_freely(self) -> Work[None]:
        """The cheap candidates first, and the others only if none of those is clearly good."""
        task, signals = self._task, self._task.sample.targets
        automatic = self._plan.architecture == "auto"
        choosing = automatic and task.has_matrix
        plan = replace(self._plan, architecture="oblique", pattern=None, constraint="none").preferring(
            adaptive=True, momentum=True
        )
        selecting = plan.preferring(support_selection=True)
        signed = {"positive": bool(task.data.targets.min() >= 0)}
        if choosing and not plan.atoms and starts.non_zeros(signals) < 0.5 * signals.shape[1]:
            alista = replace(selecting, architecture="alista").preferring(**signed)
            yield from self._add(architectures.analytic, alista, task, task.orthonormal)
        if plan.start != "random":
            start = yield from self._sized(plan, starts.identity(task))
            yield from self._add(architectures.oblique, plan.preferring(**signed), task, start)
        if plan.start == "auto" and choosing and not self._settled:
            shared = replace(selecting, architecture="shared", constraint="exact")
            start = yield from self._sized(shared, (yield from starts.rotation(task, self._rng)))
            yield from self._add(architectures.dictionaries, shared, task, task.orthonormal, start)
        if plan.start == "auto" and not self._settled:
            start = yield from starts.independent(task, self._rng)
            wide = replace(
                plan, atoms=plan.atoms or max(len(start.weights), min(4 * len(start.weights), 256))
            )
            start = yield from self._sized(wide, start)
            if automatic:
                yield from self._add(
                    architectures.dictionaries, replace(plan, architecture="free"), task, task.white, start
                )
            else:
                yield from self._add(architectures.oblique, plan, task, start)
        if plan.start == "random" or not (task.has_matrix or self._settled):
            plain = replace(self._plan, pattern=None, architecture="free" if automatic else "oblique")
            for variant in dict.fromkeys(plain.preferring(positive=each) for each in (True, False)):
                yield from self._add(architectures.features, variant, task, self._rng)

    def _sparse_start(self, plan: Blueprint) -> Work[Start]:
        task = self._task
        if plan.start == "random":
            return (
                yield from aside(
                    starts.random, task, self._width(plan, task.data.targets.shape[1]), self._rng
                )
            )
        signals = task.sample.targets
        if plan.start == "identity" or np.mean(signals == 0) > 0.6:
            return starts.identity(task)
        return (yield from starts.rotation(task, self._rng))

    def _width(self, plan: Blueprint, natural: int) -> int:
        p = self._task.data.targets.shape[1]
        return plan.atoms or (2 * p if plan.architecture == "overcomplete" else natural)

    def _sized(self, plan: Blueprint, start: Start) -> Work[Start]:
        return aside(starts.resized, start, self._width(plan, len(start.weights)), self._task, self._rng)

    def _add(self, build: Callable[..., Design], plan: Blueprint, *arguments: object) -> Work[None]:
        """Adds a candidate, with the first thresholds that do best where its atoms mean something."""
        design = yield from aside(build, plan, *arguments)
        net, examples = design.trainable.network, design.frame.examples(self._few)
        options = [net.thresholds]
        if plan.lam is None and plan.start != "random" and net.decoder.any():
            falling = plan.learn_steps and not net.adaptive
            profile = np.geomspace(1.0, 0.2 if falling else 1.0, plan.depth)
            options = [level * profile * net.thresholds for level in _LEVELS]
        errors = []
        for thresholds in options:
            with self._device.scope():
                decoder = Decoder(self._device, replace(net, thresholds=thresholds))
                errors.append(
                    mean_loss((yield from decoder.run(examples.measurements)), examples.targets, True)
                )
        errors = list(np.nan_to_num(errors, nan=np.inf, posinf=np.inf))
        trainable = replace(design.trainable, network=replace(net, thresholds=options[np.argmin(errors)]))
        self.candidates.append(
            Candidate(replace(design, trainable=trainable), min(errors) * design.frame.scale**2)
        )

    def _trial(self, design: Design, stop_requested: Callable[[], bool]) -> Work[Candidate]:
        """A short training, whose weights are thrown away."""
        data = self._task.data
        full = schedule_for(design, len(data))
        epochs = _TRIAL_SHARE * full.epochs
        some = data.spread(math.ceil(min(epochs, 1) * len(data)))
        examples = yield from aside(design.frame.examples, some)
        validation = yield from aside(design.frame.examples, self._validation)
        with self._device.scope():
            schedule = replace(full, epochs=math.ceil(epochs))
            training = Training(self._device, design.trainable, examples, validation, schedule)
            for _ in training.run(self._rng):
                yield
                if stop_requested():
                    break
            best = yield from aside(training.best().settled)
            outputs = yield from Decoder(self._device, best.network).run(validation.measurements)
        return Candidate(design, mean_loss(outputs, validation.targets, True) * design.frame.scale**2, True)
