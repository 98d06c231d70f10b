from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage

from shrinklab import api, sdk
from shrinklab.models.ista import MODEL, reporting
from shrinklab.models.ista.declarations import IstaParams


@pytest.fixture(scope="module")
def picture():
    return api.load("example:camera").values.reshape(512, 512)[100:197, 180:281]


def psnr(recovered, truth):
    return 10 * np.log10(255**2 / np.mean((recovered.reshape(truth.shape) - truth) ** 2))


@pytest.mark.parametrize(
    ("operator", "least"), [("missing-pixels", 26), ("blur", 26), ("fourier", 27), ("cosines", 27)]
)
def test_each_operator_recovers_an_odd_sized_picture(picture, operator, least):
    run = api.run("ista", {"signals": picture}, operator=operator, snr_db=50)
    assert run.metrics["converged"]
    assert run.metrics["psnr_db"] == pytest.approx(psnr(run.arrays["reconstruction"], picture), abs=0.01)
    assert run.metrics["psnr_db"] > least
    assert {"signals", "psnr", "gap"} <= {plot.id for plot in run.plots}


def test_colour_planes_are_recovered_like_grey_ones(picture):
    colour = np.stack([picture, 255 - picture, picture // 2], axis=-1)
    options = {"operator": "missing-pixels", "lam": 3, "method": "fista", "tol": 0, "iterations": 30}
    grey, coloured = (
        api.run("ista", {"signals": each}, **options).arrays["reconstruction"] for each in (picture, colour)
    )
    np.testing.assert_allclose(coloured.reshape(colour.shape)[..., 0], grey, atol=0.01)


def test_holes_may_be_nan_or_a_mask(picture):
    known = np.random.default_rng(0).random(picture.shape) < 0.6
    holes = api.run("ista", {"measurements": np.where(known, picture, np.nan)}, operator="missing-pixels")
    masked = api.run("ista", {"measurements": np.where(known, picture, 255.0), "mask": known})
    np.testing.assert_allclose(holes.arrays["reconstruction"], masked.arrays["reconstruction"], atol=1e-3)
    assert psnr(holes.arrays["reconstruction"], picture) > 27


def test_a_picture_blurred_elsewhere_is_sharpened(picture):
    blurred = ndimage.gaussian_filter(picture.astype(float), 1.5).round()
    run = api.run("ista", {"measurements": blurred}, operator="blur", blur=1.5)
    assert psnr(run.arrays["reconstruction"], picture) > psnr(blurred, picture) + 2


def test_a_piecewise_constant_picture_is_recovered_exactly_from_fourier_samples():
    down, across = np.mgrid[:64, :64]
    shapes = 0.6 * (np.hypot(down - 30, across - 34) < 17) + 0.3 * (abs(across - 16) < 8)
    run = api.run("ista", {"signals": shapes}, operator="fourier", wavelet="haar", keep=0.5)
    assert run.metrics["psnr_db"] > 70


def test_a_long_recording_needs_no_matrix():
    assert api.run("ista", {"signals": 7 + np.sin(np.arange(20_001) / 40)}).metrics["recovery_snr_db"] > 40


def test_the_picture_sharpens_live(picture, native_device, monkeypatch):
    updates = []

    def clock():
        return 0.05 * sum(isinstance(each, sdk.Progress) for each in updates)

    monkeypatch.setattr(reporting, "time", SimpleNamespace(monotonic=clock))
    data = sdk.Dataset("picture", picture.reshape(1, -1), item_shape=picture.shape)
    job = sdk.Job(IstaParams(operator="missing-pixels", lam=3), {"signals": data}, {}, lambda: native_device)
    for update in MODEL.compute(job):
        updates.append(update)
    shown = [
        each.values["psnr_db"]
        for each in updates
        if isinstance(each, sdk.Metrics) and "psnr_db" in each.values
    ]
    assert shown[0] + 5 < shown[-1]


@pytest.mark.parametrize(
    ("inputs", "params", "message"),
    [
        ({}, {}, "needs a picture"),
        ({"signals": np.ones((2, 8, 8))}, {}, "holds 2 pictures"),
        ({"signals": np.ones((8, 8)), "mask": np.ones((8, 7))}, {}, "picture is 8 x 8"),
        ({"signals": np.ones((8, 8)), "mask": np.zeros((8, 8))}, {}, "Every value is missing"),
        ({"signals": np.ones((8, 8)), "measurements": np.ones((8, 7))}, {}, "picture's size"),
        ({"signals": np.ones((8, 8))}, {"m": 65}, "only 64 pixels"),
    ],
)
def test_bad_input_is_named(inputs, params, message):
    with pytest.raises(api.InputError, match=message):
        api.run("ista", inputs, operator="missing-pixels", **params)


def test_a_recovery_that_is_worse_than_its_measurements_says_so():
    texture = api.load(np.random.default_rng(0).random((1, 24, 24)))
    run = api.run("ista", {"signals": texture}, operator="cosines", lam=100)
    assert "no gain" in run.verdict
