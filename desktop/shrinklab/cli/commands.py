"""The commands that read sessions, files, plugins and devices."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shrinklab.cli import computing
from shrinklab.cli.output import print_json, print_rows, tell
from shrinklab.sdk import InputError, Model
from shrinklab.workspace import devices, reading
from shrinklab.workspace.applying import apply_result, write_outputs
from shrinklab.workspace.parameters import as_text, choices_of
from shrinklab.workspace.plugins import registry
from shrinklab.workspace.session import Session


def _open(path: Path) -> Session:
    from shrinklab.workspace.storage import open_session

    session = open_session(path)
    if session.problems:
        tell(f"{path} is damaged. {' '.join(session.problems)}")
    return session


def _apply(options: Namespace) -> None:
    if options.to.exists() and not options.overwrite:
        raise InputError(f"{options.to} exists already. Choose another name, or add --overwrite.")
    session = _open(options.session)
    usable = {name for name, model in registry().models.items() if model.apply}
    latest = next((run.id for run in reversed(session.runs) if run.model in usable and run.arrays), None)
    run = session.run(options.run or latest)
    outputs = apply_result(run, options.source, computing.import_options(options.imports), options.device)
    write_outputs(outputs, options.to)
    for note in outputs.notes:
        tell(note)
    tell(f"Wrote {outputs.n:,} rows from run {run.id} ({session.label(run).title}) to {options.to}.")


def _export(options: Namespace) -> None:
    from shrinklab.workspace.exporting import export_session

    session = _open(options.session)
    items = [session.find(options.run)] if options.run else session.items
    for path in export_session(session, items, options.to, options.format):
        print(path)


def _inspect(options: Namespace) -> None:
    from shrinklab.workspace.storage import is_session

    facts: dict[str, Any]
    if is_session(Path(options.source)):
        session = _open(Path(options.source))
        runs = [
            {
                "number": session.label(item).number,
                "id": item.id,
                "title": session.label(item).title,
                "result": item.headline,
            }
            for item in session.items
        ]
        facts = {
            "format": "Shrinklab session",
            "runs": runs,
            "datasets": [data.name for data in session.datasets],
        }
        rows = [list(run.values()) for run in runs]
    else:
        facts = reading.inspect(options.source, computing.import_options(options.imports))
        shown = {
            name: value for name, value in facts.items() if name != "notes" and value not in (None, [], {})
        }
        rows = [[name, _brief(value)] for name, value in shown.items()]
        rows += [["note", note] for note in facts["notes"]]
    if options.json:
        print_json(facts)
    else:
        print_rows(rows)


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{key}: {_brief(part)}" for key, part in value.items()]
    if not isinstance(value, list):
        return str(value)
    if all(isinstance(length, int) for length in value):
        return " x ".join(map(str, value))
    more = f", and {len(value) - 12:,} more" if len(value) > 12 else ""
    return ", ".join(map(_brief, value[:12])) + more


def _models(options: Namespace) -> None:
    if options.model:
        _describe(registry().model(options.model))
        return
    print_rows([(name, model.summary) for name, model in registry().models.items()])
    for plugin in registry().plugins:
        if plugin.error or not plugin.enabled:
            state = f"failed to load: {plugin.error}" if plugin.error else "is switched off."
            print(f"The plugin '{plugin.name}' of {plugin.package} {plugin.version} {state}")


def _describe(model: Model[Any]) -> None:
    params = []
    for name, field in model.params.model_fields.items():
        choices = ", ".join(choices_of(field.annotation))
        default = "auto" if field.default is None else as_text(field.default)
        params.append((name, default, f"{field.description or ''}{f' ({choices})' if choices else ''}"))
    presets = enumerate((model.example, *model.presets), 1)
    sections: dict[str, list[Any]] = {
        "Inputs (--input)": [(each.role, each.help) for each in model.inputs],
        "Parameters and their defaults (--set)": params,
        "Metrics": [(each.name, each.help) for each in model.metrics],
        "Presets (--preset)": [(at, "sweep" if each.vary else "run", each.title) for at, each in presets],
    }
    print(f"{model.title}: {model.summary}")
    for heading, rows in sections.items():
        print(f"\n{heading}")
        print_rows(rows, "  ")


def _devices(options: Namespace) -> None:
    found = devices.survey()
    for info, failure in found:
        size = f"{info.compute_units} compute units, {info.memory / 1e9:.0f} GB"
        print(f"{info.index}  {info.name} ({info.kind.upper()}; {info.platform} {info.driver}; {size})")
        print(f"   failed its self-test: {failure}" if failure else "   works")
        if options.benchmark and not failure:
            from shrinklab.workspace.device_benchmark import benchmark

            for line in benchmark(str(info.index)):
                print(f"   {line}", flush=True)
    print(f"The default is device {devices.choose().info.index}.")


def _check(options: Namespace) -> int:
    from shrinklab.workspace.conformance import check_model

    problems = check_model(registry().model(options.model))
    print("\n".join(problems) or f"{options.model} follows the SDK's rules.")
    return 1 if problems else 0


HANDLERS: dict[str, Callable[[Namespace], int | None]] = {
    "run": computing.run,
    "sweep": computing.sweep,
    "apply": _apply,
    "export": _export,
    "inspect": _inspect,
    "models": _models,
    "devices": _devices,
    "check": _check,
}
