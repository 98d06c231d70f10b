"""The numbers behind any plot, as columns, and those as CSV or LaTeX."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk.plots import Chart, HeatMap, Images, Plot, Series, Table
from shrinklab.workspace.figures.formatting import format_number, printable
from shrinklab.workspace.figures.view import View

Column = tuple[str, NDArray[Any]]

_FORMULA = re.compile(r"(?![-+]?[\d.]+([eE][-+]?\d+)?\Z)\s*[-+=@]|[\t\r]")
_SCRIPTS = re.compile("([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+|[₀-₉]+)")
_DIGITS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", "-" + 2 * "0123456789")


def is_numeric(values: NDArray[Any] | Sequence[str]) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind in "iuf"


def row_order(table: Table, view: View) -> NDArray[np.intp]:
    """The rows as the view sorts them, with missing values last either way."""
    if view.sort not in table.columns:
        return np.arange(max(map(len, table.columns.values()), default=0))
    values = table.columns[view.sort or ""]
    if is_numeric(values):
        keys = np.asarray(values, np.float64)
        return np.argsort(-keys if view.descending else keys, kind="stable")
    texts = list(map(str.casefold, map(str, values)))
    return np.array(sorted(range(len(texts)), key=texts.__getitem__, reverse=view.descending), np.intp)


def columns_of(plot: Plot, view: View) -> list[Column]:
    """Every point of the visible curves, every cell or pixel, or a table's rows in the view's order."""
    if isinstance(plot, Table):
        order = row_order(plot, view)
        return [(name, _array(values)[order]) for name, values in plot.columns.items()]
    if isinstance(plot, Chart):
        return _chart_columns(plot, view.shown(plot.series))
    if isinstance(plot, HeatMap):
        corner = " \\ ".join(filter(None, (plot.y.label, plot.x.label)))
        headings = map(str, _named(plot.x_values, plot.x.names).tolist())
        return [(corner, _named(plot.y_values, plot.y.names)), *zip(headings, plot.values.T, strict=True)]
    return _picture_columns(plot)


def write_numbers(columns: Sequence[Column], file: TextIO, format: str) -> None:
    """`format` is csv, tsv or tex."""
    if format == "tex":
        file.writelines(_latex_lines(columns))
    else:
        write_delimited(columns, file, "," if format == "csv" else "\t")


def write_delimited(columns: Sequence[Column], file: TextIO, delimiter: str = ",") -> None:
    """Numbers keep every digit. Text that a spreadsheet would run as a formula gets a leading quote."""

    def cells(values: NDArray[Any]) -> list[str]:
        if is_numeric(values):
            return ["" if text == "nan" else text for text in values.astype(str).tolist()]
        return [f"'{text}" if _FORMULA.match(text) else text for text in map(str, values)]

    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(cells(_array([name for name, _ in columns])))
    for start in range(0, len(columns[0][1]) if columns else 0, 1000):
        writer.writerows(zip(*(cells(values[start : start + 1000]) for _, values in columns), strict=True))


def _latex_lines(columns: Sequence[Column]) -> Iterator[str]:
    """A `tabular` with the rules of the booktabs package."""
    from pylatexenc.latexencode import UnicodeToLatexEncoder

    encode = UnicodeToLatexEncoder(unknown_char_policy="keep", unknown_char_warning=False).unicode_to_latex

    def cell(value: Any) -> str:
        parts = _SCRIPTS.split(printable(format_number(value)).strip())
        text = "".join(_script(part) if _SCRIPTS.fullmatch(part) else encode(part) for part in parts)
        # After the \\ that ends a row, LaTeX would read [ and * as that command's options.
        return f"{{}}{text}" if text.startswith(("[", "*")) else text

    def row(values: Sequence[Any]) -> str:
        return " & ".join(map(cell, values)) + " \\\\\n"

    yield "% Needs \\usepackage{booktabs}\n"
    yield f"\\begin{{tabular}}{{{''.join('r' if is_numeric(v) else 'l' for _, v in columns) or 'l'}}}\n"
    yield f"\\toprule\n{row([name for name, _ in columns])}\\midrule\n"
    yield from map(row, zip(*(values for _, values in columns), strict=True))
    yield "\\bottomrule\n\\end{tabular}\n"


def _script(digits: str) -> str:
    return f"${'_' if '₀' <= digits[0] <= '₉' else '^'}{{{digits.translate(_DIGITS)}}}$"


def _array(values: NDArray[Any] | Sequence[str]) -> NDArray[Any]:
    return values if isinstance(values, np.ndarray) else np.array(values, object)


def _named(values: NDArray[Any], names: Sequence[str] | None) -> NDArray[Any]:
    if names is None:
        return np.asarray(values)
    return _array(
        [names[round(at)] if -0.5 < at < len(names) - 0.5 else str(at) for at in map(float, values)]
    )


def _chart_columns(chart: Chart, shown: Sequence[Series]) -> list[Column]:
    """A column for each curve if they share their x values, and otherwise a row for each point."""
    x_name, y_name = chart.x.label or "x", chart.y.label or "y"
    paired = {s.color: s.label for s in shown if s.label and s.color is not None}
    names = [
        s.label or (f"{paired[s.color]} ({s.style})" if s.color in paired else f"{y_name} {i + 1}")
        for i, s in enumerate(shown)
    ]
    names = [y_name] if len(shown) == 1 and not shown[0].label else names
    if all(np.array_equal(series.x, shown[0].x) for series in shown):
        columns = [(x_name, _named(shown[0].x if shown else np.empty(0), chart.x.names))]
        for name, series in zip(names, shown, strict=True):
            columns.append((name, _named(series.y, chart.y.names)))
            if series.low is not None and series.high is not None:
                columns += [
                    (f"{name} (low)", np.asarray(series.low)),
                    (f"{name} (high)", np.asarray(series.high)),
                ]
        return columns
    columns = [
        ("Series", np.repeat(_array(names), [len(series.x) for series in shown])),
        (x_name, _named(np.concatenate([series.x for series in shown]), chart.x.names)),
        (y_name, _named(np.concatenate([series.y for series in shown]), chart.y.names)),
    ]
    for side in ("low", "high") if any(series.low is not None for series in shown) else ():
        parts = [np.full(len(s.x), np.nan) if getattr(s, side) is None else getattr(s, side) for s in shown]
        columns.append((f"{y_name} ({side})", np.concatenate(parts)))
    return columns


def _picture_columns(plot: Images) -> list[Column]:
    """A row for each row of pixels, in each picture and colour."""
    pixels = np.moveaxis(plot.images, 3, 1) if plot.images.ndim == 4 else plot.images[:, None]
    picture, channel, row = np.indices(pixels.shape[:3]).reshape(3, -1)
    columns = [("Picture", _named(picture, plot.labels)), ("Row", row)]
    if plot.images.ndim == 4:
        columns.insert(1, ("Colour", _named(channel, ("red", "green", "blue"))))
    return columns + [(str(j), values) for j, values in enumerate(pixels.reshape(-1, pixels.shape[3]).T)]
