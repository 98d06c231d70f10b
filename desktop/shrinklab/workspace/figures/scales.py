"""Axes: from values to positions, the range shown, and ticks.

A position is the value itself, or its logarithm on a log axis, so both renderers draw on linear axes.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shrinklab.sdk.plots import Axis
from shrinklab.workspace.figures.formatting import format_number, power_of_ten, shorten

Floats = NDArray[np.float64]
Span = tuple[float, float]


@dataclass(frozen=True)
class Ticks:
    labels: dict[float, str]
    minor: Sequence[float] = ()


@dataclass(frozen=True)
class Scale:
    label: str = ""
    span: Span = (0.0, 1.0)
    """The positions shown, the smaller first."""
    log: bool = False
    floor: float = 1.0
    """Where a log axis draws zero and negative values, rather than dropping them."""
    can_log: bool = False
    """The values are positive, but perhaps for the edge of a band."""
    whole: bool = False
    """Every value is a whole number, so no tick falls between two."""
    names: tuple[str, ...] | None = None
    stops: tuple[float, ...] = ()
    """The only values that exist, such as a small grid's, to be ticked if there is room."""
    downwards: bool = False

    @property
    def length(self) -> float:
        return self.span[1] - self.span[0]

    def positions(self, values: ArrayLike) -> Floats:
        array = np.asarray(values, np.float64)
        if self.log:
            array = np.log10(np.where(array <= 0, self.floor, array))
        return np.where(np.isinf(array), np.nan, array)

    def value(self, position: float) -> float:
        return float(10 ** min(max(position, -300), 300) if self.log else position)

    def text(self, value: float) -> str:
        value = float(value)
        if self.names is not None and math.isfinite(value) and 0 <= round(value) < len(self.names):
            return self.names[round(value)]
        return format_number(value)

    def showing(self, values: Span | None) -> "Scale":
        """The scale with these values at its ends, if they make a range on it."""
        if values is None:
            return self
        low, high = np.sort(self.positions(values))
        return replace(self, span=(float(low), float(high))) if low < high else self

    def ticks(self, span: Span, room: float, across: bool) -> Ticks:
        """Ticks for an axis that is `room` font sizes long, and runs `across` the page or up it."""
        low, high = sorted(span)
        if not 0 < high - low < math.inf:
            return Ticks({})
        if self.names is not None:
            first, last = max(math.ceil(low), 0), min(math.floor(high), len(self.names) - 1)
            step = max(1, math.ceil((high - low) * 1.15 / max(room, 1)))
            return Ticks({float(i): shorten(self.names[i], 28) for i in range(first, last + 1, step)})
        stops = {float(self.positions(value)): format_number(value, 3) for value in sorted(self.stops)}
        needed = 0.62 * max(map(len, stops.values()), default=0) + 0.6 if across else 1.2
        if stops and (np.diff(list(stops)) * room >= needed * (high - low)).all():
            return Ticks({at: text for at, text in stops.items() if low <= at <= high})
        count = min(max(room / (3.6 if across else 2.3), 2.5), 9)
        ticks = self._numbered(low, high, count)
        if across and ticks.labels:
            widest = 0.62 * max(map(len, ticks.labels.values())) + 1.2
            ticks = self._numbered(low, high, min(count, max(room / widest, 2.5)))
        return ticks

    def slants(self, ticks: Ticks, room: float) -> bool:
        """Whether the names along a horizontal axis are too long to stand side by side."""
        lengths = [len(text) for text in ticks.labels.values()]
        needed = max((0.29 * (a + b) + 0.3 for a, b in itertools.pairwise(lengths)), default=0)
        return self.names is not None and needed * len(lengths) > room

    def _numbered(self, low: float, high: float, count: float) -> Ticks:
        if self.log and high - low >= 0.8:
            return _log_ticks(max(low, -300), min(high, 300), count)
        labels = _even_ticks(self.value(low), self.value(high), count, self.whole)
        return Ticks(
            {float(self.positions(at)): text for at, text in labels.items() if at > 0 or not self.log}
        )


def fit_scale(
    axis: Axis,
    data: Sequence[ArrayLike],
    log: bool | None = None,
    *,
    margin: float = 0.04,
    zero: bool = False,
) -> Scale:
    """The scale that shows all of `data`, and with `zero` that too, unless the axis gives limits."""
    values = np.concatenate([np.empty(0), *(np.ravel(part) for part in data)])
    finite = np.isfinite(values)
    if not finite.all():
        values = values[finite]
    smallest, largest = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    positive = smallest if smallest > 0 else float(values.min(where=values > 0, initial=math.inf))
    positive = positive if positive < math.inf else 1.0
    sample = values[:: max(1, values.size // 2000)]
    scale = Scale(
        axis.label,
        log=axis.names is None and (axis.log if log is None else log),
        floor=max(positive / 3, 1e-310),
        can_log=axis.names is None and (axis.log or largest > max(-4 * smallest, 0)),
        whole=bool((sample == np.round(sample)).all()) and largest - smallest > 1,
        names=axis.names,
    )
    low, high = (float(end) for end in scale.positions([smallest, largest]))
    if axis.names is not None:
        return replace(scale, span=(-0.5, max(len(axis.names), 1) - 0.5)).showing(axis.limits)
    grounded = zero and not scale.log
    if grounded:
        low, high = min(low, 0), max(high, 0)
    if high - low > 1e-12 * max(abs(low), abs(high)):
        pad = margin * (high - low)
    else:
        pad = 0.5 if scale.log else abs(low) / 10 or 1.0
    span = (low if grounded and low == 0 else low - pad, high + pad)
    return replace(scale, span=span).showing(axis.limits)


def _even_ticks(low: float, high: float, count: float, whole: bool) -> dict[float, str]:
    least = max((high - low) / count, 1e-14 * max(abs(low), abs(high)), 1e-300)
    least = max(least, 1) if whole and high - low > 1 else least
    exponent = math.floor(math.log10(least))
    factor = next(factor for factor in (1, 2, 5, 10) if factor * 10.0**exponent >= least * 0.999)
    if factor > 1 and (high - low) / (factor * 10.0**exponent) < 2:
        factor //= 2
    step = factor * 10.0**exponent
    exponent += factor == 10
    values = [i * step for i in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    size = math.floor(math.log10(max([step, *map(abs, values)])) + 1e-9)
    if -4 < size < 6:
        return {value: f"{value:.{max(-exponent, 0)}f}".replace("-", "−") for value in values}
    digits = max(size - exponent, 0)
    return {v: power_of_ten(size, f"{v / 10.0**size:.{digits}f}") if v else "0" for v in values}


def _log_ticks(low: float, high: float, count: float) -> Ticks:
    decades = range(math.floor(low), math.floor(high) + 1)
    stride = max(1, math.ceil((high - low) / count))
    factors: tuple[int, ...] = (1, 2, 5) if (high - low) * 3.2 <= count or high - low < 1.3 else (1,)
    if factors == (1,) and high - low < 2:
        factors = (1, 3)
    plain = low > -4 and high < 5

    def inside(pairs: Sequence[tuple[int, int]]) -> dict[float, str]:
        return {
            at: format_number(factor * 10.0**decade) if plain else power_of_ten(decade, str(factor))
            for decade, factor in pairs
            if low - 1e-9 <= (at := decade + math.log10(factor)) <= high + 1e-9
        }

    labels = inside([(decade, factor) for decade in decades if decade % stride == 0 for factor in factors])
    between = range(1, 10) if stride == 1 and high - low < 8 else (1,)
    minor = inside([(decade, factor) for decade in decades for factor in between]) if stride < 6 else {}
    return Ticks(labels, [at for at in minor if at not in labels])
