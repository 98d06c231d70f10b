"""The LASSO predictor: how accurate a sparse linear classifier will be, and how many rows it needs."""

from collections.abc import Iterator

from shrinklab.models.common.predictors.declarations import INPUTS, METRICS, PredictorParams, draws_problem
from shrinklab.sdk import Device, Job, Metric, Model, Preset, Update, hookimpl


def compute(job: Job[PredictorParams]) -> Iterator[Update]:
    from shrinklab.models.common.predictors.experiment import predict
    from shrinklab.models.lasso_predictor.estimator import LassoEstimator

    return predict(job, LassoEstimator(job))


def warm_up(device: Device) -> None:
    from shrinklab.solvers import paths
    from shrinklab.theory import lasso_surface

    paths.warm_up(device)
    lasso_surface.warm_up(device)


_THESIS = {"problem": "drawn", "p": 100, "n": 1000, "intercept": False}

PRESETS = (
    Preset(
        "Thesis Figure 3.2a: scores on Amazon reviews",
        "Predicted and measured scores with 100 training rows a class.",
        asks={
            "features": "the 400 word counts of the Amazon book reviews",
            "labels": "their ratings, 0 or 1",
        },
        params={"class_sizes": (100, 100)},
    ),
    Preset(
        "Thesis Figure 3.2b: scores on MNIST",
        "4 against 9 on 100 principal components, with 100 training rows a class.",
        asks={"features": "the MNIST images", "labels": "their digits"},
        params={"classes": ("4", "9"), "components": 100, "class_sizes": (100, 100)},
    ),
    Preset(
        "Thesis Figure 3.3, left: very sparse means",
        "Theory against simulation, for standard normal means with 95% zeros.",
        params={**_THESIS, "signal": 10, "zeros": 0.95},
    ),
    Preset(
        "Thesis Figure 3.3, right: half-sparse means",
        "Theory against simulation, for standard normal means with 50% zeros.",
        params={**_THESIS, "signal": 10, "zeros": 0.5},
    ),
    Preset(
        "Thesis Figure 3.4: three sparsities",
        "Error against λ for means of unit length with 20%, 90% and 95% zeros. Tick the runs to compare.",
        params={**_THESIS, "signal": 1, "learning_curve": False},
        vary={"zeros": (0.2, 0.9, 0.95)},
        metrics=("predicted_error", "measured_error"),
        keep_arrays=True,
    ),
)

MODEL = Model(
    "lasso-predictor",
    "LASSO predictor",
    "Predicts a sparse classifier's error, and the rows it needs, from theory.",
    inputs=INPUTS,
    params=PredictorParams,
    compute=compute,
    metrics=(
        *METRICS[:6],
        Metric("expected_selected", "Features selected", "How many a fit is expected to use, at the best λ."),
        *METRICS[6:],
        Metric("true_discoveries", "True discoveries", "Selected features whose class means differ."),
        Metric("false_discoveries", "False discoveries", "Selected features whose class means are equal."),
    ),
    example=Preset(
        "Would more patients help?",
        "The error of a sparse breast-cancer classifier, now and with more rows.",
        inputs={"features": "example:breast-cancer", "labels": "example:breast-cancer::diagnosis"},
    ),
    draws_problem=draws_problem,
    presets=PRESETS,
    warm_up=warm_up,
    prefers_cpu=True,
    citations=(
        'M. Tiomoko, E. Schnoor, M. E. A. Seddik, I. Colin, A. Virmaux, "Deciphering Lasso-based '
        "Classification Through a Large Dimensional Analysis of the Iterative Soft-Thresholding "
        'Algorithm", ICML 2022.',
    ),
)


@hookimpl
def shrinklab_models() -> list[Model[PredictorParams]]:
    return [MODEL]
