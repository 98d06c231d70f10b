"""Ridge-penalised Huber regression on y = x'beta + noise, predicted in the eigenbasis of x's covariance."""

from dataclasses import dataclass

import numpy as np

from shrinklab.theory.fixed_points import iterate
from shrinklab.theory.losses import Huber
from shrinklab.theory.steps import Array, Steps


@dataclass(frozen=True, eq=False)
class Regression:
    variances: Array
    """The eigenvalues of the covariance of x, which is centred."""
    coefficients: Array
    """The true ones, in that basis."""
    noise: Array
    """Equally likely values of the noise."""


@dataclass(frozen=True, eq=False)
class RegressionPrediction:
    """Each is sizes x lams."""

    estimation_error: Array
    """E |estimate - beta|^2."""
    excess_error: Array
    """E (estimate - beta)' S (estimate - beta), what the estimate adds to a new row's squared residual."""
    intercept: Array
    converged: Array


def predict_regression(
    problem: Regression, loss: Huber, intercept: bool, sizes: Array, lams: Array
) -> Steps[RegressionPrediction]:
    variances, noise = problem.variances, problem.noise
    all_sizes, all_lams = np.repeat(sizes, len(lams))[:, None], np.tile(lams, len(sizes))[:, None]
    estimation = np.zeros(len(all_lams))

    def update(rows: Array, unknowns: Array) -> Steps[Array]:
        images = []
        for first in range(0, len(rows), 100):
            some, state = rows[first : first + 100], unknowns[first : first + 100]
            spread, leverage, offset = np.exp(state[:, :1] / 2), np.exp(state[:, 1:2]), state[:, 2:]
            averages = loss.averages(noise, offset, spread, leverage)
            pull, square, slope = (each.mean(axis=1, keepdims=True) for each in averages)
            solved = 1 / (all_lams[some] + slope * variances)
            errors = solved**2 * (
                (all_lams[some] * problem.coefficients) ** 2 + square / all_sizes[some] * variances
            )
            estimation[some] = errors.sum(axis=1)
            traces = np.stack([errors, solved / all_sizes[some]], axis=1) @ variances
            images.append(np.hstack([np.log(traces + 1e-300), (offset + pull / slope) * intercept]))
            yield 1 - len(rows) / len(all_lams)
        return np.concatenate(images)

    start = np.tile([0, 0, np.median(noise) * intercept], (len(all_lams), 1))
    found, converged = yield from iterate(update, start, 1e-7, 3000)
    results = (estimation, np.exp(found[:, 0]), found[:, 2], converged)
    return RegressionPrediction(*(each.reshape(len(sizes), len(lams)) for each in results))
