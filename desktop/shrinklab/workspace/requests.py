"""A request: a model with checked parameters and loaded inputs, ready to run."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shrinklab.sdk import Dataset, Input, InputError, Model, Params
from shrinklab.workspace import reading
from shrinklab.workspace.parameters import changed_params, parse_params, suggest, why_idle
from shrinklab.workspace.plugins import registry
from shrinklab.workspace.runs import Run

SESSION_DATASET = "::datasets/"


@dataclass(frozen=True, eq=False)
class Request:
    model: Model[Any]
    params: Params
    inputs: Mapping[str, Dataset] = field(default_factory=dict)
    runs: Mapping[str, Run] = field(default_factory=dict)
    device: str | None = None

    @property
    def title(self) -> str:
        roles = [each.role for each in self.model.inputs if each.role in self.inputs]
        # A measurement matrix says less about a run than the data that it measures.
        roles.sort(key=lambda role: role == "matrix")
        name = self.inputs[roles[0]].name if roles else ""
        return f"{self.model.title} on {name}" if name and name not in roles else self.model.title

    @property
    def remarks(self) -> list[str]:
        """How the inputs were read, and which of the parameters that were set have no effect."""
        values, roles = self.params.model_dump(mode="json"), {*self.inputs, *self.runs}
        idle = (why_idle(self.model, name, values, roles) for name in changed_params(self.model, values))
        return [*(note for data in self.inputs.values() for note in data.notes), *filter(None, idle)]


def prepare(
    name: str,
    sources: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
    options: Mapping[str, reading.ImportOptions] | None = None,
    device: str | None = None,
) -> Request:
    """Check and load everything. A source is an array, a SOURCE, a Dataset or, for some roles, a Run."""
    model = registry().model(name)
    if not isinstance(sources, Mapping | None):
        raise InputError("Give the inputs as a dictionary from roles to data.")
    given = {role: source for role, source in (sources or {}).items() if source is not None}
    if sources and not given:
        raise InputError(f"Every input is None ({', '.join(sources)}). To run the example, give no inputs.")
    checked = parse_params(model, params or {})
    if not given and not model.draws_problem(checked):
        given = dict(model.example.inputs)
        checked = parse_params(model, {**model.example.params, **(params or {})})
    specs = {each.role: each for each in model.inputs}
    for role in (*given, *(options or {})):
        if role not in specs:
            raise InputError(f"{name} has no input '{role}'. {suggest(role, list(specs))}", role)
    for each in model.inputs:
        if each.required and given and each.role not in given:
            raise InputError(f"{name} needs the input '{each.role}'. {each.help}", each.role)
    runs = {role: _run(specs[role], source) for role, source in given.items() if specs[role].kind == "run"}
    data = {role: _data(role, source) for role, source in given.items() if role not in runs}
    inputs = reading.load_inputs(model.inputs, data, options or {})
    return Request(model, checked, inputs, runs, None if device is None else str(device))


def _data(role: str, source: Any) -> Any:
    if isinstance(source, Run):
        raise InputError(f"The input '{role}' takes data, not a run. Pass one of the run's arrays.", role)
    if isinstance(source, str) and SESSION_DATASET in source:
        from shrinklab.workspace.storage import stored_dataset

        path, _, key = source.rpartition(SESSION_DATASET)
        return stored_dataset(Path(path), key) or source
    return source


def _run(spec: Input, source: Any) -> Run:
    if isinstance(source, str | os.PathLike):
        from shrinklab.workspace.storage import open_session

        path, _, key = os.fspath(source).partition("::")
        source = open_session(Path(path)).run(key or None)
    if not isinstance(source, Run):
        raise InputError(f"The input '{spec.role}' takes an earlier run, or SESSION.h5::RUN.", spec.role)
    if spec.models and source.model not in spec.models:
        wanted = " or ".join(spec.models)
        raise InputError(f"The input '{spec.role}' takes a run of {wanted}, not {source.model}.", spec.role)
    if not source.arrays:
        raise InputError(f"The run given as '{spec.role}' kept no arrays.", spec.role)
    return source
