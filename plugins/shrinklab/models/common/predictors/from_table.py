"""A prediction from a labelled table, calibrated by cross-validation."""

import time
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from shrinklab.models.common.predictors import plots, report
from shrinklab.models.common.predictors.declarations import PredictorParams
from shrinklab.models.common.predictors.estimators import Choice, Estimator, Setting, chosen_lams, survey_lams
from shrinklab.models.common.predictors.findings import Curve, Evidence, tracked
from shrinklab.models.common.predictors.from_moments import survey_sizes
from shrinklab.models.common.predictors.moments import training_sizes
from shrinklab.models.common.predictors.pilot import Pilot, plan_splits, read_pilot
from shrinklab.sdk import Job, Note, Progress, Update, Verdict
from shrinklab.theory import learning
from shrinklab.theory.calibration import Calibrated, calibrate
from shrinklab.theory.estimation import class_means, estimate
from shrinklab.theory.measuring import Measured
from shrinklab.theory.mixtures import FactorMixture, Mixture
from shrinklab.theory.steps import Array


def predict(job: Job[PredictorParams], estimator: Estimator) -> Iterator[Update]:
    params = job.params
    yield Progress(0, "Reading the table")
    pilot = read_pilot(job)
    yield Progress(0, "Reading the table")
    report.positive_class(params, pilot.classes.names)
    study = _Study(job, estimator, pilot)
    yield from map(Note, pilot.notes)
    yield from study.measure()
    found, mixture = yield from study.calibrate() if params.covariance == "full" else study.assume_identity()
    yield from study.report(found)
    yield from estimator.details(study.choice(found, mixture))


class _Study:
    """Measures the pilot table, fits the theory to it, and reports."""

    def __init__(self, job: Job[PredictorParams], estimator: Estimator, pilot: Pilot) -> None:
        params, classes = job.params, pilot.classes
        self._params, self._estimator, self._pilot = params, estimator, pilot
        self._rng = np.random.default_rng(params.seed)
        self._table, varies = pilot.prepared(params.standardize)
        names = np.array(pilot.feature_names or range(len(varies)), str)[varies]
        self._setting = setting = Setting(
            classes.names, training_sizes(params, classes.sizes), class_means(self._table, classes.codes),
            self._table.var(axis=0), tuple(names.tolist()), varies,
        )  # fmt: skip
        self._plan, self._own_size = plan_splits(pilot, setting.class_sizes, self._rng, job.preview)
        self._shown = self._own_size or max(self._plan)
        self._sizes = survey_sizes(setting.size, len(classes.codes))
        wanted = chosen_lams(params.lams, estimator, setting)
        survey = survey_lams(estimator, setting, np.append(self._sizes, min(self._plan)))
        self._lams = np.union1d(survey, wanted)
        self._wanted, self._survey = self._lams.searchsorted(wanted), self._lams.searchsorted(survey)
        if job.preview or not (params.learning_curve or params.target_error):
            self._sizes = np.array([setting.size])
        self._row = int(self._sizes.searchsorted(setting.size))
        self._measured = {
            size: Measured(classes.codes, setting.shares, size, self._lams) for size in self._plan
        }
        self._rows = float(len(classes.codes))

    def measure(self) -> Iterator[Update]:
        """Fits every split, those of the plotted size first, whose errors are shown as they come."""
        pilot, plan, shown = self._pilot, self._plan, self._shown
        fitter = self._estimator.fitter(len(pilot.classes.names), self._params.standardize)
        splits = [
            (size, *split) for size in sorted(plan, key=lambda size: size != shown) for split in plan[size]
        ]
        done, total, plotted = 0.0, sum(size for size, _, _ in splits), 0.0
        for fitted in fitter(
            pilot.features, pilot.classes.codes, [rows for _, rows, _ in splits], self._lams
        ):
            if fitted:
                size, _, held = splits[fitted[0]]
                self._measured[size].add(pilot.features, held, fitted[1])
                done += size
                last = self._measured[size].splits == len(plan[size])
                if size == shown and (last or time.monotonic() > plotted + 0.2):
                    plotted, evidence = time.monotonic(), self._evidence(size).at(self._wanted)
                    yield plots.error_chart(self._lams[self._wanted], self._setting.size, None, evidence)
            yield Progress(0.5 * done / total, "Cross-validating")
        top = self._measured[max(plan)]
        self._rows = top.effective_rows(pilot.units, int(top.errors.argmin()))

    def calibrate(self) -> Generator[Update, None, tuple[Calibrated, FactorMixture]]:
        rank = self._estimator.factors(len(self._setting.names))
        moments = yield from tracked(
            estimate(self._table, self._pilot.classes.codes, rank, self._rng), 0.5, 0.55, "Estimating"
        )
        steps = calibrate(
            lambda scale: self._estimator.theory(moments.scaled(scale)), [*self._measured.values()],
            [*self._plan].index(self._shown), self._rows, self._sizes,
        )  # fmt: skip
        found = yield from tracked(steps, 0.55, 0.95, "Calibrating")
        yield Note(
            "The prediction is calibrated to agree with cross-validation, so their agreement is not "
            "independent evidence."
        )
        return found, moments.scaled(found.scale)

    def assume_identity(self) -> Generator[Update, None, tuple[Calibrated, Mixture]]:
        mixture, count = Mixture(self._setting.means, np.ones_like(self._setting.means)), len(self._plan)
        steps = self._estimator.theory(mixture)(
            self._setting.shares, np.append([*self._plan], self._sizes), self._lams
        )
        both = yield from tracked(steps, 0.5, 0.95, "Solving the fixed points")
        yield Note("Sample means with an identity covariance, not calibrated: for comparison only.")
        predicted = both.class_errors[[*self._plan].index(self._shown)] @ self._setting.shares
        misfit = learning.disagreement(predicted, self._measured[self._shown].errors)
        return Calibrated(both.rows(slice(count, None)), both.rows(slice(count)), 1.0, misfit), mixture

    def report(self, found: Calibrated) -> Iterator[Update]:
        params, setting, prediction = self._params, self._setting, found.prediction
        errors = dict(zip(self._plan, found.at_measured.class_errors @ setting.shares, strict=True))
        standard_error = yield from self._standard_error(found, errors[self._shown])
        doubt = learning.Doubt(standard_error, len(self._pilot.units), errors[max(self._plan)].min())
        curve, evidence = self._curve(found, doubt), self._evidence(self._shown).at(self._wanted)
        measured, samples = None, None
        if self._own_size:
            measured, samples = evidence.errors, self._measured[self._shown].scores(self._wanted[curve.best])
        yield from report.report_curve(params, setting, curve, evidence, measured, samples)
        yield from report.unconverged(self._lams, prediction.converged)
        verdict = report.headline(setting, curve)
        if len(self._sizes) > 1:
            surveyed = prediction.class_errors[:, self._survey] @ setting.shares
            learnt = learning.LearningCurve(self._sizes, self._lams[self._survey], surveyed, doubt)
            points = [self._evidence(size).at([learning.best_place(errors[size])]) for size in self._plan]
            yield from report.report_learning(learnt, curve.label, setting.size, points, params.target_error)
            in_hand = len(self._pilot.units)
            if setting.size > in_hand:
                verdict += (
                    f" Your {in_hand:,} rows give {learnt.best[self._sizes.searchsorted(in_hand)]:.1%}."
                )
            if setting.size <= in_hand or params.target_error:
                verdict += f" {report.outlook(learnt, setting.size, params.target_error)}"
        if not found.scale:
            verdict = (
                "Cross-validation cannot tell these labels from noise, so expect the error of guessing, "
                f"{curve.errors.min():.0%}. Nothing here suggests that more rows would help, though a signal "
                "too weak for this table to show is possible."
            )
        yield Verdict(verdict)

    def choice(self, found: Calibrated, mixture: Mixture | FactorMixture) -> Choice:
        best = self._wanted[self._curve(found, learning.Doubt()).best]
        usage = self._measured[self._shown].usage(best)[self._setting.columns] if self._own_size else None
        return Choice(self._setting, float(self._lams[best]), mixture, False, usage)

    def _curve(self, found: Calibrated, doubt: learning.Doubt) -> Curve:
        prediction = found.prediction.rows([self._row]).lams(self._wanted)
        return Curve(
            self._lams[self._wanted],
            self._setting.shares,
            prediction,
            doubt,
            self._params.covariance == "full",
        )

    def _evidence(self, size: float) -> Evidence:
        errors = self._measured[size].errors
        return Evidence(
            "Cross-validated", size, errors, *learning.interval(errors, learning.pilot_luck(self._rows))
        )

    def _standard_error(self, found: Calibrated, predicted: Array) -> Generator[Note, None, float]:
        """The pilot's luck, widened by whatever speaks against the theory."""
        measured, luck = self._measured[self._shown], learning.pilot_luck(self._rows)
        best = learning.best_place(predicted)
        codes, scores = measured.scores(best)
        doubts: list[Any] = [luck]
        for code, count in enumerate(self._pilot.classes.sizes):
            own = scores[codes == code, code if scores.shape[1] > 1 else 0]
            if found.scale and learning.distance_from_gaussian(own) > 0.07 + 0.7 / np.sqrt(count):
                doubts.append(0.012)
                yield Note(
                    "The scores are far from Gaussian, which the theory assumes, so the range is widened."
                )
                break
        if found.misfit > max(luck, 0.015):
            doubts += [
                min(found.misfit / 2, 0.03),
                learning.angle(predicted[best]) - learning.angle(measured.errors[best]),
            ]
            yield Note(
                "Theory and cross-validation disagree on how the error depends on λ, so the range is widened."
            )
        return float(np.linalg.norm(doubts))
