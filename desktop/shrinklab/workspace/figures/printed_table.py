"""A table as a figure."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from shrinklab.sdk.plots import Table
from shrinklab.workspace.figures.formatting import format_number
from shrinklab.workspace.figures.lettering import POINTS_PER_MM, text_width, wrapped
from shrinklab.workspace.figures.tables import columns_of, is_numeric
from shrinklab.workspace.figures.view import FigureStyle, View

_MOST_ROWS, _MOST_COLUMNS = 40, 20
_EDGE = 3.0
_LEADING = 1.2


def table_figure(table: Table, view: View, style: FigureStyle) -> Figure:
    """The first rows, under a heading and between rules, in type small enough for every column to fit."""
    columns = columns_of(table, view)[:_MOST_COLUMNS]
    width, count = style.width * POINTS_PER_MM, len(columns[0][1]) if columns else 0
    room = width - 2 * _EDGE
    title = wrapped(table.title if style.title is None else style.title, style.font_size, room).splitlines()
    body = [[wrapped(format_number(v), 1, 20, 5) for v in values[:_MOST_ROWS]] for _, values in columns]
    widths = [max((text_width(text, 1) for text in texts), default=0) for texts in body]
    headings = [wrapped(name, 1, max(own, 9)) for (name, _), own in zip(columns, widths, strict=True)]
    widths = [max(own, text_width(heading, 1)) for heading, own in zip(headings, widths, strict=True)]
    size = max(min(style.font_size, room / max(sum(widths) + len(widths), 1)), 1)
    gap = (room - size * sum(widths)) / max(len(widths), 1)
    pitch, top = 1.5 * size, _EDGE + 1.5 * style.font_size * len(title)
    first = top + pitch + _LEADING * size * max((heading.count("\n") for heading in headings), default=0) + 3
    lines = [max(text.count("\n") for text in row) for row in zip(*body, strict=True)]
    bottoms = first + np.cumsum([0, *(pitch + _LEADING * size * more for more in lines)])
    rows = len(lines)
    if style.height:
        rows = int(np.sum(bottoms[1:] < style.height * POINTS_PER_MM - pitch - _EDGE))
    bottom = bottoms[rows] + 2
    parts = ((rows, count, "rows"), (len(columns), len(table.columns), "columns"))
    cut = " and ".join(f"{shown} of {whole:,} {what}" for shown, whole, what in parts if shown < whole)
    height = style.height * POINTS_PER_MM if style.height else bottom + bool(cut) * pitch + _EDGE

    figure = Figure((width / 72, height / 72))
    downwards = Affine2D().scale(1 / width, -1 / height).translate(0, 1) + figure.transFigure

    def write(x: float, y: float, text: str, size: float, right: bool = False) -> None:
        """`y` is the baseline of the last line."""
        for above, line in enumerate(reversed(text.splitlines())):
            at = y - above * _LEADING * size
            figure.text(x, at, line, size=size, ha="right" if right else "left", transform=downwards)

    for index, line in enumerate(title):
        write(_EDGE, _EDGE + (1.5 * index + 1) * style.font_size, line, style.font_size)
    lefts = _EDGE + gap / 2 + np.cumsum([0, *(size * own + gap for own in widths)])
    for j, (_, values) in enumerate(columns):
        right = is_numeric(values)
        x = lefts[j] + right * size * widths[j]
        write(x, first - 0.45 * size - 1, headings[j], size, right)
        for i, text in enumerate(body[j][:rows]):
            write(
                x,
                bottoms[i + 1] - 0.3 * size - _LEADING * size * (lines[i] - text.count("\n")),
                text,
                size,
                right,
            )
    for y, weight in ((top, 0.8), (first, 0.4), (bottom, 0.8)):
        figure.add_artist(
            Line2D([_EDGE, width - _EDGE], [y, y], color="black", lw=weight, transform=downwards)
        )
    if cut:
        write(_EDGE, bottom + 1.2 * size, f"The first {cut}", 0.9 * size)
    return figure
