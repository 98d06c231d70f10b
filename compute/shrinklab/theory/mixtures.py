"""Classes given by their means and covariances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shrinklab.theory.scores import Scores, square_root
from shrinklab.theory.steps import Array


@dataclass(frozen=True, eq=False)
class Mixture:
    means: Array
    """k x p."""
    covariances: Array
    """k x p if diagonal, else k x p x p."""

    @property
    def is_diagonal(self) -> bool:
        return self.covariances.ndim == 2

    @property
    def variances(self) -> Array:
        return self.covariances if self.is_diagonal else np.einsum("kjj->kj", self.covariances)

    def spread_of(self, weights: Array) -> Array:
        """k x ... x p: each class's covariance times the vectors `weights`."""
        flat = weights.reshape(-1, weights.shape[-1])
        product = flat * self.covariances[:, None] if self.is_diagonal else flat @ self.covariances
        return np.asarray(product.reshape(-1, *weights.shape))

    def scores(self, weights: Array, intercepts: Array) -> Scores:
        """The scores of the classifiers with `weights` (... x T x p) and `intercepts` (... x T)."""
        mean = self.means @ weights.mT + intercepts[..., None, :]
        return Scores(mean, np.moveaxis(self.spread_of(weights) @ weights.mT, 0, -3))

    def noise(self, label: int, count: int, rng: np.random.Generator) -> Array:
        """`count` centred Gaussian rows with the covariance of class `label`."""
        normal = rng.standard_normal((count, self.means.shape[1]))
        return np.asarray(normal * self._roots[label] if self.is_diagonal else normal @ self._roots[label])

    def draw(self, sizes: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """A training set: its rows and their classes."""
        rows = [self.means[label] + self.noise(label, size, rng) for label, size in enumerate(sizes)]
        return np.concatenate(rows), np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def _roots(self) -> Array:
        spreads = np.sqrt(self.variances)
        if self.is_diagonal:
            return np.asarray(spreads)
        # At unit diagonal, features on very different scales do not drown each other in rounding.
        units = np.where(spreads > 0, spreads, 1)
        return square_root(self.covariances / units[:, None] / units[:, :, None]) * spreads[:, None]


@dataclass(frozen=True, eq=False)
class FactorMixture:
    """Classes that share the covariance diag(`specific`) + `factors` `factors`', which is never formed."""

    means: Array
    """k x p."""
    specific: Array
    factors: Array
    """p x r."""
