"""Class moments from a table, shrunk so that sampling noise does not pass for signal."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import null_space
from scipy.sparse.linalg import eigsh

from shrinklab.theory.mixtures import FactorMixture
from shrinklab.theory.steps import Array, Steps

# Multiply-adds between two chances to cancel.
_STRETCH = 1e9


@dataclass(frozen=True, eq=False)
class Estimate:
    mixture: FactorMixture
    centre: Array

    def scaled(self, scale: float) -> FactorMixture:
        """With the class means `scale` times as far apart."""
        return replace(self.mixture, means=self.centre + scale * (self.mixture.means - self.centre))


def class_means(features: Array, codes: Array) -> Array:
    members = codes == np.arange(codes.max() + 1)[:, None]
    return np.asarray(members @ features / members.sum(axis=1, keepdims=True))


def estimate(features: Array, codes: Array, rank: int, rng: np.random.Generator) -> Steps[Estimate]:
    """A pooled Ledoit-Wolf covariance with at most `rank` factors, and empirical-Bayes means.

    Every feature must vary. No matrix is larger than the table.
    """
    sizes, means = np.bincount(codes), class_means(features, codes)
    centre, freedom = sizes @ means / len(codes), len(codes) - len(sizes)
    within = features - means[codes]
    yield 0.0
    variances = np.einsum("ij,ij->j", within, within) / freedom
    # A feature that only restates the label would otherwise have no spread at all.
    spreads = np.sqrt(variances + 1e-4 * means.var(axis=0))
    within /= spreads
    specific, factors = yield from _pooled_factors(within, freedom, rank)

    # Orthonormal contrasts of the means carry independent noise, with the covariance of one row.
    contrasts = null_space(np.sqrt(sizes)[None]).T * np.sqrt(sizes)
    shrunk = []
    for contrast in contrasts @ means / spreads:
        shrunk.append(_shrunk_contrast(contrast, specific, factors, rng))
        yield 1.0
    means = centre + (contrasts / sizes).T @ shrunk * spreads
    return Estimate(FactorMixture(means, specific * spreads**2, factors * spreads[:, None]), centre)


def _pooled_factors(within: Array, freedom: int, rank: int) -> Steps[tuple[Array, Array]]:
    """The shrunk correlation matrix of the centred rows, as a diagonal and its leading factors."""
    n, p = within.shape
    long = within if n >= p else within.T
    side = long.shape[1]
    gram, stride = np.zeros((side, side)), max(64, int(_STRETCH / side**2))
    for first in range(0, len(long), stride):
        gram += long[first : first + stride].T @ long[first : first + stride] / freedom
        yield 0.8 * first / len(long)
    energy = np.vdot(gram, gram)
    noise = ((np.einsum("ij,ij->i", within, within) ** 2).mean() * (n / freedom) ** 2 - energy) / freedom
    kept = 1 - np.clip(noise / max(energy - np.trace(gram) ** 2 / p, 1e-12), 1e-3, 1)

    rank = min(rank, p, max(freedom // 2, 1))
    values, vectors = np.linalg.eigh(gram) if side < 400 else eigsh(gram, rank, v0=np.ones(side))
    values, vectors = values[-rank:].clip(1e-12), vectors[:, -rank:]
    if n < p:
        vectors = long @ vectors / np.sqrt(freedom * values)
    rest = (np.trace(gram) - values.sum()) / max(min(p, freedom) - rank, 1)
    factors = vectors * np.sqrt(kept * (values - max(rest, 0)).clip(1e-12))
    return (1 - (factors**2).sum(axis=1)).clip(1e-3), factors


def _shrunk_contrast(contrast: Array, specific: Array, factors: Array, rng: np.random.Generator) -> Array:
    """Whitened by the nearest symmetric root, a contrast is a signal plus independent unit noise."""
    root = np.sqrt(specific)
    axes, lengths, _ = np.linalg.svd(factors / root[:, None], full_matrices=False)
    stretch = np.sqrt(1 + lengths**2)
    along = axes.T @ (contrast / root)
    across = contrast / root - axes @ along
    left = np.sqrt((1 - (axes**2).sum(axis=1)).clip(1e-3))
    across = left * denoised(across / left, rng)
    return np.asarray(root * (axes @ (stretch * denoised(along / stretch, rng) - axes.T @ across) + across))


def denoised(observed: Array, rng: np.random.Generator) -> Array:
    """Values distributed like the signal in `observed` = signal + N(0, 1), in the order of `observed`.

    The prior is a fitted mixture of centred Gaussians. Posterior means would be too small and too few:
    weak features, which more rows will bring into play, must keep their share. So the sizes are those of
    posterior draws, handed out by rank.
    """
    variances = np.append(0, np.geomspace(0.25, max(2 * (observed**2).max(), 4), 12))
    logs = -0.5 * (observed[:, None] ** 2 / (1 + variances) + np.log1p(variances))
    likelihood = np.exp(logs - logs.max(axis=1, keepdims=True))
    prior = 1 / (1 + variances)
    for _ in range(100):
        prior *= (1 / (likelihood @ prior)) @ likelihood / len(observed)
    posterior = np.cumsum(likelihood * prior, axis=1)
    chosen = (rng.random((16, len(observed), 1)) * posterior[:, -1:] > posterior).sum(axis=2)
    gain = (variances / (1 + variances))[chosen]
    drawn = np.abs(gain * observed + np.sqrt(gain) * rng.standard_normal(gain.shape))
    ranked = np.sqrt((np.sort(drawn, axis=1) ** 2).mean(axis=0))
    return np.asarray(np.sign(observed) * ranked[np.argsort(np.argsort(np.abs(observed)))])
