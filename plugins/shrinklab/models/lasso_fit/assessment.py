"""What the held-out scores say of the chosen model: its metrics and the verdict."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from shrinklab.models.common.classification import auc, class_metrics, confusion
from shrinklab.models.lasso_fit.problem import Problem
from shrinklab.models.lasso_fit.selection import Bootstrap, Curve
from shrinklab.models.lasso_fit.validation import Study
from shrinklab.solvers.paths import Floats, Rows

_UNSURE = "given the uncertainty"


@dataclass(frozen=True)
class Assessment:
    metrics: dict[str, float]
    verdict: str


def assess(
    study: Study, curve: Curve, point: int, units: Rows, kept: str, rng: np.random.Generator
) -> Generator[float, None, Assessment]:
    """`kept` is the subject of the verdict ("7 of 30 features")."""
    problem = study.problem
    losses = np.where(np.isnan(curve.errors), 0, problem.losses(study.scores))
    yield 0.2
    bootstrap = Bootstrap(curve, problem.params.rule, losses, problem.choosing_weights, units, rng)
    yield 0.5
    error, low, high = bootstrap.estimate(losses, problem.row_weights)
    yield 0.8
    if problem.classes is None:
        return _regression(problem, error, low, high, kept)
    count = int(units.max()) + 1
    low, high = _widened(error, low, high, count)
    metrics = {"error_rate": error, "cv_error": error, "cv_error_low": low, "cv_error_high": high}
    metrics |= _class_metrics(study, bootstrap.shares, point)
    verdict = f"With {kept}, expect {error:.1%} of new rows to be misclassified"
    verdict += f" (95% interval {low:.1%} to {high:.1%})."
    majority, guessing = metrics["majority_error"], 1 - 1 / len(problem.classes.names)
    if problem.balanced:
        balanced = bootstrap.estimate(losses, problem.choosing_weights)
        verdict += f" The balanced error is {balanced[0]:.1%}, "
        if _widened(*balanced, count)[1] < guessing:
            verdict += f"against {guessing:.1%} for the majority rule."
        else:
            verdict += f"no better than the majority rule's {guessing:.1%}, {_UNSURE}."
    elif high >= majority:
        verdict += f" That is no better than the majority rule ({majority:.1%}), {_UNSURE}."
    else:
        verdict += f" The majority rule gets {majority:.1%} wrong."
    if not problem.balanced and majority < 0.7 * guessing and metrics["balanced_error"] > 1.5 * error + 0.05:
        verdict += " Small classes are missed far more often: try balancing the classes."
    return Assessment(metrics, verdict)


def _regression(problem: Problem, error: float, low: float, high: float, kept: str) -> Assessment:
    weights, centred = problem.row_weights, problem.observed - problem.observed[0]
    variance = float(np.average((centred - np.average(centred, weights=weights)) ** 2, weights=weights))
    metrics = {"cv_error": error, "cv_error_low": low, "cv_error_high": high, "rmse": error**0.5}
    if variance == 0:
        return Assessment(metrics, "The target is constant, so there is nothing to predict.")
    metrics["r2"] = 1 - error / variance
    verdict = f"With {kept}, expect an RMSE of {error**0.5:.3g} on new rows"
    verdict += f" (95% interval {low**0.5:.3g} to {high**0.5:.3g})."
    if high >= variance:
        verdict += f" That is no better than predicting the mean ({variance**0.5:.3g}), {_UNSURE}."
    else:
        verdict += f" Predicting the mean gives {variance**0.5:.3g}."
    return Assessment(metrics, verdict)


def _class_metrics(study: Study, shares: Floats, point: int) -> dict[str, float]:
    problem = study.problem
    assert problem.classes is not None
    codes, weights, used = problem.codes, problem.row_weights, shares.any(axis=0)
    predicted = problem.decision.classify(study.scores[:, used])
    counts = confusion(
        np.repeat(codes, used.sum()),
        predicted.ravel(),
        len(problem.classes.names),
        (shares[:, used] * weights[:, None]).ravel(),
    )
    # Folds' intercepts lean away from the rows that they hold out, which would bias a pooled ranking.
    ranked = study.scores[:, point] - study.centres
    areas = [
        auc(target > 0, scores, weights) for target, scores in zip(problem.targets, ranked.T, strict=True)
    ]
    return class_metrics(counts, problem.decision.positive) | {"auc": float(np.mean(areas))}


def _widened(rate: float, low: float, high: float, count: int) -> tuple[float, float]:
    """At least Wilson's interval: resampling sees no uncertainty where no row was misclassified."""
    prior = 1.96**2 / count
    centre = (rate + prior / 2) / (1 + prior)
    reach = np.sqrt(prior * rate * max(1 - rate, 0) + prior**2 / 4) / (1 + prior)
    return max(min(low, float(centre - reach)), 0.0), min(max(high, float(centre + reach)), 1.0)
