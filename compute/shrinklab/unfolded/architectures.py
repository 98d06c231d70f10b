"""Each architecture, as an untrained network for a task."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from shrinklab.solvers.norms import spectral_norm
from shrinklab.unfolded import starts
from shrinklab.unfolded.frames import Frame, Task, root_mean_square
from shrinklab.unfolded.network import Array, Constraint, Expansion, Layer, Network, Trainable
from shrinklab.unfolded.starts import Start

Architecture = Literal[
    "shared", "overcomplete", "alternating", "untied", "pattern", "free", "convolutional", "pooled",
    "coupled", "alista", "oblique",
]  # fmt: skip


@dataclass(frozen=True)
class Blueprint:
    """What the user chose. None leaves a choice to the data."""

    architecture: Architecture | Literal["auto"]
    depth: int
    atoms: int | None = None
    pattern: tuple[int, ...] | None = None
    """The block of each layer, repeated as needed."""
    constraint: Constraint = "none"
    penalty: float = 0.03
    start: Literal["auto", "identity", "random"] = "auto"
    precondition: bool = True
    learn_steps: bool = True
    lam: float | None = None
    step: float | None = None
    support_selection: bool | None = None
    adaptive: bool | None = None
    momentum: bool | None = None
    positive: bool | None = None
    filters: int | None = None
    filter_size: int | None = None
    stride: int | None = None

    def preferring(self, **choices: bool) -> "Blueprint":
        """With these choices where the user made none."""
        open_choices = {name: value for name, value in choices.items() if getattr(self, name) is None}
        return replace(self, **open_choices)  # type: ignore[arg-type]

    def unused(self, architecture: str) -> list[str]:
        """The choices that were made but do not apply to the architecture that was built."""
        applies = {
            "pattern": self.architecture in ("pattern", "free"),
            "atoms": architecture not in ("alista", "coupled", "convolutional"),
            "momentum": architecture != "pooled",
            **dict.fromkeys(("filters", "filter_size", "stride"), architecture == "convolutional"),
        }
        return [name for name, used in applies.items() if getattr(self, name) and not used]

    def sharing(self) -> tuple[list[int], int]:
        """The block of each layer, numbered from 0 in order of use, and that of the decoder."""
        depth = self.depth
        if self.architecture == "untied":
            return list(range(depth)), depth
        if self.architecture == "pooled":
            return [int(index > (depth - 1) // 2) for index in range(depth)], 1
        given = self.pattern if self.architecture in ("pattern", "free") else None
        pattern = (0, 1) if self.architecture == "alternating" else given or (0,)
        names = [pattern[index % len(pattern)] for index in range(depth)]
        order = list(dict.fromkeys(names))
        return [order.index(name) for name in names], order.index(names[-1])

    def window(self, shape: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
        """The shape of a filter for signals of `shape`, and the stride."""
        size = self.filter_size or (16 if len(shape) == 1 else 4)
        window = (*(min(size, side) for side in shape[:2]), *shape[2:])
        return window, self.stride or max(1, min(window[:2]) // 2)

    def memory(self, n: int, m: int, shape: tuple[int, ...], batch: int) -> float:
        """Roughly the bytes that training takes."""
        p, impulses = math.prod(shape), 0
        width = 2 * (self.atoms or p)
        if self.architecture == "convolutional":
            window, stride = self.window(shape)
            positions = math.prod(-(-side // stride) for side in shape[:2])
            width, impulses = positions * (self.filters or math.prod(window)), positions * math.prod(window)
        blocks = self.depth if self.architecture == "coupled" else max(self.sharing()[0]) + 2
        weights = (blocks * width + 2 * (impulses + m + p)) * (m + p)
        return 40.0 * weights + 24 * n * (m + p) + 8 * min(batch, n) * self.depth * (width + m)


@dataclass(frozen=True, eq=False)
class Design:
    """A network, how it meets the caller's data, and what to call it."""

    architecture: str
    trainable: Trainable
    frame: Frame
    start: str
    """What the weights started from."""
    unsquared: bool = False
    """It suits natural signals, where a few hard ones would dominate a squared loss."""

    def atoms(self) -> Array:
        """d x p: what each entry of the last code stands for. Orthogonal atoms have norm 1."""
        net, frame = self.trainable.network, self.frame
        atoms = frame.scale * net.decoder
        if frame.linear is not None:
            atoms = atoms + self._last_block @ np.linalg.solve(frame.whitening, frame.linear[:-1])
        return atoms / frame.size

    def with_linear(self, linear: Array) -> "Design":
        """The same atoms, correcting another linear decoder."""
        frame, net, expansion = self.frame, self.trainable.network, self.trainable.expansion
        if frame.linear is None:
            return self
        change = np.linalg.solve(frame.whitening, (linear - frame.linear)[:-1]) / frame.scale
        # A decoder of zeros stands for no atoms, and stays as it is.
        net = replace(net, decoder=net.decoder - net.decoder.any() * self._last_block @ change)
        if expansion:
            expansion = replace(expansion, to_decoder=expansion.to_decoder - expansion.to_block @ change)
        trainable = replace(self.trainable, network=net, expansion=expansion)
        return replace(self, trainable=trainable, frame=replace(frame, linear=linear))

    @property
    def _last_block(self) -> Array:
        net, expansion = self.trainable.network, self.trainable.expansion
        return net.blocks[expansion.decoding if expansion else net.layers[-1].synthesis]


def dictionaries(plan: Blueprint, task: Task, frame: Frame, start: Start) -> Design:
    """B_l = A Phi_j(l), for any sharing and pooling. `free` starts so, then learns the blocks themselves."""
    order, decoding = plan.sharing()
    weights = [start.weights] * (max(*order, decoding) + 1)
    layers = [Layer(block, block) for block in order]
    if plan.architecture == "pooled":
        # Each atom starts as two that differ a little, and pooling joins them again.
        nudge = 0.1 * np.roll(start.weights, 1, axis=0)
        pairs = np.stack([start.weights + nudge, start.weights - nudge], axis=1) / np.sqrt(2)
        weights[0] = pairs.reshape(-1, start.weights.shape[1])
        layers[order.count(0) - 1] = Layer(0, 0, pooled=True)
    to_block, to_decoder = (each[:, None] for each in task.maps(frame, start.axes))
    constraint = "none" if plan.architecture == "free" else plan.constraint
    expansion = Expansion(tuple(weights), to_block, to_decoder, decoding, constraint, plan.penalty)
    design = _expanded(plan, task, frame, start, expansion, layers)
    if plan.architecture != "free":
        return design
    return replace(
        design, trainable=replace(design.trainable, blocks=len(weights), decoder=True, expansion=None)
    )


def convolutional(plan: Blueprint, task: Task, frame: Frame, rng: np.random.Generator) -> Design:
    window, stride = plan.window(task.shape)
    impulses = starts.shifts(task.shape, window, stride)
    filters = starts.cosine_filters(window, plan.filters or len(impulses), rng)
    # Overlapping windows cover each sample this many times.
    axes = impulses * (task.size / np.sqrt(impulses.sum(axis=(0, 1)).max(), dtype=float))
    expansion = Expansion((filters,), *task.maps(frame, axes))
    atoms = np.tensordot(filters, axes, 1).reshape(-1, axes.shape[2])
    start = Start("cosine filters", atoms / task.size, starts.identity(task).axes)
    return _expanded(plan, task, frame, start, expansion, [Layer(0, 0)] * plan.depth)


def _expanded(
    plan: Blueprint, task: Task, frame: Frame, start: Start, expansion: Expansion, layers: list[Layer]
) -> Design:
    blank = _trainable(plan, task, start, expansion.blocks(), layers, expansion.decoder())
    return Design(
        plan.architecture,
        replace(blank, expansion=expansion).settled(),
        frame,
        start.name,
        start.whitened and bool(plan.adaptive),
    )


def analytic(plan: Blueprint, task: Task, frame: Frame) -> Design:
    """B_l = A, for signals sparse as they stand. `alista` fixes W, and `coupled` learns one a layer."""
    start = starts.identity(task)
    synthesis, decoder = task.maps(frame, start.axes)
    # The rows (AA')^-1 a_i / (a_i' (AA')^-1 a_i) of ALISTA.
    analysis = np.linalg.pinv(synthesis, 1e-5).T
    leverage = np.sum(analysis * synthesis, axis=1, keepdims=True)
    analysis /= np.maximum(leverage, 0.05 * leverage.mean())
    learned = plan.depth if plan.architecture == "coupled" else 0
    copies = max(learned, 1)
    layers = [Layer(copies, index % copies) for index in range(plan.depth)]
    trainable = _trainable(plan, task, start, (*[analysis] * copies, synthesis), layers, decoder)
    return Design(plan.architecture, replace(trainable, blocks=learned), frame, start.name)


def oblique(plan: Blueprint, task: Task, start: Start) -> Design:
    """B, W and the decoder are all learned. W starts as the best linear estimate of the codes."""
    frame = task.white
    synthesis, decoder = task.maps(frame, start.atoms)
    y = task.data.measurements @ frame.whitening
    analysis = Start("", np.linalg.pinv(start.weights).T, start.axes).coefficients(
        y.T @ task.data.targets
    ).T / len(y)
    trainable = _trainable(plan, task, start, (analysis, synthesis), [Layer(1, 0)] * plan.depth, decoder)
    return Design("oblique", replace(trainable, blocks=2, decoder=True), frame, start.name, start.whitened)


def features(plan: Blueprint, task: Task, rng: np.random.Generator) -> Design:
    """For any regression: random directions in the measurements, and a decoder of zeros."""
    m, p = task.data.measurements.shape[1], task.data.targets.shape[1]
    block = np.linalg.qr(rng.standard_normal((max(plan.atoms or max(2 * m, 64), m), m)))[0][: plan.atoms]
    order = plan.sharing()[0]
    layers = [Layer(1, 0)] * plan.depth if plan.architecture == "oblique" else [Layer(j, j) for j in order]
    count = max(layer.synthesis for layer in layers) + 1
    plan = replace(plan, support_selection=False)
    trainable = _trainable(
        plan, task, starts.identity(task), (block,) * count, layers, np.zeros((len(block), p))
    )
    return Design(
        plan.architecture, replace(trainable, blocks=count, decoder=True), task.white, "random features"
    )


def _trainable(
    plan: Blueprint, task: Task, start: Start, blocks: tuple[Array, ...], layers: list[Layer], decoder: Array
) -> Trainable:
    """Adds the scalars. A given step or lam refers to the caller's matrix and atoms of norm 1."""
    analysis, synthesis = blocks[layers[0].analysis], blocks[layers[0].synthesis]
    step = 1 / (spectral_norm(analysis.T @ synthesis) or 1.0)
    gain = task.matrix_norm**2
    step *= 1.0 if plan.step is None else plan.step * gain
    if plan.lam is None:
        pulls = root_mean_square(analysis) * np.sqrt(analysis.shape[1]) * root_mean_square(synthesis)
        threshold = 0.3 * step * pulls * np.sqrt(len(synthesis))
    else:
        threshold = plan.lam * (plan.step or 1 / gain) / task.size
    if plan.support_selection:
        # Chen et al.'s 1.2% more a layer, up to 13%, for 10% of non-zeros and 16 layers.
        usual = starts.non_zeros(start.coefficients(task.sample.targets[:500]))
        shares = np.minimum(1.92 * np.arange(1, plan.depth + 1) / plan.depth, 1.3)
        keeps = np.minimum(np.ceil(usual * shares), len(decoder) - 1)
        layers = [replace(layer, keep=int(keep)) for layer, keep in zip(layers, keeps, strict=True)]
    steps, thresholds, momenta = (np.full(plan.depth, value) for value in (step, threshold, 0.0))
    network = Network(
        blocks, tuple(layers), steps, thresholds, momenta, decoder, bool(plan.adaptive), bool(plan.positive)
    )
    return Trainable(network, plan.learn_steps, bool(plan.momentum) and plan.architecture != "pooled")
