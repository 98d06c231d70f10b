"""What the form needs to know about a parameter, read from its declaration."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from shrinklab.sdk import Model
from shrinklab.workspace.parameters import Condition


@dataclass(frozen=True)
class Field(Condition):
    name: str
    title: str
    help: str
    default: Any
    type: str
    """As JSON Schema names it: boolean, integer, number, string or array."""
    optional: bool
    choices: tuple[Any, ...]
    low: float | None
    high: float | None
    unit: str = ""
    advanced: bool = False
    unset: str = "automatic"
    live: bool = False

    def applies(self, values: Mapping[str, Any], roles: Collection[str]) -> bool:
        """Whether it has any effect, given the other parameters and the inputs chosen."""
        return self.obstacle(values, roles) is None

    def text(self, value: Any) -> str:
        """`value` as the user would type it."""
        if isinstance(value, tuple | list):
            return ", ".join(map(self.text, value))
        if isinstance(value, float):
            return repr(float(value)).removesuffix(".0")
        return "" if value is None else str(value)


_HINTS = ("unit", "advanced", "unset", "when", "given", "without", "live")


@cache
def fields_of(model: Model[Any]) -> list[Field]:
    """The model's own parameters in the order declared, then the seed."""
    schema = model.params.model_json_schema()
    fields = []
    for name, entry in schema["properties"].items():
        options = entry.get("anyOf", [entry])
        shape = next(option for option in options if option.get("type") != "null")
        fields.append(
            Field(
                name,
                entry.get("title", name),
                entry.get("description", ""),
                entry.get("default"),
                shape.get("type", "string"),
                optional={"type": "null"} in options,
                choices=tuple(shape.get("enum", ())),
                low=shape.get("minimum", shape.get("exclusiveMinimum")),
                high=shape.get("maximum", shape.get("exclusiveMaximum")),
                **{hint: entry[hint] for hint in _HINTS if hint in entry},
            )
        )
    return sorted(fields, key=lambda found: found.name == "seed")
