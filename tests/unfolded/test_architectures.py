from dataclasses import replace

import numpy as np
import pytest

from shrinklab.solvers.settings import complete
from shrinklab.unfolded import starts
from shrinklab.unfolded.architectures import Blueprint
from shrinklab.unfolded.frames import Task
from shrinklab.unfolded.learner import Learner
from shrinklab.unfolded.linear import linear_decoder, predict
from shrinklab.unfolded.network import Examples
from shrinklab.unfolded.selection import Selection
from tests.unfolded import reference

PLANS = {
    "orthogonal": {"architecture": "shared", "constraint": "exact"},
    "penalised": {"architecture": "alternating", "constraint": "penalty", "start": "random"},
    "thesis": {"architecture": "shared", "precondition": False, "learn_steps": False, "lam": 0.05},
    "tight frame": {"architecture": "overcomplete", "constraint": "exact"},
    "overcomplete": {"architecture": "overcomplete", "atoms": 41},
    "alternating": {"architecture": "alternating"},
    "untied": {"architecture": "untied"},
    "pattern": {"architecture": "pattern", "pattern": (7, 7, 2)},
    "free": {"architecture": "free", "pattern": (1, 2)},
    "convolutional 1-D": {"architecture": "convolutional", "filter_size": 5, "filters": 7},
    "convolutional 2-D": {"architecture": "convolutional", "filter_size": 3, "stride": 2},
    "pooled": {"architecture": "pooled"},
    "coupled": {"architecture": "coupled"},
    "alista": {"architecture": "alista"},
    "oblique": {"architecture": "oblique"},
}


def sparse_examples(rng, matrix, n):
    signals = rng.standard_normal((n, matrix.shape[1])) * (rng.random((n, matrix.shape[1])) < 0.2)
    return Examples(signals @ matrix.T, signals)


def untrained(device, name, rng):
    matrix = rng.standard_normal((13, 20)) / 8
    task = Task(sparse_examples(rng, matrix, 60), matrix, (4, 5) if "2-D" in name else (20,))
    selection = Selection(device, Blueprint(depth=4, **PLANS[name]), task, sparse_examples(rng, matrix, 8), 0)
    design = complete(selection.choose(lambda: True))
    return design, design.frame.examples(sparse_examples(rng, matrix, 21))


@pytest.mark.parametrize("name", PLANS)
def test_gradient_matches_float64_differences(device, devices, name):
    rng = np.random.default_rng(5)
    design, examples = untrained(devices["cpu"], name, rng)
    trainable = design.trainable
    # Blocks start equal, which would hide a gradient that went to the wrong one.
    for part, values in reference.parts(trainable).items():
        trainable = reference.moved(trainable, part, 0.03 * rng.standard_normal(values.shape))
    trainable = trainable.settled()
    learner = Learner(device, trainable, examples.measurements, examples.targets, len(examples), True)
    learner.differentiate(0)
    assert all(np.any(slope) for slope in reference.parts(learner.gradient()).values())
    reference.assert_gradient(
        learner.gradient(), trainable, examples.measurements.astype(float), examples.targets
    )


@pytest.mark.parametrize(
    "name", ["orthogonal", "tight frame", "untied", "convolutional 2-D", "pooled", "coupled"]
)
def test_the_device_keeps_blocks_and_decoder_in_step_with_the_weights(device, devices, name):
    design, examples = untrained(devices["cpu"], name, np.random.default_rng(6))
    learner = Learner(device, design.trainable, examples.measurements, examples.targets, len(examples), True)
    for _ in range(3):
        learner.differentiate(0)
        learner.update(1e-3, 1e-3, 1e-3)
    learner.take_losses()
    learner.differentiate(0)
    learner.save()
    expected = reference.loss(learner.saved().settled(), examples.measurements, examples.targets)
    assert learner.take_losses() == pytest.approx(expected, rel=2e-3)
    assert expected < reference.loss(design.trainable, examples.measurements, examples.targets)


@pytest.mark.parametrize(
    ("architecture", "blocks", "decoding"),
    [("shared", [0] * 5, 0), ("alternating", [0, 1, 0, 1, 0], 0), ("untied", [0, 1, 2, 3, 4], 5),
     ("pattern", [0, 0, 1, 0, 0], 0), ("pooled", [0, 0, 0, 1, 1], 1)],
)  # fmt: skip
def test_sharing(architecture, blocks, decoding):
    assert Blueprint(architecture, 5, pattern=(7, 7, 2)).sharing() == (blocks, decoding)


def test_filters_are_placed_like_a_circular_convolution():
    from scipy.ndimage import convolve

    rng = np.random.default_rng(0)
    kernel, code = rng.standard_normal((3, 3)), rng.standard_normal((3, 4))
    spread = np.zeros((6, 8))
    spread[::2, ::2] = code
    placed = np.einsum("t,k,tkp->p", kernel.ravel(), code.ravel(), starts.shifts((6, 8), (3, 3), 2))
    np.testing.assert_allclose(
        placed.reshape(6, 8), convolve(spread, kernel, mode="wrap", origin=-1), atol=1e-12
    )


def test_alista_uses_the_analytic_weights(native_device):
    design, _ = untrained(native_device, "alista", np.random.default_rng(0))
    analysis, synthesis = design.trainable.network.blocks
    columns = np.linalg.solve(synthesis.T @ synthesis, synthesis.T)
    np.testing.assert_allclose(analysis, (columns / np.sum(columns * synthesis.T, axis=0)).T, atol=1e-9)


def test_changing_the_linear_decoder_keeps_the_atoms(native_device):
    rng = np.random.default_rng(0)
    design, _ = untrained(native_device, "untied", rng)
    design = replace(design, frame=replace(design.frame, linear=rng.standard_normal((14, 20))))
    changed = design.with_linear(rng.standard_normal((14, 20)))
    np.testing.assert_allclose(
        replace(changed, trainable=changed.trainable.settled()).atoms(), design.atoms(), atol=1e-9
    )


@pytest.mark.parametrize("n", [8, 25, 2000])
def test_the_linear_decoder_is_as_good_as_cross_validated_ridge(n):
    from sklearn.linear_model import RidgeCV

    rng = np.random.default_rng(n)
    matrix = rng.standard_normal((20, 50))
    signals = 30 + np.cumsum(rng.standard_normal((n + 500, 50)), axis=1)
    y = signals @ matrix.T
    ours = predict(linear_decoder(y[:n], signals[:n], matrix), y[n:])
    theirs = RidgeCV(np.logspace(-6, 6, 13)).fit(y[:n], signals[:n]).predict(y[n:])
    assert np.mean((ours - signals[n:]) ** 2) <= 1.01 * np.mean((theirs - signals[n:]) ** 2)
