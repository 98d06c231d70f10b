from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import nnls

from shrinklab.opencl import Device, Pacer
from shrinklab.solvers import batches
from shrinklab.solvers.lasso import GramLasso, Lasso
from shrinklab.solvers.settings import ScaleError, Settings, complete
from tests.solvers.references import proximal_gradient, relative_gaps, sparse_problem, violation


def solve(device, matrix, y, thresholds, start=None, **settings):
    return complete(Lasso(device, matrix).solve(y, thresholds, Settings(**settings), start))


@pytest.mark.kernels
def test_small_problem_through_every_kernel(device):
    matrix, y, codes = sparse_problem(0, 5, 7, 4, density=0.5)
    work = Lasso(device, matrix).solve(y, 0.1, Settings("fista", 0, 1, step=0.1), watched=2, truth=codes)
    solution = complete(work)
    np.testing.assert_allclose(solution.codes, proximal_gradient(matrix, y, 0.1, 0.1, 1, True), atol=1e-6)
    np.testing.assert_allclose(solution.gaps, relative_gaps(matrix, y, solution.codes, 0.1), atol=1e-12)


@pytest.mark.parametrize("method", ["ista", "fista"])
@pytest.mark.parametrize(
    ("m", "p", "n", "lam"),
    [
        (20, 31, 70, 0.1),
        (70, 131, 1, 0.1),
        (9, 200, 40, 0.2),
        (40, 129, 67, 1e-4),
        (150, 10, 5, 0.1),
        (1, 1, 1, 1e-3),
    ],
)
def test_fixed_steps_are_the_textbook_iteration(device, method, m, p, n, lam):
    matrix, y, _ = sparse_problem(1, m, p, n)
    step = 1 / np.linalg.norm(matrix, 2) ** 2
    solution = solve(device, matrix, y, lam, method=method, tol=0, iterations=13)
    expected = proximal_gradient(matrix, y, lam, step, 13, method == "fista")
    np.testing.assert_allclose(solution.codes, expected, atol=2e-5)
    np.testing.assert_allclose(solution.gaps, relative_gaps(matrix, y, solution.codes, lam), atol=1e-11)
    assert (solution.steps == 13).all()
    assert (solution.nonzeros == np.count_nonzero(solution.codes, axis=1)).all()


def test_a_batch_that_fills_the_device_agrees_with_a_small_one(device):
    matrix, y, _ = sparse_problem(2, 6, 9, 40 * device.info.compute_units + 3)
    whole, few = (solve(device, matrix, rows, 0.05).codes for rows in (y, y[-3:]))
    np.testing.assert_allclose(whole[-3:], few, atol=1e-6)


@pytest.mark.parametrize("method", ["auto", "ista", "fista"])
@pytest.mark.parametrize("tol", [1e-3, 1e-6, 1e-13])
def test_the_tolerance_is_reached_and_signals_stop_one_by_one(device, method, tol):
    matrix, y, _ = sparse_problem(3, 30, 40, 9)
    solution = solve(device, matrix, y, 0.1, method=method, tol=tol)
    assert relative_gaps(matrix, y, solution.codes, 0.1).max() <= tol + 1e-15
    assert solution.gaps.max() <= tol
    assert len(set(solution.steps)) > 1


@pytest.mark.parametrize("seed", range(24))
def test_optimality_conditions_hold(native_device, seed):
    rng = np.random.default_rng(seed)
    m, p = rng.integers(2, 45, 2)
    matrix, y, _ = sparse_problem(seed, m, p, 3, density=0.4)
    matrix *= 10 ** rng.uniform(-2, 2, p)
    matrix[:, -1] = matrix[:, 0]
    thresholds = 10 ** rng.uniform(-4, -1) * rng.choice(
        [0, 1, 3], p, p=[0.1, 0.6, 0.3] if seed % 3 else [0, 0.5, 0.5]
    )
    positive = bool(seed % 2)
    solution = solve(native_device, matrix, y, thresholds, positive=positive, tol=1e-12)
    assert solution.gaps.max() <= 1e-12
    assert violation(matrix, y, solution.codes, thresholds, positive) < 2e-6
    assert not positive or solution.codes.min() >= 0


@pytest.mark.parametrize("scale", [1e-30, 1e-6, 3.0, 1e25])
def test_results_follow_scaling(native_device, scale):
    matrix, y, _ = sparse_problem(4, 20, 30, 4)
    plain = solve(native_device, matrix, y, 0.05, tol=1e-13).codes
    louder = solve(native_device, matrix, scale * y, scale * 0.05, tol=1e-13).codes
    stronger = solve(native_device, scale * matrix, y, scale * 0.05, tol=1e-13).codes
    np.testing.assert_allclose(louder / scale, plain, atol=1e-7)
    np.testing.assert_allclose(stronger * scale, plain, atol=1e-7)


def test_data_beyond_float64_are_refused(native_device):
    with pytest.raises(ScaleError):
        solve(native_device, np.eye(2), np.full((1, 2), 1e200), 1)


def test_results_follow_permutation_and_duplication(native_device):
    matrix, y, _ = sparse_problem(5, 20, 30, 4)
    order = np.random.default_rng(0).permutation(30)
    plain = solve(native_device, matrix, y, 0.05).codes
    np.testing.assert_allclose(
        solve(native_device, matrix[::-1, order], y[:, ::-1], 0.05).codes, plain[:, order], atol=1e-6
    )
    np.testing.assert_allclose(
        solve(native_device, np.tile(matrix, (2, 1)), np.tile(y, 2), 0.1).codes, plain, atol=1e-6
    )
    twice = solve(native_device, np.tile(matrix, 2), y, 0.05).codes
    np.testing.assert_allclose(twice[:, :30] + twice[:, 30:], plain, atol=1e-6)


@pytest.mark.parametrize("method", ["auto", "ista", "fista"])
def test_no_penalty_under_positivity_is_non_negative_least_squares(native_device, method):
    matrix, y, _ = sparse_problem(6, 25, 8, 3, density=1)
    solution = solve(native_device, matrix, y, 0, method=method, positive=True)
    np.testing.assert_allclose(solution.codes, [nnls(matrix, row)[0] for row in y], atol=1e-6)
    assert solution.gaps.max() <= 1e-10


def test_float32_hands_over_as_soon_as_it_stands_still(native_device):
    matrix, y, _ = sparse_problem(0, 40, 60, 200)
    assert solve(native_device, matrix, y, 1.5).steps.max() < 100


def test_a_warm_start_saves_steps(native_device):
    matrix, y, _ = sparse_problem(7, 40, 60, 5)
    cold = solve(native_device, matrix, y, 0.01, tol=1e-8)
    assert solve(native_device, matrix, y, 0.01, cold.codes, tol=1e-8).steps.max() < cold.steps.min() / 4


@pytest.mark.parametrize("method", ["auto", "fista"])
def test_neither_batches_nor_stretches_change_the_result(native_device, monkeypatch, method):
    matrix, y, _ = sparse_problem(8, 20, 30, 11)
    whole = solve(native_device, matrix, y, 0.05, method=method, tol=1e-7)
    monkeypatch.setattr(batches, "largest_batch", lambda *_: 4)
    monkeypatch.setattr("shrinklab.solvers.stages.Pacer", lambda first: Pacer(1, seconds=0))
    np.testing.assert_array_equal(
        solve(native_device, matrix, y, 0.05, method=method, tol=1e-7).codes, whole.codes
    )


def test_the_history_holds_each_recorded_step(device):
    matrix, y, codes = sparse_problem(9, 20, 30, 6)
    history = complete(
        Lasso(device, matrix).solve(y, 0.1, Settings("ista", 0, 71, 0.1), watched=4, truth=codes)
    ).history
    assert list(history.steps[:3]) == [0, 1, 2] and list(history.steps[-3:]) == [64, 68, 71]
    for slot in (0, 5, 40, -1):
        x = proximal_gradient(matrix, y[:4], 0.1, 0.1, history.steps[slot], False)
        assert history.error[slot] == pytest.approx(((x - codes[:4]) ** 2).sum(), rel=1e-4)
        objective = ((y[:4] - x @ matrix.T) ** 2).sum() / 2 + 0.1 * np.abs(x).sum()
        assert history.objective[slot] == pytest.approx(objective, rel=1e-4)


def test_a_stopped_solve_reports_the_gap_that_it_reached(native_device, monkeypatch):
    matrix, y, _ = sparse_problem(10, 20, 30, 8)
    monkeypatch.setattr(batches, "largest_batch", lambda *_: 4)
    monkeypatch.setattr("shrinklab.solvers.stages.Pacer", lambda first: Pacer(3, seconds=0))
    work = Lasso(native_device, matrix).solve(y, 0.01, Settings())
    next(work).stop()
    solution = complete(work)
    assert list(solution.steps) == [3] * 4 + [0] * 4
    np.testing.assert_allclose(solution.gaps, relative_gaps(matrix, y, solution.codes, 0.01))


def test_a_device_without_float64_reaches_a_tight_tolerance_on_the_host(native_device):
    narrow = Device(replace(native_device.info, float64=False))
    matrix, y, _ = sparse_problem(11, 20, 30, 4)
    solution = solve(narrow, matrix, y, 0.05, tol=1e-13)
    assert relative_gaps(matrix, y, solution.codes, 0.05).max() < 1e-13


@pytest.mark.parametrize("m", [40, 12])
def test_the_gram_form_solves_the_same_problem(native_device, m):
    matrix, y, _ = sparse_problem(12, m, 20, 6)
    solution = complete(GramLasso(native_device, matrix.T @ matrix).solve(y @ matrix, 0.05, Settings()))
    assert violation(matrix, y, solution.codes, 0.05) < 1e-6
