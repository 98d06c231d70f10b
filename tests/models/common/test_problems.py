import numpy as np
import pytest

from shrinklab import sdk
from shrinklab.models.common.problems import ProblemParams, pose


def posed(inputs=None, **params):
    data = {role: sdk.Dataset(f"{role}.npy", values) for role, values in (inputs or {}).items()}
    return pose(sdk.Job(ProblemParams(**{"n": 50} | params), data, {}, None))


@pytest.mark.parametrize("kind", ["orthogonal", "dct"])
def test_drawn_signals_are_sparse_in_their_dictionary(kind):
    problem = posed(sparse_in=kind)
    assert problem.matrix.shape == (80, 120)
    assert np.linalg.norm(problem.matrix, 2) == pytest.approx(1)
    assert ((np.abs(problem.signals @ problem.dictionary) > 1e-9).sum(axis=1) == 10).all()
    np.testing.assert_allclose(problem.measurements, problem.signals @ problem.matrix.T)


def test_the_seed_alone_decides_the_matrix():
    np.testing.assert_array_equal(posed().matrix, posed(n=7, sparsity=3, snr_db=5).matrix)
    assert not np.allclose(posed().matrix, posed(seed=1).matrix)


def test_noise_has_the_level_asked_for():
    clean, noisy = posed().measurements, posed(snr_db=20).measurements
    assert 10 * np.log10((clean**2).sum() / ((noisy - clean) ** 2).sum()) == pytest.approx(20, abs=0.3)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"matrix": (4, 6), "measurements": (4, 9)}, "must have 4 values.*transpose"),
        ({"matrix": (4, 6), "signals": (2, 5)}, "signals must have 6 values, but signals.npy is 2 x 5"),
        ({"matrix": (4, 6), "signals": (2, 6), "measurements": (3, 4)}, "3 rows but signals.npy has 2"),
        ({"measurements": (3, 4)}, "Add the matrix"),
    ],
)
def test_shapes_that_do_not_fit_are_named(shapes, message):
    with pytest.raises(sdk.InputError, match=message):
        posed({role: np.ones(shape) for role, shape in shapes.items()})


def test_measurements_of_other_signals_are_pointed_out():
    drawn = posed(snr_db=5)
    inputs = {"matrix": drawn.matrix, "signals": drawn.signals}
    assert not posed(inputs | {"measurements": drawn.measurements}).notes
    assert "belong together" in posed(inputs | {"measurements": drawn.measurements[:, ::-1]}).notes[0]


def test_impossible_problems_are_refused():
    with pytest.raises(sdk.InputError, match="cannot have 10 non-zeros among 5"):
        posed(p=5)
    with pytest.raises(sdk.InputError, match="GB of memory"):
        posed(p=10**7)
