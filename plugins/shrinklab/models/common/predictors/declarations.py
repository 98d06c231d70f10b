"""The inputs, parameters and metrics of both predictors."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from shrinklab.models.common import classification, tables
from shrinklab.sdk import Input, Metric, Params, param

INPUTS = (
    replace(tables.FEATURES, required=False),
    tables.LABELS,
    replace(tables.GROUPS, advanced=True),
    Input("means", "Class means", "Instead of a table: the true mean of each class, k x p.", advanced=True),
    Input(
        "covariances", "Class covariances", "With the means: k x p variances or k x p x p matrices, or one "
        "that all classes share. By default the identity.", advanced=True,
    ),
)  # fmt: skip

_DRAWN = {"problem": ["drawn"]}


class PredictorParams(Params):
    problem: Literal["data", "drawn"] = param(
        "data", "Problem", "Predict for your data, or for Gaussian classes drawn from the seed.",
        without=["features", "means"],
    )  # fmt: skip
    p: int = param(100, "Features", "The number of features.", when=_DRAWN, live=True, ge=1, le=100_000)
    zeros: float = param(
        0.9,
        "Share of zeros",
        "The chance that a feature carries no signal.",
        when=_DRAWN,
        live=True,
        ge=0,
        le=1,
    )
    signal: float = param(
        3.0, "Signal", "The expected length of a class's mean, or of the true coefficients, before zeros are "
        "put in.", when=_DRAWN, live=True, ge=0, le=100,
    )  # fmt: skip
    correlation: float = param(
        0.0, "Correlation", "Between neighbouring features; it decays geometrically with distance.",
        when=_DRAWN, gt=-1, lt=1,
    )  # fmt: skip
    n: int | None = param(
        None, "Training rows", "Predict for this many rows, in the table's class shares or equal ones.",
        unset="as given", live=True, ge=4, le=10**9,
    )  # fmt: skip
    target_error: float | None = param(
        None,
        "Target error",
        "Find how many rows bring the error down to this; 0.05 is 5%.",
        unset="none",
        gt=0,
    )
    class_sizes: tuple[Annotated[int, Field(ge=1, le=10**9)], ...] | None = param(
        None, "Class sizes", "The training rows of each class to predict for, in sorted order of the labels.",
        unset="the table's", advanced=True,
    )  # fmt: skip
    lams: tuple[Annotated[float, Field(ge=0, le=1e100)], ...] | None = param(
        None, "λ values", "The penalties to predict for.", advanced=True
    )
    classes: tuple[str, ...] | None = param(
        None, "Classes", "Use only the rows of these classes.", unset="all", given="features", advanced=True
    )
    components: int | None = param(
        None, "Principal components", "Replace the features by this many principal components.",
        unset="none", given="features", advanced=True, ge=1,
    )  # fmt: skip
    positive_class: str | None = param(
        None, "Positive class", "The class that sensitivity and predictive values are about.",
        unset="the second of two", advanced=True,
    )  # fmt: skip
    prevalence: float | None = param(
        None, "Prevalence", "The share of the positive class where the classifier will be used. It sets the "
        "predictive values and the best threshold.", unset="as in training", advanced=True, gt=0, lt=1,
    )  # fmt: skip
    intercept: bool = param(True, "Intercept", "Fit an unpenalised intercept.", advanced=True)
    standardize: bool = param(
        True, "Standardise", "Scale each feature to unit variance.", given="features", advanced=True
    )
    covariance: Literal["full", "identity"] = param(
        "full", "Covariance", "For comparison, 'identity' ignores variances and correlations and, "
        "on a table, trusts the sample means without calibration, as Schnoor's thesis does.", advanced=True,
    )  # fmt: skip
    learning_curve: bool = param(True, "Learning curve", "Also predict for other sizes.", advanced=True)
    simulations: int = param(
        20, "Simulations", "Training sets to draw and fit, as a check on the prediction.",
        without=["features"], advanced=True, ge=0, le=100_000,
    )  # fmt: skip


def draws_problem(params: PredictorParams) -> bool:
    return params.problem == "drawn"


METRICS = (
    Metric("predicted_error", "Predicted error", "On new rows, at the best λ.", "%"),
    Metric("error_low", "At best", "The lower end of the predicted error's 90% range.", "%"),
    Metric("error_high", "At worst", "The upper end of the predicted error's 90% range.", "%"),
    Metric("measured_error", "Measured error", "By cross-validation or simulation, at the same λ.", "%"),
    Metric("lam", "Best λ", "The penalty with the least predicted error."),
    Metric("samples_needed", "Rows needed", "The training rows that reach the target error."),
    *classification.METRICS,
    Metric("positive_predictive_value", "PPV", "The share of positive calls that are right.", "%"),
    Metric("negative_predictive_value", "NPV", "The share of negative calls that are right.", "%"),
    Metric("best_threshold", "Best threshold", "The score at which to divide the classes, instead of 0."),
    Metric("threshold_error", "Error at threshold", "With the best threshold, at the prevalence.", "%"),
    Metric("samples_needed_low", "Rows needed at best", "The lower end of their 90% range."),
    Metric("samples_needed_high", "Rows needed at worst", "The upper end of their 90% range, if it has one."),
    Metric(
        "target_reachable", "Target in reach", "Whether the learning curve comes down to the target error."
    ),
    Metric("calibrated", "Calibrated", "Whether the theory was tuned to agree with cross-validation."),
    Metric("converged", "Converged", "Whether every fixed point of the curve was found."),
)
