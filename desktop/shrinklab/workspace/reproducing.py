"""Python and shell text that repeats a run or a sweep."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shrinklab.sdk import Dataset, InputError, Origin
from shrinklab.workspace.parameters import as_text, changed_params
from shrinklab.workspace.plugins import registry
from shrinklab.workspace.requests import SESSION_DATASET
from shrinklab.workspace.runs import Run
from shrinklab.workspace.session import Item, Session
from shrinklab.workspace.sweeps import Sweep


def as_python(item: Item, session: Session) -> str:
    def loading(origin: Origin) -> str:
        options = "".join(f", {key}={value!r}" for key, value in origin.options.items())
        return f"api.load({origin.source!r}{options})" if options else repr(origin.source)

    inputs = "".join(f"        {role!r}: {loading(at)},\n" for role, at in _origins(item, session).items())
    settings = _params(item)
    if isinstance(item, Sweep):
        settings |= {"vary": dict(item.vary), "repeats": item.repeats, "keep_arrays": item.keep_arrays}
    arguments = [repr(item.model), *([f"{{\n{inputs}    }}"] if inputs else [])]
    arguments += [f"{name}={value!r}" for name, value in settings.items()]
    call = "sweep" if isinstance(item, Sweep) else "run"
    listed = "".join(f"    {argument},\n" for argument in arguments)
    return f"from shrinklab import api\n\n{call} = api.{call}(\n{listed})\nprint({call})\n"


def as_command(item: Item, session: Session) -> str:
    words = ["shrinklab", "sweep" if isinstance(item, Sweep) else "run", item.model]
    for role, origin in _origins(item, session).items():
        words += ["--input", f"{role}={origin.source}"]
        for key, value in origin.options.items():
            words += ["--import", f"{role}.{key}={as_text(value)}"]
    for name, value in _params(item).items():
        words += ["--set", f"{name}={as_text(value)}"]
    if isinstance(item, Sweep):
        for name, values in item.vary.items():
            words += ["--vary", f"{name}={as_text(values)}"]
        words += ["--repeats", str(item.repeats), *(["--keep-arrays"] if item.keep_arrays else [])]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _params(item: Item) -> dict[str, Any]:
    model = registry().models.get(item.model)
    return changed_params(model, item.params) if model else dict(item.params)


def _origins(item: Item, session: Session) -> dict[str, Origin]:
    """Data comes from its file while that is there; the rest, and earlier runs, from the saved session."""
    runs: Mapping[str, Run] = item.input_runs if isinstance(item, Sweep) else item.runs
    origins = {role: _origin(data, item, session) for role, data in item.inputs.items()}
    return origins | {role: Origin(f"{_saved_in(item, session)}::{run.id}") for role, run in runs.items()}


def _origin(data: Dataset, item: Item, session: Session) -> Origin:
    source = data.origin.source if data.origin else ""
    if data.origin and (source.startswith("example:") or Path(source.partition("::")[0]).exists()):
        return data.origin
    from shrinklab.workspace.storage import dataset_id

    return Origin(f"{_saved_in(item, session)}{SESSION_DATASET}{dataset_id(data)}")


def _saved_in(item: Item, session: Session) -> Path:
    saved = Session(session.saved)
    if session.path is None or all(item.id != each.id for each in (*saved.items, *saved.runs)):
        raise InputError("Save the session first: this run has an input that is in no other file.")
    return session.path.resolve()
