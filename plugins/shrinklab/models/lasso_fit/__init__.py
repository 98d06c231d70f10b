"""The LASSO on a table: a cross-validated path for regression or classification."""

from collections.abc import Iterator

from shrinklab.models.common import classification, tables
from shrinklab.models.lasso_fit.applying import NEW_ROWS, predict
from shrinklab.models.lasso_fit.params import FitParams
from shrinklab.sdk import Applier, Device, Input, Job, Metric, Model, Preset, Update, hookimpl

_CANCER = {"features": "example:breast-cancer", "target": "example:breast-cancer::diagnosis"}
_DIABETES = {"features": "example:diabetes", "target": "example:diabetes::progression"}
_WINE = {"features": "example:wine", "target": "example:wine::cultivar"}

_INPUTS = (
    tables.FEATURES,
    tables.TARGET,
    tables.GROUPS,
    Input(
        "sample_weights", "Sample weights", "A factor on each row's squared residual, used as given.",
        "column", advanced=True, rows_like="features",
    ),
    Input(
        "penalty_weights", "Penalty weights", "A factor on each feature's penalty; 0 leaves it unpenalised.",
        "column", advanced=True,
    ),
)  # fmt: skip

_CORRECTED = "corrected for having chosen lambda on them"
_METRICS = (
    Metric("error_rate", "Error rate", f"The share of held-out rows misclassified, {_CORRECTED}.", "%"),
    Metric("rmse", "RMSE", f"The root mean squared error on held-out rows, {_CORRECTED}."),
    Metric("r2", "R²", "The share of the target's variance that is predicted on held-out rows."),
    Metric("selected", "Features kept", "How many features have a coefficient that is not zero."),
    *classification.METRICS,
    Metric("lam", "Lambda", "The penalty of the model shown."),
    Metric("p_value", "p-value", "How often shuffled targets are predicted as well as the real ones."),
    Metric("stable", "Stable features", "How many features are kept in most half-samples."),
    Metric("cv_error", "Cross-validated error", "The error rate, or the square of the RMSE."),
    Metric("cv_error_low", "Error, at least", "The lower end of the error's 95% interval."),
    Metric("cv_error_high", "Error, at most", "The upper end of the error's 95% interval."),
    Metric("training_error", "Training error", "The error on the fitted rows. New rows will do worse."),
    Metric("lam_minimum", "Lambda at the minimum", "The lambda with the least cross-validated error."),
    Metric("lam_one_se", "Lambda at one s.e.", "The largest lambda within a standard error of the minimum."),
    Metric("lam_max", "Largest lambda", "From this lambda up, every penalised coefficient is zero."),
    Metric("intercept", "Intercept", "The constant term, in the target's units."),
    Metric("gap", "Duality gap", "A bound on how far the objective is above its minimum, over ½|y|²."),
    Metric("converged", "Converged", "Whether the gap is within the tolerance."),
)  # fmt: skip


def _compute(job: Job[FitParams]) -> Iterator[Update]:
    from shrinklab.models.lasso_fit.experiment import fit

    return fit(job)


def _warm_up(device: Device) -> None:
    from shrinklab.solvers.paths import warm_up

    warm_up(device)


MODEL = Model(
    "lasso-fit",
    "LASSO fit",
    "Finds the few columns of a table that predict a number or a class, and how well they do.",
    inputs=_INPUTS,
    params=FitParams,
    compute=_compute,
    metrics=_METRICS,
    example=Preset(
        "Diagnose tumours", "Which of 30 measurements tell malignant from benign?", inputs=_CANCER
    ),
    presets=(
        Preset("Predict diabetes progression", "Regression on ten clinical measurements.", inputs=_DIABETES),
        Preset("Tell three wines apart", "Classification with more than two classes.", inputs=_WINE),
    ),
    apply=Applier(NEW_ROWS, predict),
    warm_up=_warm_up,
    prefers_cpu=True,
    citations=(
        "Tibshirani (1996). Regression shrinkage and selection via the lasso. JRSS B 58(1).",
        "Meinshausen and Bühlmann (2010). Stability selection. JRSS B 72(4).",
        "Tsamardinos, Greasidou and Borboudakis (2018). Bootstrapping the out-of-sample predictions for "
        "efficient and accurate cross-validation. Machine Learning 107(12).",
    ),
)


@hookimpl
def shrinklab_models() -> list[Model[FitParams]]:
    return [MODEL]
