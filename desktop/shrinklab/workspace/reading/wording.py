"""Phrases that the messages about data share."""

from collections.abc import Iterable, Sequence


def quoted(text: object) -> str:
    text = " ".join(str(text).split())
    return f"'{text if len(text) <= 40 else text[:39] + '…'}'"


def listed(names: Iterable[object], most: int = 8) -> str:
    items = [str(name) for name in names]
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith(("s", "ch")) else "s"
    return f"{count:,} {noun}{ending}"


def dimensions(shape: Sequence[int]) -> str:
    return " × ".join(f"{size:,}" for size in shape) or "1"
