"""Checking that a model keeps the SDK's rules, for the authors of plugins."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shrinklab.sdk import (
    Chart,
    HeatMap,
    InputError,
    Job,
    Model,
    Plot,
    Progress,
    Update,
)
from shrinklab.workspace.applying import apply_result
from shrinklab.workspace.control import Failure
from shrinklab.workspace.figures import export_plots
from shrinklab.workspace.parameters import parse_params, parse_values
from shrinklab.workspace.requests import prepare
from shrinklab.workspace.running import execute
from shrinklab.workspace.runs import Run
from shrinklab.workspace.storage import add_to_session, open_session


def check_model(model: Model[Any]) -> list[str]:
    """What is wrong with an installed model, one sentence a problem. This runs its example twice."""
    problems = list(_declaration(model))
    fractions: list[float] = []

    def watched(job: Job[Any]) -> Iterator[Update]:
        for update in model.compute(job):
            if isinstance(update, Progress):
                fractions.append(update.fraction)
            yield update

    try:
        request = prepare(model.name, model.example.inputs, model.example.params)
        run = execute(replace(request, model=replace(model, compute=watched)))
        again = execute(replace(request, model=model))
    except Exception as error:
        return [*problems, f"The example fails: {_cause(error)}"]
    if not fractions:
        problems.append("The example yields no Progress, so its user sees none.")
    if not all(0 <= fraction <= 1 for fraction in fractions):
        problems.append("Progress must stay between 0 and 1.")
    problems += _outcome(model, run)
    problems += (f"With the same seed, {name} differs from run to run." for name in _differences(run, again))
    with tempfile.TemporaryDirectory() as folder:
        for plot in run.plots:
            problems += _presentation(plot, Path(folder))
        problems += _storage(model, run, Path(folder) / "session.h5")
    return problems


def _cause(error: Exception) -> str:
    return Failure.of(error).message


def _declaration(model: Model[Any]) -> Iterator[str]:
    if not re.fullmatch(r"[a-z][a-z0-9-]*", model.name):
        yield f"The name '{model.name}' should have only small letters, digits and hyphens."
    described = [("The model", model.title, model.summary)]
    described += [(f"The input '{each.role}'", each.title, each.help) for each in model.inputs]
    described += [(f"The metric '{each.name}'", each.title, each.help) for each in model.metrics]
    fields, roles = model.params.model_fields, [each.role for each in model.inputs]
    for name, field in fields.items():
        described.append((f"The parameter '{name}'", field.title or "", field.description or ""))
        hints: Any = field.json_schema_extra or {}
        unknown = {*hints.get("when", ())} - {*fields}
        unknown |= {hints.get("given")} - {None, *roles}
        yield from (f"The parameter '{name}' depends on '{each}', which is not declared." for each in unknown)
    yield from (f"{what} needs a title and help." for what, title, help in described if not (title and help))
    for kind, names in (("input", roles), ("metric", [each.name for each in model.metrics])):
        yield from (f"The {kind} '{name}' is declared twice." for name, n in Counter(names).items() if n > 1)
    for preset in (model.example, *model.presets):
        for role in {*preset.inputs, *preset.asks} - {*roles}:
            yield f"The preset '{preset.title}' fills the input '{role}', which is not declared."
        try:
            parse_params(model, preset.params)
            for name, values in preset.vary.items():
                parse_values(model, name, values)
        except InputError as error:
            yield f"The preset '{preset.title}' has a bad parameter: {error}"


def _outcome(model: Model[Any], run: Run) -> Iterator[str]:
    declared = {metric.name for metric in model.metrics}
    yield from (
        f"The metric '{name}' is yielded but not declared." for name in run.metrics if name not in declared
    )
    if not run.metrics:
        yield "The example yields no metric, so a sweep would have nothing to plot."
    if not run.plots:
        yield "The example yields no plot."


def _differences(first: Run, second: Run) -> Iterator[str]:
    for kind, ours, theirs in (
        ("metric", first.metrics, second.metrics),
        ("array", first.arrays, second.arrays),
    ):
        for name in sorted({*ours, *theirs}):
            if name not in ours or name not in theirs or not _same(ours[name], theirs[name]):
                yield f"the {kind} '{name}'"


def _same(first: Any, second: Any) -> bool:
    """Equal but for rounding, since a parallel sum may add in any order."""
    a, b = np.asarray(first), np.asarray(second)
    if a.shape != b.shape or a.dtype.kind not in "fc":
        return np.array_equal(a, b)
    return np.allclose(a, b, 1e-4, 1e-6 * np.abs(a[np.isfinite(a)]).max(initial=0), equal_nan=True)


def _presentation(plot: Plot, folder: Path) -> Iterator[str]:
    if not plot.title:
        yield f"The plot '{plot.id}' has no title."
    if isinstance(plot, Chart | HeatMap) and not all(axis.label or axis.names for axis in (plot.x, plot.y)):
        yield f"The plot '{plot.id}' has an axis without a label."
    for format in ("pdf", "csv"):
        try:
            export_plots([plot], folder, format)
        except Exception as error:
            yield f"The plot '{plot.id}' cannot be exported as {format}: {_cause(error)}"


def _storage(model: Model[Any], run: Run, path: Path) -> Iterator[str]:
    try:
        add_to_session(path, [run])
        reopened = open_session(path).run(run.id)
    except Exception as error:
        yield f"The run cannot be saved and reopened: {_cause(error)}"
        return
    yield from (f"After saving and reopening, {name} differs." for name in _differences(run, reopened))
    if model.apply is not None:
        yield from _application(model.apply.input.role, run, reopened)


def _application(role: str, run: Run, reopened: Run) -> Iterator[str]:
    """No model declares what rows a run takes, so this tries its inputs, then each width of its arrays."""
    rng = np.random.default_rng(0)
    widths = sorted({length for array in run.arrays.values() for length in array.shape})
    inputs = [run.inputs[name] for name in sorted(run.inputs, key=lambda name: name != role)]
    refusal = "it kept no arrays"
    for rows in (*inputs, *(rng.normal(size=(5, width)) for width in widths)):
        try:
            before = apply_result(run, rows)
        except InputError as error:
            refusal = str(error)
            continue
        except Exception as error:
            yield f"Applying the run fails without an InputError: {_cause(error)}"
            return
        try:
            if not _same(before.dense(), apply_result(reopened, rows).dense()):
                yield "Applying the run gives other outputs after saving and reopening."
        except Exception as error:
            yield f"Applying the run fails after saving and reopening: {_cause(error)}"
        return
    yield f"The run could not be applied to any rows: {refusal}"
