import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Lasso, lars_path

from shrinklab import api
from tests.models.lasso_fit.tables import fit, plot, says


def test_diabetes_reproduces_the_published_path(data):
    table = api.load(data / "regression/diabetes.data").values
    x = table[:, :10] - table[:, :10].mean(axis=0)
    lams = [949.4353, 889.3138, 452.8957, 316.0734, 130.1295, 88.7843, 68.9648, 19.9812, 5.4775, 5.0882, 0]
    run = fit(x / np.linalg.norm(x, axis=0), table[:, 10], lams=lams, standardize=False)
    published = pd.read_csv(data / "regression/diabetes_lars_coefficients.csv", index_col=0)
    np.testing.assert_allclose(run.arrays["path"], published, atol=0.111)


@pytest.mark.parametrize(("column", "lam"), [("lasso_empathy87", 0.209 * 67), ("ols", 0)])
def test_prostate_reproduces_the_published_coefficients(data, column, lam):
    table = pd.read_csv(data / "regression/prostate.data", sep="\t", index_col=0)
    x, train = table.iloc[:, :8].to_numpy(), table.train == 1
    x = (x - x.mean(axis=0)) / x.std(axis=0, ddof=column == "ols")
    run = fit(x[train], table.lpsa[train].to_numpy(), lam=lam, standardize=False)
    error = np.mean((run.apply(x[~train]) - table.lpsa[~train]) ** 2)
    published = pd.read_csv(data / "regression/prostate_reference_coefficients.csv")[column]
    np.testing.assert_allclose(
        [run.metrics["intercept"], *run.arrays["coefficients"], error], published, atol=1.5e-3
    )


@pytest.mark.parametrize(
    ("file", "features", "target"),
    [
        ("uci/sonar.csv", "", "60"),
        ("uci/spambase.data", "", "57"),
        ("uci/Raisin_Dataset.xlsx", "", "Class"),
        ("arff/ionosphere.arff", "", "class"),
        ("arff/vote.arff", "", "Class"),
        ("classification/ALLAML.mat", "::X", "Y"),
        ("classification/madelon.mat", "::X", "Y"),
        ("amazon/books_400.mat", "::fts", "labels"),
    ],
)
def test_agrees_with_scikit_learn(data, file, features, target):
    run = fit(f"{data / file}{features}", f"{data / file}::{target}", folds=3)
    x, labels = run.inputs["features"].dense(), run.inputs["target"].column()
    x = np.where(np.isnan(x), np.nanmean(x, axis=0), x)
    z = (x - x.mean(axis=0)) / np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    peer = Lasso(run.metrics["lam"] / len(x), tol=1e-10, max_iter=10**6, precompute=len(x) > x.shape[1])
    expected = peer.fit(z, np.where(labels == labels.max(), 1, -1)).predict(z)
    np.testing.assert_allclose(x @ run.arrays["coefficients"] + run.metrics["intercept"], expected, atol=1e-4)
    assert not says(run, "nearly repeat") or file == "uci/spambase.data"


def test_colon_is_reported_above_the_minimum_of_its_curve(data):
    runs = [
        fit(*(f"{data}/classification/colon.mat::{name}" for name in "XY"), seed=seed) for seed in range(4)
    ]
    assert all(run.metrics["cv_error"] > run.arrays["cv_errors"].min() + 0.01 for run in runs)
    assert np.mean([run.metrics["cv_error"] for run in runs]) == pytest.approx(0.165, abs=0.035)


@pytest.fixture(scope="module")
def gasoline(data):
    path = data / "signals/gasoline.csv"
    return fit(str(path), f"{path}::octane", resamples=None)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_gasoline_matches_an_exact_solve(gasoline, form):
    x, y = gasoline.inputs["features"].dense(), gasoline.inputs["target"].column()
    run = fit(form(x), y, standardize=False)
    exact = lars_path(x - x.mean(axis=0), y - y.mean(), method="lasso", alpha_min=run.metrics["lam"] / 60)[2]
    np.testing.assert_allclose(run.arrays["coefficients"], exact[:, -1], atol=1e-4)
    assert run.arrays["lams"][-1] < run.metrics["lam"] < 0.01 * run.metrics["lam_max"]


def test_spectra_are_plotted_by_wavelength(gasoline):
    assert plot(gasoline, "stability").series[1].x[[0, -1]].tolist() == [900, 1700]
    assert plot(gasoline, "spectrum").x.label == "Position (nm)"


def test_reversed_spectra_with_no_names_are_flagged(gasoline):
    with pytest.warns(UserWarning, match="60 of 60 rows lie far outside"):
        gasoline.apply(gasoline.inputs["features"].values[:, ::-1])


def test_triplicate_spectra_are_pointed_out(gasoline):
    x, y = (np.repeat(gasoline.inputs[role].dense(), 3, axis=0) for role in ("features", "target"))
    x += 0.1 * x.std(axis=0).mean() * np.random.default_rng(0).normal(size=x.shape)
    assert says(fit(x, y, lams=[1]), "nearly repeat") and not says(gasoline, "nearly repeat")
