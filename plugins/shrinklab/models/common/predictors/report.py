"""Metrics, arrays, plots and the verdict for a prediction."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from shrinklab.models.common.classification import class_metrics, majority_error
from shrinklab.models.common.predictors import plots
from shrinklab.models.common.predictors.declarations import PredictorParams
from shrinklab.models.common.predictors.estimators import Setting
from shrinklab.models.common.predictors.findings import Curve, Evidence
from shrinklab.models.common.predictors.pilot import class_place
from shrinklab.sdk import Chart, Checkpoint, InputError, Metrics, Note, Update, Value
from shrinklab.theory.learning import LearningCurve
from shrinklab.theory.steps import Array


def positive_class(params: PredictorParams, names: tuple[str, ...]) -> int | None:
    """Also checks the parameters that are about errors and classes, so call it before any long work."""
    if params.target_error is not None and params.target_error >= 1:
        raise InputError("The target error is a share below 1: write 0.05 for 5%.", "target_error")
    if params.positive_class is not None:
        return class_place(names, params.positive_class, "positive_class")
    if len(names) > 2 and params.prevalence is not None:
        raise InputError(
            "With more than two classes, name the one that the prevalence is for.", "positive_class"
        )
    return 1 if len(names) == 2 else None


def error_chart(setting: Setting, curve: Curve, evidence: Evidence | None) -> Chart:
    predicted = plots.along(curve.lams, curve.label, curve.errors, curve.range(setting.size))
    return plots.error_chart(curve.lams, setting.size, predicted, evidence)


def report_curve(
    params: PredictorParams,
    setting: Setting,
    curve: Curve,
    evidence: Evidence | None,
    measured: Array | None,
    samples: tuple[Array, Array] | None,
) -> Iterator[Update]:
    """`measured` are the errors at the wanted size; `evidence`, which is plotted, may be of another."""
    best, prediction = curve.best, curve.prediction
    scores, class_errors = prediction.scores[0, best], prediction.class_errors[0]
    wrong = class_errors[best]
    confusion = np.array([[1 - wrong[0], wrong[0]], [wrong[1], 1 - wrong[1]]])
    if len(wrong) > 2:
        confusion = scores.confusion()
    low, high = curve.range(setting.size)
    positive = positive_class(params, setting.names)
    metrics: dict[str, Value] = {
        "predicted_error": float(curve.errors[best]),
        "error_low": float(low[best]),
        "error_high": float(high[best]),
        "lam": float(curve.lams[best]),
        "auc": float(scores.auc(setting.shares)),
        "calibrated": curve.calibrated,
        "converged": bool(prediction.converged.all()),
        **class_metrics(confusion * setting.shares[:, None], positive),
    }
    threshold = None
    if positive is not None:
        shares = _at_prevalence(setting.shares, positive, params.prevalence)
        metrics |= _predictive_values(confusion * shares[:, None], positive)
        if len(shares) == 2:
            threshold = scores.best_threshold(shares)
            right = scores.confusion(threshold).diagonal()
            metrics |= {"best_threshold": threshold, "threshold_error": float(1 - right @ shares)}
    if measured is not None:
        metrics["measured_error"] = float(measured[best])
    yield error_chart(setting, curve, evidence)
    yield plots.class_error_chart(curve.lams, class_errors, setting.names)
    yield plots.score_chart(scores, setting.names, samples, threshold)
    yield plots.confusion_map(confusion, setting.names)
    yield Metrics(metrics)
    arrays = {
        "lams": curve.lams,
        "predicted_errors": curve.errors,
        "measured_errors": np.full(len(curve.lams), np.nan) if measured is None else measured,
        "class_errors": class_errors,
        "class_sizes": setting.class_sizes,
        "confusion": confusion,
        "score_means": prediction.scores.mean[0].squeeze(-1)
        if len(wrong) == 2
        else prediction.scores.mean[0],
        "score_spreads": prediction.scores.spread[0].squeeze(-1)
        if len(wrong) == 2
        else prediction.scores.spread[0],
    }
    if prediction.selected is not None:
        arrays["expected_selected"] = prediction.selected[0]
    yield Checkpoint(arrays, {"classes": list(setting.names)})


def _at_prevalence(shares: Array, positive: int, prevalence: float | None) -> Array:
    if prevalence is None:
        return shares
    others = shares * (1 - prevalence) / (1 - shares[positive])
    return np.where(np.arange(len(shares)) == positive, prevalence, others)


def _predictive_values(joint: Array, positive: int) -> dict[str, Value]:
    """Each is left out if that call is never made."""
    own = np.arange(len(joint)) == positive
    values: dict[str, Value] = {}
    for name, side in (("positive_predictive_value", own), ("negative_predictive_value", ~own)):
        if (calls := joint[:, side].sum()) > 1e-12:
            values[name] = float(joint[side][:, side].sum() / calls)
    return values


def unconverged(lams: Array, converged: Array) -> Iterator[Note]:
    if not converged.all():
        failed = lams[~converged.all(axis=0)]
        yield Note(
            f"The fixed point was not found at {(~converged).sum()} of {converged.size} points, for λ from "
            f"{failed.min():.3g} to {failed.max():.3g}. The prediction there is rough."
        )


def report_learning(
    curve: LearningCurve,
    label: str,
    size: float,
    points: Sequence[Evidence],
    target: float | None,
    quantity: str = "Test error",
) -> Iterator[Update]:
    yield from plots.learning_plots(curve, label, size, points, target, quantity)
    low, high = curve.range
    yield Checkpoint(
        {
            "learning_sizes": curve.sizes,
            "learning_errors": curve.best,
            "learning_low": low,
            "learning_high": high,
            "learning_lams": curve.best_lams,
            "error_map": curve.errors,
            "error_map_lams": curve.lams,
        }
    )
    if target is not None:
        needed = curve.rows_needed(target)
        names = ("samples_needed", "samples_needed_low", "samples_needed_high")
        finite = {name: math.ceil(rows) for name, rows in zip(names, needed, strict=True) if rows < np.inf}
        yield Metrics({"target_reachable": needed[0] < np.inf, **finite})


def headline(setting: Setting, curve: Curve) -> str:
    best, (low, high) = curve.best, curve.range(setting.size)
    error, text = (
        curve.errors[best],
        f"With {setting.size:,.0f} training rows and λ = {curve.lams[curve.best]:.3g}",
    )
    text += f", expect an error of {error:.1%} (90% range {low[best]:.1%} to {high[best]:.1%})."
    class_errors = curve.prediction.class_errors[0, best]
    if error > 0.97 * majority_error(setting.class_sizes):
        return f"{text} That is no better than always answering the largest class."
    if class_errors.max() > 0.5:
        worst = setting.names[class_errors.argmax()]
        return f"{text} But {class_errors.max():.0%} of class '{worst}' is missed."
    return text


def outlook(curve: LearningCurve, size: float, target: float | None, form: str = ".1%") -> str:
    """What more rows would bring. `form` formats an error."""
    if target is None:
        place = np.abs(curve.sizes - 4 * size).argmin()
        return f"With {curve.sizes[place]:,.0f} rows it would be {curve.best[place]:{form}}."
    expected, fewest, most = curve.rows_needed(target)
    if expected == np.inf:
        last = f"even {curve.sizes[-1]:,.0f} rows would give {curve.best[-1]:{form}}"
        text = f"{target:{form}} is out of reach: {last}."
        return text if fewest == np.inf else f"{text} Only the hopeful end of the range gets there."
    if most == curve.sizes[0]:
        return f"{most:,.0f} rows, the fewest tried, already reach {target:{form}}."
    upper = "or more, perhaps never" if most == np.inf else f"to {math.ceil(most):,}"
    return f"{target:{form}} needs about {math.ceil(expected):,} rows ({math.ceil(fewest):,} {upper})."
