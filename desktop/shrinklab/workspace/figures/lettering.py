"""Measuring and fitting the text of printed figures. Lengths are in points."""

import textwrap

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from shrinklab.workspace.figures.formatting import printable

POINTS_PER_MM = 72 / 25.4


def text_width(text: str, size: float) -> float:
    font = FontProperties(size=size)
    widths = (text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.splitlines())
    return float(max(widths, default=0))


def wrapped(text: str, size: float, room: float, lines: int = 3) -> str:
    line = printable(text)
    width = text_width(line, size)
    if width <= room:
        return line
    return textwrap.fill(line, max(int(0.97 * len(line) * room / width), 4), max_lines=lines, placeholder="…")
