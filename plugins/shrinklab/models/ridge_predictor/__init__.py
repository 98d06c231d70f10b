"""The ridge predictor: the error of logistic, square, Huber, hinge and softmax estimators, from theory."""

from collections.abc import Iterator

from shrinklab.models.common.predictors.declarations import INPUTS, METRICS, draws_problem
from shrinklab.models.ridge_predictor.params import RidgeParams
from shrinklab.sdk import Input, Job, Metric, Model, Preset, Update, hookimpl


def compute(job: Job[RidgeParams]) -> Iterator[Update]:
    from shrinklab.models.common.predictors.experiment import predict
    from shrinklab.models.ridge_predictor import regression
    from shrinklab.models.ridge_predictor.estimator import RidgeEstimator

    estimator = RidgeEstimator(job)
    if job.params.task == "regression" or "coefficients" in job.inputs:
        return regression.predict(job)
    return predict(job, estimator)


MODEL = Model(
    "ridge-predictor",
    "Ridge predictor",
    "Predicts the error of logistic regression, a softmax layer and their kin from theory.",
    inputs=(
        *INPUTS,
        Input(
            "coefficients", "Coefficients", "For regression: the true coefficients.", "column", advanced=True
        ),
    ),
    params=RidgeParams,
    compute=compute,
    metrics=(
        METRICS[0],
        Metric("excess_error", "Excess error", "What the estimate adds to a new row's squared residual."),
        Metric("estimation_error", "Estimation error", "The squared distance from the true coefficients."),
        Metric("measured_excess_error", "Simulated", "The excess error of real fits at the same λ."),
        *METRICS[1:],
        Metric("test_loss", "Test loss", "The expected loss of a new row."),
        Metric("training_loss", "Training loss", "The expected loss of a training row."),
        Metric("training_error", "Training error", "The expected error on the training rows.", "%"),
        Metric("intercept", "Intercept", "The expected intercept."),
    ),
    example=Preset(
        "A softmax layer on wines",
        "The confusion matrix and learning curve for three cultivars.",
        inputs={"features": "example:wine", "labels": "example:wine::cultivar"},
    ),
    draws_problem=lambda params: draws_problem(params) or params.task == "regression",
    presets=(
        Preset(
            "Logistic regression, as many features as rows",
            "Theory against simulation for two drawn classes.",
            params={"problem": "drawn", "p": 200, "n": 200},
        ),
        Preset(
            "Huber against least squares",
            "Regression with heavy-tailed noise, where the Huber loss does better.",
            params={"problem": "drawn", "task": "regression", "p": 200, "n": 400, "signal": 6},
            vary={"loss": ("huber", "square")},
            metrics=("excess_error", "measured_excess_error"),
            keep_arrays=True,
        ),
        Preset(
            "A network's last layer",
            "The confusion matrix of a softmax layer on extracted features.",
            asks={
                "features": "the activations before the last layer, a row an example",
                "labels": "the classes",
            },
            params={"loss": "softmax", "standardize": False},
        ),
    ),
    prefers_cpu=True,
    citations=(
        "C. Louart, R. Couillet, M. E. A. Seddik, \"The asymptotic performance of DNN's seen from the "
        'softmax layer", 2020.',
    ),
)


@hookimpl
def shrinklab_models() -> list[Model[RidgeParams]]:
    return [MODEL]
