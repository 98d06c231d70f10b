"""A scene: a plot reduced to a few kinds of shape, at positions on two scales. Both renderers draw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk.plots import Series
from shrinklab.workspace.figures.palette import Look, Ramp
from shrinklab.workspace.figures.scales import Floats, Scale, Span

HAIRLINE = 0.5


@dataclass(frozen=True, eq=False)
class Shape:
    """A line, a symbol at each point, or filled outlines. NaN separates the pieces."""

    kind: Literal["line", "dots", "fill"]
    x: Floats
    y: Floats
    look: Look
    weight: float = 1.0
    """The line's width or the symbols' size, relative to the usual; for a fill, its opacity."""


@dataclass(frozen=True)
class Rule:
    """A line across the whole plot."""

    axis: Literal["x", "y"]
    position: float
    look: Look


@dataclass(frozen=True)
class Entry:
    """One line of the legend."""

    label: str
    look: Look
    line: bool
    opacity: float = 0.0
    """Of the patch behind it."""
    hidden: bool = False


@dataclass(frozen=True, eq=False)
class Raster:
    pixels: NDArray[np.uint8]
    """Rows x columns of places in the ramp's colour table, or with a last axis of RGBA."""
    ramp: Ramp
    x: Span
    y: Span
    """The outer edges of the first row and the last."""


@dataclass(frozen=True)
class Caption:
    """Text centred in a box, and made smaller to fit it."""

    text: str
    x: float
    y: float
    width: float
    height: float
    color: str | None = None


@dataclass(frozen=True, eq=False)
class Trace:
    """A visible series, with the positions of all its points."""

    series: Series
    x: Floats
    y: Floats
    look: Look


@dataclass(frozen=True, eq=False)
class Cells:
    """What lies under a raster: `values[i, j]` fills the cell between edges i, i + 1 and j, j + 1."""

    values: Floats
    x_values: Floats
    y_values: Floats
    x_edges: Floats
    y_edges: Floats


@dataclass(frozen=True, eq=False)
class Scene:
    x: Scale
    y: Scale
    shapes: tuple[Shape, ...] = ()
    rules: tuple[Rule, ...] = ()
    legend: tuple[Entry, ...] = ()
    traces: tuple[Trace, ...] = ()
    raster: Raster | None = None
    color: Scale | None = None
    """The colour bar's scale."""
    cells: Cells | None = None
    captions: tuple[Caption, ...] = ()
    pictures: bool = False
    """No axes are drawn, and pixels are square."""


def caption_size(
    captions: Sequence[Caption], x_unit: float, y_unit: float, usual: float, least: float
) -> float:
    """One font size that fits every box, given the length of a unit on each axis; 0 if none is legible."""
    if not captions:
        return 0
    tallest = min(caption.height for caption in captions) * y_unit / 1.15
    widest = min(caption.width / max(len(caption.text), 1) for caption in captions) * x_unit / 0.6
    # Labels can be cut short to fit, but numbers in cells cannot.
    if tallest < least or (widest < least and captions[0].color):
        return 0
    return max(min(usual, tallest, widest), least)
