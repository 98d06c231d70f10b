"""Which theorem speaks of a trained network, what it says, and the plots of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shrinklab import sdk
from shrinklab.models.common.lista.data import Data
from shrinklab.models.common.lista.declarations import ListaParams
from shrinklab.solvers.norms import spectral_norm
from shrinklab.unfolded import bounds
from shrinklab.unfolded.architectures import Design
from shrinklab.unfolded.bounds import Limits, Theorem
from shrinklab.unfolded.network import Array, Examples, Network

_THEOREMS: dict[str, Theorem] = {
    "Theorem 2.1": bounds.theorem_2_1,
    "Theorem 2.8": bounds.theorem_2_8,
    "Theorem 2.11": bounds.theorem_2_11,
}
_ROUNDING = 1 + 1e-6


@dataclass(frozen=True, eq=False)
class Guarantees:
    """Losses and bounds are in the caller's units."""

    train_loss: float
    test_loss: float
    certificate: float | None
    largest_loss: float
    obstacles: dict[str, str]
    """For each theorem, why it does not apply; empty if it does."""
    limits: Limits | None
    scale: float
    """The caller's units over those of `limits`."""
    robustness_bound: float | None
    independent: bool

    @property
    def gap(self) -> float:
        return self.test_loss - self.train_loss

    @property
    def theorem(self) -> str | None:
        return next((name for name in _THEOREMS if not self.obstacles[name]), None)

    def bound(self, theorem: str, limits: Limits | None = None) -> float:
        limits = limits or self.limits
        assert limits is not None
        return self.scale * _THEOREMS[theorem](limits)

    def metrics(self) -> dict[str, sdk.Value]:
        values = {
            "train_loss": self.train_loss,
            "test_loss": self.test_loss,
            "generalization_gap": self.gap,
            "certificate": self.certificate,
            "robustness_bound": self.robustness_bound,
        }
        if self.theorem and self.limits:
            needed = bounds.signals_needed(_THEOREMS[self.theorem], self.limits)
            values |= {"bound": self.bound(self.theorem), "bound_bites_at": math.ceil(needed)}
        return {name: value for name, value in values.items() if value is not None}

    def sentences(self) -> list[str]:
        if self.theorem is None:
            texts = [f"No bound on the gap applies: {self.obstacles['Theorem 2.11']}."]
        else:
            figures = self.metrics()
            text = f"{self.theorem} bounds the gap by {figures['bound']:.3g}; it measures {self.gap:.2g}."
            if self.bound(self.theorem) >= self.largest_loss:
                text += (
                    f" The bound is vacuous, since no loss exceeds {self.largest_loss:.3g}. It would start "
                    f"to say something at about {figures['bound_bites_at']:.1e} training signals."
                )
            fitted = (
                "Its limits, and any whitening or linear part,"
                if self.theorem == "Theorem 2.11"
                else "Its norms"
            )
            texts = [f"{text} {fitted} are read off this run, not fixed beforehand, so it is an estimate."]
        if self.certificate is not None:
            doubt = (
                ""
                if self.independent
                else " That takes the test signals as independent, which pieces or repeats are not."
            )
            texts.append(
                f"The test signals certify, with 95% confidence, a true loss below {self.certificate:.3g} "
                f"(measured: {self.test_loss:.3g}).{doubt}"
            )
        return texts


def assess(
    design: Design,
    data: Data,
    params: ListaParams,
    trained: tuple[Examples, Array],
    tested: Array,
    set_aside: bool,
) -> Guarantees:
    """`trained` holds training examples and their outputs. `set_aside` means the layers are unused."""
    examples, outputs = trained
    radius = float(bounds.row_norms(data.training.targets).max()) or 1.0
    losses = bounds.clipped_losses(tested, data.test.targets, radius)
    largest = radius + max(radius, float(bounds.row_norms(data.test.targets).max()))
    frame, net = design.frame, design.trainable.network
    general = _general_obstacle(net, data, set_aside)
    limits = None
    if not general:
        measurement_norm = np.sqrt(np.mean(bounds.row_norms(examples.measurements @ frame.whitening) ** 2))
        limits = bounds.limits_of(
            design.trainable, len(data.training), radius / frame.scale, measurement_norm
        )
    fixed = general or _fixed_obstacle(design)
    orthogonal = fixed or _orthogonal_obstacle(design, data, params)
    reach = 0.0 if fixed else spectral_norm(net.blocks[0])
    simple = "it needs two or more layers" * (len(net.layers) < 2)
    simple = simple or "the step exceeds 1 / |A|²" * bool(net.steps[0] * reach**2 > _ROUNDING)
    steady = net.steps[0] * reach**2 <= 2 and net.steps[0] * reach <= _ROUNDING
    obstacles = {
        "Theorem 2.1": orthogonal or simple,
        "Theorem 2.8": orthogonal,
        "Theorem 2.11": general,
        "Theorem 2.19": fixed or "the step is too long" * (not steady),
    }
    robustness = None
    if not obstacles["Theorem 2.19"]:
        robustness = (
            len(net.layers) * frame.scale * spectral_norm(net.decoder) * spectral_norm(frame.whitening)
        )
    if limits and not orthogonal:
        limits = replace(limits, block_norm=reach)
    return Guarantees(
        float(bounds.clipped_losses(outputs, examples.targets, radius).mean()),
        float(losses.mean()),
        bounds.certificate(losses, largest) if len(losses) > 1 and data.unseen else None,
        2 * radius,
        obstacles,
        limits,
        frame.scale,
        robustness,
        data.independent,
    )


def _general_obstacle(net: Network, data: Data, set_aside: bool) -> str:
    if set_aside:
        return "the decoder is the linear one"
    features = {
        "separate matrices to measure and to correct": any(
            each.synthesis != each.analysis for each in net.layers
        ),
        "support selection": any(layer.keep for layer in net.layers),
        "adaptive thresholds": net.adaptive,
        "momentum": net.momenta.any(),
        "one-sided thresholds": net.positive,
    }
    if used := [name for name, present in features.items() if present]:
        return f"the thesis's model has no {' and no '.join(used)}"
    return (
        ""
        if data.independent
        else "the training signals are pieces or copies of each other, so they are not independent"
    )


def _fixed_obstacle(design: Design) -> str:
    """Why the layers are not plain steps of ISTA."""
    net = design.trainable.network
    if design.trainable.steps:
        return "it needs fixed steps and thresholds"
    if len(net.blocks) > 1:
        return "it needs one dictionary for all layers"
    return "it has no linear part" * (design.frame.linear is not None)


def _orthogonal_obstacle(design: Design, data: Data, params: ListaParams) -> str:
    expansion, net = design.trainable.expansion, design.trainable.network
    if not (expansion and expansion.constraint == "exact" and net.widths[0] == net.p):
        return "it needs a square, exactly orthogonal dictionary"
    some = data.training.spread(100)
    assert data.matrix is not None
    residual = np.linalg.norm(some.measurements - some.targets @ data.matrix.T)
    exact = params.snr_db is None and residual <= 1e-5 * np.linalg.norm(some.measurements)
    return "" if exact else "it needs measurements without noise"


def plots(found: Guarantees, robustness: float) -> list[sdk.Plot]:
    rows = [("Measured gap", found.gap, "test loss less training loss")]
    for name in _THEOREMS:
        obstacle = found.obstacles[name]
        value = math.nan if obstacle else found.bound(name)
        standing = "vacuous" if value >= found.largest_loss else "below the largest possible loss"
        rows.append(
            (name, value, f"does not apply: {obstacle}" if obstacle else f"bounds the gap; {standing}")
        )
    obstacle = found.obstacles["Theorem 2.19"]
    rows += [
        ("Test loss", found.test_loss, "mean norm of the error"),
        ("Certificate", found.certificate or math.nan, "bounds the true loss, with 95% confidence"),
        ("Measured robustness", robustness, "largest change of output over change of input"),
        (
            "Theorem 2.19",
            found.robustness_bound or math.nan,
            f"does not apply: {obstacle}" if obstacle else "bounds it",
        ),
    ]
    names, values, meanings = zip(*rows, strict=True)
    columns: dict[str, Array | Sequence[str]] = {
        "Figure": names,
        "Value": np.array(values),
        "Meaning": meanings,
    }
    table = sdk.Table("guarantees", "Guarantees", columns, caption=" ".join(found.sentences()))
    return [*_scalings(found), table]


def _scalings(found: Guarantees) -> list[sdk.Plot]:
    at, theorem = found.limits, found.theorem
    if at is None or theorem is None:
        return []

    def chart(
        name: str, label: str, here: float, ends: tuple[float, float], vary: Callable[[int], Limits]
    ) -> sdk.Chart:
        x = np.unique(np.append(np.geomspace(*ends, 30), here).round())
        curve = np.array([found.bound(theorem, vary(int(value))) for value in x])
        series = (
            sdk.Series(f"Bound ({theorem})", x, curve),
            sdk.Series("Measured |gap|", np.array([here]), np.array([abs(found.gap)]), "points"),
        )
        return sdk.Chart(
            f"bound-{name}", f"Gap against {label.lower()}", series, sdk.Axis(label, log=name == "n"),
            sdk.Axis("Generalization gap", log=True), tab="Bound",
            marks=(sdk.Mark("y", found.largest_loss, "Largest loss"),),
            caption=f"Sweep {name} to measure the gap along the curve.",
        )  # fmt: skip

    far = max(10 * bounds.signals_needed(_THEOREMS[theorem], at), 10 * at.n)
    return [
        chart("n", "Training signals", at.n, (min(100, at.n), far), lambda n: replace(at, n=n)),
        chart("layers", "Layers", at.depth, (2, max(30, 2 * at.depth)), lambda k: replace(at, depth=k)),
        chart(
            "m", "Measurements", at.m, (1, max(at.p, at.m)),
            lambda m: replace(at, m=m, measurement_norm=at.measurement_norm * math.sqrt(m / at.m)),
        ),
    ]  # fmt: skip
