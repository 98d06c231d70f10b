"""Measures of a classifier that one error rate would hide. Classes are numbered from 0."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk import Axis, HeatMap, Metric

Codes = NDArray[np.intp]

METRICS = (
    Metric("balanced_error", "Balanced error", "The mean of the classes' own error rates.", "%"),
    Metric("sensitivity", "Sensitivity", "The share of the positive class that is found.", "%"),
    Metric("specificity", "Specificity", "The share of the other rows that is not called positive.", "%"),
    Metric("auc", "AUC", "The chance that a positive row scores above a negative one; 0.5 is guessing."),
    Metric("majority_error", "Majority rule", "The error of always answering the largest class.", "%"),
)


def confusion(truth: Codes, predicted: Codes, classes: int, weights: Any = None) -> NDArray[np.float64]:
    """Counts, with true classes as rows and predicted ones as columns."""
    counts = np.bincount(truth * classes + predicted, weights, classes**2)
    return counts.reshape(classes, classes).astype(np.float64)


def majority_error(class_sizes: Any) -> float:
    return float(1 - np.max(class_sizes) / np.sum(class_sizes))


def class_metrics(counts: NDArray[np.float64], positive: int | None = 1) -> dict[str, float]:
    """All of METRICS but the AUC, from a confusion matrix of counts or shares.

    Sensitivity and specificity set the class `positive` against the rest, and are left out without one.
    """
    sizes = counts.sum(axis=1)
    found = counts.diagonal()[sizes > 0] / sizes[sizes > 0]
    metrics = {"balanced_error": float(1 - found.mean()), "majority_error": majority_error(sizes)}
    if positive is not None and 0 < sizes[positive] < sizes.sum():
        false_alarms = counts[:, positive].sum() - counts[positive, positive]
        metrics["sensitivity"] = float(counts[positive, positive] / sizes[positive])
        metrics["specificity"] = float(1 - false_alarms / (sizes.sum() - sizes[positive]))
    return metrics


def roc(
    is_positive: NDArray[np.bool_], scores: NDArray[Any], weights: Any = 1.0
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The false and true positive rates as the threshold falls, from (0, 0) to (1, 1)."""
    _, level = np.unique(-scores, return_inverse=True)
    false, true = (np.cumsum(np.bincount(level, side * weights)) for side in (~is_positive, is_positive))
    return np.append(0, false / false[-1]), np.append(0, true / true[-1])


def auc(is_positive: NDArray[np.bool_], scores: NDArray[Any], weights: Any = 1.0) -> float:
    """The area under `roc`; ties count half."""
    false, true = roc(is_positive, scores, weights)
    return float(np.trapezoid(true, false))


def confusion_plot(counts: NDArray[Any], names: tuple[str, ...], caption: str, tab: str = "") -> HeatMap:
    places = np.arange(len(names))
    axes = Axis("Predicted class", names=names), Axis("True class", names=names), Axis("Rows")
    return HeatMap(
        "confusion", "Confusion matrix", counts, places, places, *axes,
        annotate=len(names) <= 12, tab=tab, caption=caption,
    )  # fmt: skip
