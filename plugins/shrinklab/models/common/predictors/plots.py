"""The plots of both predictors."""

from collections.abc import Sequence

import numpy as np

from shrinklab.models.common.predictors.findings import Evidence
from shrinklab.sdk import Axis, Chart, HeatMap, Mark, Series
from shrinklab.theory.learning import LearningCurve
from shrinklab.theory.scores import Scores, density
from shrinklab.theory.steps import Array

_MOST_CURVES = 4


def lam_axis(lams: Array) -> Axis:
    return Axis("λ", log=bool(lams.min() > 0))


def along(lams: Array, label: str, values: Array, limits: Sequence[Array] = (), color: int = 0) -> Series:
    """A predicted curve over `lams`, which may be in any order."""
    order = np.argsort(lams)
    low, high = [each[order] for each in limits] or (None, None)
    style = "line" if len(lams) > 3 else "line+points"
    return Series(label, lams[order], values[order], style, low=low, high=high, color=color)  # type: ignore[arg-type]


def error_chart(
    lams: Array,
    size: float,
    predicted: Series | None,
    evidence: Evidence | None,
    quantity: str = "Test error",
) -> Chart:
    series, marks = [predicted] if predicted else [], []
    if predicted:
        marks.append(Mark("x", float(predicted.x[predicted.y.argmin()]), "best λ"))
    if evidence:
        label = f"{evidence.method}, {evidence.size:,.0f} rows"
        series.append(
            Series(label, lams, evidence.errors, "points", low=evidence.low, high=evidence.high, color=1)
        )
    return Chart(
        "error",
        f"{quantity} with {size:,.0f} training rows",
        tuple(series),
        lam_axis(lams),
        Axis(quantity),
        marks=tuple(marks),
        tab="Error",
        caption="The band and the bars are 90% ranges.",
    )


def class_error_chart(lams: Array, errors: Array, names: tuple[str, ...]) -> Chart:
    series = tuple(along(lams, name, errors[:, code], color=2 + code) for code, name in enumerate(names))
    return Chart(
        "class_errors",
        "Predicted error of each class",
        series,
        lam_axis(lams),
        Axis("Test error"),
        tab="Error",
        caption="A low total can hide a small class that is mostly missed.",
    )


def score_chart(
    scores: Scores, names: tuple[str, ...], samples: tuple[Array, Array] | None, threshold: float | None
) -> Chart:
    """Two classes' scores or, for more, the first few classes' own scores."""
    shown = range(min(len(names), _MOST_CURVES))
    columns = [0 if len(names) == 2 else code for code in shown]
    means, spreads = scores.mean[shown, columns], scores.spread[shown, columns].clip(1e-6)
    first, last = (means - 4 * spreads).min(), (means + 4 * spreads).max()
    x, edges = np.linspace(first, last, 200), np.linspace(first, last, 41)
    series = []
    for code, column in zip(shown, columns, strict=True):
        if samples is not None and len(values := samples[1][samples[0] == code, column]):
            heights = np.histogram(values, edges)[0] / (len(values) * (edges[1] - edges[0]))
            series.append(Series("", (edges[1:] + edges[:-1]) / 2, heights, "bars", color=2 + code))
    for code in shown:
        heights = density((x - means[code]) / spreads[code]) / spreads[code]
        series.append(Series(names[code], x, heights, color=2 + code))
    return Chart(
        "scores",
        "Scores of new rows",
        tuple(series),
        Axis("Score" if len(names) == 2 else "Score for the row's own class"),
        Axis("Density"),
        marks=() if threshold is None else (Mark("x", threshold, "best threshold"),),
        tab="Scores",
        caption="Curves are predicted, at the best λ." + " Bars are from real fits." * (samples is not None),
    )


def confusion_map(confusion: Array, names: tuple[str, ...]) -> HeatMap:
    places = np.arange(len(names))
    return HeatMap(
        "confusion",
        "Predicted confusion matrix",
        confusion.round(3),
        places,
        places,
        Axis("Chosen class", names=names),
        Axis("True class", names=names),
        Axis("Share", limits=(0, 1)),
        annotate=len(names) <= 6,
        tab="Scores",
        caption="Each row sums to one.",
    )


def learning_plots(
    curve: LearningCurve,
    label: str,
    size: float,
    points: Sequence[Evidence],
    target: float | None,
    quantity: str = "Test error",
) -> tuple[Chart, HeatMap]:
    """`points` hold one error each."""
    low, high = curve.range
    series = [Series(label, curve.sizes, curve.best, low=low, high=high)]
    if points:
        errors, low, high = (
            np.concatenate([getattr(each, name) for each in points]) for name in ("errors", "low", "high")
        )
        sizes = np.array([each.size for each in points])
        series.append(Series(points[0].method, sizes, errors, "points", low=low, high=high))
    rows = Axis("Training rows", log=True)
    chart = Chart(
        "learning",
        "Learning curve",
        tuple(series),
        rows,
        Axis(quantity),
        tab="Learning curve",
        marks=(
            Mark("x", size, f"{size:,.0f} rows"),
            *([] if target is None else [Mark("y", target, "target")]),
        ),
        caption="The error with the best λ at each size, and its 90% range.",
    )
    heat = HeatMap(
        "error_map",
        "Error by size and λ",
        curve.errors.T.clip(1e-4),
        curve.sizes,
        curve.lams,
        rows,
        lam_axis(curve.lams),
        Axis(quantity, log=True),
        series=(Series("best λ", curve.sizes, curve.best_lams, "line+points", color=1),),
        tab="Learning curve",
        caption=f"{label}. The line follows the best λ.",
    )
    return chart, heat
