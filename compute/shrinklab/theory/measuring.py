"""The errors of classifiers that were really trained, on rows that they have not seen."""

from dataclasses import dataclass, field

import numpy as np

from shrinklab.theory.fitting import Classifiers
from shrinklab.theory.scores import coding, decide
from shrinklab.theory.steps import Array

# Scores are kept to show their shape, for which this many numbers are plenty.
_KEPT_SCORES = 2_000_000


@dataclass(eq=False)
class Measured:
    """Collects the held-out scores of many splits with the same training size."""

    codes: Array
    shares: Array
    """The weight of each class in the error."""
    size: float
    lams: Array
    splits: int = 0
    _aucs: list[Array] = field(default_factory=list)
    _kept: list[tuple[Array, Array]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._used: Array = np.zeros((1, 1), np.int32)
        self._tested = np.zeros(len(self.codes))
        self._wrong = np.zeros((len(self.codes), len(self.lams)))

    def add(self, features: Array, rows: Array, fitted: Classifiers) -> None:
        """Tests one split's classifiers on its held-out `rows`."""
        codes, scores = self.codes[rows], fitted.scores(features, rows)
        self._used = self._used + fitted.all_weights(features.shape[1]).any(axis=1)
        self.splits += 1
        self._tested[rows] += 1
        self._wrong[rows] += decide(scores) != codes[:, None]
        if len(np.unique(codes)) == len(self.shares):
            self._aucs.append(_auc(scores, coding(len(self.shares))[codes] > 0))
        if sum(kept.size for _, kept in self._kept) < _KEPT_SCORES:
            self._kept.append((codes, scores.astype(np.float32)))

    @property
    def _members(self) -> Array:
        return np.asarray((self.codes == np.arange(len(self.shares))[:, None]) & (self._tested > 0))

    @property
    def class_errors(self) -> Array:
        """lams x k. Every row counts once, however often it was held out."""
        members, rates = self._members, self._wrong / self._tested.clip(1)[:, None]
        with np.errstate(invalid="ignore"):
            return np.asarray((members @ rates).T / members.sum(axis=1))

    @property
    def errors(self) -> Array:
        return np.asarray(self.class_errors @ self.shares)

    @property
    def aucs(self) -> Array:
        """Averaged over splits, since scores of different fits do not rank against each other."""
        return np.mean(self._aucs, axis=0) if self._aucs else np.full(len(self.lams), np.nan)

    def effective_rows(self, units: Array, place: int) -> float:
        """How many independent rows would measure the error at one lam as precisely as the table does.

        Rows of one unit tend to be right or wrong together, which leaves fewer than there are.
        """
        members = self._members
        weights = (self.shares / members.sum(axis=1).clip(1)) @ members
        rates = self._wrong[:, place] / self._tested.clip(1)
        deviations = weights * (rates - np.nan_to_num(self.class_errors[place])[self.codes])
        together = (np.bincount(units, deviations) ** 2).sum() / max((deviations**2).sum(), 1e-300)
        if not deviations.any():
            together = len(units) / len(np.unique(units))
        return float(1 / (weights**2).sum() / max(together, 1))

    def usage(self, place: int) -> Array:
        """For each feature, the share of the fits at one lam that used it."""
        return np.asarray(self._used[place] / self.splits)

    def scores(self, place: int) -> tuple[Array, Array]:
        """Held-out rows' classes and their scores (rows x T) at one lam."""
        codes = np.concatenate([codes for codes, _ in self._kept])
        return codes, np.concatenate([scores[:, place] for _, scores in self._kept]).astype(np.float64)


def _auc(scores: Array, own: Array) -> Array:
    """Mann and Whitney's statistic for each lam, averaged over the scores; ties count half."""
    total = np.zeros(scores.shape[1])
    for score, members in enumerate(own.T):
        inside, outside = (np.sort(scores[side, :, score].T) for side in (members, ~members))
        for place, (high, low) in enumerate(zip(inside, outside, strict=True)):
            below = low.searchsorted(high, "left") + low.searchsorted(high, "right")
            total[place] += below.mean() / (2 * len(low))
    return np.asarray(total / own.shape[1])
