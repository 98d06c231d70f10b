"""Plots as plain data. The window draws them live, and export draws the same descriptions."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from numpy.typing import NDArray

Numbers = NDArray[Any]
Style = Literal["line", "dashed", "points", "line+points", "stems", "bars"]


@dataclass(frozen=True)
class Axis:
    label: str = ""
    _: KW_ONLY
    log: bool = False
    limits: tuple[float, float] | None = None
    names: tuple[str, ...] | None = None
    """Tick labels for the positions 0, 1, 2, ..."""


@dataclass(frozen=True, eq=False)
class Series:
    """One curve, scatter, set of stems or histogram (`bars`, centred on `x`). NaN leaves a gap."""

    label: str
    """Its legend entry; an empty label has none."""
    x: Numbers
    y: Numbers
    style: Style = "line"
    _: KW_ONLY
    low: Numbers | None = None
    high: Numbers | None = None
    """With `low`: a band around a line, or error bars on `points`."""
    color: int | None = None
    """A place in the palette, to pair series; -1 is grey. By default, the series' own place."""


@dataclass(frozen=True)
class Mark:
    """A labelled line across a chart, at a value on one axis."""

    axis: Literal["x", "y"]
    value: float
    label: str = ""


@dataclass(frozen=True, eq=False)
class _Plot:
    id: str
    """Yielding a plot with the same id replaces this one."""
    title: str
    _: KW_ONLY
    tab: str = ""
    """Plots with the same tab are shown side by side. By default a plot has a tab of its own."""
    caption: str = ""
    """A sentence on how to read it."""


@dataclass(frozen=True, eq=False)
class Chart(_Plot):
    series: tuple[Series, ...]
    x: Axis = Axis()
    y: Axis = Axis()
    _: KW_ONLY
    marks: tuple[Mark, ...] = ()
    sets: str | None = None
    """The parameter that a click sets to the x value, which starts a preview."""


@dataclass(frozen=True, eq=False)
class Images(_Plot):
    """A grid of pictures, count x height x width, with a last axis of 3 for colour."""

    images: Numbers
    _: KW_ONLY
    labels: tuple[str, ...] | None = None
    """One above each picture."""
    columns: int | None = None
    limits: tuple[float, float] | None = None
    """The values drawn black and white; by default the smallest and the largest."""
    signed: bool = False
    """Use two hues around zero, as for atoms and errors."""


@dataclass(frozen=True, eq=False)
class HeatMap(_Plot):
    """`values[i, j]` is the cell at (`x_values[j]`, `y_values[i]`); NaN is blank.

    A y axis with `names` runs downwards, as in a printed matrix.
    """

    values: Numbers
    x_values: Numbers
    y_values: Numbers
    x: Axis = Axis()
    y: Axis = Axis()
    color: Axis = Axis()
    _: KW_ONLY
    annotate: bool = False
    """Print each value in its cell."""
    series: tuple[Series, ...] = ()
    """Curves drawn over the cells."""


@dataclass(frozen=True, eq=False)
class Table(_Plot):
    columns: Mapping[str, Numbers | Sequence[str]]
    """Headings, each with an array of numbers or a sequence of text."""


Plot = Chart | Images | HeatMap | Table
