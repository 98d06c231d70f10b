"""Turning what users type or pass into a model's validated parameters."""

import difflib
import json
import re
import typing
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from shrinklab.sdk import InputError, Model, Params

_UNSET_WORDS = ("", "none", "null", "auto", "automatic")


def parse_params(model: Model[Any], given: Mapping[str, Any]) -> Params:
    """Validate `given`, whose values may be text as typed ("0.1", "1, 2, 4", "auto")."""
    values = {name: _plain(value, _annotation(model, name)) for name, value in given.items()}
    try:
        params: Params = model.params.model_validate(values)
    except ValidationError as error:
        raise _explain(error) from None
    return params


def parse_values(model: Model[Any], name: str, given: Iterable[Any]) -> list[Any]:
    """Distinct values of one parameter's type, as they are stored. Ranges are not checked."""
    annotation = _annotation(model, name)
    adapter: TypeAdapter[Any] = TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False))
    try:
        typed = [adapter.validate_python(_plain(value, annotation)) for value in given]
    except ValidationError as error:
        raise _explain(error, name) from None
    return [adapter.dump_python(value, mode="json") for value in dict.fromkeys(typed)]


def _annotation(model: Model[Any], name: str) -> Any:
    fields = model.params.model_fields
    if name not in fields:
        raise InputError(f"{model.name} has no parameter '{name}'. {suggest(name, list(fields))}", name)
    return fields[name].annotation


@dataclass(frozen=True, kw_only=True)
class Condition:
    """When a parameter has any effect, as `sdk.param` declares it."""

    when: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    given: str | None = None
    without: Sequence[str] = ()

    def obstacle(self, values: Mapping[str, Any], roles: Collection[str]) -> str | None:
        """What keeps it from having an effect with these parameters and inputs, if anything."""
        for name, allowed in self.when.items():
            if values.get(name) not in allowed:
                return f"while {name} is {as_text(values.get(name))}"
        if self.given is not None and self.given not in roles:
            return f"without the input '{self.given}'"
        return next((f"when the input '{role}' is given" for role in self.without if role in roles), None)


def why_idle(model: Model[Any], name: str, values: Mapping[str, Any], roles: Collection[str]) -> str | None:
    """A sentence if the parameter is sure to have no effect. A choice left at `auto` may yet give it one."""
    hints: Any = model.params.model_fields[name].json_schema_extra or {}
    when = {other: allowed for other, allowed in hints.get("when", {}).items() if values[other] != "auto"}
    condition = Condition(when=when, given=hints.get("given"), without=hints.get("without", ()))
    obstacle = condition.obstacle(values, roles)
    return obstacle and f"The parameter {name} has no effect {obstacle}."


def suggest(name: str, choices: list[str]) -> str:
    close = difflib.get_close_matches(name, choices, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"There are: {', '.join(choices)}."


def changed_params(model: Model[Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a run's stored `params` that are not the model's defaults."""
    defaults = _defaults(model)
    return {name: value for name, value in params.items() if name not in defaults or value != defaults[name]}


@cache
def _defaults(model: Model[Any]) -> dict[str, Any]:
    return {name: _plain(each.default, None) for name, each in model.params.model_fields.items()}


def as_text(value: Any) -> str:
    """A stored value as `parse_params` reads it back."""
    if isinstance(value, list | tuple):
        joined = ",".join(as_text(each) for each in value)
        flat = value and not any(isinstance(each, list | tuple) for each in value)
        return joined if flat and split_list(joined) == list(map(as_text, value)) else json.dumps(value)
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def split_list(text: str) -> list[Any]:
    """The items of "1, 2, 4", "1 2 4" or "1; 2; 4", or of a JSON list, whose items may be lists."""
    with suppress(ValueError):
        if isinstance(items := json.loads(text), list):
            return items
    bare = re.sub(r"^\s*[(\[](.*)[)\]]\s*$", r"\1", text)
    # Beside another separator a comma can only be a decimal one, and its item is then refused as such.
    parts = re.split(r";|(?<=[\d.])\s+(?=[-+.\d])", bare)
    return [part.strip() for part in (parts if len(parts) > 1 else bare.split(",")) if part.strip()]


def choices_of(annotation: Any) -> list[str]:
    """The words that a parameter of this type allows, if it is a choice."""
    return [part for part in _parts(annotation) if isinstance(part, str)]


def _parts(annotation: Any) -> Iterator[Any]:
    yield typing.get_origin(annotation) or annotation
    for argument in typing.get_args(annotation):
        yield from _parts(argument)


def _plain(value: Any, annotation: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(each, None) for each in value]
    parts = list(_parts(annotation))
    takes_list = tuple in parts or list in parts
    if isinstance(value, int | float) and takes_list:
        return [value]
    if not isinstance(value, str):
        return value
    text = value.strip()
    for part in parts:
        if isinstance(part, str | int) and str(part).lower() == text.lower():
            return part
    if type(None) in parts and text.lower() in (_UNSET_WORDS if str not in parts else ("",)):
        return None
    if takes_list:
        return split_list(text)
    if int in parts and re.fullmatch(r"\d+(\.\d+)?[eE]\+?\d\d?", text):
        return float(text)
    return text


def _explain(error: ValidationError, name: str = "") -> InputError:
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ").rstrip(".")
    if not name and not first["loc"]:
        return InputError(f"{message}.")
    name, value = name or str(first["loc"][0]), first["input"]
    if not message.startswith("Input should"):
        return InputError(f"{name}: {message}.", name)
    message = message.removeprefix("Input ").split(", unable to parse")[0].split(", got")[0]
    comma = isinstance(value, str) and re.fullmatch(r"-?\d+,\d+", value)
    advice = " Write decimals with a point, and no thousands separator." if comma else ""
    return InputError(f"{name} {message}, but it is {value!r}.{advice}", name)
