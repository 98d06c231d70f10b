"""Choosing lam from held-out losses, and correcting the error for that choice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shrinklab.solvers.paths import Floats, Rows

_DRAWS = 1000
# More units than this are drawn in random blocks, which gives the same spread for less work.
_MOST_BLOCKS = 128


@dataclass(frozen=True, eq=False)
class Curve:
    """The cross-validated error and its standard error at falling lams; NaN where a fit is unfinished."""

    lams: Floats
    errors: Floats
    spreads: Floats

    @property
    def minimum(self) -> int:
        return int(self.choose("minimum", self.errors))

    @property
    def one_se(self) -> int:
        return int(self.choose("one-se", self.errors))

    def choose(self, rule: str, errors: Floats) -> Rows:
        """The point that `rule` picks along the last axis of `errors`. Ties go to the largest lam."""
        errors = np.where(np.isnan(self.errors), np.inf, errors)
        allowance = self.spreads[errors.argmin(axis=-1)] if rule == "one-se" else 0
        # Equal error rates differ in the last digit when summed in another order.
        limit = errors.min(axis=-1) * (1 + 1e-12) + allowance
        return np.asarray(np.argmax(errors <= np.asarray(limit)[..., None], axis=-1))


def error_curve(
    lams: Floats, losses: Floats, weights: Floats, folds: Sequence[Rows], finished: np.ndarray
) -> Curve:
    """`losses` is rows x lams. The standard error comes from the spread between folds."""
    shares = np.array([weights[held].sum() for held in folds])
    by_fold = np.array([weights[held] @ losses[held] for held in folds]) / shares[:, None]
    shares /= shares.sum()
    errors = shares @ by_fold
    # Squaring a squared error could overflow.
    size = np.maximum(by_fold.max(axis=0), np.finfo(float).tiny)
    spreads = size * np.sqrt(shares @ ((by_fold - errors) / size) ** 2 / max(len(folds) - 1, 1))
    return Curve(lams, np.where(finished, errors, np.nan), np.where(finished, spreads, np.nan))


class Bootstrap:
    """Repeats the choice of lam on resampled units, and judges each choice on the units left out.

    This is the bias correction of Tsamardinos, Greasidou and Borboudakis: no model is fitted again.
    """

    def __init__(
        self, curve: Curve, rule: str, losses: Floats, weights: Floats, units: Rows, rng: np.random.Generator
    ) -> None:
        count = min(int(units.max()) + 1, _MOST_BLOCKS)
        blocks = (rng.permutation(units.max() + 1) % count)[units]
        self._order = np.argsort(blocks, kind="stable")
        self._starts = np.searchsorted(blocks[self._order], np.arange(count))
        drawn = rng.integers(count, size=(_DRAWS, count)) + count * np.arange(_DRAWS)[:, None]
        times = np.bincount(drawn.ravel(), minlength=_DRAWS * count).reshape(_DRAWS, count)
        times = times[~times.all(axis=1)].astype(np.float64)
        sums, totals = self._by_block(losses, weights)
        self._chosen = curve.choose(rule, times @ sums / (times @ totals)[:, None])
        self._left_out = (times == 0).astype(np.float64)
        votes = self._left_out.T @ (self._chosen[:, None] == np.arange(len(curve.lams)))
        self.shares: Floats = (votes / votes.sum(axis=1, keepdims=True))[blocks]
        """Rows x lams: how often each lam is chosen without the row."""

    def estimate(self, losses: Floats, weights: Floats) -> tuple[float, float, float]:
        """The corrected mean loss, and the ends of its 95% interval."""
        mean = float(weights @ np.einsum("il,il->i", self.shares, losses) / weights.sum())
        sums, totals = self._by_block(losses, weights)
        draws = np.einsum("db,db->d", self._left_out, sums.T[self._chosen]) / (self._left_out @ totals)
        low, high = np.quantile(draws, [0.025, 0.975])
        return mean, min(float(low), mean), max(float(high), mean)

    def _by_block(self, losses: Floats, weights: Floats) -> tuple[Floats, Floats]:
        weighted = (losses * weights[:, None])[self._order]
        return np.add.reduceat(weighted, self._starts), np.add.reduceat(weights[self._order], self._starts)
