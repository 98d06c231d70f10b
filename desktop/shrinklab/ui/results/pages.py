"""What the middle of the window shows for a run, a sweep, a comparison, a job or a data set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from shrinklab.sdk import Chart, Dataset, Metric, Model, Plot, Table
from shrinklab.ui import wording
from shrinklab.ui.form.fields import fields_of
from shrinklab.ui.workbench import Row
from shrinklab.workspace.comparing import comparison
from shrinklab.workspace.runs import Run
from shrinklab.workspace.session import Item
from shrinklab.workspace.sweeps import Sweep


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str = ""
    plots: tuple[Plot, ...] = ()
    metrics: Sequence[tuple[Metric, str]] = ()
    verdict: str = ""
    notes: tuple[str, ...] = ()
    comment: str = ""
    message: str = ""
    """Stands in for the plots while there are none."""
    failed: bool = False


def row_page(row: Row, model: Model[Any] | None) -> Page:
    if row.task and row.task.failure:
        blame = " The fault is in the model, and the log has details." if row.task.failure.details else ""
        return Page(row.name, f"This run failed.{blame}", message=row.task.failure.message, failed=True)
    item = row.item
    page = Page(row.name) if item is None else replace(item_page(row.name, item, model), comment=row.comment)
    if row.task is None:
        return page
    waiting = "Waiting for the jobs before it…" if row.task.state == "queued" and item else "Starting…"
    return replace(page, message=row.task.text or waiting)


def item_page(title: str, item: Item, model: Model[Any] | None) -> Page:
    changes = wording.changes(model, item)
    if isinstance(item, Sweep):
        causes = tuple(f"Failed: {cause}" for cause in list(dict.fromkeys(item.failures.values()))[:5])
        return Page(title, _joined(item.headline, changes), _explained(item), notes=causes)
    if item.status == "running":
        return Page(title, changes, item.plots, item.shown_metrics, item.verdict, item.remarks)
    subtitle = _joined(changes, wording.duration(item.seconds), item.device)
    plots = (*item.plots, _numbers(item, model))
    return Page(title, subtitle, plots, item.shown_metrics, item.verdict, item.remarks)


def point_page(row: Row, sweep: Sweep, index: int, model: Model[Any] | None) -> Page:
    varied = ", ".join(f"{name} = {wording.setting(value)}" for name, value in sweep.varied(index).items())
    title = _joined(varied, row.name)
    if index not in sweep.points:
        cause = sweep.failures.get(index)
        return Page(title, message=cause or "This point has not run yet.", failed=cause is not None)
    page = item_page(title, sweep.points[index], model)
    hint = () if sweep.keep_arrays else ("This sweep kept only numbers. For plots, choose Edit and rerun.",)
    return replace(page, notes=(*hint, *page.notes))


def preview_page(run: Run, model: Model[Any] | None, before: Sequence[Plot]) -> Page:
    """A chart that was clicked to start previews stays, even if the preview does not draw it."""
    page = item_page(f"Preview: {run.title}", run, model)
    drawn = {plot.id for plot in page.plots}
    kept = [plot for plot in before if isinstance(plot, Chart) and plot.sets and plot.id not in drawn]
    return replace(page, plots=(*kept, *page.plots))


def comparison_page(rows: Sequence[Row]) -> Page:
    from shrinklab.workspace.figures import overlay

    items = [(row, item) for row in rows if (item := row.item)]
    runs = [(row.name, item) for row, item in items if isinstance(item, Run)]
    names = _short_names(items)
    plots = overlay([(name, item.plots) for name, (_, item) in zip(names, items, strict=True)])
    subtitle = "; ".join(row.name for row in rows)
    return Page(
        f"Comparing {len(rows)} runs",
        subtitle,
        (*([replace(comparison(runs), tab="Runs")] if runs else []), *plots),
    )


def data_page(data: Dataset, plots: Sequence[Plot]) -> Page:
    subtitle = _joined(wording.description(data), data.origin.source if data.origin else "")
    hint = "Choose a model, check that its form has this data in the right role, and press Run."
    return Page(data.name, subtitle, tuple(plots), verdict=hint, notes=data.notes, message="Drawing…")


def _explained(sweep: Sweep) -> tuple[Plot, ...]:
    """The first plot of each metric's tab says what the metric means."""
    metrics = next((run.metric_info for run in sweep.points.values()), ())
    meanings = {metric.title: metric.help for metric in metrics}
    return tuple(
        replace(plot, caption=f"{meanings.pop(plot.tab)} {plot.caption}".strip())
        if plot.tab in meanings
        else plot
        for plot in sweep.plots
    )


def _short_names(items: Sequence[tuple[Row, Item]]) -> list[str]:
    """For legends: the user's own title, or else what tells the runs apart."""
    if len({item.title for _, item in items}) > 1:
        return [row.name for row, _ in items]
    first = items[0][1].params if items else {}
    differing = [name for name in first if any(item.params.get(name) != first[name] for _, item in items)]

    def settings(item: Item) -> str:
        return ", ".join(f"{name} = {wording.setting(item.params.get(name))}" for name in differing[:2])

    return [
        f"{row.number}. {settings(item)}" if differing and row.title == item.title else row.name
        for row, item in items
    ]


def _numbers(run: Run, model: Model[Any] | None) -> Table:
    """Every metric and setting, with what it means."""
    lines = [(metric.title, text, metric.help) for metric, text in run.shown_metrics]
    specs = {spec.role: spec for spec in model.inputs} if model else {}
    for role, data in run.inputs.items():
        lines.append((specs[role].title if role in specs else role, data.name, wording.description(data)))
    fields = {field.name: field for field in fields_of(model)} if model else {}
    for name in dict.fromkeys((*fields, *run.params)):
        field, text = fields.get(name), wording.setting(run.params.get(name))
        if field is None:
            lines.append((name, text, ""))
        elif name in run.params and field.applies(run.params, {*run.inputs, *run.runs}):
            shown = field.unset if run.params[name] is None else f"{text} {field.unit}".strip()
            lines.append((field.title, shown, field.help))
    columns = {
        heading: [line[at] for line in lines] for at, heading in enumerate(("Name", "Value", "Meaning"))
    }
    return Table("window-numbers", "Metrics and settings", columns, tab="Details")


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))
