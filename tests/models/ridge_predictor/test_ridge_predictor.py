import pytest

from shrinklab import api
from tests.theory.cases import CASE_A, block, toeplitz


def run(inputs, **params):
    return api.run("ridge-predictor", inputs, **{"learning_curve": False, "simulations": 0} | params)


@pytest.mark.parametrize(
    ("loss", "lam", "error", "test_loss"),
    [
        ("square", 1, 0.2647, 0.3584),
        ("huber", 0.1, 0.3305, 0.4879),
        ("squared-hinge", 0.1, 0.2950, 0.5126),
        (None, 1, 0.2406, 0.5508),
    ],
)
def test_each_loss_matches_its_reference_and_its_simulation(loss, lam, error, test_loss):
    inputs = {"means": CASE_A.means, "covariances": CASE_A.covariances}
    metrics = run(
        inputs, loss=loss, lams=[lam], class_sizes=(80, 120), intercept=False, simulations=10
    ).metrics
    assert (metrics["predicted_error"], metrics["test_loss"]) == pytest.approx((error, test_loss), abs=2e-4)
    assert metrics["measured_error"] == pytest.approx(error, abs=0.02)
    assert metrics["training_error"] < error


@pytest.mark.parametrize(
    ("loss", "penalties"), [("softmax", (4, 1, 0.25)), ("logistic", None), ("square", None)]
)
def test_three_classes_match_simulation(loss, penalties):
    params = {"problem": "drawn", "p": 60, "zeros": 0.7, "class_sizes": (60, 40, 30), "lams": (0.02, 0.5)}
    arrays = run({}, loss=loss, class_penalties=penalties, simulations=30, **params).arrays
    assert arrays["predicted_errors"] == pytest.approx(arrays["measured_errors"], abs=0.012)
    assert arrays["confusion"].sum(axis=1) == pytest.approx(1)


def test_robust_regression_matches_its_reference_and_its_simulation():
    inputs = {"coefficients": block(1, 16, 0.5), "covariances": toeplitz(0.5)}
    metrics = run(inputs, n=400, lams=[0.1], noise="lognormal", simulations=15).metrics
    figures = (metrics["estimation_error"], metrics["excess_error"], metrics["intercept"])
    assert figures == pytest.approx((0.8499, 0.6668, 1.3187), abs=3e-4)
    assert metrics["measured_excess_error"] == pytest.approx(0.667, rel=0.12)


def test_the_example_predicts_a_confusion_matrix():
    found = api.run("ridge-predictor", {})
    assert found.arrays["confusion"].diagonal().min() > 0.9
    assert found.metrics["predicted_error"] == pytest.approx(found.metrics["measured_error"], abs=0.015)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"lams": (0,)}, "at least"),
        ({"class_penalties": (1, 2, 3)}, "3 class penalties for 2"),
        ({"class_penalties": (1, 2), "loss": "square"}, "Only the softmax"),
        ({"task": "regression", "loss": "logistic"}, "for classes"),
        ({"task": "regression", "loss": "square", "noise": "cauchy"}, "no variance"),
    ],
)
def test_bad_parameters_are_named(params, message):
    with pytest.raises(api.InputError, match=message):
        run({}, problem="drawn", **params)
