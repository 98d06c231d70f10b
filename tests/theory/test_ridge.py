import numpy as np
import pytest
from scipy import optimize, stats

from shrinklab.solvers.settings import complete
from shrinklab.theory.losses import Huber, Logistic, SquaredHinge
from shrinklab.theory.mixtures import FactorMixture, Mixture
from shrinklab.theory.regression import Regression, predict_regression
from shrinklab.theory.resolvents import Dense, banded, resolvent
from shrinklab.theory.ridge import RidgeTheory, training
from shrinklab.theory.scores import Scores, normal_points, square_root
from shrinklab.theory.softmax import Softmax
from tests.theory.cases import CASE_A, FOUR_CLASSES, block, split, toeplitz


def close(expected, tolerance=2e-4):
    return pytest.approx(expected, rel=tolerance, abs=tolerance)


def solve_case_a(loss, lam, intercept=False):
    theory = RidgeTheory(resolvent(CASE_A), loss, intercept)
    return complete(theory.solve(*split((80, 120)), np.array([lam])))


@pytest.mark.parametrize(
    ("loss", "lam", "intercept", "expected"),
    [
        (Huber(), 1, False, (0.3597, 0.2598, 0.2647, 0.3584, 0.1392)),
        (Huber(), 0.01, False, (0.5007, 2.2203, 0.3946, 1.4415, 0.0157)),
        (Huber(1), 0.1, False, (0.4697, 0.7824, 0.3305, 0.4879, 0.0486)),
        (SquaredHinge(), 0.1, False, (0.7001, 1.2149, 0.2950, 0.5126, 0.0184)),
        (Logistic(), 1, False, (0.4758, 0.3916, 0.2406, 0.5508, 0.4284)),
        (Logistic(), 0.01, False, (2.5966, 15.579, 0.2865, 0.8113, 0.0439)),
        (Logistic(), 1e-4, False, (5.9347, 90.030, 0.2989, 1.7988, 0.00110)),
        (Logistic(), 0.01, True, (3.3953, 14.771, 0.2850, 0.8123, 0.0412)),
    ],
)
def test_scalar_losses_match_reference_values(loss, lam, intercept, expected):
    found, shares = solve_case_a(loss, lam, intercept), np.array([0.4, 0.6])
    scores = found.scores[0]
    losses = training(loss, scores, found.leverage[0], shares)
    error = scores.class_errors() @ shares
    assert found.converged.all()
    figures = (scores.mean[1, 0], scores.covariance[1, 0, 0], error, losses.test_loss, losses.training_loss)
    assert figures == close(expected)


def test_logistic_leverage_and_intercept():
    assert solve_case_a(Logistic(), 0.01).leverage.ravel() == close([57.262, 40.848])
    assert solve_case_a(Logistic(), 0.01, True).intercept.item() == close(1.0016)


@pytest.mark.parametrize(("lam", "expected"), [(0.01, 7.831), (1, 0.0894)])
def test_total_variance_of_the_weights(lam, expected):
    # A class with no rows, zero mean and identity covariance has the score variance |m|^2 + tr C.
    found, shares = solve_case_a(Logistic(), lam), np.array([0.4, 0.6, 0])[:, None, None]
    response = Logistic().response(found.scores, found.leverage)
    probed = Mixture(np.vstack([CASE_A.means, np.zeros(200)]), np.array([*CASE_A.covariances, np.eye(200)]))
    slope, square = (shares * each[:, [0, 1, 1]] for each in (response.slope, response.square))
    assert Dense(probed).resolve(np.array([[lam]]), slope, square).noise[0, 2].item() / 200 == close(expected)


def test_square_loss_converges_with_as_many_rows_as_features():
    assert solve_case_a(Huber(), 1e-4).converged.all()


QUANTILES = (np.arange(2000) + 0.5) / 2000


@pytest.mark.parametrize(
    ("loss", "noise", "lam", "intercept", "expected"),
    [
        (Huber(1), stats.t(3).ppf(QUANTILES), 0.1, False, (1.0012, 0.7902, 0)),
        (Huber(1), stats.t(3).ppf(QUANTILES), 0.001, False, (3.3230, 2.0046, 0)),
        (Huber(), np.sqrt(3) * np.array([-1, 1]), 0.1, False, (2.0787, 1.4754, 0)),
        (Huber(1), stats.cauchy.ppf(QUANTILES), 0.1, False, (1.9041, 1.5742, 0)),
        (Huber(1), stats.lognorm(1).ppf(QUANTILES), 0.1, True, (0.8499, 0.6668, 1.3187)),
    ],
)
def test_robust_regression_matches_reference_values(loss, noise, lam, intercept, expected):
    values, vectors = np.linalg.eigh(toeplitz(0.5))
    problem = Regression(values, block(1, 16, 0.5) @ vectors, noise)
    found = complete(predict_regression(problem, loss, intercept, np.array([400]), np.array([lam])))
    assert (found.estimation_error.item(), found.excess_error.item(), found.intercept.item()) == close(
        expected
    )


@pytest.mark.parametrize(
    ("lams", "intercept", "accuracies"),
    [
        ((1, 1, 1, 1), False, (0.8832, 0.6877, 0.6662, 0.4417)),
        ((0.03,) * 4, False, (0.8203, 0.6791, 0.6246, 0.4078)),
        ((0.001,) * 4, False, (0.7977, 0.6752, 0.6045, 0.3870)),
        ((0.8, 0.4, 0.2, 0.1), False, (0.8123, 0.6521, 0.6704, 0.5251)),
        ((0.08, 0.04, 0.02, 0.01), True, (0.8660, 0.7244, 0.5462, 0.2145)),
    ],
)
def test_softmax_matches_reference_values(native_device, lams, intercept, accuracies):
    theory = RidgeTheory(resolvent(FOUR_CLASSES), Softmax(native_device), intercept, np.array(lams), 1e-4)
    found = complete(theory.solve(*split((80, 60, 40, 20)), np.ones(1)))
    confusion = found.scores[0].confusion()
    assert found.converged.all()
    assert np.diag(confusion) == close(accuracies, 1e-3)
    if intercept:
        assert found.intercept[0] == pytest.approx([1.14, 0.89, -0.28, -1.76], abs=0.01)
    if lams[0] == 0.03:
        others = [
            0.0928,
            0.0554,
            0.0315,
            0.1551,
            0.1057,
            0.0602,
            0.1476,
            0.1622,
            0.0655,
            0.2197,
            0.2133,
            0.1592,
        ]
        assert confusion[~np.eye(4, dtype=bool)] == close(others, 1e-3)


def small_mixture(k, seed=0, p=12):
    rng = np.random.default_rng(seed)
    return Mixture(rng.normal(0, 0.4, (k, p)), rng.uniform(0.5, 2, (k, p)))


def test_softmax_of_two_classes_is_logistic_regression(device):
    moments, sizes = resolvent(small_mixture(2)), split((30, 20))
    softmax = complete(
        RidgeTheory(moments, Softmax(device), True, np.array([0.3, 0.1]), 1e-5)(*sizes, np.ones(1))
    )
    logistic = complete(RidgeTheory(moments, Logistic(), True)(*sizes, np.array([1 / (1 / 0.3 + 1 / 0.1)])))
    assert softmax.scores.mean == close(logistic.scores.mean, 1e-3)
    assert softmax.class_errors == close(logistic.class_errors, 1e-3)


@pytest.mark.kernels
def test_softmax_response_matches_a_root_finder(device):
    rng = np.random.default_rng(1)
    mean, factors = rng.normal(size=(1, 3, 3)), rng.normal(size=(2, 1, 3, 3, 3))
    covariance, leverage = factors @ factors.mT + np.eye(3)
    found = Softmax(device, 64).response(Scores(mean, covariance), leverage)

    leads, own, step = np.array([[-1, 1, 0], [-1, 0, 1]]), np.eye(3)[0], leverage[0, 0]
    noise = square_root(leads @ covariance[0, 0] @ leads.T) @ normal_points(64, 2)
    pulls, slopes = [], []
    for z in mean[0, 0] + np.vstack([np.zeros(64), noise]).T:
        u = optimize.root(lambda u, z=z: u - z - step @ (own - np.exp(u) / np.exp(u).sum()), z, method="lm").x
        chances = np.exp(u) / np.exp(u).sum()
        curvature = np.diag(chances) - np.outer(chances, chances)
        pulls.append(own - chances)
        slopes.append(np.linalg.solve(np.eye(3) + curvature @ step, curvature))
    assert found.pull[0, 0] == close(np.mean(pulls, axis=0), 1e-5)
    assert found.square[0, 0] == close(np.transpose(pulls) @ pulls / 64, 1e-5)
    assert found.slope[0, 0] == close(np.mean(slopes, axis=0), 1e-5)


@pytest.mark.parametrize("k", [2, 3])
def test_every_form_of_a_covariance_predicts_the_same(k):
    rng = np.random.default_rng(k)
    factors = FactorMixture(small_mixture(k).means, np.full(12, 0.7), rng.normal(0, 0.5, (12, 3)))
    shared = Mixture(factors.means, np.array([0.7 * np.eye(12) + factors.factors @ factors.factors.T] * k))
    dense, *others = (
        complete(RidgeTheory(moments, SquaredHinge(), True)(*split([20] * k), np.array([0.01, 1]))).scores
        for moments in (Dense(shared), resolvent(shared), banded(factors, 1000))
    )
    for scores in others:
        assert scores.mean == close(dense.mean)
        assert scores.covariance == close(dense.covariance)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("loss", [Logistic(), Huber(0.5), SquaredHinge()])
def test_converges_for_distant_and_unequal_classes(loss, seed):
    mixture = small_mixture(2, seed, 50)
    distant = Mixture(mixture.means * 3**seed, mixture.covariances)
    theory = RidgeTheory(resolvent(distant), loss, seed % 2 == 0)
    found = complete(theory(np.array([0.1, 0.9]), np.array([20, 50, 5000]), np.geomspace(1e-4, 1e3, 8)))
    assert found.converged.all()
