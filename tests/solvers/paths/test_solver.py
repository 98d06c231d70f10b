from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import ElasticNet

from shrinklab.opencl import Device, Pacer
from shrinklab.solvers.paths import Lasso, PathSolver, Standardised, Subset, launch, solver
from tests.solvers.paths.reference import table, violation

PLAIN = Lasso(intercept=False, standardize=False)


@pytest.fixture(scope="session")
def single_precision(devices):
    return Device(replace(devices["cpu"].info, float64=False))


@pytest.fixture(params=["dense", "sparse", "gram", "dense-float32", "sparse-float32"])
def solve(request, native_device, single_precision):
    """Solves in each form of the table, and as a device without float64 would."""
    form, _, single = request.param.partition("-")
    if form == "gram" and not native_device.info.float64:
        pytest.skip("the Gram form needs float64")
    device = single_precision if single else native_device

    def paths(x, lasso, subsets, lams):
        x = sparse.csr_array(x) if form == "sparse" else x
        with device.scope():
            return PathSolver(device, x, lasso, form).paths(subsets, lams)

    paths.form, paths.exact = form, not single and native_device.info.float64
    return paths


def lam_grid(x, lasso, subset, depth=1e-3, count=8):
    return Standardised(x, lasso, subset).lam_max() * np.geomspace(1, depth, count)


@pytest.mark.parametrize(
    ("x", "y", "lam", "positive", "penalty", "expected"),
    [
        pytest.param([[1, 2], [3, 4]], [0, 0], 1, False, None, [0, 0], id="nothing to fit"),
        pytest.param(np.eye(3), [3, -1, 0.5], 1, False, None, [2, 0, 0], id="identity"),
        pytest.param([[1, 0], [0, 1], [1, 1]], [1, 2, 4], 0, False, None, [4 / 3, 7 / 3], id="no penalty"),
        pytest.param(np.eye(2), [-5, 1], 0.5, True, None, [0, 0.5], id="positivity"),
        pytest.param(np.eye(2), [-5, 1], 0, True, None, [0, 1], id="positivity with no penalty"),
        pytest.param(np.eye(2), [3, 1], 2, False, [0, 1], [3, 0], id="unpenalised feature"),
        pytest.param(np.eye(2), [3, 1], 0, False, [np.inf, 1], [0, 1], id="barred feature"),
        pytest.param(np.diag([1, 0]), [3, 1], 1, False, None, [2, 0], id="zero column"),
        pytest.param(np.diag([1, 0.5]), [2, 2], 0.5, False, None, [1.5, 2], id="unequal norms"),
        pytest.param(np.eye(3), [0, 4, -3], 0, False, None, [0, 4, -3], id="zero threshold"),
        pytest.param([[0.6, 0.8], [0.8, -0.6]], [2.8, 0.4], 1, False, None, [1, 1], id="ties"),
    ],
)
def test_small_cases_that_trip_solvers(solve, x, y, lam, positive, penalty, expected):
    subset = Subset(np.array(y, float), penalty=penalty and np.array(penalty, float))
    (path,) = solve(np.array(x, float), replace(PLAIN, positive=positive), [subset], [lam])
    np.testing.assert_allclose(path.coefficients(len(expected))[0], expected, atol=1e-9)
    assert path.converged.all()


def test_a_constant_target_is_all_intercept(solve):
    (path,) = solve(table(0)[0], Lasso(), [Subset(np.full(40, 0.1))], [1, 0])
    assert not len(path.columns) and path.converged.all()
    assert path.intercepts.tolist() == [0.1, 0.1]


@pytest.mark.parametrize("seed", range(16))
def test_optimality_holds_under_any_options(solve, seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(8, 50), rng.integers(3, 60)
    x, y = table(seed, n, p)
    x[:, -1] = x[:, 1] if seed % 2 else 0.3
    if solve.form != "gram":
        x[rng.random(x.shape) < 0.05 * (seed % 3)] = np.nan
    intercept, standardize, positive, net, weighted, factors = rng.random(6) < [0.6, 0.6, 0.3, 0.3, 0.5, 0.5]
    lasso = Lasso(bool(intercept), bool(standardize), bool(positive), 0.4 if net else 1, tol=1e-11)
    weights = rng.choice([0, 0.3, 1, 5], n) if weighted else None
    penalty = rng.choice([0, 0.5, 1, 1, 1, 1, 3], p) if factors else None
    options = {"weights": weights, "penalty": penalty}
    subsets = [Subset(y, **options), Subset(y, held=np.arange(2), lam_factor=0.9, **options)]
    subsets.append(Subset(y, np.arange(2, n, 2), **options))
    for subset, path in zip(subsets, solve(x, lasso, subsets, lam_grid(x, lasso, subsets[0])), strict=True):
        assert violation(x, lasso, subset, path) < 1e-8
        assert path.converged.all()


@pytest.mark.parametrize("ratio", [1, 0.3])
def test_agrees_with_scikit_learn(solve, ratio):
    x, y = table(1)
    weights = np.random.default_rng(0).uniform(0.2, 2, 40)
    (path,) = solve(x, Lasso(standardize=False, l1_ratio=ratio), [Subset(y, weights=weights)], [3])
    peer = ElasticNet(3 / weights.sum(), l1_ratio=ratio, tol=1e-14, max_iter=10**5).fit(x, y, weights)
    np.testing.assert_allclose(path.coefficients(25)[0], peer.coef_, atol=1e-7)
    np.testing.assert_allclose(path.predict(x)[:, 0], peer.predict(x), atol=1e-7)


@pytest.mark.parametrize("positive", [False, True])
def test_lam_max_is_where_the_first_penalised_column_enters(solve, positive):
    x, y = table(2)
    lasso, subset = Lasso(positive=positive, l1_ratio=0.7), Subset(y, penalty=np.arange(25) / 10)
    lam_max = Standardised(sparse.csr_array(x) if solve.form == "sparse" else x, lasso, subset).lam_max()
    (path,) = solve(x, lasso, [subset], [lam_max, 0.999 * lam_max])
    assert np.count_nonzero(path.coefficients(25)[:, 1:], axis=1).tolist() == [0, 1]


def test_results_follow_scaling_permutation_and_duplication(solve):
    x, y = table(3)
    rng, lams, lasso = np.random.default_rng(0), np.array([0.5, 20, 3]), Lasso(tol=1e-12)
    expected = solve(x, lasso, [Subset(y)], lams)[0].coefficients(25)
    scales, rows, columns = 10.0 ** rng.integers(-6, 7, 25), rng.permutation(40), rng.permutation(25)
    (scaled,) = solve(x * scales, lasso, [Subset(1e5 * y)], 1e5 * lams)
    np.testing.assert_allclose(scaled.coefficients(25) * scales / 1e5, expected, atol=1e-7)
    (permuted,) = solve(x[rows][:, columns], lasso, [Subset(y[rows])], lams)
    np.testing.assert_allclose(permuted.coefficients(25), expected[:, columns], atol=1e-7)
    (doubled,) = solve(np.vstack([x, x]), lasso, [Subset(np.tile(y, 2))], 2 * lams)
    np.testing.assert_allclose(doubled.coefficients(25), expected, atol=1e-7)
    (twins,) = solve(np.hstack([x, x]), lasso, [Subset(y)], lams)
    np.testing.assert_allclose(twins.coefficients(50).reshape(3, 2, 25).sum(axis=1), expected, atol=1e-7)


def test_a_large_offset_costs_no_accuracy(solve):
    x, y = table(4, density=1)
    x = np.round(8 * x)
    plain, shifted = (solve(x + offset, Lasso(tol=1e-12), [Subset(y)], [1])[0] for offset in (0, 2.0**40))
    np.testing.assert_allclose(shifted.coefficients(25), plain.coefficients(25), atol=1e-8)


def test_small_integers_do_not_overflow(solve):
    x = np.random.default_rng(0).integers(0, 256, (30, 6), np.uint8)
    subsets = [Subset(x @ np.arange(6.0), held=np.arange(3))]
    (narrow,), (wide,) = (solve(each, Lasso(), subsets, [50]) for each in (x, x.astype(float)))
    np.testing.assert_allclose(narrow.predict(x), wide.predict(x.astype(float)))


@pytest.mark.parametrize("row", [0, 1, 4])
def test_a_held_out_row_cannot_move_its_fold(solve, row):
    x, y = table(5)
    subsets = [Subset(y), Subset(y, held=np.arange(5))]
    before = solve(x, Lasso(), subsets, [10, 1])[1]
    x[row] *= 1e6
    after = solve(x, Lasso(), subsets, [10, 1])[1]
    np.testing.assert_allclose(after.coefficients(25), before.coefficients(25), atol=1e-10)


def test_a_column_seen_only_in_held_rows_stays_out(solve):
    x, y = table(6)
    x[:, 5], x[3, 5] = 0, 0.7
    (path,) = solve(x, Lasso(), [Subset(y, held=np.arange(5))], [0])
    assert 5 not in path.columns and path.converged.all()


def test_standardising_divides_by_n(solve):
    x = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])
    subsets = [Subset(np.array([3.0, 1, -2, 0.5]))]
    plain, scaled = (solve(x, Lasso(standardize=choice), subsets, [0.5])[0] for choice in (False, True))
    np.testing.assert_allclose(scaled.values, plain.values)


def test_converged_agrees_with_the_gap_at_the_limit(solve):
    x, y = table(7, 200, 300)
    (path,) = solve(x, Lasso(rounds=1), [Subset(y)], [1e4, 0.5])
    assert path.converged.tolist() == [True, False]
    assert path.gaps[1] > 1e-7 >= path.gaps[0]


def test_a_warm_start_continues_the_path(solve):
    x, y = table(8, 30, 60)
    lasso = Lasso(tol=1e-12)
    lams = lam_grid(x, lasso, Subset(y))
    (whole,), (head,) = solve(x, lasso, [Subset(y)], lams), solve(x, lasso, [Subset(y)], lams[:4])
    (tail,) = solve(x, lasso, [Subset(y, start=head)], lams[4:])
    np.testing.assert_allclose(head.followed_by(tail).coefficients(60), whole.coefficients(60), atol=1e-7)


@pytest.mark.parametrize("lasso", [Lasso(tol=1e-10), Lasso(False, False, True, 0.5, tol=1e-10)])
def test_supports_too_large_to_factor_are_iterated(solve, lasso, monkeypatch):
    monkeypatch.setattr(launch, "LARGEST_FACTOR", 8)
    x, y = table(9, 60, 90, 0.3)
    subset = Subset(y, penalty=np.minimum(np.arange(90), 1.0))
    (path,) = solve(x, lasso, [subset], lam_grid(x, lasso, subset, 1e-2))
    assert path.converged.all() and np.count_nonzero(path.values[-1]) > 8
    assert violation(x, lasso, subset, path) < 1e-7


def test_batches_and_the_length_of_launches_change_nothing(solve, monkeypatch):
    x, y = table(10)
    subsets = [Subset(y, held=np.arange(fold, 40, 5)) for fold in range(5)]
    lams = lam_grid(x, Lasso(), subsets[0])
    usual = solve(x, Lasso(), subsets, lams)
    monkeypatch.setattr(launch, "Pacer", lambda *_: Pacer(1, 0))
    monkeypatch.setattr(launch, "_UNIT", 5000)
    monkeypatch.setattr(solver, "_BATCH_BYTES", 1)
    for before, after in zip(usual, solve(x, Lasso(), subsets, lams), strict=True):
        np.testing.assert_array_equal(after.values, before.values)


def test_a_full_outbox_loses_no_point(native_device):
    x, y = table(11, 60, 50)
    (path,) = PathSolver(native_device, x, Lasso()).paths([Subset(y)], np.geomspace(1, 0.01, 2500))
    assert violation(x, Lasso(), Subset(y), path.at(slice(None, None, 97))) < 1e-7


def test_the_form_follows_the_table(native_device):
    x, y = table(12, 200, 10)
    gappy = np.where(np.eye(200, 10, dtype=bool), np.nan, x)
    for values in (x, gappy, sparse.csr_array(gappy), x[:8], x * (np.arange(200) % 50 == 0)[:, None]):
        subset = Subset(y[: values.shape[0]])
        (path,) = PathSolver(native_device, values, Lasso()).paths([subset], [1])
        assert violation(values, Lasso(), subset, path) < 1e-8


@pytest.mark.kernels
@pytest.mark.parametrize("form", ["dense", "sparse", "gram"])
@pytest.mark.parametrize("largest_factor", [2, 16])
def test_kernel_at_a_small_size(devices, form, largest_factor, monkeypatch):
    if form == "gram" and not devices["gpu"].info.float64:
        pytest.skip("the Gram form needs float64")
    monkeypatch.setattr(launch, "LARGEST_FACTOR", largest_factor)
    x, y = table(13, 11, 9)
    lasso, subsets = Lasso(tol=1e-4), [Subset(y), Subset(y, held=np.arange(2))]
    with devices["gpu"].scope():
        paths = PathSolver(devices["gpu"], x, lasso, form).paths(subsets, [2, 0.7])
    assert max(violation(x, lasso, *pair) for pair in zip(subsets, paths, strict=True)) < 1e-3
