import numpy as np
import pytest
from scipy import fft, ndimage

from shrinklab.solvers.bases import Basis
from shrinklab.solvers.pictures.canvas import Canvas
from shrinklab.solvers.pictures.operators import Operator

KINDS = ["missing-pixels", "blur", "fourier", "cosines"]


def noise(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape)


@pytest.mark.parametrize("shape", [(37, 150), (64, 32), (1, 45), (19, 1), (2, 3)])
@pytest.mark.parametrize("wavelet", ["sym4", "haar"])
def test_wavelets_on_the_device_are_those_of_pywavelets(device, shape, wavelet):
    basis, planes = Basis("wavelet", shape, wavelet), noise(1, *shape)
    canvas = Canvas(device, np.float32, basis, Operator("missing-pixels"))
    codes = canvas.map(basis.pad(planes), canvas.analyse)
    np.testing.assert_allclose(codes.reshape(1, -1), basis.analyse(planes), atol=1e-5)
    np.testing.assert_allclose(canvas.map(codes, canvas.synthesise), basis.pad(planes), atol=1e-5)


@pytest.mark.parametrize("shape", [(21, 34), (3, 2)])
def test_operators_are_those_of_scipy(device, shape):
    planes = noise(1, *shape)
    spectrum = np.fft.fft2(planes, norm="ortho")
    expected = {
        "blur": ndimage.gaussian_filter(planes, (0, 1.5, 1.5)),
        "cosines": fft.dctn(planes, axes=(1, 2), norm="ortho"),
        "fourier": spectrum.real - spectrum.imag,
    }
    for kind, values in expected.items():
        canvas = Canvas(device, np.float32, Basis("identity", shape), Operator(kind, 1.5))
        np.testing.assert_allclose(canvas.map(planes, canvas.forward), values, atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("basis", ["identity", "dct", "wavelet"])
def test_each_operator_has_its_adjoint(device, kind, basis):
    basis = Basis(basis, (35, 18))
    canvas = Canvas(device, np.float32, basis, Operator(kind))
    x, y = noise(*canvas.shape), basis.pad(noise(1, 35, 18)[:, ::-1])
    left, right = np.vdot(canvas.map(x, canvas.forward), y), np.vdot(x, canvas.map(y, canvas.adjoint))
    assert left == pytest.approx(right, abs=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_sampling_keeps_the_count_and_a_transform_keeps_its_low_frequencies(kind):
    kept = Operator(kind).sample((41, 50), 500, np.random.default_rng(0))
    assert kept.sum() == 500
    assert kept[:3, :3].all() == (kind in ("fourier", "cosines"))
    if kind == "fourier":
        assert (kept != np.roll(kept[::-1, ::-1], 1, axis=(0, 1))).sum() <= 2
