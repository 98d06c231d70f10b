import numpy as np
import pytest
import pywt

from shrinklab.solvers.bases import Basis
from shrinklab.solvers.norms import spectral_norm


@pytest.mark.parametrize("kind", ["identity", "dct", "wavelet"])
@pytest.mark.parametrize("shape", [(1,), (2,), (37,), (1, 33), (9, 21), (5, 6, 3)])
def test_any_signal_of_any_size_is_represented_exactly(kind, shape):
    basis = Basis(kind, shape)
    atoms = basis.atoms()
    np.testing.assert_allclose(atoms @ atoms.T, np.eye(len(atoms)), atol=1e-10)
    np.testing.assert_allclose(basis.synthesise(np.eye(atoms.shape[1])), atoms.T, atol=1e-10)
    assert basis.orthonormal == (atoms.shape[0] == atoms.shape[1])


def test_even_sizes_give_the_usual_periodic_wavelets():
    picture = np.random.default_rng(0).random((64, 64))
    expected, _ = pywt.coeffs_to_array(pywt.wavedec2(picture, "sym4", "periodization", level=3))
    np.testing.assert_allclose(
        Basis("wavelet", (64, 64)).analyse(picture[None])[0], expected.ravel(), atol=1e-12
    )


@pytest.mark.parametrize("kind", ["dct", "wavelet"])
@pytest.mark.parametrize("shape", [(64,), (37,), (500,), (28, 28), (17, 21, 3)])
def test_an_offset_is_not_penalised(kind, shape):
    basis = Basis(kind, shape)
    free = basis.synthesise(np.eye(np.prod(basis.padded))[basis.penalty_weights() == 0]).T
    np.testing.assert_allclose(free @ np.linalg.lstsq(free, np.ones(len(free)))[0], 1)


def test_few_measurements_are_not_spent_on_the_coarse_band():
    basis = Basis("wavelet", (28, 28))
    assert [(each.penalty_weights() == 0).sum() for each in (basis, basis.suited_to(200))] == [196, 4]


@pytest.mark.parametrize("shape", [(3, 7), (300, 210)])
def test_spectral_norm(shape):
    matrix = np.random.default_rng(0).standard_normal(shape)
    assert spectral_norm(matrix) == pytest.approx(np.linalg.norm(matrix, 2), rel=1e-9)
