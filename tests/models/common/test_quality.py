import numpy as np
import pytest

from shrinklab import sdk
from shrinklab.models.common import quality

WAVE = np.sin(np.arange(600) * np.pi / 10).reshape(3, 200)


def test_figures_follow_their_definitions():
    judged = quality.assess(0.9 * WAVE, WAVE)
    assert judged.metrics() == pytest.approx({"nmse_db": -20, "recovery_snr_db": 20, "prdn": 0.1})
    assert (judged.share_below(-19), judged.share_below(-21)) == (1, 0)


def test_an_offset_flatters_the_nmse_but_not_the_verdict():
    judged = quality.assess(np.full_like(WAVE, 10), WAVE + 10)
    assert judged.nmse_db < -20
    assert judged.snr_db == pytest.approx(0, abs=1e-9)
    assert judged.verdict().startswith("No useful recovery") and "flat line" in judged.verdict()


@pytest.mark.parametrize("truth", [np.zeros((2, 3)), np.ones((2, 3)), WAVE])
def test_figures_stay_finite(truth):
    for recovered in (truth, truth + 1):
        assert np.isfinite(list(quality.assess(recovered, truth).metrics().values())).all()


def test_signals_are_drawn_as_stems_curves_or_pictures():
    assert quality.comparison(np.eye(5), np.eye(5))[0].series[0].style == "stems"
    assert quality.comparison(WAVE, WAVE)[0].series[0].style == "line"
    (pictures,) = quality.comparison(WAVE, WAVE, sdk.Dataset("", WAVE, item_shape=(10, 20)))
    assert pictures.images.shape == (6, 10, 20)


def test_windows_are_shown_at_full_length():
    cut = sdk.Cut((1, 600), (64,), (50,))
    rows = cut.pieces(WAVE)
    (chart,) = quality.comparison(rows, rows, sdk.Dataset("", rows, cut=cut))
    np.testing.assert_allclose(chart.series[1].y, WAVE.ravel())
