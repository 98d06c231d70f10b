import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

from shrinklab.theory.fitting import Classifiers, LassoFitter, RidgeFitter
from shrinklab.theory.losses import Huber, Logistic, SquaredHinge
from shrinklab.theory.measuring import Measured
from shrinklab.theory.scores import coding
from shrinklab.theory.softmax import Softmax

LAMS = np.array([0.01, 1.0])


def table(k, p, n=60):
    rng = np.random.default_rng(p)
    codes = np.arange(n) % k
    return rng.normal(size=(n, p)) * rng.uniform(0.5, 3, p) + rng.normal(size=(k, p))[codes] / np.sqrt(
        p
    ) + 2, codes


def fit(fitter, features, codes, rows=None):
    rows = np.arange(len(codes)) if rows is None else rows
    return next(fitted[1] for fitted in fitter(features, codes, [rows], LAMS) if fitted)


@pytest.mark.parametrize("p", [8, 100])
@pytest.mark.parametrize(
    ("loss", "k", "peer"),
    [
        (Huber(), 2, lambda lam: Ridge(60 * lam)),
        (Logistic(), 2, lambda lam: LogisticRegression(C=1 / (60 * lam), tol=1e-9, solver="newton-cg")),
        (Softmax(None), 3, lambda lam: LogisticRegression(C=1 / (60 * lam), tol=1e-9, solver="newton-cg")),
    ],
)
def test_ridge_fits_agree_with_scikit_learn(loss, k, peer, p):
    features, codes = table(k, p)
    ours = fit(RidgeFitter(loss, True, False), features, codes)
    for place, lam in enumerate(LAMS):
        theirs = peer(lam).fit(features, 2 * codes - 1)
        assert ours.weights[place].ravel() == pytest.approx(theirs.coef_.ravel(), abs=3e-3)
        assert ours.intercepts[place] == pytest.approx(np.ravel(theirs.intercept_), abs=1e-2)


def test_squared_hinge_and_huber_agree_with_other_solvers():
    features, codes = table(2, 8)
    hinge = LinearSVC(C=1 / 120, fit_intercept=False, tol=1e-9).fit(features, codes).coef_
    assert fit(RidgeFitter(SquaredHinge(), False, False), features, codes).weights[1] == pytest.approx(
        hinge, abs=1e-3
    )

    def objective(weights):
        residuals = np.abs(2 * codes - 1 - features @ weights)
        return (
            np.where(residuals < 0.7, residuals**2 / 2, 0.7 * residuals - 0.245).mean()
            + weights @ weights / 2
        )

    huber = minimize(objective, np.zeros(8)).x
    assert fit(RidgeFitter(Huber(0.7), False, False), features, codes).weights[1, 0] == pytest.approx(
        huber, abs=1e-3
    )


def test_lasso_fits_each_class_against_the_rest(native_device):
    features, codes = table(3, 8)
    ours = fit(LassoFitter(native_device, True, False), features, codes)
    theirs = Lasso(1 / 60, tol=1e-10).fit(features, coding(3)[codes])
    assert ours.scores(features, np.arange(60))[:, 1] == pytest.approx(theirs.predict(features), abs=2e-2)


def test_a_held_out_row_does_not_move_a_ridge_fit():
    features, codes = table(2, 8)
    features[3, 2] = np.nan
    changed = features.copy()
    changed[-1] *= 1e6
    first, second = (
        fit(RidgeFitter(Logistic(), True, True), each, codes, np.arange(59)) for each in (features, changed)
    )
    assert np.isfinite(first.weights).all()
    assert np.array_equal(first.weights, second.weights)


def test_measured_error_and_auc_count_ties_as_scikit_learn_does():
    features, codes = table(2, 1)
    features = features.round() - 2
    measured = Measured(codes, np.full(2, 0.5), 60, np.ones(1))
    measured.add(
        features, np.arange(60), Classifiers(np.arange(1), np.ones((1, 1, 1)), np.zeros((1, 1)), np.zeros(1))
    )
    assert measured.errors.item() == pytest.approx(np.mean((features[:, 0] > 0) != codes))
    assert measured.aucs.item() == pytest.approx(roc_auc_score(codes, features[:, 0]))
