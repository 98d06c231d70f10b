"""The losses of the ridge-penalised estimators: their derivatives, and their response to Gaussian scores.

Scores and targets are ... x T. Adding a row to the training set moves its score from z to u, which solves
u = z + D xi with the pull xi = -dL/du.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import expit, ndtr

from shrinklab.theory.scores import Scores, coding, density
from shrinklab.theory.steps import Array


@dataclass(frozen=True, eq=False)
class Response:
    """Averages of the pull over each class's scores, problems x k x T (x T)."""

    pull: Array
    square: Array
    """E xi xi'."""
    slope: Array
    """-E dxi/dz."""


class Loss(Protocol):
    def targets(self, k: int) -> Array:
        """k x T."""

    def value(self, targets: Array, scores: Array) -> Array:
        """Summed over the last axis."""

    def gradient(self, targets: Array, scores: Array) -> Array: ...

    def curvature(self, targets: Array, scores: Array) -> tuple[Array, bool]:
        """d, and whether the second derivative is diag(d) - d d' rather than diag(d)."""

    def response(self, scores: Scores, leverage: Array) -> Response:
        """`leverage` is D, problems x k x T x T."""


def normal_nodes(count: int) -> tuple[Array, Array]:
    """Equally spaced nodes and their weights, for averages over a standard normal."""
    nodes = np.linspace(-8, 8, count)
    return nodes, density(nodes) / density(nodes).sum()


def clipped_moments(mean: Array, spread: Array, low: Array, high: Array) -> tuple[Array, Array, Array]:
    """The first two moments of clip(r, low, high) for r ~ N(mean, spread^2), and P(low < r < high)."""
    # No mass lies 40 deviations out, and infinite limits would give 0 * inf.
    below, above = (((limit - mean) / spread).clip(-40, 40) for limit in (low, high))
    low, high = (np.where(np.isfinite(limit), limit, 0) for limit in (low, high))
    under, over = ndtr(below), ndtr(-above)
    inside = np.where(below > 0, ndtr(-below) - over, ndtr(above) - under)
    tilt = spread * (density(below) - density(above))
    ends = spread**2 * (below * density(below) - above * density(above))
    first = low * under + high * over + mean * inside + tilt
    second = low**2 * under + high**2 * over + (mean**2 + spread**2) * inside + 2 * mean * tilt + ends
    return first, second, inside


class Separable(Loss):
    """A loss that treats each score apart: two classes, or each class against the rest."""

    def targets(self, k: int) -> Array:
        return coding(k)

    @abstractmethod
    def pull(self, targets: Array, scores: Array, leverage: Array) -> Array: ...

    @abstractmethod
    def averages(self, targets: Array, mean: Array, spread: Array, leverage: Array) -> tuple[Array, ...]:
        """E xi, E xi^2 and -E dxi/dz for each score."""

    def response(self, scores: Scores, leverage: Array) -> Response:
        k, count = scores.mean.shape[-2:]
        own = np.einsum("...tt->...t", leverage)
        pull, square, slope = self.averages(coding(k), scores.mean, scores.spread + 1e-100, own)
        # Between two scores only the linear part of the pull is counted, which is exact for squares.
        between = _outer(pull) + _outer(slope) * scores.covariance
        identity = np.eye(count)
        squares = between + identity * (square - np.einsum("...tt->...t", between)).clip(0)[..., None]
        return Response(pull, squares, identity * slope[..., None])


@dataclass(frozen=True)
class Huber(Separable):
    """Half the squared residual up to `corner`, linear beyond. With no corner it is the square loss."""

    corner: float = np.inf

    def limits(self, targets: Array) -> tuple[Array, Array]:
        """The least and the greatest pull."""
        return np.array(-self.corner), np.array(self.corner)

    def value(self, targets: Array, scores: Array) -> Array:
        slope = self.gradient(targets, scores)
        return np.asarray((slope * (scores - targets - slope / 2)).sum(axis=-1))

    def gradient(self, targets: Array, scores: Array) -> Array:
        return np.asarray(-np.clip(targets - scores, *self.limits(targets)))

    def curvature(self, targets: Array, scores: Array) -> tuple[Array, bool]:
        low, high = self.limits(targets)
        return ((targets - scores >= low) & (targets - scores <= high)).astype(scores.dtype), False

    def pull(self, targets: Array, scores: Array, leverage: Array) -> Array:
        return np.asarray(np.clip((targets - scores) / (1 + leverage), *self.limits(targets)))

    def averages(self, targets: Array, mean: Array, spread: Array, leverage: Array) -> tuple[Array, ...]:
        give = 1 + leverage
        first, second, inside = clipped_moments((targets - mean) / give, spread / give, *self.limits(targets))
        return first, second, inside / give


class SquaredHinge(Huber):
    """max(0, 1 - yu)^2 / 2: the square loss, pulling only towards the target's side."""

    def limits(self, targets: Array) -> tuple[Array, Array]:
        return np.where(targets > 0, 0, -np.inf), np.where(targets > 0, np.inf, 0)


class Logistic(Separable):
    """log(1 + exp(-yu))."""

    def value(self, targets: Array, scores: Array) -> Array:
        margin = targets * scores
        return np.asarray((np.log1p(np.exp(-np.abs(margin))) - margin.clip(max=0)).sum(axis=-1))

    def gradient(self, targets: Array, scores: Array) -> Array:
        return np.asarray(-targets * expit(-targets * scores))

    def curvature(self, targets: Array, scores: Array) -> tuple[Array, bool]:
        wrong = expit(-targets * scores)
        return wrong * (1 - wrong), False

    def pull(self, targets: Array, scores: Array, leverage: Array) -> Array:
        before = targets * scores
        # The equation bends one way on each side of 0, so from here Newton's method is monotone.
        margin = np.clip(0, before, before + leverage)
        for _ in range(100):
            wrong = 1 / (1 + np.exp(margin.clip(max=300)))
            step = (margin - before - leverage * wrong) / (1 + leverage * wrong * (1 - wrong))
            margin -= step
            if np.abs(step).max() < 1e-4:
                break
        return np.asarray(targets * expit(-margin))

    def averages(self, targets: Array, mean: Array, spread: Array, leverage: Array) -> tuple[Array, ...]:
        nodes, weights = normal_nodes(int(np.clip(8 * spread.max(), 41, 161)))
        own = leverage[..., None]
        pull = self.pull(targets[..., None], mean[..., None] + spread[..., None] * nodes, own)
        curvature = np.abs(pull) * (1 - np.abs(pull))
        return pull @ weights, pull**2 @ weights, (curvature / (1 + own * curvature)) @ weights


def _outer(vectors: Array) -> Array:
    return np.asarray(vectors[..., None] * vectors[..., None, :])
