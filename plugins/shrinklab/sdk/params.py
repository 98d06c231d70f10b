"""Declaring parameters. The form, `--set`, validation and the stored JSON all come from here."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field


def param(
    default: Any,
    title: str,
    help: str,
    *,
    unit: str = "",
    advanced: bool = False,
    unset: str = "automatic",
    when: Mapping[str, Sequence[Any]] | None = None,
    given: str | None = None,
    without: Sequence[str] = (),
    live: bool = False,
    ge: float | None = None,
    gt: float | None = None,
    le: float | None = None,
    lt: float | None = None,
) -> Any:
    """A field of type bool, int, float, str, a Literal or a tuple of numbers or text; any may be `| None`.

    `unset` says what None means. The form shows the field only while the other parameters have values
    listed in `when`, the input `given` is chosen and none of the inputs `without` is. Dragging a `live`
    field starts previews.
    """
    hints: dict[str, Any] = {
        "unit": unit,
        "advanced": advanced,
        "unset": unset,
        "when": {name: list(values) for name, values in (when or {}).items()},
        "given": given,
        "without": list(without),
        "live": live,
    }
    return Field(default, title=title, description=help, ge=ge, gt=gt, le=le, lt=lt, json_schema_extra=hints)


class Params(BaseModel):
    """The base of every model's parameters."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    seed: int = param(0, "Seed", "The same seed draws the same problem and splits.", ge=0, advanced=True)
