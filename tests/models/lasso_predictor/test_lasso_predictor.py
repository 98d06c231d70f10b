import tracemalloc

import numpy as np
import pytest

from shrinklab import api
from shrinklab.models.lasso_predictor import PRESETS
from tests.theory.cases import LASSO


def run_case(name, **params):
    mixture, class_sizes, intercept, rows = LASSO[name]
    inputs = {"means": mixture.means, "covariances": mixture.covariances}
    defaults = {
        "class_sizes": class_sizes,
        "lams": [row[0] for row in rows],
        "learning_curve": False,
        "simulations": 0,
    }
    return api.run("lasso-predictor", inputs, intercept=intercept, **defaults | params)


@pytest.mark.parametrize("name", ["unequal", "correlated"])
def test_prediction_and_simulation_match_reference_values(name):
    run, expected = run_case(name, simulations=20), [row[1] for row in LASSO[name][3]]
    assert run.arrays["predicted_errors"] == pytest.approx(expected, abs=0.006)
    assert run.arrays["measured_errors"] == pytest.approx(expected, abs=0.015)
    assert run.metrics["lam"] == run.arrays["lams"][np.argmin(expected)]
    assert run.metrics["converged"] and not run.metrics["calibrated"]


def test_the_identity_model_misses_correlations_and_says_so():
    run = run_case("correlated", covariance="identity", simulations=5, lams=[10])
    assert run.metrics["predicted_error"] == pytest.approx(0.032, abs=0.003)
    assert run.metrics["error_high"] > run.metrics["measured_error"] > 0.12


def test_predictive_values_follow_the_prevalence():
    metrics = run_case("tall", prevalence=0.02).metrics
    found, false_alarms = 0.02 * metrics["sensitivity"], 0.98 * (1 - metrics["specificity"])
    assert metrics["positive_predictive_value"] == pytest.approx(found / (found + false_alarms))
    assert metrics["best_threshold"] > 0.5
    assert metrics["threshold_error"] < 0.02


def test_discoveries_split_the_selected_features():
    run = run_case("tall", lams=[150])
    assert run.arrays["selection_chances"][:10].min() > 0.99
    assert run.metrics["true_discoveries"] == pytest.approx(10, abs=0.05)
    assert run.metrics["false_discoveries"] < 0.01


def test_the_rows_needed_reach_the_target():
    needed = run_case("wide", target_error=0.075, lams=None).metrics["samples_needed"]
    assert run_case("wide", n=needed, class_sizes=None, lams=None).metrics[
        "predicted_error"
    ] == pytest.approx(0.075, abs=0.002)
    assert "out of reach" in run_case("wide", target_error=0.03).verdict


def test_a_floored_lam_is_reported():
    assert "λ_max" in " ".join(run_case("wide", lams=[0]).notes)


@pytest.mark.parametrize("preset", [each for each in PRESETS if not each.asks], ids=lambda each: each.title)
def test_drawn_presets_agree_with_simulation(preset):
    run = api.run("lasso-predictor", {}, **{**preset.params, "simulations": 5, "learning_curve": False})
    assert run.metrics["predicted_error"] == pytest.approx(run.metrics["measured_error"], abs=0.02)


def test_the_example_agrees_with_its_cross_validation():
    run = api.run("lasso-predictor", {})
    assert run.metrics["predicted_error"] == pytest.approx(0.04, abs=0.01)
    assert run.metrics["specificity"] > run.metrics["sensitivity"] > 0.85


@pytest.mark.parametrize(
    ("covariances", "message"),
    [
        (np.ones((3, 5)), "must be 2 x 3"),
        (-np.ones((2, 3)), "variance outside"),
        (np.triu(np.ones((3, 3))), "not symmetric"),
        (np.full((2, 3, 3), 2) - np.eye(3), "negative eigenvalue"),
    ],
)
def test_bad_covariances_are_named(covariances, message):
    with pytest.raises(api.InputError, match=message):
        api.run("lasso-predictor", {"means": np.eye(2, 3), "covariances": covariances})


def test_a_wide_table_forms_no_square_matrix(data):
    source = data / "classification/ALLAML.mat"
    tracemalloc.start()
    run = api.run(
        "lasso-predictor", {"features": f"{source}::X", "labels": f"{source}::Y"}, learning_curve=False
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 7129**2 / 2
    assert run.metrics["error_low"] < 0.04 < run.metrics["error_high"] < 0.2
