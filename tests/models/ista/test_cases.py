"""Small inputs on which solvers have failed, for every method and for sparse storage."""

import numpy as np
import pytest
from scipy import sparse

from shrinklab import api

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["auto", "ista", "fista", "sparse"])
def run(request):
    def run(matrix, y, weights=None, **params):
        stored = sparse.csr_array if request.param == "sparse" else np.asarray
        inputs = {
            "matrix": stored(np.array(matrix)),
            "measurements": stored(np.array([y])),
            "penalty_weights": weights,
        }
        result = api.run("ista", inputs, **{"method": request.param.replace("sparse", "auto")} | params)
        assert result.metrics["converged"] == (result.metrics["gap"] <= params.get("tol", 1e-10))
        return result

    return run


def codes(result):
    return pytest.approx(result.arrays["reconstruction"][0], abs=1e-6)


ROTATION = np.array([[0.6, 0.8], [-0.8, 0.6]])


@pytest.mark.parametrize(
    ("matrix", "y", "options", "answer"),
    [
        (np.eye(3), [3, -1, 0.5], {"lam": 1}, [2, 0, 0]),
        ([[1, 0], [0, 1], [1, 1]], [1, 2, 4], {"lam": 0}, [4 / 3, 7 / 3]),
        (np.eye(2), [-5, 1], {"lam": 0.5, "positive": True}, [0, 0.5]),
        (np.eye(2), [3, 1], {"lam": 2, "weights": np.array([0, 1])}, [3, 0]),
        (np.diag([1, 0]), [3, 1], {"lam": 1}, [2, 0]),
        (np.diag([1, 0]), [3, 1], {"lam": 0}, [3, 0]),
        (np.diag([1, 0.5]), [2, 2], {"lam": 0.5, "tol": 1e-14}, [1.5, 2]),
        (np.eye(3), [0, 4, -3], {"lam": 0}, [0, 4, -3]),
        (ROTATION, ROTATION @ [2, 2], {"lam": 1}, [1, 1]),
        (np.eye(3), [1, 1, 1], {"lam": 1, "basis": "dct"}, [1, 1, 1]),
    ],
    ids=[
        "status", "no penalty", "positive", "unpenalised", "zero column", "zero column unpenalised", "limit",
        "zero threshold", "ties", "constant",
    ],
)  # fmt: skip
def test_known_answers(run, matrix, y, options, answer):
    result = run(matrix, y, **options)
    assert codes(result) == answer
    assert result.metrics["converged"]


@pytest.mark.parametrize("lam", [None, 0, 1])
def test_nothing_to_fit(run, lam):
    result = run([[1, 2, 3], [4, 5, 6]], [0, 0], lam=lam)
    assert codes(result) == [0, 0, 0]
    assert result.metrics["converged"] and result.metrics["iterations"] == 0


def test_status_agrees_with_the_gap_at_the_iteration_limit(run):
    late = run([[1, 0.9], [0, 0.3]], [2, 2], lam=0.1, iterations=2)
    assert not late.metrics["converged"] and late.metrics["iterations"] == 2
    assert any("Not converged" in note for note in late.notes)
    assert run(np.eye(3), [3, -1, 0.5], lam=1, iterations=1, method="ista").metrics["converged"]


def test_lam_max_under_positivity(run):
    assert run(np.eye(2), [-5, 1], lam=0.5, positive=True).metrics["lam_max"] == 1


def test_duplicated_columns_share_the_fit(run):
    result = run([[1, 1], [0, 0]], [2, 1], lam=1)
    assert result.arrays["reconstruction"].sum() == pytest.approx(1)
    assert result.metrics["objective"] == pytest.approx(2)


@pytest.mark.parametrize("device", ["cpu-layout", "gpu-layout"])
@pytest.mark.parametrize(("steps", "second"), [(1, 0.5), (2, 0.875), (3, 1.235493), (4, 1.543972)])
def test_fista_recurrence_leaves_no_stale_iterate(device, steps, second):
    inputs = {"matrix": np.diag([1, 0.5]), "measurements": np.array([2, 2])}
    result = api.run("ista", inputs, device=device, lam=0.5, step=1, method="fista", tol=0, iterations=steps)
    assert codes(result) == [1.5, second]


def test_integer_input_does_not_overflow(run):
    result = run(np.diag([200, 250]).astype(np.uint8), np.array([200, 250], np.uint8), lam=0)
    assert codes(result) == [1, 1]
