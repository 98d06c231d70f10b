"""Numbers as text."""

import math
from typing import Any

import numpy as np

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def power_of_ten(exponent: int, factor: str = "1") -> str:
    power = "10" + str(exponent).translate(_RAISED)
    return {"1": power, "-1": f"−{power}"}.get(factor, f"{factor}×{power}".replace("-", "−"))


def format_number(value: Any, digits: int = 4) -> str:
    """A value for reading: `digits` significant figures, whole numbers in full, and NaN as a dash."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return str(value).replace("-", "−")
    if not isinstance(value, float | np.floating):
        return str(value)
    value = float(value)
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if 10 ** (digits - 1) <= abs(value) < 1e7:
        return format_number(round(value))
    factor, _, exponent = f"{value + 0.0:.{digits}g}".partition("e")
    return power_of_ten(int(exponent), factor) if exponent else factor.replace("-", "−")


def shorten(text: str, length: int) -> str:
    """One line of at most `length` characters."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: max(length - 1, 1)] + "…"


def printable(text: str) -> str:
    """One line without control characters, which neither SVG nor LaTeX can hold."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
