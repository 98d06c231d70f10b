from dataclasses import replace

import numpy as np
import pytest

from shrinklab.solvers.settings import complete
from shrinklab.unfolded.decoding import Decoder
from shrinklab.unfolded.learner import Learner
from shrinklab.unfolded.network import Expansion, Layer, Network, Trainable
from tests.unfolded import reference


def random_network(rng, m, d, p, depth, threshold=0.3, keep=0, pairs=((0, 0),), **options):
    blocks = [rng.standard_normal((d, m)) / np.sqrt(d)]
    blocks += [blocks[0] + 0.3 * rng.standard_normal((d, m)) / np.sqrt(d) for _ in range(np.max(pairs))]
    return Network(
        tuple(blocks),
        tuple(Layer(*pairs[index % len(pairs)], keep=keep * index) for index in range(depth)),
        rng.uniform(0.3, 0.6, depth),
        threshold * np.sqrt(m / d) * rng.uniform(0.5, 1, depth),
        rng.uniform(-0.2, 0.4, depth),
        rng.standard_normal((d, p)),
        **options,
    )


def check_forward(device, rng, net, n):
    net = replace(
        net, whitening=np.eye(net.m) + 0.05 * rng.standard_normal((net.m, net.m)),
        linear=rng.standard_normal((net.m + 1, net.p)),
    )  # fmt: skip
    y = rng.standard_normal((n, net.m))
    np.testing.assert_allclose(complete(Decoder(device, net).run(y)), reference.forward(net, y), atol=2e-4)


def check_gradient(device, rng, trainable, n, squared=True):
    y, x = rng.standard_normal((n, trainable.network.m)), rng.standard_normal((n, trainable.network.p))
    learner = Learner(device, trainable, y, x, n, squared)
    learner.differentiate(0)
    plain = replace(trainable, expansion=None)
    assert learner.take_losses() == pytest.approx(reference.loss(plain, y, x, squared), rel=1e-4)
    reference.assert_gradient(learner.gradient(), trainable, y, x, squared)
    return learner


@pytest.mark.kernels
def test_every_kernel_on_a_small_network(device):
    rng = np.random.default_rng(0)
    net = random_network(rng, 5, 7, 6, 2, keep=2, adaptive=True)
    check_forward(device, rng, net, 3)
    weights = (rng.standard_normal((7, 6)) / 3,)
    expansion = Expansion(weights, rng.standard_normal((6, 1, 5)) / 2, np.eye(6)[:, None], 0, "penalty", 0.1)
    net = replace(net, blocks=expansion.blocks(), decoder=expansion.decoder())
    learner = check_gradient(device, rng, Trainable(net, momenta=True, expansion=expansion), 3)
    slope = learner.gradient().matrices[0]
    learner.update(0.01, 0.01, 0.01)
    learner.save()
    np.testing.assert_allclose(learner.saved().matrices[0], weights[0] - 0.01 * np.sign(slope), atol=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_odd_sizes_sparse_and_dense_codes_and_every_option(device, seed):
    rng = np.random.default_rng(seed)
    m, d, p = rng.integers(1, 130), rng.integers(12, 210), rng.integers(1, 150)
    pairs = [((0, 0),), ((1, 0),), ((0, 0), (1, 1)), ((2, 0), (2, 1))][seed % 4]
    net = random_network(
        rng, m, max(d, m), p, 1 + seed % 5, [0.02, 0.4, 1.0][seed % 3], seed % 2 * 2, pairs,
        adaptive=bool(rng.integers(2)), positive=bool(rng.integers(2)),
    )  # fmt: skip
    check_forward(device, rng, net, rng.integers(1, 300))
    trainable = Trainable(net, momenta=True, blocks=np.max(pairs) + 1, decoder=True)
    check_gradient(device, rng, trainable, rng.integers(1, 90), squared=seed % 3 != 1)


def test_updates_follow_adam_on_the_logarithm_of_the_loss(device):
    rng = np.random.default_rng(1)
    trainable = Trainable(random_network(rng, 9, 20, 11, 3), blocks=1, decoder=True)
    y, x = rng.standard_normal((40, 9)), rng.standard_normal((40, 11))
    learner = Learner(device, trainable, y, x, 16, True)
    expected, mean, square = trainable.network.blocks[0], 0, 0
    for step in (1, 2, 3):
        learner.differentiate(step - 1)
        slope = learner.gradient().matrices[0] / learner.take_losses()
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        expected = expected - 0.003 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        learner.update(0.01, 0.003, 0.02)
    learner.save()
    np.testing.assert_allclose(learner.saved().matrices[0], expected, atol=1e-5)
