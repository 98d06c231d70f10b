"""What one cell of a table holds: a number as people write it, a missing value, a date or text."""

import re
from collections.abc import Iterable

MISSING = (
    "", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "?", "null", "NULL", "<NA>", "#N/A", "#NV", "#DIV/0!",
    "#VALUE!", "#NUM!", "#REF!",
)  # fmt: skip

_BLANKS = {"-", "--", "---", "–", "—", ".", "none", "na", "n.a.", "missing", *map(str.casefold, MISSING)}
_UNITS = "$€£¥% \t"
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_SIGNS = str.maketrans("−–\u00a0\u202f\u2009’", "--   '") | _FULL_WIDTH
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{other} ']\d{{2,3}})*[{other} ']\d{{3}}|\d+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:e[+-]?\d+|d[+-]\d+)?|[+-]?inf(?:inity)?",
        re.IGNORECASE | re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_PLAIN = {
    mark: str.maketrans({mark: ".", other: None, " ": None, "'": None, "d": "e", "D": "e"})
    for mark, other in (".,", ",.")
}
_SIMPLE = re.compile(r"-?\d{1,99}([.,]\d{1,99})?(e[+-]\d\d)?", re.ASCII)
_DATE = re.compile(r"(\d{1,4}([-/.])(\d\d?|[A-Za-z]{3})\2\d{2,4}([ T].*)?|\d\d?:\d\d(:[\d.]+)?( ?[AP]M)?)")
_COMPLEX = re.compile(r"\(?[\d.e+-]*\d ?[+-] ?[\d.e+-]+[ij]\)?")


def number(text: str, decimal: str) -> float | None:
    """The value of `text`, which may have thousands separators, a currency or a percent sign."""
    text = text.translate(_SIGNS).strip(_UNITS)
    if text[:1] == "(" and text[-1:] == ")":
        text = "-" + text[1:-1]
    if text[:1] == "-":
        text = "-" + text[1:].lstrip(_UNITS)
    if len(text) < 400 and _NUMBER[decimal].fullmatch(text):
        return float(text.translate(_PLAIN[decimal]))
    return None


def kind(text: str) -> str:
    """n for a number under either decimal mark, a space for what may mean no value, t for other text."""
    if _SIMPLE.fullmatch(text):
        return "n"
    return " " if is_blank(text) else "t" if number(text, ".") is number(text, ",") is None else "n"


def is_blank(text: str) -> bool:
    """Whether, among numbers, this stands for a missing one. Among labels it may be a label."""
    return text.strip().casefold() in _BLANKS


def is_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def is_complex(text: str) -> bool:
    return len(text) < 100 and _COMPLEX.fullmatch(text) is not None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark under which more of the cells are numbers, or None if they fit both alike."""
    lead = sum((number(text, ".") is not None) - (number(text, ",") is not None) for text in texts)
    return None if lead == 0 else "." if lead > 0 else ","
