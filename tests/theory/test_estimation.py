import numpy as np
import pytest
from sklearn.covariance import ledoit_wolf

from shrinklab.solvers.settings import complete
from shrinklab.theory.estimation import class_means, denoised, estimate
from shrinklab.theory.learning import Doubt, LearningCurve, distance_from_gaussian
from shrinklab.theory.scores import Scores
from tests.theory.cases import opposite, spike, toeplitz


def test_covariance_is_ledoit_and_wolfs():
    rng = np.random.default_rng(0)
    features, codes = opposite(spike(10, 3, 1), [toeplitz(0.7, 1, 4, p=10)] * 2).draw((100, 100), rng)
    mixture = complete(estimate(features, codes, 30, rng)).mixture
    within = features - class_means(features, codes)[codes]
    spreads = within.std(axis=0, ddof=2)
    expected = ledoit_wolf(within / within.std(axis=0))[0] * np.outer(spreads, spreads)
    assert np.diag(mixture.specific) + mixture.factors @ mixture.factors.T == pytest.approx(
        expected, abs=0.02
    )


def test_denoising_keeps_strong_signals_and_removes_noise():
    rng = np.random.default_rng(0)
    signal = spike(2000, 10, 25)
    shrunk = denoised(signal + rng.normal(size=2000), rng)
    assert shrunk[:10].mean() == pytest.approx(signal[0], rel=0.15)
    assert (shrunk[10:] ** 2).mean() < 0.15


def test_rows_needed_invert_the_learning_curve():
    sizes = np.geomspace(10, 10_000, 7)
    curve = LearningCurve(sizes, np.ones(1), (1 / np.sqrt(sizes))[:, None], Doubt(0.02))
    expected, fewest, most = curve.rows_needed(0.05)
    assert fewest < expected == pytest.approx(400)
    assert expected < most < np.inf
    assert curve.rows_needed(0.001) == (np.inf, np.inf, np.inf)
    assert curve.rows_needed(0.9) == pytest.approx((10, 10, 10))


def test_the_range_widens_beyond_the_measured_size():
    low, high = Doubt(0.03, 200, 0.2).around(np.full(3, 0.2), np.array([100, 200, 3200]), 0.2)
    widths = high - low
    assert widths[0] == widths[1] < widths[2] / 1.5


def test_heavy_tails_are_far_from_gaussian():
    rng = np.random.default_rng(0)
    assert distance_from_gaussian(rng.normal(size=2000)) < 0.03
    assert distance_from_gaussian(rng.standard_t(2, 2000)) > 0.1


def test_best_threshold_and_auc_of_equal_spreads():
    scores, shares = Scores(np.array([[-1.0], [1.0]]), np.ones((2, 1, 1))), np.array([0.9, 0.1])
    assert scores.best_threshold(shares) == pytest.approx(np.log(9) / 2, abs=3e-3)
    assert scores.auc(shares) == pytest.approx(0.92135, abs=1e-5)
