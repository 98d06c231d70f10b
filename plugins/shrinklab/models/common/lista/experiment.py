"""One run of either model: prepare the data, choose a network, train it, and report."""

import math
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import fields, replace

import numpy as np

from shrinklab import sdk
from shrinklab.models.common import quality
from shrinklab.models.common.lista import plots, storage
from shrinklab.models.common.lista.data import Data, prepare
from shrinklab.models.common.lista.declarations import ListaParams
from shrinklab.models.common.lista.findings import Findings, Stage, busy
from shrinklab.solvers.blas import one_blas_thread
from shrinklab.unfolded.architectures import Blueprint, Design
from shrinklab.unfolded.frames import Task
from shrinklab.unfolded.linear import linear_decoder, predict
from shrinklab.unfolded.network import Array, Examples
from shrinklab.unfolded.selection import Selection, schedule_for
from shrinklab.unfolded.training import Epoch, Training, mean_loss
from shrinklab.unfolded.waiting import aside

# A run that continues another may change only these, and so keeps its network, problem and test signals.
_FREE = {"epochs", "batch_size", "learning_rate", "loss", "diagnostics"}
_WITHOUT_MATRIX = ("auto", "free", "oblique")
_CHECKPOINT_SECONDS = 5.0
# Up to this length of a signal, the host's products are too small to gain from threads.
_SMALL = 1024
# Outside this range, squares of the data leave the range of float32.
_SIZES = (1e-15, 1e15)


class Experiment:
    def __init__(self, job: sdk.Job[ListaParams]) -> None:
        self._earlier = job.runs.get("resume")
        self._job = _continuing(job, self._earlier) if self._earlier else job
        self._params = self._job.params
        self._inherited = [
            f"{name} = {getattr(self._params, name)}" for name in _differing(job.params, self._params)
        ]
        self._plan = self._blueprint()
        self._epochs = 0

    def run(self) -> Iterator[sdk.Update]:
        job = self._job
        data = yield from busy(
            aside(prepare, job, self._plan.architecture in ("auto", "oblique")), 0.0, "Preparing the signals"
        )
        with one_blas_thread() if math.prod(data.shape) <= _SMALL else nullcontext():
            yield from self._learn(data)

    def _learn(self, data: Data) -> Iterator[sdk.Update]:
        job, plan = self._job, self._plan
        yield from map(sdk.Note, data.notes)
        self._check(plan, data)
        task = yield from busy(
            aside(Task, data.training, data.matrix, data.shape), 0.01, "Fitting the linear decoder"
        )
        if self._earlier:
            design = storage.design_of(self._earlier)
            kept_values = f" That overrides this run's parameters: {', '.join(self._inherited)}."
            yield sdk.Note(
                "Training goes on from the earlier run, with its network, matrix and problem."
                + kept_values * bool(self._inherited)
            )
        else:
            design = yield from self._select(plan, task, data)
        linear = yield from busy(aside(_best_linear_decoder, data), 0.05, "Fitting the linear decoder")
        if not self._earlier:
            design = design.with_linear(linear)
        # A network that corrects a linear decoder must beat that one. Any other meets one that has not
        # seen the validation examples either.
        rival = task.linear if design.frame.linear is None else design.frame.linear

        kept = {"matrix": data.matrix, "test_rows": data.test_rows, "fingerprints": data.fingerprints}
        yield sdk.Checkpoint({name: values for name, values in kept.items() if values is not None})
        design = yield from self._train(design, data, rival)
        # A network that the user pinned down is reported as it is, however it does.
        pinned = not plan.precondition or plan.start == "random" or plan.architecture in ("alista", "coupled")
        may_set_aside = design.frame.linear is not None or plan.architecture == "auto" or not pinned
        yield from Findings(job, data, design, linear).report(rival if may_set_aside else None)
        yield sdk.Metrics({"architecture": design.architecture, "epochs": self._epochs})

    def _blueprint(self) -> Blueprint:
        params = self._params
        chosen = {
            each.name: getattr(params, each.name) for each in fields(Blueprint) if hasattr(params, each.name)
        }
        chosen["precondition"] = params.learn_steps if params.precondition is None else params.precondition
        return Blueprint(**{"architecture": "shared", "depth": params.layers, **chosen})

    def _check(self, plan: Blueprint, data: Data) -> None:
        (n, m), p = data.training.measurements.shape, data.training.targets.shape[1]
        for role, values in (
            ("signals", data.training.targets),
            ("measurements", data.training.measurements),
        ):
            size = max(float(values.max()), -float(values.min()))
            if not _SIZES[0] <= size <= _SIZES[1]:
                raise sdk.InputError(
                    f"The largest of the training {role} has size {size:.1e}, but it must lie between "
                    f"{_SIZES[0]:.0e} and {_SIZES[1]:.0e}. Change their units.",
                    "signals",
                )
        if self._earlier:
            net = storage.design_of(self._earlier).trainable.network
            if (net.m, net.p) != (m, p):
                raise sdk.InputError(
                    f"The earlier network recovers {net.p:,} values from {net.m:,} measurements, but these "
                    f"data have {p:,} and {m:,}.",
                    "resume",
                )
            return
        if data.matrix is None and plan.architecture not in _WITHOUT_MATRIX:
            raise sdk.InputError(
                f"The {plan.architecture} architecture needs the measurement matrix. Add it, or choose "
                "auto, free or oblique.",
                "matrix",
            )
        if plan.architecture == "pattern" and not plan.pattern:
            raise sdk.InputError(
                "Give the pattern: a block number for each layer, such as 1, 1, 2, 2.", "pattern"
            )
        what = f"A network of {plan.depth:,} layers for {n:,} signals of length {p:,}"
        sdk.require_memory(plan.memory(n, m, data.shape, self._params.batch_size or 128), what)

    def _select(self, plan: Blueprint, task: Task, data: Data) -> Stage[Design]:
        selection = Selection(self._job.device, plan, task, data.validation, self._params.seed)
        design = yield from busy(selection.choose(self._job.stop_requested), 0.03, "Choosing a network")
        opening = (
            f"auto picked the {design.architecture} network" if plan.architecture == "auto" else "The network"
        )
        text = f"{opening}{', which' * (plan.architecture == 'auto')} starts from {design.start}"
        text += " and corrects the linear decoder." if design.frame.linear is not None else "."
        if plan.architecture == "auto" and len(selection.candidates) > 1:
            power = quality.energy(data.validation.targets) / data.validation.targets.size
            scores = [
                f"{each.design.architecture} from {each.design.start} "
                f"{quality.decibels(each.error, power):.1f} dB"
                + (" after a short trial" if each.trained else " untrained")
                for each in selection.candidates
            ]
            text += f" On validation signals: {'; '.join(scores)}."
        yield sdk.Note(text)
        if unused := plan.unused(design.architecture):
            yield sdk.Note(f"The {design.architecture} network has no use for {' or '.join(unused)}.")
        return design

    def _train(self, design: Design, data: Data, linear: Array) -> Stage[Design]:
        job, params, frame = self._job, self._params, design.frame

        schedule = schedule_for(
            design, len(data.training), params.epochs, params.batch_size, params.learning_rate
        )
        squared = schedule.squared if params.loss == "auto" else params.loss == "squared"
        examples = yield from busy(aside(frame.examples, data.training), 0.05, "Starting")
        validation = yield from busy(aside(frame.examples, data.validation), 0.05, "Starting")
        training = Training(
            job.device, design.trainable, examples, validation, replace(schedule, squared=squared)
        )

        def silence(part: Examples) -> float:
            return mean_loss(np.zeros((1, 1)), part.spread(2000).targets, squared)

        def decibels(loss: float, reference: float, scale: float = frame.scale) -> float:
            power = 1 if squared else 2
            return quality.decibels(loss**power * scale**2, reference**power) if loss < 1e100 else math.nan

        references = silence(data.training), silence(data.validation)
        held = data.validation
        linear_loss = mean_loss(predict(linear, held.measurements), held.targets, squared)
        yield plots.training(decibels(linear_loss, references[1], 1.0))
        saved_at, epochs, setbacks, stopped = -math.inf, 0, [], False
        for event in training.run(np.random.default_rng([params.seed, 12])):
            if not isinstance(event, Epoch):
                yield sdk.Progress(0.05 + 0.9 * event, f"Epoch {epochs + 1} of {schedule.epochs}")
            else:
                epochs = event.number
                setbacks += [epochs] * (event.event == "diverged")
                losses = map(decibels, (event.training_loss, event.validation_loss), references)
                yield sdk.Append(
                    "training", epochs, dict(zip((plots.TRAINING, plots.VALIDATION), losses, strict=True))
                )
                if event.best and time.monotonic() > saved_at + _CHECKPOINT_SECONDS:
                    yield from self._keep(
                        design, training, data, 0.05 + 0.9 * epochs / max(schedule.epochs, 1)
                    )
                    saved_at = time.monotonic()
            if stopped := job.stop_requested():
                training.judge()
                break
        self._epochs = epochs
        if setbacks:
            times = "once" if len(setbacks) == 1 else f"{len(setbacks)} times"
            yield sdk.Note(
                f"Training diverged {times}, first in epoch {setbacks[0]}: the learning rate was too high. "
                "It went back to the best network so far and lowered the rate. The best finite network is "
                "kept."
            )
        if stopped:
            yield sdk.Note(
                f"Stopped after {epochs} epochs; the best network is kept. To go on, continue from this run."
            )
        elif epochs < schedule.epochs:
            yield sdk.Note(f"The validation error had stalled, so training ended after {epochs} epochs.")
        return (yield from self._keep(design, training, data, 0.95))

    def _keep(self, design: Design, training: Training, data: Data, fraction: float) -> Stage[Design]:
        trainable = yield from busy(aside(training.best().settled), fraction, "Keeping the best network")
        design = replace(design, trainable=trainable)
        state = {
            "settings": self._params.model_dump(exclude=_FREE),
            "drawn": data.drawn,
            "shape": list(data.shape),
        }
        yield (
            yield from busy(aside(storage.checkpoint, design, state), fraction, "Keeping the best network")
        )
        return design


def _best_linear_decoder(data: Data) -> Array:
    parts = data.training, data.validation
    measurements = np.concatenate([each.measurements for each in parts])
    return linear_decoder(measurements, np.concatenate([each.targets for each in parts]), data.matrix)


def _continuing(job: sdk.Job[ListaParams], earlier: sdk.Result) -> sdk.Job[ListaParams]:
    """The job with the earlier run's matrix and problem."""
    if "settings" not in earlier.state:
        raise sdk.InputError(
            "The earlier run ended before it had a network, so it cannot be continued.", "resume"
        )
    if "signals" not in job.inputs and not earlier.state["drawn"]:
        raise sdk.InputError(
            "The earlier run learned from your signals. Add them, or new ones, to go on.", "signals"
        )
    inputs, matrix = dict(job.inputs), earlier.arrays.get("matrix")
    if matrix is not None:
        given = inputs.setdefault("matrix", sdk.Dataset("the earlier run's matrix", matrix))
        if given.values.shape != matrix.shape or not np.allclose(given.dense(), matrix, 1e-6, 0):
            raise sdk.InputError(
                f"{given.name} is not the matrix of the earlier run. Leave it out.", "matrix"
            )
    elif "measurements" not in inputs:
        raise sdk.InputError("The earlier run had no matrix, so add the measurements.", "measurements")
    kind = type(job.params)
    params = kind(**earlier.state["settings"], **job.params.model_dump(include=_FREE))
    for name in _differing(job.params, params):
        if name != "seed" and getattr(job.params, name) != kind.model_fields[name].default:
            raise sdk.InputError(
                f"The earlier run had {name} = {getattr(params, name)}, which cannot change while it "
                "continues.",
                name,
            )
    return replace(job, inputs=inputs, params=params)


def _differing(asked: ListaParams, kept: ListaParams) -> list[str]:
    return [name for name, value in kept if getattr(asked, name) != value]
