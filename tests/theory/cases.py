"""Mixtures whose errors are known from simulation."""

import numpy as np

from shrinklab.theory.mixtures import Mixture


def spike(p, count, norm):
    return np.where(np.arange(p) < count, norm / np.sqrt(count), 0.0)


def block(first, last, value, p=200):
    return np.where((np.arange(1, p + 1) >= first) & (np.arange(1, p + 1) <= last), value, 0.0)


def toeplitz(rho, first=1.0, last=1.0, p=200):
    spread = np.sqrt(np.linspace(first, last, p))
    return float(rho) ** np.abs(np.subtract.outer(np.arange(p), np.arange(p))) * np.outer(spread, spread)


def opposite(mean, covariances):
    return Mixture(np.array([-mean, mean]), np.array(covariances))


def split(class_sizes):
    """The shares and the one size that a theory takes."""
    sizes = np.array(class_sizes, float)
    return sizes / sizes.sum(), np.array([sizes.sum()])


# Mixture, class sizes, intercept, and rows of: lam, simulated error, closed form, score means, score spreads.
LASSO = {
    "tall": (
        opposite(spike(100, 10, 1), np.ones((2, 100))),
        (500, 500),
        False,
        [
            (1, 0.1809, 0.1814, -0.499, 0.499, 0.547, 0.547),
            (20, 0.1655, 0.1659, -0.468, 0.468, 0.481, 0.481),
            (150, 0.1682, 0.1692, -0.262, 0.262, 0.273, 0.273),
        ],
    ),
    "wide": (
        opposite(spike(400, 10, 1.5), np.ones((2, 400))),
        (100, 100),
        False,
        [
            (2, 0.1636, 0.1640, -0.625, 0.625, 0.638, 0.638),
            (10, 0.0917, 0.0925, -0.594, 0.594, 0.446, 0.446),
            (60, 0.1251, 0.1308, -0.247, 0.247, 0.215, 0.215),
        ],
    ),
    "unequal": (
        Mixture(
            np.array([np.zeros(200), spike(200, 20, 3)]), np.array([np.ones(200), np.linspace(0.5, 3, 200)])
        ),
        (300, 100),
        True,
        [
            (5, 0.0852, 0.0855, -0.815, 0.349, 0.467, 0.448),
            (20, 0.0626, 0.0627, -0.757, 0.258, 0.364, 0.297),
            (60, 0.1884, 0.1887, -0.623, -0.112, 0.212, 0.167),
        ],
    ),
    "correlated": (
        opposite(spike(200, 20, 2), [toeplitz(0.7), toeplitz(0.3)]),
        (150, 150),
        True,
        [
            (2, 0.2223, np.nan, -0.598, 0.490, 0.727, 0.691),
            (10, 0.1522, np.nan, -0.528, 0.498, 0.577, 0.431),
            (40, 0.1453, np.nan, -0.394, 0.378, 0.435, 0.305),
        ],
    ),
}

CASE_A = Mixture(
    np.array([block(9, 24, -0.3), block(1, 16, 0.4)]), np.array([toeplitz(0.2, 0.5, 2), toeplitz(0.5)])
)
FOUR_CLASSES = Mixture(
    np.array([block(16 * label - 15, 16 * label, 0.6) for label in (1, 2, 3, 4)]),
    np.array([np.eye(200), toeplitz(0.5), toeplitz(0.2, 0.5, 2), toeplitz(-0.4, 2, 1)]),
)
