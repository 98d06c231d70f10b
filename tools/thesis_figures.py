"""Redraws the pictures of thesis.md from the quick presets, and prints their numbers.

SHRINKLAB_DATA=FOLDER python -m tools.thesis_figures [2.3a] [3.4] ...
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import data_folder
from shrinklab import api
from shrinklab.sdk import Chart, Plot
from shrinklab.workspace.figures import FigureStyle, overlay, save_figure
from shrinklab.workspace.plugins import registry
from shrinklab.workspace.requests import prepare
from shrinklab.workspace.sweeping import run_sweep
from shrinklab.workspace.sweeps import plan_sweep

_MNIST = "mnist/t10k-images-idx3-ubyte.gz"
_DIGITS = {"features": _MNIST, "labels": "mnist/t10k-labels-idx1-ubyte.gz"}
_BOOKS = {"features": "amazon/books_400.mat::fts", "labels": "amazon/books_400.mat::labels"}

# The picture's name: the model, the start of its preset's title, the files, and part of the plot's id.
FIGURES: dict[str, tuple[str, str, dict[str, str], str]] = {
    "2.1": ("dictionary-lista", "Figure 2.1", {}, "gram"),
    "2.2a": ("dictionary-lista", "Figure 2.2a", {"signals": _MNIST}, ""),
    "2.2b": ("dictionary-lista", "Figure 2.2b", {"signals": _MNIST}, ""),
    "2.3a": ("dictionary-lista", "Figure 2.3a", {}, ""),
    "2.3b": ("dictionary-lista", "Figure 2.3b", {}, ""),
    "2.4": ("dictionary-lista", "Figure 2.4", {}, ""),
    "2.5": ("dictionary-lista", "Figure 2.5", {"signals": _MNIST}, ""),
    "2.6": ("dictionary-lista", "Figure 2.6", {}, "bound"),
    "sharing": ("general-lista", "Weight sharing (", {}, ""),
    "3.2a": ("lasso-predictor", "Thesis Figure 3.2a", _BOOKS, "score"),
    "3.2b": ("lasso-predictor", "Thesis Figure 3.2b", _DIGITS, "score"),
    "3.3": ("lasso-predictor", "Thesis Figure 3.3", {}, ""),
    "3.4": ("lasso-predictor", "Thesis Figure 3.4", {}, ""),
    "phase": ("ista", "Phase transition", {}, ""),
}


def result_of(model: str, title: str, files: dict[str, str]) -> api.Run | api.Sweep:
    preset = next(each for each in registry().model(model).presets if each.title.startswith(title))
    inputs = {role: str(data_folder() / file) for role, file in files.items()}
    if not preset.vary:
        return api.run(model, inputs, **preset.params)
    request = prepare(model, inputs, preset.params)
    return run_sweep(plan_sweep(request, preset.vary, preset.repeats, preset=preset))


def print_numbers(plot: Plot) -> None:
    for series in plot.series if isinstance(plot, Chart) else ():
        if len(series.x) <= 12:
            print(f"  {plot.id}, {series.label}: {np.round(series.x, 3)} -> {np.round(series.y, 3)}")


def main(names: list[str]) -> None:
    for name in names or FIGURES:
        model, title, files, wanted = FIGURES[name]
        result = result_of(model, title, files)
        print(name, result, *getattr(result, "notes", ()), [plot.id for plot in result.plots], flush=True)
        for plot in result.plots[:5]:
            print_numbers(plot)
        path = Path(__file__).parents[1] / "docs" / "images" / f"thesis-{name}.png"
        plots = list(result.plots)
        if isinstance(result, api.Sweep) and result.keep_arrays:
            plots = overlay([(run.title.partition(",")[0], run.plots) for run in result.runs])
        plot = next(plot for plot in plots if wanted in plot.id)
        save_figure(replace(plot, caption=""), path, style=FigureStyle(width=85, dpi=120))
        Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1:])
