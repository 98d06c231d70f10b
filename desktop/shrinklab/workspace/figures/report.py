"""A session as one HTML file that needs nothing else."""

import base64
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from shrinklab.sdk import Dataset, Plot, Table
from shrinklab.workspace.about import CITATION, package_version
from shrinklab.workspace.figures.formatting import format_number
from shrinklab.workspace.figures.saving import render_figure
from shrinklab.workspace.figures.tables import columns_of, is_numeric
from shrinklab.workspace.figures.view import FigureStyle, View
from shrinklab.workspace.files import atomic_write
from shrinklab.workspace.parameters import as_text
from shrinklab.workspace.runs import Run
from shrinklab.workspace.session import Item, Label, Session

_STYLE = FigureStyle(width=115, font_size=9, dpi=200)
_MOST_ROWS = 200


@dataclass(frozen=True)
class _Figure:
    plot: Plot
    address: str


@dataclass(frozen=True)
class _Listing:
    plot: Table
    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    count: int


@dataclass(frozen=True)
class _Section:
    item: Item
    label: Label
    run: Run | None
    """The item itself, unless it is a sweep."""
    inputs: dict[str, str]
    params: dict[str, str]
    record: dict[str, str]
    figures: Iterator[_Figure]
    listings: list[_Listing]


def write_report(
    session: Session, path: str | os.PathLike[str], progress: Callable[[float], object] | None = None
) -> None:
    """Replaces any file at `path`. `progress` gets the share done, and may raise to cancel."""
    from jinja2 import Environment, StrictUndefined

    session = Session(session.contents, session.path)
    total, done = sum(not isinstance(plot, Table) for item in session.items for plot in item.plots), 0

    def draw(plot: Plot, view: View) -> _Figure:
        nonlocal done
        if progress:
            progress(done / total)
        done += 1
        picture = base64.b64encode(render_figure(plot, "svg", view, _STYLE)).decode()
        return _Figure(plot, f"data:image/svg+xml;base64,{picture}")

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))
    page = template.stream(
        title=session.path.stem if session.path else "Shrinklab report",
        written=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        version=package_version(),
        sections=[_section(item, session, draw) for item in session.items],
        citations=dict.fromkeys([CITATION, *(text for run in session.runs for text in run.citations)]),
    )
    with atomic_write(Path(path)) as draft:
        page.dump(str(draft), encoding="utf-8", errors="replace")


def _section(item: Item, session: Session, draw: Callable[[Plot, View], _Figure]) -> _Section:
    label = session.label(item)
    params = {name: "not set" if value is None else as_text(value) for name, value in item.params.items()}
    record = {"Model": item.model, "Started": f"{item.created[:19].replace('T', ' ')} UTC", "Id": item.id}
    if isinstance(item, Run):
        run, runs, earlier = item, [item], item.runs
        record["Status"] = item.status
    else:
        run, runs, earlier = None, item.runs, item.input_runs
        params |= {name: "varied: " + ", ".join(map(as_text, values)) for name, values in item.vary.items()}
        record |= {"Repeats": str(item.repeats), "Done": item.headline}
    record["Time"] = f"{format_number(sum(each.seconds for each in runs), 3)} s"
    record["Device"] = ", ".join(dict.fromkeys(each.device for each in runs if each.device)) or "none needed"
    versions = (f"{name} {number}" for each in runs for name, number in each.versions.items())
    record["Versions"] = ", ".join(dict.fromkeys(versions))
    inputs = {role: _describe(data) for role, data in item.inputs.items()}
    inputs |= {role: f"{session.label(each).title} ({each.id})" for role, each in earlier.items()}
    viewed = [(plot, View.from_json(label.views.get(plot.id, {}))) for plot in item.plots]
    figures = (draw(plot, view) for plot, view in viewed if not isinstance(plot, Table))
    listings = [_listing(plot, view) for plot, view in viewed if isinstance(plot, Table)]
    return _Section(item, label, run, inputs, params, record, figures, listings)


def _describe(data: Dataset) -> str:
    """Reports get passed on, so this names the data set but not the folder that it came from."""
    return f"{data.name} ({data.n:,} × {data.p:,})"


def _listing(table: Table, view: View) -> _Listing:
    columns = [values for _, values in columns_of(table, view)]
    rows = [list(map(format_number, row)) for row in zip(*(v[:_MOST_ROWS] for v in columns), strict=True)]
    count = max(map(len, columns), default=0)
    return _Listing(table, list(table.columns), list(map(is_numeric, columns)), rows, count)
