"""Scaling the distance between estimated class means until the theory agrees with cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from shrinklab.theory.measuring import Measured
from shrinklab.theory.predictions import Prediction, Theory
from shrinklab.theory.scores import Scores
from shrinklab.theory.steps import Array, Steps, part

# The theory is solved at the scales _STEP ** i and interpolated between them.
_STEP = 1.3
_RUNGS = range(-14, 13)
# In standard errors of the AUC under shuffled labels; noise passes about once in 40 tables.
_EVIDENCE = 2.0
# The weight of the AUC beside the error. It settles the scale where one class dominates the error.
_AUC_WEIGHT = 0.3
# How far the scale's trend over the measured sizes is followed beyond them, in units of log size.
_TREND_REACH = 0.7


@dataclass(frozen=True, eq=False)
class Calibrated:
    prediction: Prediction
    at_measured: Prediction
    """The same at the measured sizes."""
    scales: Array
    """For each size. They are zero if the table cannot be told from noise."""


def evidence(measured: Sequence[Measured], rows: float) -> float:
    """How many standard errors the cross-validated AUC lies above guessing, given `rows` independent rows."""
    known = [each.aucs for each in measured if not np.isnan(each.aucs).all()]
    if not known:
        return 0.0
    shares = np.bincount(measured[0].codes) / len(measured[0].codes)
    # Each pair of rows counts twice, as either can be the one held out, which doubles the usual variance.
    variance = 2 * np.mean(1 / (12 * rows * shares * (1 - shares))) / (len(shares) - 1)
    return float((np.mean(known, axis=0).max() - 0.5) / np.sqrt(variance))


def calibrate(
    theory_at: Callable[[float], Theory], measured: Sequence[Measured], rows: float, sizes: Array
) -> Steps[Calibrated]:
    """The prediction at `sizes` and the measured lams. `measured` is in order of size."""
    top, known = measured[-1], np.array([each.size for each in measured])
    both, count = np.concatenate([known, sizes]), len(known)
    if evidence(measured, rows) < _EVIDENCE:
        prediction, scales = (yield from theory_at(0.0)(top.shares, both, top.lams)), np.zeros(len(both))
    else:
        ladder = _Ladder(theory_at, top, both)
        found = yield from ladder.search(measured, rows)
        rungs = _smoothed(np.log(known / top.size), found, np.log(both / top.size))
        prediction, scales = (yield from ladder.at(rungs)), _STEP**rungs
    return Calibrated(prediction.rows(slice(count, None)), prediction.rows(slice(count)), scales[count:])


def _smoothed(known: Array, found: Array, wanted: Array) -> Array:
    """A line through the rungs found at each log size, which levels off outside the measured sizes."""
    if len(known) == 1:
        return np.full(len(wanted), found[0])
    slope, level = np.polyfit(known, found, 1, w=np.exp(known / 4))
    inside = wanted.clip(known[0], 0)
    beyond = _TREND_REACH * np.tanh((wanted - inside) / _TREND_REACH)
    rungs = level + slope * inside + np.clip(slope, -1, 1) * beyond
    return np.asarray(rungs.clip(_RUNGS[0], _RUNGS[-1]))


class _Ladder:
    """The theory at rising scales, each solved when first needed."""

    def __init__(self, theory_at: Callable[[float], Theory], top: Measured, sizes: Array) -> None:
        self._theory_at, self._shares, self._sizes, self._lams = theory_at, top.shares, sizes, top.lams
        self._shape = _score_shape(top)
        self._solved: dict[int, Prediction] = {}

    def _solve(self, rung: int) -> Steps[Prediction]:
        if rung not in self._solved:
            steps = self._theory_at(_STEP**rung)(self._shares, self._sizes, self._lams)
            found = yield from part(steps, min(len(self._solved), 4), 5)
            spread = found.scores.spread
            covariance = spread[..., None] * spread[..., None, :] * self._shape
            self._solved[rung] = replace(found, scores=Scores(found.scores.mean, covariance))
        return self._solved[rung]

    def search(self, measured: Sequence[Measured], rows: float) -> Steps[Array]:
        """For each measured size, the rung, not a whole number, at which the theory agrees with it."""
        found, rung = [], 0
        for place, each in reversed(list(enumerate(measured))):
            gaps: dict[int, float] = {}
            while rung not in gaps:
                gaps[rung], ratio = self._gap((yield from self._solve(rung)), place, each, rows)
                leap = max(1, round(abs(np.log(ratio)) / np.log(_STEP) / 1.5)) if len(gaps) == 1 else 1
                last, rung = rung, rung + min(leap, 4) * (1 if gaps[rung] > 0 else -1)
                rung = min(max(rung, _RUNGS[0]), _RUNGS[-1])
            share = 0.0 if rung == last else gaps[last] / (gaps[last] - gaps[rung] or 1)
            found.append(last + (rung - last) * min(max(share, 0), 1))
        return np.array(found[::-1])

    def _gap(
        self, prediction: Prediction, place: int, measured: Measured, rows: float
    ) -> tuple[float, float]:
        """How much worse the theory is than the measurement around its best lam, and a guess at the factor."""
        scores = prediction.scores[place]
        errors, misranked = scores.class_errors() @ self._shares, 1 - scores.auc(self._shares)
        badness = np.sqrt(errors) + _AUC_WEIGHT * np.sqrt(misranked)
        weights = np.exp((badness.min() - badness) / 0.015)
        weights /= weights.sum()
        # No error in n rows is no proof of no error.
        error = (weights @ measured.errors * rows + 0.3) / (rows + 0.6)
        ranking = np.nan_to_num(1 - weights @ measured.aucs, nan=weights @ misranked).clip(error**2, 0.499)
        gap = (
            angle(weights @ errors)
            - angle(error)
            + _AUC_WEIGHT * (angle(weights @ misranked) - angle(ranking))
        )
        return float(gap), float(ndtri(ranking) / ndtri((weights @ misranked).clip(1e-12, 0.499)))

    def at(self, rungs: Array) -> Steps[Prediction]:
        """Each size at its own rung."""
        rows = []
        for place, rung in enumerate(rungs):
            low, high = (
                (yield from self._solve(int(np.floor(rung)))),
                (yield from self._solve(int(np.ceil(rung)))),
            )
            share = rung % 1
            mixed = [
                (1 - share) * first[place] + share * second[place]
                for first, second in zip(_figures(low), _figures(high), strict=True)
            ]
            rows.append([low.converged[place] & high.converged[place], *mixed])
        converged, mean, covariance, *selected = (np.array(each) for each in zip(*rows, strict=True))
        return Prediction(Scores(mean, covariance), converged, *selected)


def _figures(prediction: Prediction) -> list[Array]:
    figures = [prediction.scores.mean, prediction.scores.covariance]
    return figures if prediction.selected is None else [*figures, prediction.selected]


def angle(error: Array | float) -> Array:
    """On this scale an error measured on n rows has the standard error 1 / (2 sqrt n), whatever its size."""
    return np.asarray(np.arcsin(np.sqrt(np.clip(error, 0, 1))))


def _score_shape(measured: Measured) -> Array:
    """k x T x T: how each class's held-out scores vary, relative to the pooled variances.

    A pooled covariance cannot tell that one class is more spread out than another, but its scores can.
    """
    codes, scores = measured.scores(int(np.argmax(np.nan_to_num(measured.aucs) - measured.errors)))
    identity, counts = np.eye(scores.shape[1]), np.bincount(measured.codes)[:, None, None]
    each = np.array(
        [np.cov(scores[codes == label].T, bias=True) + 0 * identity for label in range(len(counts))]
    )
    pooled = np.tensordot(measured.shares, each, 1) + 1e-30 * identity
    spreads = np.sqrt(pooled.diagonal())
    return np.asarray((counts * each + 30 * pooled) / (counts + 30) / np.outer(spreads, spreads))
