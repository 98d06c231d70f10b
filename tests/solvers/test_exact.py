import numpy as np
import pytest

from shrinklab.solvers.exact import Exact
from tests.solvers.references import proximal_gradient, sparse_problem, violation


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_the_finish_reaches_the_optimum_and_the_gap_bounds_the_distance(seed, positive):
    matrix, y, _ = sparse_problem(seed, 12, 20, 1, density=0.5)
    thresholds = np.where(np.arange(20) < seed, 0, 0.01)
    exact = Exact(matrix, thresholds, positive)
    rough = proximal_gradient(matrix, y, thresholds, 0.1, 5 * seed, False, positive)
    x = rough.copy()
    list(exact.finish(y[0], x[0]))
    assert violation(matrix, y, x, thresholds, positive) < 1e-10
    (gap, final), (objective, best) = exact.gaps(np.tile(y, (2, 1)), np.vstack([rough, x]))
    assert final < 1e-12
    assert gap * (y**2).sum() / 2 >= objective - best > 0


def test_at_the_largest_useful_lam_only_unpenalised_coefficients_remain():
    matrix, y, _ = sparse_problem(0, 12, 8, 1, density=1)
    weights = np.array([0, 0, 1, 2, 1, 1, 3, 1.0])
    lam = Exact(matrix, weights, False).largest_useful_factor(y)
    for factor, count in ((1.001, 2), (0.999, 3)):
        x = np.zeros(8)
        list(Exact(matrix, factor * lam * weights, False).finish(y[0], x))
        assert np.count_nonzero(x) == count
