"""Small descriptions of large data: a table's first rows, and plots of a few samples."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk import Axis, Chart, Dataset, Images, Plot, Series
from shrinklab.workspace.figures.formatting import format_number, shorten
from shrinklab.workspace.reading import ImportOptions
from shrinklab.workspace.reading.inspection import class_counts
from shrinklab.workspace.reading.selection import missing_counts
from shrinklab.workspace.reading.tables import Table
from shrinklab.workspace.reading.wording import counted, dimensions

_MOST_ROWS = 1000
_MOST_COLUMNS = 60_000
_MOST_CELLS = 1_000_000
_CURVES = 4
_CURVE_POINTS = 10_000
_THUMBNAILS = 24
_THUMBNAIL_SIDE = 512


@dataclass(frozen=True, eq=False)
class Overview:
    """A table's columns, those with a role or a doubt first, and its first rows."""

    table: Table
    order: list[int]
    head: NDArray[Any]
    missing: NDArray[np.intp]
    roles: Mapping[int, str]
    """The titles of the roles that single columns have."""
    left_out: frozenset[int]


def overview(table: Table, options: ImportOptions, titles: Mapping[str, str]) -> Overview:
    roles = {table.index(key, "The table"): title for key, title in titles.items()}
    left_out = {j for j, doubt in table.doubts.items() if doubt.left_out}
    left_out -= {table.find(key) for key in options.keep}
    left_out |= {table.index(key, "The table") for key in options.drop}
    shown = range(min(table.width, _MOST_COLUMNS))
    order = list(dict.fromkeys([*roles, *table.faults, *table.doubts, *shown]))
    head = _dense(table.values[: min(_MOST_ROWS, _MOST_CELLS // len(order))][:, order])
    return Overview(
        table, order, head, missing_counts(table.values, 0), roles, frozenset(left_out - set(roles))
    )


def sketch_rows(data: Dataset, target: Dataset | None) -> Plot:
    if data.p == 1:
        return _curves(data.values.T, [""], "The values", Axis("Sample"))
    shape = data.item_shape or ()
    is_picture = len(shape) == 2 or shape[2:] == (3,)
    count = min(data.n, _THUMBNAILS if is_picture else _CURVES)
    rows = np.linspace(0, data.n - 1, count).astype(int)
    noun = "window" if data.cut and not shape else "patch" if data.cut else "picture" if is_picture else "row"
    title = counted(data.n, noun) if count == data.n else f"{count} of {counted(data.n, noun)}"
    labels = [_label(target, row) for row in rows] if target and target.n == data.n else None
    if not is_picture:
        names = [f"{noun} {row + 1:,}" + (f" ({labels[k]})" if labels else "") for k, row in enumerate(rows)]
        return _curves(
            data.values[rows], names, title, Axis("Sample" if data.cut or data.n == 1 else "Column")
        )
    images = np.stack([_thumbnail(data.values[row].reshape(shape)) for row in rows])
    title = f"{title}, {dimensions(shape[:2])} pixels"
    return Images("rows", title, images, labels=tuple(labels) if labels else None)


def sketch_whole(data: Dataset, table: Table) -> Plot:
    """The first picture that was cut, or the start of the first recording."""
    assert data.cut
    if data.item_shape:
        picture = table.values[0].reshape(table.item_shape) if table.item_shape else table.values
        return Images("whole", "Before cutting", _thumbnail(picture)[None])
    size, stride, length = data.cut.size[0], data.cut.stride[0], data.cut.shape[1]
    count = min((length - size) // stride, _CURVE_POINTS // stride)
    start = np.concatenate([data.values[:count, :stride].ravel(), data.values[count]])[:_CURVE_POINTS]
    title = f"Before cutting: the first {len(start):,} of {length:,} samples"
    return replace(_curves(start[None], [""], title, Axis("Sample")), id="whole")


def sketch_target(target: Dataset) -> Chart:
    """The rows in each class, or a histogram."""
    levels = {0: target.classes} if target.classes else {}
    name = shorten(target.columns[0] if target.columns else target.name.rpartition("::")[2], 30)
    y = Axis("Rows")
    counts = class_counts(Table(target.values, target.values.shape, levels=levels), 0)
    if counts:
        bars = Series("", np.arange(len(counts)), np.array(list(counts.values())), "bars")
        sizes = ",  ".join(f"{size:,} are “{shorten(label, 16)}”" for label, size in counts.items())
        if len(counts) > 4:
            sizes = f"{min(counts.values()):,} to {max(counts.values()):,} rows each"
        title = f"{counted(len(counts), 'class')} in {name}"
        return Chart("classes", title, (bars,), Axis(names=tuple(counts)), y, caption=sizes)
    values = target.column()
    heights, edges = np.histogram(
        values[np.abs(values) < 1e300].astype(np.float32), min(30, target.n // 6 + 2)
    )
    bars = Series("", (edges[1:] + edges[:-1]) / 2, heights, "bars")
    return Chart("histogram", f"Values of {name}", (bars,), Axis(name), y)


def _curves(rows: Any, names: list[str], title: str, x: Axis) -> Chart:
    shown = _dense(rows[:, :_CURVE_POINTS]).astype(float)
    shown[np.isinf(shown)] = np.nan
    places = np.arange(shown.shape[1])
    series = tuple(Series(name, places, row) for name, row in zip(names, shown, strict=True))
    caption = (
        f"The first {_CURVE_POINTS:,} of {rows.shape[1]:,} values." if rows.shape[1] > _CURVE_POINTS else ""
    )
    return Chart("rows", title, series, x, Axis("Value"), caption=caption)


def _thumbnail(picture: Any) -> NDArray[Any]:
    step = -(-max(picture.shape) // _THUMBNAIL_SIDE)
    small = _dense(picture[::step, ::step])
    return small if small.shape[2:] in ((), (3,)) else small.reshape(*small.shape[:2], -1)[..., 0]


def _label(target: Dataset, row: int) -> str:
    value = target.values[row, 0]
    return shorten(target.classes[int(value)] if target.classes and value >= 0 else format_number(value), 14)


def _dense(values: Any) -> NDArray[Any]:
    return values if isinstance(values, np.ndarray) else np.asarray(values.toarray())
