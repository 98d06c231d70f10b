import numpy as np
import pytest
from scipy import ndimage

from shrinklab.solvers.bases import Basis
from shrinklab.solvers.exact import Exact
from shrinklab.solvers.pictures.operators import Operator
from shrinklab.solvers.pictures.solver import PictureSolve, Scene, refit_picture
from shrinklab.solvers.settings import Settings, complete
from tests.solvers.references import proximal_gradient, violation


def small_scene(kind, shape=(17, 18), basis="wavelet"):
    """A scene, and the same problem as a stored matrix and one row of measurements."""
    rng, basis = np.random.default_rng(0), Basis(basis, shape)
    atoms = basis.atoms().T.reshape(-1, *shape)
    if kind == "blur":
        atoms = ndimage.gaussian_filter(atoms, (0, 0.6, 0.6))
    kept = rng.random(shape) < 0.8
    y = np.where(kept, ndimage.gaussian_filter(rng.random(shape), 1), np.nan)
    scene = Scene(y[None], Operator(kind, 0.6), basis, basis.penalty_weights())
    return scene, atoms[:, kept].T, y[kept][None]


@pytest.mark.kernels
def test_a_tiny_picture_through_every_kernel(device):
    scene, matrix, y = small_scene("blur", (3, 5))
    scene = Scene(scene.measurements, scene.operator, scene.basis, np.ones(24))
    solution = complete(PictureSolve(device, scene, 0.01, Settings("fista", 0, 3)).run())
    np.testing.assert_allclose(solution.codes, proximal_gradient(matrix, y, 0.01, 1, 3, True), atol=1e-6)


@pytest.mark.parametrize("kind", ["missing-pixels", "blur"])
@pytest.mark.parametrize("method", ["ista", "fista"])
def test_steps_and_gap_are_those_of_the_stored_matrix(device, kind, method):
    scene, matrix, y = small_scene(kind, (35, 33))
    thresholds = 0.01 * scene.weights
    solution = complete(PictureSolve(device, scene, 0.01, Settings(method, 0, 9)).run())
    expected = proximal_gradient(matrix, y, thresholds, 1, 9, method == "fista")
    np.testing.assert_allclose(solution.codes, expected, atol=2e-5)
    gaps, objectives = Exact(matrix, thresholds, False).gaps(y, solution.codes)
    np.testing.assert_allclose([solution.gaps, solution.objectives], [gaps, objectives], rtol=1e-5)


@pytest.mark.parametrize(
    ("basis", "positive"), [("wavelet", False), ("dct", False), ("identity", True), ("dct", True)]
)
def test_a_tight_tolerance_is_reached(native_device, basis, positive):
    scene, matrix, y = small_scene("blur", basis=basis)
    solution = complete(
        PictureSolve(native_device, scene, 0.01, Settings(tol=1e-11, positive=positive)).run()
    )
    assert solution.gaps[0] <= 1e-11
    assert violation(matrix, y, solution.codes, 0.01 * scene.weights, positive) < 1e-5


def test_without_a_penalty_the_known_pixels_are_matched(native_device):
    scene, matrix, y = small_scene("missing-pixels")
    solution = complete(PictureSolve(native_device, scene, 0, Settings(tol=1e-8)).run())
    assert solution.gaps[0] <= 1e-8
    np.testing.assert_allclose(solution.codes @ matrix.T, y, atol=1e-4)


def test_a_refit_is_least_squares_on_the_support(native_device):
    scene, matrix, y = small_scene("missing-pixels", basis="dct")
    codes = complete(PictureSolve(native_device, scene, 0.05, Settings(tol=1e-6)).run()).codes
    support = codes[0] != 0
    refitted = complete(refit_picture(native_device, scene, codes))[0]
    np.testing.assert_allclose(refitted[support], np.linalg.lstsq(matrix[:, support], y[0])[0], atol=1e-5)
    assert not refitted[~support].any()
