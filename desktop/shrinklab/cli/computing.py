"""The commands `run` and `sweep`."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from shrinklab.cli.output import print_json, print_rows, print_run, summary, tell, watched
from shrinklab.sdk import InputError, Preset
from shrinklab.workspace import reading
from shrinklab.workspace.parameters import as_text, split_list
from shrinklab.workspace.plugins import registry
from shrinklab.workspace.requests import Request, prepare
from shrinklab.workspace.running import execute
from shrinklab.workspace.scripting import rescue, sweep_into
from shrinklab.workspace.sweeps import Sweep, plan_sweep

_INTERRUPTED = 130


def unique(pairs: Iterable[tuple[str, Any]], flag: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise InputError(f"{flag} gives '{key}' twice, with different values.")
    return found


def import_options(pairs: Iterable[tuple[str, str]]) -> reading.ImportOptions:
    given = unique(pairs, "--import")
    return reading.parse_options({k: split_list(v) if v.startswith("[") else v for k, v in given.items()})


def _preset(options: Namespace) -> Preset:
    if options.preset is None:
        return Preset("", "")
    model = registry().model(options.model)
    for number, preset in enumerate((model.example, *model.presets), 1):
        if options.preset.lower() in (str(number), preset.title.lower()):
            for role in preset.asks.keys() - dict(options.inputs).keys():
                raise InputError(f"This preset needs {preset.asks[role]}: add --input {role}=SOURCE.", role)
            return preset
    raise InputError(f"There is no preset '{options.preset}'. `shrinklab models {model.name}` lists them.")


def _request(options: Namespace, preset: Preset) -> Request:
    by_role: dict[str, list[tuple[str, str]]] = {}
    for key, value in options.imports:
        role, dot, name = key.partition(".")
        if not dot:
            raise InputError(f"Say which input the option is for: --import ROLE.{key}={value}.")
        by_role.setdefault(role, []).append((name, value))
    return prepare(
        options.model,
        {**preset.inputs, **unique(options.inputs, "--input")},
        {**preset.params, **unique(options.params, "--set")},
        {role: import_options(pairs) for role, pairs in by_role.items()},
        options.device,
    )


def run(options: Namespace) -> int:
    if options.session:
        from shrinklab.workspace.storage import add_to_session, check_target

        check_target(options.session)
    preset = _preset(options)
    if preset.vary:
        raise InputError(f"'{preset.title}' is a sweep. Use `shrinklab sweep` with the same arguments.")
    request = _request(options, preset)
    with watched() as control:
        result = execute(request, control)
    try:
        if options.session:
            add_to_session(options.session, [result])
            tell(f"Saved as run {result.id} in {options.session}.")
    except InputError as error:
        raise rescue(result, error) from error
    finally:
        if options.json:
            print_json(summary(result))
        else:
            print_run(result)
    return _INTERRUPTED if control.stopping else 0


def sweep(options: Namespace) -> int:
    preset = _preset(options)
    vary = {name: split_list(text) for name, text in unique(options.vary, "--vary").items()}
    plan = plan_sweep(
        _request(options, preset),
        {**preset.vary, **vary},
        preset.repeats if options.repeats is None else options.repeats,
        options.keep_arrays,
        preset if preset.vary else None,
    )
    with watched() as control:
        result = sweep_into(
            plan, options.session, control, device=options.device, scheduler=options.scheduler
        )
    if result.failures and not result.points:
        raise InputError(f"Every point failed. {result.failures[min(result.failures)]}")
    if options.json:
        print_json([_point(result, index) for index in sorted({*result.points, *result.failures})])
    else:
        _print_points(result)
    tell(f"{result.headline}.")
    return _INTERRUPTED if control.stopping else 0


def _point(result: Sweep, index: int) -> dict[str, Any]:
    if index in result.points:
        return summary(result.points[index])
    cause = result.failures[index]
    return {
        "model": result.model,
        "params": result.params_at(index),
        "metrics": {},
        "notes": [cause],
        "error": cause,
    }


def _print_points(result: Sweep) -> None:
    names = [metric.name for run in result.runs[:1] for metric, _ in run.shown_metrics[:4]]
    keys = list(dict.fromkeys([*result.vary, "seed"]))
    rows = [[*keys, *names]]
    for index in sorted({*result.points, *result.failures}):
        run = result.points.get(index)
        shown = {metric.name: text for metric, text in run.shown_metrics} if run else {}
        params = result.params_at(index)
        rows.append(
            [as_text(params[key]) for key in keys]
            + [shown.get(name, "" if run else "failed") for name in names]
        )
    print_rows(rows)
    for cause in dict.fromkeys(result.failures.values()):
        print(f"Failed: {cause}")
