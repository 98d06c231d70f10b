"""Writing plots to files."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from shrinklab.sdk.errors import InputError
from shrinklab.sdk.plots import Plot
from shrinklab.workspace.figures.tables import columns_of, write_numbers
from shrinklab.workspace.figures.view import FigureStyle, View
from shrinklab.workspace.files import atomic_write, free_path, write_errors

FIGURE_FORMATS = ("pdf", "svg", "png")
FORMATS = (*FIGURE_FORMATS, "csv", "tex")

_DEVICE_NAMES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def render_figure(
    plot: Plot, format: str, view: View | None = None, style: FigureStyle | None = None
) -> bytes:
    """The contents of a pdf, svg or png file. Any thread may call this."""
    from shrinklab.workspace.figures.printing import render

    return render(plot, format, view or View(), style or FigureStyle())


def save_figure(
    plot: Plot, path: str | os.PathLike[str], view: View | None = None, style: FigureStyle | None = None
) -> None:
    """Writes the figure (.pdf, .svg, .png) or its numbers (.csv, .tex), replacing any file at `path`."""
    format = _checked(Path(path).suffix)
    with atomic_write(Path(path)) as draft:
        if format in FIGURE_FORMATS:
            draft.write_bytes(render_figure(plot, format, view, style))
            return
        with draft.open("w", encoding="utf-8", newline="") as file:
            write_numbers(columns_of(plot, view or View()), file, format)


def export_plots(
    plots: Iterable[Plot],
    folder: str | os.PathLike[str],
    format: str,
    *,
    prefix: str = "",
    views: Mapping[str, View] | None = None,
    style: FigureStyle | None = None,
) -> list[Path]:
    """Writes one new file for each plot, and returns their paths. No existing file is touched."""
    format, folder = _checked(format), Path(folder)
    with write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for plot in plots:
        with free_path(folder, file_stem(prefix, plot.id), format) as path:
            save_figure(plot, path, (views or {}).get(plot.id), style)
        paths.append(path)
    return paths


def file_stem(*names: str) -> str:
    """A file name without a suffix, made of these names, that every system and LaTeX accept."""
    parts = (re.sub(r"[\W_]+", "-", name.lower()).encode()[:90].decode(errors="ignore") for name in names)
    stem = "-".join(filter(None, (part.strip("-") for part in parts))) or "figure"
    return f"{stem}-figure" if _DEVICE_NAMES.fullmatch(stem) else stem


def _checked(suffix: str) -> str:
    format = suffix.lower().lstrip(".")
    if format not in FORMATS:
        raise InputError(f"Figures cannot be saved as '{suffix}'. Use one of {', '.join(FORMATS)}.")
    return format
