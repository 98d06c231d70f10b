"""Robust regression on a linear model whose coefficients, covariance and noise are known."""

from collections.abc import Generator, Iterator

import numpy as np
from scipy import stats

from shrinklab.models.common.predictors import moments, plots, report
from shrinklab.models.common.predictors.findings import Evidence, tracked
from shrinklab.models.common.predictors.from_moments import LARGEST_SIMULATION, simulated, survey_sizes
from shrinklab.models.ridge_predictor.estimator import ridge_range
from shrinklab.models.ridge_predictor.params import RidgeParams
from shrinklab.sdk import Checkpoint, InputError, Job, Metrics, Note, Series, Update, Verdict
from shrinklab.theory.fitting import RidgeFitter
from shrinklab.theory.learning import LearningCurve
from shrinklab.theory.losses import Huber
from shrinklab.theory.regression import Regression, predict_regression
from shrinklab.theory.steps import Array

_LAWS = {
    "gaussian": stats.norm(),
    "student": stats.t(3),
    "laplace": stats.laplace(),
    "cauchy": stats.cauchy(),
    "lognormal": stats.lognorm(1),
}
_DEFAULT_ROWS = 200
_QUANTITY = "Excess squared error"


def predict(job: Job[RidgeParams]) -> Iterator[Update]:
    params = job.params
    loss = _loss(params)
    problem, size = _problem(job), float(params.n or sum(params.class_sizes or [_DEFAULT_ROWS]))
    survey = np.geomspace(*ridge_range(problem.variances, size), 30)
    lams = np.array(params.lams) if params.lams else survey
    steps = predict_regression(problem, loss, params.intercept, np.array([size]), lams)
    found = yield from tracked(steps, 0, 0.1, "Solving the fixed points")
    errors, best = found.excess_error[0], int(found.excess_error.argmin())
    predicted = plots.along(lams, "Predicted", errors)
    yield plots.error_chart(lams, size, predicted, None, _QUANTITY)
    yield from report.unconverged(lams, found.converged)
    yield Metrics(
        {
            "excess_error": float(errors[best]),
            "estimation_error": float(found.estimation_error[0, best]),
            "intercept": float(found.intercept[0, best]),
            "lam": float(lams[best]),
            "converged": bool(found.converged.all()),
        }
    )
    arrays = {"predicted_errors": errors, "estimation_errors": found.estimation_error[0]}
    yield Checkpoint({"lams": lams, "measured_errors": np.full(len(lams), np.nan), **arrays})
    whole = problem.variances @ problem.coefficients**2
    verdict = (
        f"With {size:,.0f} training rows and λ = {lams[best]:.3g}, the estimate adds {errors[best]:.3g} "
        f"to a new row's squared error, where using no features adds {whole:.3g}."
    )
    yield Verdict(verdict)
    if job.preview:
        return

    points = []
    if size * len(problem.variances) > LARGEST_SIMULATION:
        yield Note("A training set of this size is too large to simulate.")
    elif params.simulations:
        evidence = yield from _simulate(params, problem, loss, int(size), lams, predicted)
        yield Metrics({"measured_excess_error": float(evidence.errors[best])})
        yield Checkpoint({"measured_errors": evidence.errors})
        points.append(evidence.at([best]))
    if params.learning_curve or params.target_error is not None:
        sizes = survey_sizes(size)
        steps = predict_regression(problem, loss, params.intercept, sizes, survey)
        surveyed = yield from tracked(steps, 0.5, 1, "Learning curve")
        curve = LearningCurve(sizes, survey, surveyed.excess_error, None)
        yield from report.report_learning(curve, "Predicted", size, points, params.target_error, _QUANTITY)
        yield Verdict(f"{verdict} {report.outlook(curve, size, params.target_error, '.3g')}")


def _loss(params: RidgeParams) -> Huber:
    if params.loss not in (None, "huber", "square"):
        raise InputError(f"The {params.loss} loss is for classes. Regression takes huber or square.", "loss")
    if params.loss == "square" and params.noise == "cauchy":
        raise InputError("Cauchy noise has no variance, so least squares fails. Use the Huber loss.", "loss")
    if params.loss != "square" and params.noise_scale > 100 * params.huber_corner:
        raise InputError("Huber's corner must be at least a hundredth of the noise scale.", "huber_corner")
    return Huber() if params.loss == "square" else Huber(params.huber_corner)


def _problem(job: Job[RidgeParams]) -> Regression:
    params, law = job.params, _LAWS[job.params.noise]
    if other := {"features", "labels", "groups", "means"} & set(job.inputs):
        raise InputError(
            "Regression is predicted from 'coefficients' and 'covariances', or for a drawn problem. "
            "For a table with a numeric target, use lasso-fit.",
            min(other),
        )
    if job.inputs:
        coefficients = job.require("coefficients").column()
        covariance = moments.given_covariances(job.inputs.get("covariances"), 1, len(coefficients))[0]
    else:
        coefficients, covariance = (
            moments.drawn_vectors(params, 1)[0],
            moments.drawn_covariances(params, 1)[0],
        )
    if covariance.ndim == 2:
        covariance, vectors = np.linalg.eigh(covariance)
        coefficients = coefficients @ vectors
    # Least squares sees only the noise's mean and variance, which quantiles would understate.
    square = params.loss == "square"
    noise = law.mean() + law.std() * np.array([-1, 1]) if square else law.ppf((np.arange(2000) + 0.5) / 2000)
    return Regression(covariance.clip(0), coefficients, params.noise_scale * noise)


def _simulate(
    params: RidgeParams, problem: Regression, loss: Huber, size: int, lams: Array, predicted: Series
) -> Generator[Update, None, Evidence]:
    """In the covariance's eigenbasis, since a ridge penalty does not see rotations."""
    rng, fitter = np.random.default_rng([params.seed, 1]), RidgeFitter(loss, params.intercept, False)
    errors = []
    for done in range(params.simulations):
        features = rng.standard_normal((size, len(problem.variances))) * np.sqrt(problem.variances)
        noise = params.noise_scale * _LAWS[params.noise].rvs(size, random_state=rng)
        share = 0.1 + 0.4 * done / params.simulations
        steps = fitter.fit(features, (features @ problem.coefficients + noise)[:, None], lams)
        fitted = yield from tracked(steps, share, share, "Simulating")
        errors.append((fitted.weights[:, 0] - problem.coefficients) ** 2 @ problem.variances)
        yield plots.error_chart(lams, size, predicted, simulated(errors, size), _QUANTITY)
    return simulated(errors, size)
