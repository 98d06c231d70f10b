"""Both predictors on labelled tables."""

import numpy as np
import pytest
from scipy import sparse

from shrinklab import api
from tests.theory.cases import opposite, spike, toeplitz

both = pytest.mark.parametrize("model", ["lasso-predictor", "ridge-predictor"])
TRUTH = opposite(spike(30, 6, 1.3), [toeplitz(0.5, p=30)] * 2)


def pilot(class_sizes=(60, 60), seed=0):
    features, labels = TRUTH.draw(class_sizes, np.random.default_rng(seed))
    return {"features": features, "labels": labels}


def quick(model, inputs, **params):
    return api.run(model, inputs, learning_curve=False, **params)


@both
def test_range_from_a_pilot_holds_the_error_of_the_true_moments(model):
    run = api.run(model, pilot((100, 100)), n=800, target_error=0.3)
    given = {"means": TRUTH.means, "covariances": TRUTH.covariances}
    truth = quick(model, given, n=800, simulations=0).metrics["predicted_error"]
    assert run.metrics["error_low"] < truth < run.metrics["error_high"] < run.metrics["error_low"] + 0.15
    assert run.metrics["calibrated"] and "calibrated" in " ".join(run.notes)
    assert np.isnan(run.arrays["measured_errors"]).all()
    assert (np.diff(run.arrays["learning_errors"]) < 2e-3).all()
    assert run.metrics["samples_needed_low"] <= run.metrics["samples_needed"] <= 800


@both
def test_noise_labels_are_promised_nothing(model):
    inputs = {**pilot(), "labels": np.arange(120) % 2}
    run = api.run(model, inputs, target_error=0.4)
    assert run.arrays["learning_errors"] == pytest.approx(0.5, abs=0.01)
    assert not run.metrics["target_reachable"]
    assert "noise" in run.verdict


def test_groups_stop_replicates_from_flattering():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 3)
    inputs = {
        "features": rng.normal(size=(40, 60))[groups] + rng.normal(0, 0.1, (120, 60)),
        "labels": groups % 2,
    }
    assert quick("lasso-predictor", inputs).metrics["measured_error"] < 0.1
    assert quick("lasso-predictor", {**inputs, "groups": groups}).metrics["predicted_error"] > 0.45


@both
def test_results_keep_the_order_of_the_lams_and_measure_smaller_sizes(model):
    lams = (8.0, 0.5, 1000.0)
    run = quick(model, pilot((150, 150)), lams=lams, class_sizes=(20, 40))
    assert tuple(run.arrays["lams"]) == lams
    assert run.arrays["predicted_errors"] == pytest.approx(run.arrays["measured_errors"], abs=0.04)
    assert run.arrays["measured_errors"][2] == pytest.approx(1 / 3)


def test_classes_components_and_sparse_input():
    digits = {
        "features": sparse.csr_array(api.load("example:digits").values),
        "labels": "example:digits::digit",
    }
    run = quick("lasso-predictor", digits, classes=("3", "8"), components=8, positive_class="3")
    assert run.state["classes"] == ["3", "8"]
    assert run.arrays["selection_chances"].shape == (8,)
    assert run.metrics["sensitivity"] == pytest.approx(run.arrays["confusion"][0, 0])
    assert run.metrics["predicted_error"] < 0.06


@both
def test_missing_values_constant_columns_and_a_leaked_label(model):
    inputs = pilot((20, 20))
    features = np.column_stack(
        [inputs["features"][:, :5], np.full(40, 0.1), np.full(40, np.nan), inputs["labels"]]
    )
    features[0, 0] = np.nan
    run = quick(model, {**inputs, "features": features})
    assert run.metrics["predicted_error"] < 0.02 < run.metrics["error_high"]


@both
def test_a_leaked_label_is_flawless_at_strong_penalties_too(model):
    inputs = pilot((30, 30))
    features = np.column_stack([inputs["features"][:, :6], inputs["labels"]])
    run = quick(model, {**inputs, "features": features}, lams=(1, 10, 0.1))
    assert run.arrays["predicted_errors"] == pytest.approx(run.arrays["measured_errors"], abs=0.04)


def test_the_identity_model_is_uncalibrated_and_said_to_disagree():
    rng = np.random.default_rng(0)
    inputs = {"features": rng.normal(size=(60, 200)), "labels": np.arange(60) % 2}
    run = quick("lasso-predictor", inputs, covariance="identity")
    assert run.metrics["predicted_error"] < 0.25 < 0.35 < run.metrics["measured_error"]
    assert not run.metrics["calibrated"] and "disagree" in " ".join(run.notes)


def test_heavy_tails_are_pointed_out():
    inputs, rng = pilot((300, 300)), np.random.default_rng(1)
    features = inputs["features"][:, :4] + rng.standard_t(1.5, (600, 1)) * np.ones(4)
    assert "far from Gaussian" in " ".join(quick("lasso-predictor", {**inputs, "features": features}).notes)


@pytest.mark.parametrize(
    ("change", "params", "message"),
    [
        ({"labels": np.zeros(120)}, {}, "two classes"),
        ({"labels": np.arange(120) < 2}, {}, "needs 3"),
        ({"features": np.ones((120, 3))}, {}, "constant"),
        ({"means": np.eye(2)}, {}, "not both"),
        ({}, {"classes": ("0", "7")}, "no class '7'"),
        ({}, {"class_sizes": (5, 5, 5)}, "2 classes"),
        ({}, {"class_sizes": (5, 5), "n": 20}, "add up to 10"),
        ({"labels": np.arange(120) // 2}, {}, "looks like a measurement"),
        ({}, {"components": 31}, "only 30"),
        ({}, {"target_error": 5}, "0.05 for 5%"),
        ({}, {"lams": (-1,)}, "lams"),
    ],
)
def test_bad_input_is_named(change, params, message):
    with pytest.raises(api.InputError, match=message):
        api.run("lasso-predictor", {**pilot(), **change}, **params)
