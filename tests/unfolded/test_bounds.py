from dataclasses import replace

import numpy as np
import pytest

from shrinklab.unfolded import bounds

THESIS = bounds.Limits(n=10_000, m=80, p=120, depth=10, width=120, weights=120**2, lam=0.05)
LEARNED = replace(THESIS, expansion=1.5, step=2.5, lam=0.1, step_range=1, lam_range=0.05)
THEOREMS = (bounds.theorem_2_1, bounds.theorem_2_8, bounds.theorem_2_11)


@pytest.mark.parametrize(
    ("theorem", "limits", "value"),
    [
        *zip(THEOREMS, [THESIS] * 3, (44.4588, 44.2644, 28.1815), strict=True),
        (bounds.theorem_2_11, LEARNED, 36.0095),
    ],
)
def test_known_values(theorem, limits, value):
    assert theorem(limits) == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize("theorem", THEOREMS)
def test_a_bound_meets_the_largest_loss_at_the_n_given_for_it(theorem):
    assert theorem(replace(LEARNED, n=bounds.signals_needed(theorem, LEARNED))) == pytest.approx(2)


@pytest.mark.parametrize("theorem", THEOREMS)
def test_a_deep_expanding_network_has_a_finite_bound(theorem):
    assert theorem(LEARNED) < theorem(replace(LEARNED, depth=500, expansion=50)) < 1e4


def test_the_certificate_covers_the_true_mean_and_is_close_to_it():
    samples = np.random.default_rng(0).beta(1, 9, (200, 2000))
    certificates = np.array([bounds.certificate(losses, 1.0) for losses in samples])
    assert 0.1 < certificates.min() < certificates.max() < 0.12
    assert bounds.certificate(np.array([0.0, 1.0]), 1.0) == pytest.approx(
        0.5 + (np.log(40) / 2) ** 0.5 + 7 * np.log(40) / 3
    )


def test_only_outputs_outside_the_ball_are_clipped():
    losses = bounds.clipped_losses(
        np.array([[6.0, 8.0], [0.0, 1.0], [0.0, 0.0]]), np.array([[3.0, 0.0]] * 3), 5.0
    )
    np.testing.assert_allclose(losses, [4, 10**0.5, 3])
