import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LassoCV
from sklearn.model_selection import PredefinedSplit

from shrinklab import api
from shrinklab.models.lasso_fit import MODEL
from shrinklab.models.lasso_fit.selection import Curve
from shrinklab.solvers.paths import PathSolver
from shrinklab.workspace.requests import prepare
from shrinklab.workspace.running import execute
from tests.models.lasso_fit.tables import classification, fit, plot, regression, says

PLAIN = {"intercept": False, "standardize": False}


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("x", "y", "options", "expected", "lam_max"),
    [
        ([[1, 2], [3, 4]], [0, 0], {"lam": 1}, [0, 0], 0),
        ([[1, 2], [3, 4]], [0, 0], {}, [0, 0], 0),
        (np.eye(3), [3, -1, 0.5], {"lam": 1}, [2, 0, 0], 3),
        ([[1, 0], [0, 1], [1, 1]], [1, 2, 4], {"lam": 0}, [4 / 3, 7 / 3], 6),
        (np.eye(2), [-5, 1], {"lam": 0.5, "positive": True}, [0, 0.5], 1),
        (np.eye(2), [3, 1], {"lam": 2, "penalty_weights": [0, 1]}, [3, 0], 1),
        (np.diag([1, 0]), [3, 1], {"lam": 1}, [2, 0], 3),
        (np.zeros((2, 2)), [3, 1], {}, [0, 0], 0),
        ([[2]], [3], {"lam": 2}, [1], 6),
    ],
)
def test_small_cases_that_trip_solvers(form, x, y, options, expected, lam_max):
    run = fit(form(np.array(x, float)), y, resamples=None, **options, **PLAIN)
    np.testing.assert_allclose(run.arrays["coefficients"], expected, atol=1e-10)
    assert run.metrics["converged"] and run.metrics["lam_max"] == pytest.approx(lam_max)


def test_a_constant_target_is_all_intercept():
    run = fit(regression()[0], np.ones(80), resamples=None, permutations=2)
    assert not run.arrays["coefficients"].any() and run.metrics["intercept"] == 1
    assert np.isfinite(list(run.metrics.values())).all() and says(run, "constant")


def test_constant_features_leave_the_intercept():
    run = fit(np.full((8, 9), 0.3), np.arange(8.0))
    assert run.metrics["intercept"] == 3.5 and says(run, "No column")


def test_the_one_standard_error_rule():
    curve = Curve(np.array([1, 0.5, 0.25, 0.125]), np.array([0.40, 0.22, 0.20, 0.21]), np.full(4, 0.03))
    assert (curve.lams[curve.minimum], curve.lams[curve.one_se]) == (0.25, 0.5)
    run = fit(*regression(), rule="one-se")
    assert run.metrics["lam"] == run.metrics["lam_one_se"] > run.metrics["lam_minimum"]


@pytest.mark.parametrize("weighted", [False, True])
def test_the_curve_agrees_with_scikit_learn(weighted):
    x, y = regression()
    weights, lams = np.ones(80) + weighted * np.arange(80) / 20, np.array([3, 100, 10, 1, 30])
    run = fit(x, y, sample_weights=weights, lams=lams, standardize=False, folds=5)
    folds = run.arrays["folds"]
    peer = LassoCV(alphas=lams / weights.sum(), cv=PredefinedSplit(folds), tol=1e-12).fit(x, y, weights)
    expected = np.average(peer.mse_path_, axis=1, weights=np.bincount(folds, weights))
    np.testing.assert_array_equal(run.arrays["lams"], lams)
    np.testing.assert_allclose(run.arrays["cv_errors"][np.argsort(-lams)], expected, rtol=1e-7)
    np.testing.assert_allclose(run.arrays["coefficients"], peer.coef_, atol=1e-8)
    np.testing.assert_array_equal(
        run.arrays["path"][lams == run.metrics["lam"]][0], run.arrays["coefficients"]
    )


def test_the_curve_is_the_same_in_every_form(monkeypatch):
    x, y = regression()
    usual = fit(x, y)
    for form in ("dense", "sparse"):
        monkeypatch.setattr(PathSolver, "_choose_form", lambda *_, form=form: form)
        np.testing.assert_allclose(fit(x, y).arrays["cv_errors"], usual.arrays["cv_errors"], rtol=1e-8)


@pytest.mark.parametrize("options", [{}, {"adaptive": True}, {"l1_ratio": 0.5}, {"balance": True}])
def test_a_fold_learns_nothing_from_its_held_rows(options):
    x, labels = classification()
    x[::7, 0] = np.nan
    before = fit(x, labels, lams=[2], **options)
    x[1] *= 1e6
    after = fit(x, labels, lams=[2], **options)
    mates = (before.arrays["folds"] == before.arrays["folds"][1]) & (np.arange(120) != 1)
    np.testing.assert_allclose(after.arrays["cv_scores"][mates], before.arrays["cv_scores"][mates], atol=1e-8)


def test_leave_one_out_matches_refitting_by_hand():
    x, y = regression(n=12, p=5)
    run = fit(x, y, lams=[2.4], leave_one_out=True)
    misses = [
        fit(np.delete(x, row, 0), np.delete(y, row), lam=2.2).apply(x[row])[0] - y[row] for row in range(12)
    ]
    assert run.metrics["cv_error"] == pytest.approx(np.mean(np.square(misses)))


def test_unfinished_points_are_marked_and_never_chosen():
    run = fit(*regression(n=100, p=200), iterations=1)
    errors = run.arrays["cv_errors"]
    assert np.isnan(errors).any() and np.isfinite(errors[run.arrays["lams"] == run.metrics["lam"]]).all()
    assert says(run, "unfinished") and plot(run, "cv").series[-1].label == "Unfinished"


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, ">i2", bool])
@pytest.mark.parametrize(("n", "p", "density"), [(400, 5, 1), (30, 300, 1), (60, 200, 0.1), (60, 200, 0.02)])
def test_narrow_types_give_the_same_fit(dtype, n, p, density):
    rng = np.random.default_rng(0)
    x = (rng.integers(-50, 256, (n, p)).clip(0) * (rng.random((n, p)) < density)).astype(dtype)
    y = x[:, :3] @ [1.0, 2, 3] + rng.normal(size=n)
    narrow, wide = fit(x, y), fit(x.astype(float), y)
    np.testing.assert_allclose(narrow.arrays["cv_errors"], wide.arrays["cv_errors"], rtol=1e-7)
    np.testing.assert_allclose(narrow.apply(x), wide.apply(x))


def test_options_that_do_not_apply_are_pointed_out():
    run = fit(*regression(), lam=1, permutations=5, balance=True)
    assert says(run, "needs cross-validation") and says(run, "do not apply")


def test_weights_count_as_copies_of_a_row():
    x, y = regression()
    copies = np.arange(80) % 3
    weighted = fit(x, y, sample_weights=copies, lam=5)
    repeated = fit(np.repeat(x, copies, axis=0), np.repeat(y, copies), lam=5)
    np.testing.assert_allclose(weighted.arrays["coefficients"], repeated.arrays["coefficients"], atol=1e-9)


def test_the_adaptive_lasso_keeps_less_noise():
    x, y = regression(n=150, p=40)
    plain, adaptive = (fit(x, y, adaptive=choice) for choice in (False, True))
    assert adaptive.metrics["selected"] < plain.metrics["selected"]
    np.testing.assert_allclose(adaptive.arrays["coefficients"][:3], [3, -2, 1.5], atol=0.15)


def test_each_of_several_classes_is_fitted_against_the_rest():
    x, labels = classification(sizes=(30, 40, 50), distance=3)
    run = fit(x, labels, positive_class=1)
    assert (
        run.arrays["path"].shape[1:] == (3, 10) and run.metrics["cv_error"] < 0.1 < run.metrics["sensitivity"]
    )
    alone = fit(x, labels == 2, lam=run.metrics["lam"])
    np.testing.assert_allclose(run.arrays["coefficients"][2], alone.arrays["coefficients"], atol=1e-9)


def test_a_large_sparse_table_stays_sparse():
    rng = np.random.default_rng(0)
    x = sparse.random_array((3000, 30_000), density=1e-3, rng=rng, format="csr")
    x = sparse.hstack([rng.normal(size=(3000, 1)), x], format="csr")
    y = x[:, [0]].toarray().ravel() + rng.normal(size=3000)
    tracemalloc.start()
    run = fit(x, y, folds=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 and run.metrics["cv_error"] < 1.1 and run.metrics["converged"]
    assert len(run.arrays["lams"]) < 51


def test_a_preview_keeps_the_curve_and_shows_the_clicked_model():
    x, y = regression()
    run = execute(prepare("lasso-fit", {"features": x, "target": y}, {"lam": 50.0}), preview=True)
    assert [plot(run, name).marks[0].value for name in ("cv", "path")] == [50, 50]
    assert plot(run, "cv").sets == plot(run, "path").sets == "lam"
    assert list(plot(run, "coefficients").columns["Feature"]) == [
        "(intercept)",
        *(f"Feature {j}" for j in range(3)),
    ]


@pytest.mark.parametrize("preset", [MODEL.example, *MODEL.presets], ids=lambda preset: preset.title)
def test_the_examples_beat_their_baselines(preset):
    run = api.run("lasso-fit", preset.inputs, **preset.params)
    assert run.metrics["converged"] and run.metrics["stable"] and not says(run, "no better")
    assert set(run.metrics) <= {metric.name for metric in MODEL.metrics}


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"sample_weights": np.full(120, -1.0)}, "sample_weights"),
        ({"sample_weights": np.zeros(120)}, "sample_weights"),
        ({"penalty_weights": np.ones(3)}, "penalty_weights"),
        ({"groups": np.zeros(120)}, "groups"),
        ({"positive_class": "sick"}, "positive_class"),
        ({"lams": [1, -1]}, "lams"),
    ],
)
def test_bad_input_names_its_field(options, field):
    with pytest.raises(api.InputError) as raised:
        fit(*classification(), **options)
    assert raised.value.field == field
