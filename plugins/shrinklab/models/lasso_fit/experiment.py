"""The course of a run: path, cross-validation, the chosen model, then stability and the permutation test."""

import time
from collections.abc import Generator, Iterator
from contextlib import nullcontext
from typing import TypeVar

import numpy as np

from shrinklab.models.common.tables import feature_names, folds, row_units
from shrinklab.models.lasso_fit import plots
from shrinklab.models.lasso_fit.assessment import assess
from shrinklab.models.lasso_fit.fitted import Fitted
from shrinklab.models.lasso_fit.params import FitParams
from shrinklab.models.lasso_fit.problem import Problem, read_problem
from shrinklab.models.lasso_fit.resampling import STABLE, shuffled_errors, stability
from shrinklab.models.lasso_fit.selection import Curve
from shrinklab.models.lasso_fit.validation import MOST_DECADES, PER_DECADE, Study, grid, polished
from shrinklab.sdk import Checkpoint, InputError, Job, Metrics, Note, Progress, Update, Verdict
from shrinklab.solvers.blas import one_blas_thread
from shrinklab.solvers.paths import Floats, PathSolver, Rows, Standardised
from shrinklab.solvers.settings import relay

T = TypeVar("T")

_REDRAW_SECONDS = 0.3


def fit(job: Job[FitParams]) -> Iterator[Update]:
    problem, notes = read_problem(job.inputs, job.params)
    yield from map(Note, notes)
    with one_blas_thread() if problem.is_small else nullcontext():
        yield from _Experiment(job, problem).run()


class _Experiment:
    def __init__(self, job: Job[FitParams], problem: Problem) -> None:
        self.problem, self.params, self.preview = problem, job.params, job.preview
        self.solver = PathSolver(job.device, problem.features.values, problem.lasso)
        self.whole = problem.subsets()
        self.lam_max = 0.0
        self.deviations: Floats = np.empty(0)
        self.units: Rows = np.empty(0, np.intp)
        # Separate streams, so that asking for one extra does not change another.
        self.splitting, self.drawing, self.halving, self.shuffling = np.random.default_rng(
            self.params.seed
        ).spawn(4)
        self.resamples = self.params.resamples or 0
        if self.params.resamples is None and self.params.lam is None and self.params.lams is None:
            self.resamples = 100 if problem.is_small else 0

    def run(self) -> Iterator[Update]:
        for subset in self.whole:
            yield Progress(0, "Standardising")
            standardised = Standardised(self.problem.features.values, self.problem.lasso, subset)
            yield Progress(0, "Standardising")
            self.lam_max, self.deviations = max(self.lam_max, standardised.lam_max()), standardised.deviations
            del standardised
        yield Metrics({"lam_max": self.lam_max})
        if self.params.intercept and not self.deviations.any():
            yield Note("No column of the features varies, so the model is its intercept alone.")
        if self.params.lam is None:
            yield from self._cross_validated()
        else:
            yield from self._given(self.params.lam)

    def _cross_validated(self) -> Iterator[Update]:
        params, problem = self.params, self.problem
        yield from self._find_units()
        study = self._study()
        end = 0.7 if self.resamples or params.permutations else 0.97
        curve = yield from self._search(study, end)
        point = int(curve.choose(params.rule, curve.errors))
        lam = float(curve.lams[point])
        fitted = yield from self._show_model(study, lam, end)
        yield plots.curve_chart(problem, curve, lam)
        yield from plots.prediction_plots(problem, study.scores[:, point], study.centres)
        yield from plots.coefficient_plots(fitted)
        assessing = assess(study, curve, point, self.units, fitted.kept, self.drawing)
        assessment = yield from _reporting(assessing, end, end, "Correcting the error")
        rules = {
            "lam_minimum": float(curve.lams[curve.minimum]),
            "lam_one_se": float(curve.lams[curve.one_se]),
        }
        yield Metrics(assessment.metrics | rules)
        yield Verdict(assessment.verdict)
        yield from map(Note, self._search_notes(study, curve, point))
        order, fold = self._order(study), np.empty(problem.features.n, np.intp)
        for place, held in enumerate(study.folds):
            fold[held] = place
        errors = {"cv_errors": curve.errors[order], "cv_standard_errors": curve.spreads[order]}
        yield Checkpoint(errors | {"cv_scores": study.scores[:, point].copy(), "folds": fold})
        if self.preview:
            return
        middle = 0.75 if params.permutations else 1
        yield from self._stability(fitted, rules["lam_one_se"], end, middle)
        if params.permutations:
            work = shuffled_errors(self.solver, study, self.units, self.shuffling)
            shuffled = yield from _reporting(work, middle, 1, "Shuffling the target")
            least = float(curve.errors[curve.minimum])
            yield Metrics(
                {"p_value": float(1 + np.sum(~(shuffled > least * (1 + 1e-12)))) / (1 + len(shuffled))}
            )
            yield plots.permutation_chart(problem, shuffled, least)
            yield Checkpoint({"permutation_errors": shuffled})

    def _given(self, lam: float) -> Iterator[Update]:
        params, problem = self.params, self.problem
        if params.permutations and not self.preview:
            yield Note("The permutation test needs cross-validation. Unset lam, or give it as lams.")
        lams = grid(self.lam_max, 0, 4 * PER_DECADE + 1)
        lowest = min(lam, self.lam_max / 100) if problem.is_small else lam
        study = Study(self.solver, problem, self.whole, [])
        lams = np.union1d(lams[lams >= lowest], [lam]) if params.lams is None else np.unique(params.lams)
        yield from _reporting(study.extend(lams[::-1]), 0, 0.6, "Following the path")
        fitted = yield from self._show_model(study, lam, 0.6)
        yield from plots.prediction_plots(problem, fitted.training_scores, None)
        yield from plots.coefficient_plots(fitted)
        yield Metrics({"training_error": fitted.training_error()})
        yield Verdict(
            f"Lambda {lam:.3g} keeps {fitted.kept}. Unset it to measure the error on held-out rows."
        )
        if self.preview and problem.is_small and not params.leave_one_out:
            yield from self._preview_curve(fitted)
        elif self.resamples and not self.preview:
            yield from self._find_units()
            yield from self._stability(fitted, lam, 0.6, 1)

    def _preview_curve(self, fitted: Fitted) -> Iterator[Update]:
        """A preview keeps the curve that was clicked on, where that is quick, and tests its lam."""
        yield from self._find_units()
        if not self.units.any():
            return
        study = self._study()
        curve = yield from self._search(study, 0.9)
        yield plots.curve_chart(self.problem, curve, fitted.lam)
        yield plots.path_chart(self.problem, study.paths, self.deviations, fitted.lam)
        single = Study(self.solver, self.problem, [], study.folds)
        yield from _reporting(single.extend(np.array([fitted.lam])), 0.9, 1, "Cross-validating")
        error = np.average(self.problem.losses(single.scores)[:, 0], weights=self.problem.choosing_weights)
        yield from plots.prediction_plots(self.problem, single.scores[:, 0], single.centres)
        yield Verdict(
            f"Lambda {fitted.lam:.3g} keeps {fitted.kept}. "
            f"Its held-out {plots.error_name(self.problem).lower()} is {error:.3g}, "
            f"against {curve.errors[curve.minimum]:.3g} at the minimum."
        )

    def _find_units(self) -> Iterator[Update]:
        yield Progress(0, "Looking for repeated rows")
        problem = self.problem
        self.units, notes = row_units(
            problem.features, problem.groups, None if problem.classes else problem.observed
        )
        yield from map(Note, notes)

    def _study(self) -> Study:
        if not self.units.any():
            raise InputError(
                "Cross-validation needs at least two different rows or groups. Give more, or set lam.",
                "features" if self.problem.groups is None else "groups",
            )
        count = self.problem.features.n if self.params.leave_one_out else self.params.folds
        return Study(
            self.solver,
            self.problem,
            self.whole,
            folds(self.units, count, self.splitting, self.problem.strata),
        )

    def _search(self, study: Study, end: float) -> Generator[Update, None, Curve]:
        """Cross-validate on the given lams, or on a grid that grows for as long as that helps."""
        given, start, drawn = self.params.lams, 0.0, time.monotonic()
        lams = study.next_lams(self.lam_max) if given is None else np.unique(given)[::-1]
        while len(lams):
            # Nobody knows how far the grid will grow, so each stretch takes a share of what is left.
            reach = (
                end
                if given is not None
                else start + (end - start) * (0.7 if self.problem.has_small_supports else 0.3)
            )
            for fraction in study.extend(lams):
                yield Progress(
                    start + fraction * (reach - start), f"Cross-validating down to lambda {lams[-1]:.3g}"
                )
                if time.monotonic() > drawn + _REDRAW_SECONDS and not self.preview:
                    if study.paths:
                        yield plots.path_chart(self.problem, study.paths, self.deviations)
                    if partial := study.curve():
                        yield plots.curve_chart(self.problem, partial)
                    drawn = time.monotonic()
            start, lams = reach, study.next_lams(self.lam_max) if given is None else lams[:0]
        curve = study.curve()
        if curve is None or np.isnan(curve.errors).all():
            raise InputError(
                "No lambda was solved to the tolerance in every fold. Raise iterations or tol.", "iterations"
            )
        return curve

    def _show_model(self, study: Study, lam: float, done: float) -> Generator[Update, None, Fitted]:
        models = yield from _reporting(
            polished(self.solver, self.whole, study.paths, lam), done, done, "Finishing"
        )
        fitted = Fitted(self.problem, models, self.deviations)
        metrics = fitted.metrics()
        yield Metrics(metrics)
        yield plots.path_chart(self.problem, study.paths, self.deviations, lam)
        yield fitted.checkpoint(study.paths, self._order(study))
        if not metrics["converged"]:
            yield Note(
                f"The fit stopped at a gap of {metrics['gap']:.2g}, above tol. Raise iterations or tol."
            )
        return fitted

    def _order(self, study: Study) -> Rows:
        """The study's points in the order that the user gave them."""
        if self.params.lams is None:
            return np.arange(len(study.lams))
        return np.searchsorted(-study.lams, -np.array(self.params.lams))

    def _search_notes(self, study: Study, curve: Curve, point: int) -> Iterator[str]:
        rule = "the least error" if self.params.rule == "minimum" else "the one-standard-error rule"
        yield (
            f"Lambda was chosen by {rule} in {len(study.folds):,} folds. "
            f"The curve shows {curve.errors[point]:.3g} there; the reported error allows for that choice."
        )
        if unfinished := int(np.isnan(curve.errors).sum()):
            yield f"{unfinished} lambdas are unfinished in some fold and were not chosen. Raise iterations."
        if point == len(curve.lams) - 1 and point and curve.lams[point]:
            if self.params.lams is None and point < MOST_DECADES * PER_DECADE:
                yield "The best lambda is the smallest tried, where the fit had all but stopped changing."
            else:
                yield "The best lambda is the smallest of the grid. Give smaller ones as lams."

    def _stability(self, fitted: Fitted, lam: float, start: float, end: float) -> Iterator[Update]:
        if self.params.resamples is None and self.params.lams is None and not self.resamples:
            yield Note("Stability selection was skipped on this large table. Set resamples to 100 to run it.")
        if not self.resamples or not self.units.any():
            return
        work = stability(self.solver, self.problem, self.units, lam, self.resamples, self.halving)
        found = yield from _reporting(work, start, end, "Refitting on half-samples")
        stable = found.stable
        yield Metrics({"stable": len(stable)})
        yield plots.stability_chart(self.problem, found)
        yield from plots.coefficient_plots(fitted, found)
        listed = ", ".join(feature_names(self.problem.features, stable[:8]))
        listed += f" and {len(stable) - 8:,} more" if len(stable) > 8 else ""
        yield Note(f"Kept in at least {STABLE:.0%} of half-samples: {listed or 'no feature'}.")
        yield Checkpoint({"stability": found.shares})


def _reporting(
    work: Generator[float, None, T], start: float, end: float, text: str
) -> Generator[Update, None, T]:
    return relay(work, lambda fraction: Progress(start + fraction * (end - start), text))
