"""Making the theory of a table's estimated moments agree with its cross-validation.

The distance between the class means is scaled until the two agree at one size, around the best lam. What
is left, at other sizes and lams, is taken up by a factor on the spread of the scores, here called blur
(a logarithm). Blur follows the measurements only as far as their precision warrants.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtri

from shrinklab.theory.learning import angle, disagreement, pilot_luck
from shrinklab.theory.measuring import Measured
from shrinklab.theory.predictions import Prediction, Theory
from shrinklab.theory.scores import Scores
from shrinklab.theory.steps import Array, Steps, part

# In standard errors of the AUC under shuffled labels.
_EVIDENCE = 2.0
# The weight of the AUC beside the error. It settles the scale where one class dominates the error.
_AUC_WEIGHT = 0.3
# Real tables gain less from more rows than Gaussian ones. The share of the gain that is lost is measured
# between the subsample sizes, and shrunk towards a prior with this mean and spread.
_SHORTFALL, _SHORTFALL_SPREAD = 0.15, 0.15
# Measurements on one table share their luck. This is the rest, times the root of the number of rows.
_OWN_NOISE = 0.3
# No error in n rows is no proof of no error, so this many rows are counted as wrong.
_UNSEEN = 0.3
_MOST_SOLVES = 6


@dataclass(frozen=True, eq=False)
class Calibrated:
    prediction: Prediction
    at_measured: Prediction
    """The same at the measured sizes."""
    scale: float
    """Zero if the table cannot be told from noise."""
    misfit: float
    """The `disagreement` over lam that the scale alone leaves."""


def evidence(measured: Sequence[Measured], rows: float) -> float:
    """How many standard errors the cross-validated AUC lies above guessing, on `rows` independent rows."""
    known = [each.aucs for each in measured if not np.isnan(each.aucs).all()]
    if not known:
        return 0.0
    shares = np.bincount(measured[0].codes) / len(measured[0].codes)
    # Each pair of rows counts twice, as either can be the one held out, which doubles the usual variance.
    variance = 2 * np.mean(1 / (12 * rows * shares * (1 - shares))) / (len(shares) - 1)
    return float((np.mean(known, axis=0).max() - 0.5) / np.sqrt(variance))


def calibrate(
    theory_at: Callable[[float], Theory], measured: Sequence[Measured], anchor: int, rows: float, sizes: Array
) -> Steps[Calibrated]:
    """The prediction at `sizes` and the measured lams.

    `measured` is in order of size, and the scale is fitted to its entry `anchor`.
    """
    count, shares, lams = len(measured), measured[0].shares, measured[0].lams
    both = np.concatenate([[each.size for each in measured], sizes])
    if evidence(measured, rows) < _EVIDENCE:
        prediction = yield from theory_at(0.0)(shares, both, lams)
        # Noise looks this good only on a handful of rows, too few to prove anything.
        misfit = disagreement(prediction.class_errors[anchor] @ shares, measured[anchor].errors)
        misfit *= misfit > 2 * pilot_luck(rows)
        return Calibrated(prediction.rows(slice(count, None)), prediction.rows(slice(count)), 0.0, misfit)

    shape, log_scale, response = _score_shape(measured[anchor]), 0.0, 1.3
    tried: list[tuple[float, float]] = []
    for attempt in range(_MOST_SOLVES):
        prediction = yield from part(theory_at(np.exp(log_scale))(shares, both, lams), min(attempt, 2), 3)
        spread = prediction.scores.spread
        scores = Scores(prediction.scores.mean, spread[..., None] * spread[..., None, :] * shape)
        blur, _ = yield from _Match(scores[anchor], measured[anchor], rows).overall()
        tried.append((log_scale, blur))
        if abs(blur) < 0.1:
            break
        if attempt:
            response = np.clip((blur - tried[-2][1]) / (log_scale - tried[-2][0]), 0.7, 4)
        log_scale -= np.clip(blur / response, -0.8, 0.8)

    matches, found = [_Match(scores[place], each, rows) for place, each in enumerate(measured)], []
    for match in matches:
        found.append((yield from match.overall()))
    blurs, slopes = np.transpose(found)
    logs, gains = np.log(both), np.log(scores.separation(shares).max(axis=1).clip(1e-3))
    by_size = _smoothed(blurs, _OWN_NOISE / np.sqrt(rows) / slopes, gains, logs)
    bends = np.array([match.bend(blur) for match, blur in zip(matches, by_size, strict=False)])
    # A misfit over lam says less and less about sizes far from those measured.
    fading = np.exp(-np.abs(logs - logs.clip(logs[0], logs[count - 1])))
    by_lam = np.column_stack([np.interp(logs, logs[:count], column) for column in bends.T]) * fading[:, None]

    scores, errors = _blurred(scores, by_size[:, None] + by_lam), []
    scores = _blurred(scores, _ceiling(scores, count - 1, shares, rows) * (logs > logs[count - 1])[:, None])
    for place in range(len(both)):
        errors.append(scores[place].class_errors())
        yield 1.0
    floor = _UNSEEN / rows * np.exp(-(np.array(errors) @ shares) * rows / _UNSEEN)
    prediction = replace(prediction, scores=scores, errors=(errors + floor[..., None]).clip(max=1))
    misfit = disagreement(matches[anchor].errors(by_size[anchor]), measured[anchor].errors)
    at_sizes, at_measured = prediction.rows(slice(count, None)), prediction.rows(slice(count))
    return Calibrated(at_sizes, at_measured, float(np.exp(tried[-1][0])), misfit)


def _blurred(scores: Scores, blur: Array | float) -> Scores:
    return Scores(scores.mean, scores.covariance * np.exp(2 * np.asarray(blur))[..., None, None, None])


class _Match:
    """The theory's scores for each lam at one size, beside the measurement there."""

    def __init__(self, scores: Scores, measured: Measured, rows: float) -> None:
        self._scores, self._shares, self._rows = scores, measured.shares, rows
        errors, self._flawless = (
            (measured.errors * rows + _UNSEEN) / (rows + 2 * _UNSEEN),
            measured.errors == 0,
        )
        self._ranking_weight = 0 if np.isnan(measured.aucs).any() else _AUC_WEIGHT
        misranked = np.maximum(1 - np.nan_to_num(measured.aucs), errors**2)
        self._measured = angle(errors) + self._ranking_weight * angle(misranked)

    def errors(self, blur: float) -> Array:
        return np.asarray(_blurred(self._scores, blur).class_errors() @ self._shares)

    def _badness(self, blur: float) -> Array:
        misranked = 1 - _blurred(self._scores, blur).auc(self._shares)
        return angle(self.errors(blur)) + self._ranking_weight * angle(misranked)

    def _gaps(self, badness: Array) -> Array:
        """Where no row was wrong, the theory can be too gloomy but not too hopeful."""
        gaps = badness - self._measured
        return np.where(self._flawless, gaps.clip(0), gaps)

    def overall(self) -> Steps[tuple[float, float]]:
        """The blur at which the two agree around the theory's best lam, and the gap's slope there."""
        blurs, gaps = np.array([-2.5, -1.5, -0.9, -0.5, -0.25, -0.1, 0.05, 0.2, 0.4, 0.7, 1.2, 2.5]), []
        for blur in blurs:
            badness = self._badness(blur)
            weights = np.exp((badness.min() - badness) / 0.015)
            gaps.append(weights @ self._gaps(badness) / weights.sum())
            yield 0.0
        rising = np.maximum.accumulate(gaps)
        # A slight tilt picks the blur nearest to none where many agree.
        blur = float(np.interp(0, rising + 1e-4 * blurs, blurs))
        slope = float(np.interp(blur, blurs, np.gradient(rising, blurs)))
        # Classes that are far apart at any blur say nothing about it.
        unsettled = slope < 0.01 and abs(np.interp(0, blurs, rising)) < 0.01
        return 0.0 if unsettled else blur, max(slope, 1e-3)

    def bend(self, blur: float) -> Array:
        """For each lam, the further blur that closes the part of the gap which noise cannot explain."""
        badness = self._badness(blur)
        gaps = gaussian_filter1d(-self._gaps(badness), 1.5, mode="nearest")
        slopes = (self._badness(blur + 0.15) - badness) / 0.15
        near = np.minimum(badness - badness.min(), self._measured - self._measured.min()) < 0.05
        believed = 1 - (1.5 * _OWN_NOISE) ** 2 / self._rows / (np.mean(gaps[near] ** 2) + 1e-12)
        return np.asarray((max(believed, 0) * gaps * slopes / (slopes**2 + 0.05**2)).clip(-0.5, 0.5))


def _smoothed(found: Array, noise: Array, gains: Array, logs: Array) -> Array:
    """The blur for every size, from that `found` at the first few sizes with standard errors `noise`.

    `gains` are the logarithms of the separation that the theory promises. Blur takes a share of them back.
    """
    count, weights, prior = len(found), 1 / noise**2, 1 / _SHORTFALL_SPREAD**2
    centred = gains[:count] - np.average(gains[:count], weights=weights)
    shortfall = (prior * _SHORTFALL + weights * centred @ found) / (prior + weights @ centred**2)
    trend = np.clip(shortfall, -0.1, 0.8) * gains
    level = np.average(found - trend[:count], weights=np.exp(logs[:count] / 2))
    residuals = (found - trend[:count] - level) / (1 + (noise / 0.04) ** 2)
    return np.asarray(level + trend + np.interp(logs, logs[:count], residuals))


def _ceiling(scores: Scores, top: int, shares: Array, rows: float) -> Array:
    """The blur that keeps every error above a floor, which depends on the least at the size `top`.

    Gaussian tails promise errors near zero, but a table cannot rule out a few mislabelled or untypical rows.
    """
    separations, errors = scores.separation(shares).clip(1e-3), scores[top].class_errors().mean(axis=1)
    error = np.clip(errors.min(), _UNSEEN / rows, 0.45)
    room = max(ndtri(0.1 * error + 0.7 / rows) / ndtri(error) - 1, 0.03)
    growth = (separations / separations[top, errors.argmin()] - 1).clip(0)
    return np.asarray(np.log1p(growth) - np.log1p(room * np.tanh(growth / room)))


def _score_shape(measured: Measured) -> Array:
    """k x T x T: how each class's held-out scores vary, relative to the pooled variances.

    A pooled covariance cannot tell that one class is more spread out than another, but its scores can.
    """
    codes, scores = measured.scores(int(np.argmax(np.nan_to_num(measured.aucs) - measured.errors)))
    counts = np.bincount(measured.codes)[:, None, None]
    each = np.array(
        [np.atleast_2d(np.cov(scores[codes == code].T, bias=True)) for code in range(len(counts))]
    )
    pooled = np.tensordot(measured.shares, each, 1) + 1e-30 * np.eye(scores.shape[1])
    spreads = np.sqrt(pooled.diagonal())
    return np.asarray((counts * each + 30 * pooled) / (counts + 30) / np.outer(spreads, spreads))
