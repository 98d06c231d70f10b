"""Colours, dashes and symbols."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

# The hues stay apart with red-green colour blindness, and the first four also in grey.
_ON_LIGHT = ("#1f5fa8", "#e69f00", "#009e73", "#701a45", "#6fbdeb", "#c74400", "#9a6fe0", "#b5c96a")
_ON_DARK = ("#4f93ea", "#f5b83d", "#2fc79b", "#d9588a", "#b5e0fa", "#e8641b", "#c3a0f0", "#e4efa0")
GREY = -1
INK = -2
PLACES = len(_ON_LIGHT)

Dash = tuple[float, ...]
"""Lengths of stroke and gap in turn, in line widths."""
DASHES: tuple[Dash, ...] = ((), (4, 2), (1, 1.6), (6, 1.6, 1, 1.6), (9, 3))
Symbol = Literal["circle", "square", "triangle", "diamond", "wedge", "plus", "star"]
SYMBOLS: tuple[Symbol, ...] = ("circle", "square", "triangle", "diamond", "wedge", "plus", "star")

Ramp = Literal["grey", "ordered", "signed"]
_RAMPS = {
    "grey": ("#000000", "#ffffff"),
    # Viridis, whose lightness rises evenly.
    "ordered": (
        "#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725",
    ),
    "signed": ("#0b3d7a", "#3f7fc1", "#a6c8e6", "#f5f5f3", "#f5c38c", "#d9731f", "#7f2f05"),
}  # fmt: skip
BLANK = 255
"""The transparent entry of a colour table."""


@dataclass(frozen=True)
class Look:
    """How one series is told from the others."""

    place: int
    dash: Dash = ()
    symbol: Symbol | None = None


def color(place: int, dark: bool = False) -> str:
    if place == INK:
        return "#d8d8d8" if dark else "#333333"
    if place < 0:
        return "#8e8e8e" if dark else "#9a9a9a"
    return (_ON_DARK if dark else _ON_LIGHT)[place % PLACES]


@cache
def color_table(ramp: Ramp) -> NDArray[np.uint8]:
    """256 x RGBA: the ramp from its low end to its high end, then BLANK."""
    stops = np.array([list(bytes.fromhex(stop[1:] + "ff")) for stop in _RAMPS[ramp]])
    along = np.linspace(0, len(stops) - 1, BLANK)
    table = np.zeros((BLANK + 1, 4), np.uint8)
    table[:BLANK] = np.transpose([np.interp(along, range(len(stops)), part) for part in stops.T]).round()
    return table
