"""A prediction from a labelled table, calibrated by cross-validation."""

import time
from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np

from shrinklab.models.common.predictors import plots, report
from shrinklab.models.common.predictors.declarations import PredictorParams
from shrinklab.models.common.predictors.estimators import Choice, Estimator, Setting, chosen_lams, survey_lams
from shrinklab.models.common.predictors.findings import Curve, Evidence, tracked
from shrinklab.models.common.predictors.from_moments import survey_sizes
from shrinklab.models.common.predictors.moments import training_sizes
from shrinklab.models.common.predictors.pilot import Pilot, Split, plan_splits, read_pilot
from shrinklab.sdk import Job, Note, Progress, Update, Verdict
from shrinklab.theory import learning
from shrinklab.theory.calibration import calibrate
from shrinklab.theory.estimation import class_means, estimate
from shrinklab.theory.fitting import Fitter
from shrinklab.theory.measuring import Measured
from shrinklab.theory.mixtures import FactorMixture, Mixture
from shrinklab.theory.steps import Array


def predict(job: Job[PredictorParams], estimator: Estimator) -> Iterator[Update]:
    params, rng = job.params, np.random.default_rng(job.params.seed)
    yield Progress(0, "Reading the table")
    pilot = read_pilot(job)
    yield Progress(0, "Reading the table")
    report.positive_class(params, pilot.classes.names)
    table, varies = pilot.prepared(params.standardize)
    codes, k = pilot.classes.codes, len(pilot.classes.names)
    means = class_means(table, codes)
    setting = Setting(
        pilot.classes.names, training_sizes(params, pilot.classes.sizes), means, table.var(axis=0),
        tuple(np.array(pilot.feature_names or range(len(varies)), str)[varies].tolist()), varies,
    )  # fmt: skip
    yield from map(Note, pilot.notes)

    plan, own_size = plan_splits(pilot, setting.class_sizes, rng, job.preview)
    sizes = survey_sizes(setting.size, *([len(codes)] if len(codes) != setting.size else []))
    wanted = chosen_lams(params.lams, estimator, setting)
    survey = survey_lams(estimator, setting, np.append(sizes, min(plan)))
    grid = _Grid(np.union1d(survey, wanted), wanted, survey)
    shown = own_size or max(plan)
    measured = yield from _measure(estimator.fitter(k, params.standardize), pilot, setting, plan, grid, shown)
    top = measured[max(plan)]
    rows = top.effective_rows(pilot.units, int(top.errors.argmin()))
    sizes = sizes if params.learning_curve or params.target_error else np.array([setting.size])
    row = int(np.searchsorted(sizes, setting.size))

    mixture: Mixture | FactorMixture
    calibrated = params.covariance == "full"
    if calibrated:
        found = yield from tracked(estimate(table, codes, estimator.factors(k), rng), 0.5, 0.55, "Estimating")
        steps = calibrate(
            lambda scale: estimator.theory(found.scaled(scale)), [*measured.values()], rows, sizes
        )
        calibration = yield from tracked(steps, 0.55, 0.95, "Calibrating")
        prediction, mixture = calibration.prediction, found.scaled(calibration.scales[row])
        at_measured, noise = calibration.at_measured, not calibration.scales.any()
        yield Note(
            "The prediction is calibrated: the distance between the class means was scaled to agree with "
            "cross-validation, so their agreement is not independent evidence."
        )
    else:
        mixture, noise = Mixture(means, np.ones_like(means)), False
        whole = estimator.theory(mixture)(setting.shares, np.append(sizes, [*plan]), grid.lams)
        both = yield from tracked(whole, 0.5, 0.95, "Solving the fixed points")
        prediction, at_measured = both.rows(slice(len(sizes))), both.rows(slice(len(sizes), None))
        yield Note("Sample means with an identity covariance, not calibrated: for comparison only.")

    errors = dict(zip(plan, at_measured.class_errors @ setting.shares, strict=True))
    doubt = yield from _doubt(measured[shown], errors[shown], rows, noise)
    doubt = replace(doubt, size=len(codes) if own_size is None else max(len(codes), setting.size))
    doubt = replace(doubt, error=float(errors[top.size].min()))
    curve = Curve(wanted, setting.shares, prediction.rows([row]).lams(grid.wanted), doubt, calibrated)
    evidence, best = _evidence(measured[shown], rows).at(grid.wanted), int(grid.wanted[curve.best])
    samples = measured[shown].scores(best) if own_size else None
    yield from report.report_curve(
        params, setting, curve, evidence, evidence.errors if own_size else None, samples
    )
    yield from report.unconverged(grid.lams, prediction.converged)
    verdict = report.headline(setting, curve)
    if len(sizes) > 1:
        surveyed = prediction.class_errors[:, grid.survey] @ setting.shares
        learnt = learning.LearningCurve(sizes, survey, surveyed, doubt)
        points = [_evidence(measured[size], rows).at([learning.best_place(errors[size])]) for size in plan]
        yield from report.report_learning(learnt, curve.label, points, params.target_error)
        verdict += f" {report.outlook(learnt, setting.size, params.target_error)}"
    if noise:
        verdict = (
            f"Cross-validation cannot tell these labels from noise, so expect the error of guessing, "
            f"{curve.errors.min():.0%}, at every size. Nothing here suggests that more rows would help, though a "
            "signal too weak for this table to show is possible."
        )
    yield Verdict(verdict)
    usage = measured[shown].usage(best)[varies] if own_size else None
    yield from estimator.details(Choice(setting, float(grid.lams[best]), mixture, False, usage))


class _Grid:
    """All the lams of a run, and the places among them of the user's and of the learning curve's."""

    def __init__(self, lams: Array, wanted: Array, survey: Array) -> None:
        self.lams, self.wanted, self.survey = lams, lams.searchsorted(wanted), lams.searchsorted(survey)


def _evidence(measured: Measured, rows: float) -> Evidence:
    errors = measured.errors
    return Evidence(
        "Cross-validated", measured.size, errors, *learning.interval(errors, learning.pilot_luck(rows))
    )


def _measure(
    fitter: Fitter, pilot: Pilot, setting: Setting, plan: dict[float, list[Split]], grid: _Grid, shown: float
) -> Generator[Update, None, dict[float, Measured]]:
    """Fits every split, those of the size `shown` first, and plots that size's errors as they come."""
    measured = {size: Measured(pilot.classes.codes, setting.shares, size, grid.lams) for size in plan}
    splits = [(size, *split) for size in sorted(plan, key=lambda size: size != shown) for split in plan[size]]
    done, total, plotted = 0.0, sum(size for size, _, _ in splits), 0.0
    for fitted in fitter(
        pilot.features, pilot.classes.codes, [training for _, training, _ in splits], grid.lams
    ):
        if fitted:
            size, _, held = splits[fitted[0]]
            measured[size].add(pilot.features, held, fitted[1])
            done += size
            if size == shown and (
                time.monotonic() > plotted + 0.2 or measured[size].splits == len(plan[size])
            ):
                plotted = time.monotonic()
                evidence = _evidence(measured[size], len(pilot.units)).at(grid.wanted)
                yield plots.error_chart(grid.lams[grid.wanted], setting.size, None, evidence)
        yield Progress(0.5 * done / total, "Cross-validating")
    return measured


def _doubt(
    measured: Measured, predicted: Array, rows: float, noise: bool
) -> Generator[Note, None, learning.Doubt]:
    """The pilot's luck, widened by whatever speaks against the theory."""
    standard_error = luck = learning.pilot_luck(rows)
    codes, scores = measured.scores(learning.best_place(predicted))
    for code, count in enumerate(np.bincount(measured.codes)):
        own = scores[codes == code, code if scores.shape[1] > 1 else 0]
        if not noise and learning.distance_from_gaussian(own) > 0.06 + 0.7 / np.sqrt(count):
            standard_error = np.hypot(luck, 0.015)
            yield Note("The scores are far from Gaussian, which the theory assumes, so the range is widened.")
            break
    if (gap := learning.disagreement(predicted, measured.errors)) > max(luck, 0.015):
        standard_error = np.hypot(standard_error, gap)
        yield Note("Theory and cross-validation disagree over λ, so the range is widened.")
    return learning.Doubt(float(standard_error))
