"""Drawing a plot with matplotlib."""

import io
import threading
import warnings
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager

from shrinklab.sdk.errors import InputError
from shrinklab.sdk.plots import Plot, Table
from shrinklab.workspace.figures.printed_scene import scene_figure
from shrinklab.workspace.figures.printed_table import table_figure
from shrinklab.workspace.figures.view import FigureStyle, View

# matplotlib's settings and fonts are shared by the whole process.
_LOCK = threading.Lock()
_WIDE_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS", "Droid Sans Fallback")
_MOST_PIXELS = 2e8
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def render(plot: Plot, format: str, view: View, style: FigureStyle) -> bytes:
    """The figure as the contents of a pdf, svg or png file. Any thread may call this."""
    if min(style.width, style.height or 1, style.font_size, style.dpi) <= 0:
        raise InputError("A figure's size, font size and resolution must be above zero.")
    with _LOCK, mpl.rc_context():
        warnings.filterwarnings("ignore", "Glyph .* missing from|constrained_layout not applied")
        mpl.rcdefaults()
        mpl.rcParams.update(_settings(style))
        figure = (
            table_figure(plot, view, style) if isinstance(plot, Table) else scene_figure(plot, view, style)
        )
        if (pixels := figure.get_size_inches().prod() * style.dpi**2) > _MOST_PIXELS:
            raise InputError(
                f"The figure would have {pixels / 1e6:,.0f} million pixels, and the limit is "
                f"{_MOST_PIXELS / 1e6:.0f} million. Lower its size or resolution."
            )
        file = io.BytesIO()
        figure.savefig(file, format=format, dpi=style.dpi, metadata=_UNDATED.get(format))
        return file.getvalue()


def _settings(style: FigureStyle) -> dict[Any, Any]:
    installed = font_manager.get_font_names()
    family = ["STIXGeneral", "DejaVu Serif", "serif"] if style.serif else ["DejaVu Sans", "sans-serif"]
    line = style.font_size / 14
    return {
        "font.family": [*family, *(name for name in _WIDE_FONTS if name in installed)],
        "font.size": style.font_size,
        "text.parse_math": False,
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "svg.hashsalt": "shrinklab",
        "axes.linewidth": line,
        "axes.edgecolor": "#333333",
        "axes.axisbelow": True,
        "grid.color": "#e6e6e6",
        "grid.linewidth": 0.7 * line,
        "lines.dash_capstyle": "butt",
        "lines.solid_capstyle": "butt",
        **{
            f"{axis}tick.{name}": value
            for axis in "xy"
            for name, value in {
                "labelsize": 0.9 * style.font_size,
                "major.width": line,
                "minor.width": 0.7 * line,
                "major.size": 4.5 * line,
                "minor.size": 2.5 * line,
                "major.pad": 4 * line,
            }.items()
        },
    }
