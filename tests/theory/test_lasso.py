import numpy as np
import pytest
from sklearn.linear_model import Lasso

from shrinklab.solvers.settings import complete
from shrinklab.theory.lasso import LassoTheory, lam_max
from shrinklab.theory.lasso_closed_form import ClosedForm, shrunk_moments
from shrinklab.theory.lasso_sampled import Sampled
from shrinklab.theory.lasso_surface import LassoSurface
from shrinklab.theory.mixtures import FactorMixture, Mixture
from shrinklab.theory.scores import coding
from tests.theory.cases import LASSO, opposite, spike, split, toeplitz


def predict(mixture, solver, class_sizes, lams, intercept=True):
    shares, size = split(class_sizes)
    prediction = complete(LassoTheory(mixture, solver, intercept)(shares, size, np.array(lams, float)))
    assert prediction.converged.all()
    return prediction.class_errors[0] @ shares, prediction


def simulate(mixture, class_sizes, lam, intercept=True, fits=60):
    """The mean error of scikit-learn's fits."""
    rng, k, errors = np.random.default_rng(0), len(class_sizes), []
    for _ in range(fits):
        features, codes = mixture.draw(class_sizes, rng)
        fit = Lasso(lam / len(codes), fit_intercept=intercept, tol=1e-3, max_iter=10_000).fit(
            features, coding(k)[codes]
        )
        tests, truth = mixture.draw(20 * np.array(class_sizes), rng)
        scores = fit.predict(tests)
        errors.append(np.mean((scores.ravel() > 0 if k == 2 else scores.argmax(axis=1)) != truth))
    return np.mean(errors)


def test_moments_of_a_soft_thresholded_gaussian():
    moments = shrunk_moments(np.array(0.4), np.array(1.3), np.array(0.7))
    assert moments[:3] == pytest.approx((0.238419, 0.607481, 0.753580), abs=1e-6)


@pytest.mark.parametrize("name", ["tall", "wide", "unequal"])
def test_closed_form_matches_reference_values(name):
    mixture, class_sizes, intercept, rows = LASSO[name]
    lams, simulated, closed_form = np.transpose(rows)[:3]
    assert predict(mixture, ClosedForm(), class_sizes, lams, intercept)[0] == pytest.approx(
        closed_form, abs=2e-4
    )
    assert predict(mixture, ClosedForm(0), class_sizes, lams, intercept)[0] == pytest.approx(
        simulated, abs=6e-3
    )


@pytest.mark.parametrize("name", LASSO)
def test_sampled_form_matches_simulation(native_device, name):
    mixture, class_sizes, intercept, rows = LASSO[name]
    rows = np.array(rows)
    errors, prediction = predict(mixture, Sampled(native_device, 0), class_sizes, rows[:, 0], intercept)
    assert errors == pytest.approx(rows[:, 1], abs=0.006)
    assert prediction.scores.mean[0, ..., 0] == pytest.approx(rows[:, 3:5], abs=0.012)
    assert prediction.scores.spread[0, ..., 0] == pytest.approx(rows[:, 5:], abs=0.012)


def test_few_selected_features_are_averaged_draw_by_draw():
    mixture = opposite(spike(100, 2, 0.7), np.ones((2, 100)))
    truth = simulate(mixture, (50, 50), 32, False, 200)
    pooled, own = (predict(mixture, ClosedForm(seed), (50, 50), [32], False)[0].item() for seed in (None, 0))
    assert abs(own - truth) < 0.012 < pooled - truth


def test_three_classes_match_simulation():
    rng = np.random.default_rng(1)
    mixture = Mixture(rng.normal(0, 0.6, (3, 60)) * (rng.random((3, 60)) < 0.2), rng.uniform(0.5, 2, (3, 60)))
    errors, _ = predict(mixture, ClosedForm(0), (40, 40, 60), [2, 12])
    assert errors == pytest.approx(
        [simulate(mixture, (40, 40, 60), lam, fits=30) for lam in (2, 12)], abs=0.012
    )


def hard_mixture(kind):
    mean, covariance = spike(30, 5, 1.2), toeplitz(0.5, p=30)
    mixing = {
        "scales": np.diag(np.geomspace(1e-6, 1e6, 30)[np.argsort(np.arange(30) * 7 % 30)]),
        "duplicates": np.eye(30)[np.arange(40) % 30],
        "low rank": np.random.default_rng(0).normal(size=(40, 5)) @ np.eye(5, 30),
        "constants": np.eye(33, 30),
    }[kind]
    mixture = opposite(mixing @ mean, [mixing @ covariance @ mixing.T] * 2)
    if kind == "constants":
        mixture.means[:, -1] = 5
    return mixture


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("kind", ["scales", "duplicates", "low rank", "constants"])
def test_hard_inputs_match_simulation(native_device, kind, intercept):
    mixture = hard_mixture(kind)
    errors, _ = predict(mixture, Sampled(native_device, 0), (60, 40), [4], intercept)
    assert errors.item() == pytest.approx(simulate(mixture, (60, 40), 4, intercept, 40), abs=0.015)


def test_lam_is_floored_with_more_features_than_rows():
    mixture, class_sizes, intercept, _ = LASSO["wide"]
    floor = 1e-3 * lam_max(mixture.means, np.array(class_sizes), intercept)
    errors, _ = predict(mixture, ClosedForm(), class_sizes, [0, floor / 2, floor], intercept)
    assert errors == pytest.approx(errors[-1], abs=1e-9)
    assert 0.2 < errors[-1] < 0.3


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("distance", [0, 1, 10, 100])
@pytest.mark.parametrize("class_sizes", [(6, 14), (100, 100), (30_000, 70_000)])
def test_converges_however_far_apart_the_classes_are(distance, class_sizes, intercept):
    mixture = opposite(spike(200, 20, distance), [np.ones(200), np.linspace(0.5, 3, 200)])
    errors, _ = predict(mixture, ClosedForm(0), class_sizes, np.geomspace(1e-2, 1e9, 12), intercept)
    assert errors[-1] == pytest.approx(class_sizes[0] / sum(class_sizes) if intercept else 0.5)


def test_a_small_class_is_missed_whole():
    errors, prediction = predict(opposite(spike(50, 5, 0.5), np.ones((2, 50))), ClosedForm(0), (5, 500), [10])
    assert errors.item() == pytest.approx(0.01, abs=1e-3)
    assert prediction.class_errors[0, 0] == pytest.approx([1, 0], abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_closed_form_follows_scaling_shifting_and_permuting(seed):
    rng = np.random.default_rng(seed)
    means, variances, order = rng.normal(0, 0.3, (2, 40)), rng.uniform(0.5, 2, (2, 40)), rng.permutation(40)
    changed = Mixture(1e5 * (means[:, order] + rng.normal(size=40)), 1e10 * variances[:, order])
    plain = predict(Mixture(means, variances), ClosedForm(), (30, 50), [1, 8])[0]
    assert predict(changed, ClosedForm(), (30, 50), [1e5, 8e5])[0] == pytest.approx(plain, abs=1e-5)


def test_surface_agrees_with_the_iterated_fixed_point(device, native_device):
    rng = np.random.default_rng(0)
    means = np.array([spike(80, 8, 1.5) + 0.3, np.full(80, 0.3)])
    factored = FactorMixture(means, rng.uniform(0.5, 1.5, 80), rng.normal(0, 0.4, (80, 4)))
    covariance = np.diag(factored.specific) + factored.factors @ factored.factors.T
    shares, sizes, lams = np.array([0.4, 0.6]), np.array([60.0, 500]), np.array([3.0, 10])
    theories = (
        LassoSurface(device, factored, True, 0),
        LassoTheory(Mixture(means, np.array([covariance] * 2)), Sampled(native_device, 0), True),
    )
    surface, iterated = (complete(theory(shares, sizes, lams)) for theory in theories)
    assert surface.class_errors @ shares == pytest.approx(iterated.class_errors @ shares, abs=0.012)
    assert surface.selected == pytest.approx(iterated.selected, rel=0.08)
    chances = [complete(theory.weights(shares, 500.0, 10.0)).chance for theory in theories]
    assert np.abs(chances[0] - chances[1]).mean() < 0.07


@pytest.mark.kernels
def test_surface_kernel_solves_the_lasso(device):
    from shrinklab.theory.lasso_surface import _Problems

    rng = np.random.default_rng(2)
    mixture = FactorMixture(opposite(rng.normal(size=5), []).means, np.ones(5), rng.normal(0, 0.5, (5, 2)))
    problems = _Problems(LassoSurface(device, mixture, True, 0), np.full(2, 0.5))
    # With a noise level this small every draw is the noiseless problem, at the threshold 0.1.
    problems.prepare(np.array([[1e-3]]), 8)
    complete(problems.solve(np.array([0]), 100 / problems.unit))
    gram = np.eye(5) + mixture.factors @ mixture.factors.T + np.outer(mixture.means[1], mixture.means[1])
    root = np.linalg.cholesky(gram)
    exact = Lasso(0.1 / 5, fit_intercept=False, tol=1e-12).fit(
        root.T, np.linalg.solve(root, mixture.means[1])
    )
    assert problems.weights(0).mean(axis=0) == pytest.approx(exact.coef_, abs=1e-3)
