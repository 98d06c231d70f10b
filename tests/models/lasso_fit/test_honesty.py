"""Defaults that do not flatter."""

import numpy as np
import pytest

from tests.models.lasso_fit.tables import classification, fit, plot, regression, says


def test_the_headline_error_is_not_fooled_by_choosing_lam():
    runs = [fit(*classification(seed, (20, 20), 200, distance=0)) for seed in range(15)]
    assert np.mean([run.arrays["cv_errors"].min() for run in runs]) < 0.45
    assert np.mean([run.metrics["cv_error"] for run in runs]) == pytest.approx(0.5, abs=0.04)
    assert sum(says(run, "no better than the majority rule") for run in runs) >= 14


def test_the_interval_covers_the_error_on_new_rows():
    covered = 0
    for seed in range(20):
        x, y = regression(seed, n=2060)
        run = fit(x[:60], y[:60])
        error = np.mean((run.apply(x[60:].clip(-3.5, 3.5)) - y[60:]) ** 2)
        covered += run.metrics["cv_error_low"] < error < run.metrics["cv_error_high"]
    assert covered >= 17


def test_no_mistake_on_a_few_rows_is_not_certainty():
    run = fit(*classification(sizes=(10, 10), distance=20))
    assert run.metrics["cv_error"] < 0.01 and run.metrics["cv_error_high"] > 0.15


def test_the_permutation_test_tells_signal_from_noise():
    real, noise = (fit(*classification(distance=distance), permutations=19) for distance in (1.5, 0))
    assert real.metrics["p_value"] == 0.05 and noise.metrics["p_value"] > 0.1


@pytest.mark.parametrize("spread", [0, 0.1])
def test_shuffling_keeps_groups_alike(spread):
    rng, groups = np.random.default_rng(0), np.arange(60) // 3
    y = rng.normal(size=20)[groups] + spread * rng.normal(size=60)
    run = fit(rng.normal(size=(20, 5))[groups], y, groups=groups, permutations=9)
    assert run.arrays["permutation_errors"].mean() == pytest.approx(run.arrays["cv_errors"].min(), rel=0.2)


def test_replicates_do_not_flatter():
    rng, groups = np.random.default_rng(0), np.arange(90) // 3
    x, y = rng.normal(size=(30, 100))[groups], rng.normal(size=30)[groups]
    exact = fit(x, y)
    assert exact.metrics["r2"] < 0.2 and says(exact, "60 rows repeat")
    x = x + 0.05 * rng.normal(size=x.shape)
    shuffled, grouped = fit(x, y), fit(x, y, groups=groups, resamples=20)
    assert says(shuffled, "nearly repeat") and grouped.metrics["r2"] < 0.2 < 0.8 < shuffled.metrics["r2"]


def test_a_rare_class_is_not_hidden_by_the_error_rate():
    x, labels = classification(sizes=(570, 30), distance=0.9)
    plain, balanced, lenient = (
        fit(x, labels),
        fit(x, labels, balance=True),
        fit(x, labels, threshold=-0.9, lams=[5]),
    )
    assert plain.metrics["sensitivity"] < 0.1 and plain.metrics["majority_error"] == pytest.approx(0.05)
    assert says(plain, "no better than the majority rule") and says(plain, "try balancing")
    assert balanced.metrics["balanced_error"] < 0.35 and balanced.metrics["auc"] > 0.75
    assert min(balanced.metrics["sensitivity"], lenient.metrics["sensitivity"]) > 0.6


def test_naming_the_positive_class_swaps_the_measures_and_the_threshold():
    x, labels = classification()
    second, first = fit(x, labels, threshold=0.3), fit(x, 1 - labels, positive_class=0, threshold=0.3)
    for name in ("sensitivity", "specificity", "auc"):
        assert first.metrics[name] == pytest.approx(second.metrics[name], abs=0.06)
    assert second.metrics["specificity"] > second.metrics["sensitivity"] + 0.1


def test_leaving_one_out_does_not_invert_the_auc():
    run = fit(*classification(distance=0), leave_one_out=True, lams=[1e3])
    assert run.metrics["auc"] == 0.5


def test_the_grid_grows_past_the_optimum():
    run = fit(*regression(noise=0.01))
    assert run.arrays["lams"][-5] < run.metrics["lam"] < 0.002 * run.metrics["lam_max"]


def test_the_grid_stops_when_the_fit_does():
    run = fit(*regression(noise=0))
    assert len(run.arrays["lams"]) < 160 and run.metrics["rmse"] < 1e-3 and says(run, "stopped changing")


def test_stability_selection_finds_the_true_features():
    run = fit(*regression(n=120, p=60, noise=1), resamples=None)
    assert np.flatnonzero(run.arrays["stability"] >= 0.6).tolist() == [0, 1, 2]
    assert set(plot(run, "stability").x.names[:3]) == {"Feature 0", "Feature 1", "Feature 2"}
