"""The list of values that a sweep takes, as the user types it."""

import math
from collections.abc import Sequence
from typing import Any

from shrinklab.sdk import InputError
from shrinklab.ui.form.fields import Field
from shrinklab.workspace.parameters import as_text, split_list
from shrinklab.workspace.sweeps import MAX_POINTS

_DOTS = ("...", "..", "…")
_ADVICE = "Write a series as 10, 20, ..., 100 or, for equal ratios, as 1, 2, 4, ..., 64."


def values_text(field: Field, values: Sequence[Any]) -> str:
    texts = [as_text(value) if value is None else field.text(value) for value in values]
    return " ".join(f"{text};" for text in texts) if field.type == "array" else ", ".join(texts)


def read_values(field: Field, text: str) -> list[str]:
    """Where each value is itself a list, semicolons part them."""
    if field.type == "array" and ";" in text:
        return [part.strip() for part in text.split(";") if part.strip()]
    parts = split_list(text)
    if len(parts) < 2 or parts[-2] not in _DOTS:
        return parts
    try:
        return [f"{value:.12g}" for value in _series([float(part) for part in parts[:-2]], float(parts[-1]))]
    except (ValueError, ArithmeticError, IndexError):
        raise InputError(f"{_ADVICE} It may have up to {MAX_POINTS:,} values.") from None


def _series(first: list[float], last: float) -> list[float]:
    step = first[1] - first[0]
    if all(math.isclose(value, first[0] + place * step) for place, value in enumerate(first)):
        return [first[0] + place * step for place in _places((last - first[0]) / step)]
    ratio = first[1] / first[0]
    if all(math.isclose(value, first[0] * ratio**place) for place, value in enumerate(first)):
        return [first[0] * ratio**place for place in _places(math.log(last / first[0], ratio))]
    raise ValueError


def _places(steps: float) -> range:
    if not 1 <= steps + 1e-9 < MAX_POINTS:
        raise ValueError
    return range(math.floor(steps + 1e-9) + 1)
