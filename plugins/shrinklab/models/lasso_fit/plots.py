"""The plots of a fit."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from shrinklab.models.common.classification import confusion, confusion_plot, roc
from shrinklab.models.common.tables import feature_names
from shrinklab.models.lasso_fit.fitted import Fitted
from shrinklab.models.lasso_fit.problem import Problem
from shrinklab.models.lasso_fit.resampling import NEIGHBOURS, STABLE, Stability
from shrinklab.models.lasso_fit.selection import Curve
from shrinklab.sdk import Axis, Chart, Mark, Plot, Series, Table
from shrinklab.solvers.paths import Floats, Path

_NAMED, _GREY, _BARS, _MOST_POINTS = 8, 60, 15, 5000
_LAMBDA = Axis("Lambda", log=True)
_NUMBERED = re.compile(r"(\D*)(\d+(?:\.\d+)?)(\D*)")


def error_name(problem: Problem) -> str:
    if problem.classes is None:
        return "Mean squared error"
    return "Balanced error rate" if problem.balanced else "Error rate"


def curve_chart(problem: Problem, curve: Curve, lam: float | None = None) -> Chart:
    shown = curve.lams > 0
    lams, errors, spreads = curve.lams[shown], curve.errors[shown], curve.spreads[shown]
    band = {"low": np.maximum(errors - spreads, 0), "high": errors + spreads}
    series = [Series("Held-out error ± 1 s.e.", lams, errors, low=band["low"], high=band["high"], color=0)]
    if lam is not None:
        for color, (label, point) in enumerate((("Minimum", curve.minimum), ("One s.e.", curve.one_se)), 1):
            series.append(Series(label, curve.lams[[point]], curve.errors[[point]], "points", color=color))
    if (unfinished := np.isnan(errors)).any():
        level = np.full(unfinished.sum(), np.fmax.reduce(curve.errors))
        series.append(Series("Unfinished", lams[unfinished], level, "points", color=-1))
    # A good regression ends orders of magnitude below where it starts.
    steep = problem.classes is None and 0 < 50 * np.fmin.reduce(band["low"], initial=np.inf) < curve.errors[0]
    return Chart(
        "cv", "Cross-validation", tuple(series), _LAMBDA, Axis(error_name(problem), log=bool(steep)),
        marks=_mark(lam), sets="lam", tab="Lambda", caption="Click a lambda to see that model.",
    )  # fmt: skip


def path_chart(
    problem: Problem, paths: Sequence[Path], deviations: Floats, lam: float | None = None
) -> Chart:
    lams = paths[0].lams
    effects = np.hstack([path.values * deviations[path.columns] for path in paths])
    owners = np.concatenate([np.full(len(path.columns), output) for output, path in enumerate(paths)])
    columns = np.concatenate([path.columns for path in paths])
    # The features named are large early on, and stay the same whichever lam is shown.
    order = np.argsort(-(np.sqrt(lams) @ np.abs(effects)), kind="stable")
    lams, effects = lams[lams > 0], effects[lams > 0]
    series = []
    if len(rest := order[_NAMED : _NAMED + _GREY]):
        apart = np.vstack([effects[:, rest], np.full(len(rest), np.nan)]).T.ravel()
        label = "Others" if len(order) <= _NAMED + _GREY else f"The next {_GREY}"
        series.append(Series(label, np.tile(np.append(lams, np.nan), len(rest)), apart, color=-1))
    for color, place in enumerate(order[:_NAMED]):
        (label,) = feature_names(problem.features, [columns[place]])
        if problem.classes and len(paths) > 1:
            label += f" ({problem.classes.names[owners[place]]})"
        series.append(Series(label, lams, effects[:, place], color=color))
    return Chart(
        "path", "Coefficient path", tuple(series), _LAMBDA, Axis("Coefficient × standard deviation"),
        marks=_mark(lam), sets="lam", tab="Lambda", caption="Features enter one by one as lambda falls.",
    )  # fmt: skip


def prediction_plots(problem: Problem, scores: Floats, centres: Floats | None) -> Iterator[Plot]:
    """`scores` is rows x outputs: held-out ones with their folds' `centres`, or else the training rows'."""
    rows = "training rows" if centres is None else "held-out rows"
    source = "Training rows, which flatter the model" if centres is None else "Held-out rows, at this lambda"
    if problem.classes is None:
        every = slice(None, None, -(-len(scores) // _MOST_POINTS))
        observed, predicted = problem.observed[every], scores[every, 0]
        ends = np.array([observed.min(), observed.max()])
        series = (
            Series("", observed, predicted, "points", color=0),
            Series("", ends, ends, "dashed", color=-1),
        )
        yield Chart(
            "predictions", "Predicted against observed", series, Axis(f"Observed {problem.target_name}"),
            Axis(f"Predicted, {rows}"), tab="Predictions", caption=f"{source}. The dashed line is perfect.",
        )  # fmt: skip
        yield Chart(
            "residuals", "Residuals", (Series("", predicted, observed - predicted, "points", color=0),),
            Axis(f"Predicted, {rows}"), Axis("Observed − predicted"), marks=(Mark("y", 0),),
            tab="Predictions", caption="A curve or a funnel means that the model misses something.",
        )  # fmt: skip
        return
    names = problem.classes.names
    counts = confusion(problem.codes, problem.decision.classify(scores), len(names))
    yield confusion_plot(counts, names, f"{source}.", "Predictions")
    ranked = scores if centres is None else scores - centres
    if len(names) == 2:
        ranked = np.hstack([-ranked, ranked])
    shown = range(min(len(names), 10)) if problem.decision.positive is None else [problem.decision.positive]
    curves = [
        Series(names[each], *roc(problem.codes == each, ranked[:, each], problem.row_weights))
        for each in shown
    ]
    yield Chart(
        "roc", "ROC curve", (*curves, Series("Guessing", np.arange(2), np.arange(2), "dashed", color=-1)),
        Axis("1 − specificity"), Axis(f"Sensitivity on {rows}"), tab="Predictions",
        caption="Each threshold trades finding a class against false alarms.",
    )  # fmt: skip


def coefficient_plots(fitted: Fitted, stability: Stability | None = None) -> Iterator[Plot]:
    problem, coefficients = fitted.problem, fitted.coefficients
    effects = coefficients * fitted.deviations
    listed = fitted.selected if stability is None else np.union1d(fitted.selected, stability.stable)
    listed = listed[np.argsort(-np.abs(effects[:, listed]).max(axis=0), kind="stable")]
    several = problem.classes.names if problem.classes and len(coefficients) > 1 else ()
    headings = [f"Coefficient ({name})" for name in several] or ["Coefficient"]
    columns: dict[str, Floats | Sequence[str]] = {
        "Feature": ["(intercept)", *feature_names(problem.features, listed)]
    }
    for heading, model, row in zip(headings, fitted.models, coefficients, strict=True):
        columns[heading] = np.append(model.intercepts, row[listed])
    columns["Effect"] = np.append(np.nan, np.abs(effects[:, listed]).max(axis=0))
    caption = "Coefficients are in the data's own units. Effect is the size per standard deviation."
    if stability is not None:
        columns["Stability"] = np.append(np.nan, stability.shares[listed])
        caption += (
            f" Stability is the share of half-samples that keep the feature at λ = {stability.lam:.3g}."
        )
    yield Table("coefficients", "Coefficients", columns, tab="Coefficients", caption=caption)
    if (along := _positions(problem)) is not None:
        stems = [
            Series(label, along[0][row != 0], row[row != 0], "stems")
            for label, row in zip(several or [""], coefficients, strict=True)
        ]
        yield Chart(
            "spectrum",
            "Coefficients by position",
            tuple(stems),
            along[1],
            Axis("Coefficient"),
            tab="Coefficients",
        )


def stability_chart(problem: Problem, stability: Stability) -> Chart:
    caption = (
        f"How often a feature is kept in {stability.resamples} half-samples at lambda {stability.lam:.3g}."
    )
    share, marks = (
        Axis("Share of half-samples", limits=(0, 1.05)),
        (Mark("y", STABLE, f"Stable ({STABLE:g})"),),
    )
    if (along := _positions(problem)) is not None:
        kept = stability.shares > 0
        series: tuple[Series, ...] = (
            Series("This column", along[0][kept], stability.shares[kept], "stems"),
            Series(f"Any within {NEIGHBOURS} columns", along[0], stability.nearby),
        )
        caption += " Neighbours in a spectrum stand in for each other, so trust regions."
        return Chart("stability", "Stability", series, along[1], share, marks=marks, caption=caption)
    top = np.argsort(-stability.shares, kind="stable")[:_BARS]
    series = (Series("", np.arange(len(top)), stability.shares[top], "bars"),)
    features = Axis("Feature", names=tuple(feature_names(problem.features, top)))
    return Chart("stability", "Stability", series, features, share, marks=marks, caption=caption)


def permutation_chart(problem: Problem, errors: Floats, observed: float) -> Chart:
    errors = errors[np.isfinite(errors)]
    limits = _around(observed, *errors)
    counts, edges = np.histogram(errors, 30, limits)
    bars = Series("", (edges[1:] + edges[:-1]) / 2, counts, "bars")
    least = Axis(f"Least {error_name(problem).lower()}", limits=limits)
    return Chart(
        "permutations", "Permutation test", (bars,), least, Axis("Shuffled targets"),
        marks=(Mark("x", observed, "The real target"),),
        caption="What cross-validation finds when there is nothing to find.",
    )  # fmt: skip


def _mark(lam: float | None) -> tuple[Mark, ...]:
    return (Mark("x", lam, f"λ = {lam:.3g}"),) if lam else ()


def _around(*values: float) -> tuple[float, float]:
    margin = max(0.03 * (max(values) - min(values)), 1e-6 * abs(max(values))) or 1
    return float(min(values) - margin), float(max(values) + margin)


def _positions(problem: Problem) -> tuple[Floats, Axis] | None:
    """Where the columns lie, if they are ordered as in a spectrum: each is much like the one before it."""
    features = problem.features
    if features.p < 12 or features.is_sparse:
        return None
    pairs = np.arange(0, features.p - 1, max(1, features.p // 64))
    sample = features.values[:: max(1, features.n // 64)]
    left, right = (np.nan_to_num(sample[:, each].astype(np.float64)) for each in (pairs, pairs + 1))
    left, right = left - left.mean(axis=0), right - right.mean(axis=0)
    sizes = np.linalg.norm(left, axis=0) * np.linalg.norm(right, axis=0)
    if np.mean((left * right).sum(axis=0) > 0.6 * sizes) < 0.7:
        return None
    positions, label = np.arange(features.p, dtype=np.float64), "Column"
    found = [match for name in features.columns or () if (match := _NUMBERED.fullmatch(name))]
    if len(found) == features.p:
        numbers = np.array([float(match[2]) for match in found])
        if abs(np.sign(np.diff(numbers)).sum()) == features.p - 1:
            positions, label = (
                numbers,
                f"Position ({found[0][3].strip()})" if found[0][3].strip() else "Position",
            )
    return positions, Axis(label, limits=_around(positions[0], positions[-1]))
