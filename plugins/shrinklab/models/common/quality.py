"""How good a recovery is: its figures, a verdict, and plots of recovered against true signals."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab import sdk

Array = NDArray[Any]

NMSE = sdk.Metric(
    "nmse_db", "NMSE", "Squared error over the signals' energy, both summed over all signals.", "dB"
)
SNR = sdk.Metric(
    "recovery_snr_db",
    "SNR, mean removed",
    "The signals' energy about their own means over the squared error. A flat line scores 0 dB, "
    "whatever the offset.",
    "dB",
)
PRDN = sdk.Metric(
    "prdn", "PRDN", "Root-mean-square error as a share of the signals' variation about their means.", "%"
)
METRICS = (NMSE, SNR, PRDN)

# Keeps the figures of a perfect recovery, or of empty signals, finite.
_LIMIT_DB = 300.0
_GRADES = ((40, "Excellent"), (20, "Good"), (10, "Rough"), (3, "Poor"))
_SHOWN_CURVES = 2
_SHOWN_PICTURES = 8
_CLOSE_UP = 1000


def energy(rows: Array) -> float:
    """The sum of squares, accumulated in float64."""
    return float(np.einsum("ij,ij->", rows, rows, dtype=np.float64))


def decibels(error: float, reference: float) -> float:
    if error <= 0 or reference <= 0:
        return _LIMIT_DB if error > 0 else -_LIMIT_DB
    return float(np.clip(10 * (math.log10(error) - math.log10(reference)), -_LIMIT_DB, _LIMIT_DB))


def nmse_db(recovered: Array, truth: Array) -> float:
    return decibels(energy(recovered - truth), energy(truth))


@dataclass(frozen=True, eq=False)
class Quality:
    """Sums of squares over all signals: of the error, the signals, and the signals less their own means."""

    error: float
    energy: float
    variation: float
    ratios: Array
    """Each signal's own error over its variation."""

    @property
    def nmse_db(self) -> float:
        return decibels(self.error, self.energy)

    @property
    def snr_db(self) -> float:
        return -decibels(self.error, self.variation)

    @property
    def prdn(self) -> float:
        return float(10 ** (-self.snr_db / 20))

    def share_below(self, level_db: float) -> float:
        return float(np.mean(self.ratios < 10 ** (level_db / 10)))

    def metrics(self) -> dict[str, sdk.Value]:
        return {NMSE.name: self.nmse_db, SNR.name: self.snr_db, PRDN.name: self.prdn}

    def verdict(self) -> str:
        """Rests on the mean-removed figure, which an offset cannot flatter."""
        grade = next((f"{word} recovery" for least, word in _GRADES if self.snr_db >= least), None)
        text = (
            f"{grade or 'No useful recovery'}: the error is {100 * self.prdn:.3g}% of the signals' "
            f"variation about their mean (SNR {self.snr_db:.1f} dB)."
        )
        if (flat := -self.snr_db - self.nmse_db) > 3:
            text += f" The NMSE flatters: through the offset, a flat line already scores {-flat:.1f} dB."
        return text


def assess(recovered: Array, truth: Array, source: sdk.Dataset | None = None) -> Quality:
    """Compare n x p arrays. If they are all the pieces of a cut `source`, compare the stitched wholes."""
    recovered, truth = stitched(recovered, source), stitched(truth, source)
    errors, totals, variations = np.empty((3, len(truth)))
    # In blocks, so that the temporaries stay in the cache.
    block = max(1, 2**16 // truth.shape[1])
    for start in range(0, len(truth), block):
        part = slice(start, start + block)
        rows = np.asarray(truth[part], np.float64)
        for out, values in (
            (errors, recovered[part] - rows),
            (totals, rows),
            (variations, rows - rows.mean(axis=1, keepdims=True)),
        ):
            np.einsum("ij,ij->i", values, values, out=out[part])
    # Constant signals have no variation to measure against, so their energy stands in.
    variations = np.where(variations > 1e-24 * totals, variations, 0)
    ratios = errors / np.maximum(np.where(variations > 0, variations, totals), 1e-300 + 1e-30 * errors)
    return Quality(float(errors.sum()), float(totals.sum()), float(variations.sum() or totals.sum()), ratios)


def _whole_cut(rows: Array, source: sdk.Dataset | None) -> sdk.Cut | None:
    cut = None if source is None else source.cut
    return cut if cut is not None and rows.shape == (cut.count, math.prod(cut.piece_shape)) else None


def stitched(rows: Array, source: sdk.Dataset | None) -> Array:
    """One row for each whole recording or picture, if `rows` are all the pieces of a cut `source`."""
    cut = _whole_cut(rows, source)
    return rows if cut is None else cut.stitch(rows).reshape(cut.shape[0], -1)


def comparison(
    recovered: Array, truth: Array | None, source: sdk.Dataset | None = None, tab: str = "Signals"
) -> list[sdk.Plot]:
    """The first few signals as pictures, stems or curves. `source` tells their shape and their cut."""
    cut = _whole_cut(recovered, source)
    shape = cut.shape[1:] if cut is not None else None if source is None else source.item_shape
    versions = {"Recovered": recovered} if truth is None else {"True": truth, "Recovered": recovered}
    versions = {name: stitched(rows, source) for name, rows in versions.items()}
    if shape is not None and len(shape) > 1 and shape[2:] in ((), (3,)) and min(shape[:2]) > 1:
        return [pictures({name: rows.reshape(-1, *shape) for name, rows in versions.items()}, tab)]
    count, length = versions["Recovered"].shape
    charts = [_curves(versions, row, tab) for row in range(min(count, _SHOWN_CURVES))]
    if count == 1 and length > 4 * _CLOSE_UP:
        start = _curves({name: rows[:, :_CLOSE_UP] for name, rows in versions.items()}, 0, tab)
        charts.append(replace(start, id="signal-2", title=f"Its first {_CLOSE_UP:,} samples"))
    return [*charts]


def pictures(versions: dict[str, Array], tab: str = "Signals") -> sdk.Images:
    """Versions of the same stack of pictures, side by side, on the grey scale of the first."""
    stacks = [stack[:_SHOWN_PICTURES] for stack in versions.values()]
    count, low, high = len(stacks[0]), float(stacks[0].min()), float(stacks[0].max())
    return sdk.Images(
        "signals",
        ", ".join(versions).capitalize(),
        np.concatenate(stacks, dtype=np.float32),
        labels=tuple(name for name in versions for _ in range(count)),
        columns=count if count > 1 else len(stacks),
        limits=(low, high if high > low else low + 1),
        tab=tab,
    )


def _curves(versions: dict[str, Array], row: int, tab: str) -> sdk.Chart:
    first = next(iter(versions.values()))[row]
    sparse = np.count_nonzero(first) <= min(len(first) / 2, 500)
    series = []
    for name, rows in versions.items():
        at = np.flatnonzero(rows[row]) if sparse else np.arange(len(first))
        points = name == "Recovered" and len(versions) > 1
        series.append(
            sdk.Series(name, at, rows[row, at], ("points" if points else "stems") if sparse else "line")
        )
    return sdk.Chart(
        f"signal-{row + 1}",
        f"Signal {row + 1}",
        tuple(series),
        sdk.Axis("Sample", limits=(-1, len(first))),
        sdk.Axis("Value"),
        tab=tab,
    )
