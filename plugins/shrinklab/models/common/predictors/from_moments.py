"""A prediction from true class moments, checked by simulation."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

import numpy as np

from shrinklab.models.common.predictors import moments, report
from shrinklab.models.common.predictors.declarations import PredictorParams
from shrinklab.models.common.predictors.estimators import Choice, Estimator, Setting, chosen_lams, survey_lams
from shrinklab.models.common.predictors.findings import Curve, Evidence, tracked
from shrinklab.sdk import Job, Note, Progress, Update, Verdict
from shrinklab.theory.learning import SIZE_FACTORS, Doubt, LearningCurve, angle, disagreement
from shrinklab.theory.mixtures import Mixture
from shrinklab.theory.scores import Scores, square_root
from shrinklab.theory.steps import Array

DEFAULT_CLASS_SIZE = 100
LARGEST_SIMULATION = 20_000_000
"""Entries of one simulated training set."""


def predict(job: Job[PredictorParams], estimator: Estimator) -> Iterator[Update]:
    params = job.params
    if "means" in job.inputs:
        truth = moments.given_mixture(job.inputs["means"], job.inputs.get("covariances"))
        feature_names = job.inputs["means"].columns
    else:
        truth, feature_names = moments.drawn_mixture(params), None
    k, p = truth.means.shape
    class_sizes = moments.training_sizes(params, np.full(k, DEFAULT_CLASS_SIZE))
    names = tuple(str(code + 1) for code in range(k))
    setting = Setting(names, class_sizes, truth.means, truth.variances.mean(axis=0), feature_names)
    report.positive_class(params, names)
    if params.class_sizes is None and params.n is None:
        yield Note(f"No size was given, so each class has {DEFAULT_CLASS_SIZE} training rows.")

    assumed = truth if params.covariance == "full" else Mixture(truth.means, np.ones((k, p)))
    theory, lams = estimator.theory(assumed), chosen_lams(params.lams, estimator, setting)
    steps = theory(setting.shares, np.array([setting.size]), lams)
    prediction = yield from tracked(steps, 0, 0.2, "Solving the fixed points")
    curve = Curve(lams, setting.shares, prediction, Doubt(), False)
    yield from report.report_curve(params, setting, curve, None, None, None)
    yield from report.unconverged(lams, prediction.converged)
    yield Verdict(verdict := report.headline(setting, curve))
    yield from estimator.details(Choice(setting, float(lams[curve.best]), assumed, True, None))
    if job.preview:
        return

    points = []
    if setting.size * p > LARGEST_SIMULATION:
        yield Note("A training set of this size is too large to simulate.")
    elif params.simulations:
        evidence, samples = yield from _simulate(params, estimator, truth, setting, curve)
        gap = disagreement(curve.errors, evidence.errors)
        if gap > 0.015 and ((curve.errors < evidence.low) | (curve.errors > evidence.high)).any():
            at_best = abs(angle(curve.errors) - angle(evidence.errors))[curve.best]
            curve = replace(curve, doubt=Doubt(max(at_best, min(gap, 0.03))))
            yield Note("Theory and simulation disagree, so the range is widened. Trust the simulation.")
        yield from report.report_curve(params, setting, curve, evidence, evidence.errors, samples)
        yield Verdict(verdict := report.headline(setting, curve))
        points.append(evidence.at([curve.best]))

    if params.learning_curve or params.target_error is not None:
        sizes = survey_sizes(setting.size)
        lams = survey_lams(estimator, setting, sizes, 1 if assumed.is_diagonal and k == 2 else 2)
        survey = yield from tracked(theory(setting.shares, sizes, lams), 0.45, 1, "Learning curve")
        learning = LearningCurve(sizes, lams, survey.class_errors @ setting.shares, curve.doubt)
        yield from report.unconverged(lams, survey.converged)
        yield from report.report_learning(learning, curve.label, setting.size, points, params.target_error)
        yield Verdict(f"{verdict} {report.outlook(learning, setting.size, params.target_error)}")


def survey_sizes(size: float, in_hand: float | None = None) -> Array:
    """A ladder around `size`, and the table's own size in place of any step close to it."""
    ladder, own = size * SIZE_FACTORS, in_hand or size
    return np.union1d(ladder[(ladder >= 4) & (np.abs(np.log(ladder / own)) > 0.2)], [size, own])


def simulated(errors: Sequence[Array], size: float) -> Evidence:
    mean, half = np.mean(errors, axis=0), 1.645 * np.std(errors, axis=0) / np.sqrt(max(len(errors) - 1, 1))
    return Evidence("Simulated", size, mean, mean - half, mean + half)


def _simulate(
    params: PredictorParams, estimator: Estimator, truth: Mixture, setting: Setting, curve: Curve
) -> Generator[Update, None, tuple[Evidence, tuple[Array, Array]]]:
    """Fits drawn training sets, whose test errors are known exactly; also draws scores at the best lam."""
    k, p = truth.means.shape
    rng, fitter = np.random.default_rng([params.seed, 1]), estimator.fitter(k, False)
    errors, drawn = [], []
    for done in range(params.simulations):
        features, codes = truth.draw(setting.class_sizes, rng)
        for fitted in fitter(features, codes, [np.arange(len(codes))], curve.lams):
            yield Progress(0.25 + 0.2 * done / params.simulations, "Simulating")
            if fitted:
                scores = truth.scores(fitted[1].all_weights(p), fitted[1].intercepts)
                errors.append(scores.class_errors() @ setting.shares)
                drawn.append(_draw_scores(scores[curve.best], -(-2000 // params.simulations), rng))
        if done % (1 + done // 20) == 0:
            yield report.error_chart(setting, curve, simulated(errors, setting.size))
    values = np.concatenate(drawn, axis=1)
    samples = np.repeat(np.arange(k), values.shape[1]), values.reshape(-1, values.shape[2])
    return simulated(errors, setting.size), samples


def _draw_scores(scores: Scores, count: int, rng: np.random.Generator) -> Array:
    k, targets = scores.mean.shape
    normal = rng.standard_normal((k, count, targets))
    return np.asarray(scores.mean[:, None] + normal @ square_root(scores.covariance))
