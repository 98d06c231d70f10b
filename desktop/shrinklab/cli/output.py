"""What the commands print: results on standard output, progress on standard error."""

import json
import math
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from shrinklab.workspace.control import Control
from shrinklab.workspace.runs import Run


def print_json(value: Any) -> None:
    """Strict JSON, in which a number that is not finite is null."""

    def finite(each: Any) -> Any:
        if isinstance(each, dict):
            return {key: finite(part) for key, part in each.items()}
        if isinstance(each, list | tuple):
            return [finite(part) for part in each]
        return None if isinstance(each, float) and not math.isfinite(each) else each

    print(json.dumps(finite(value), indent=2))


def summary(run: Run) -> dict[str, Any]:
    return {
        "model": run.model,
        "params": run.params,
        "metrics": run.metrics,
        "notes": run.notes,
        "id": run.id,
    }


def print_rows(rows: Sequence[Sequence[object]], indent: str = "") -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_run(run: Run) -> None:
    print(f"{run.title} ({run.seconds:.1f} s{', ' + run.device if run.device else ''})")
    print_rows([(metric.name, text, metric.title) for metric, text in run.shown_metrics], "  ")
    for note in run.notes:
        print(note)


def tell(text: str) -> None:
    print(text, file=sys.stderr)


@contextmanager
def watched() -> Iterator[Control]:
    """Shows progress. The first Ctrl+C stops the work and keeps its result; the second gives it up."""
    terminal = sys.stderr.isatty()
    due = time.monotonic() + (0.2 if terminal else 2)

    def show(control: Control) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + (0.1 if terminal else 5)
            left = "" if control.seconds_left is None else f", {control.seconds_left:.0f} s left"
            line = f"{control.fraction:4.0%}{left}  {control.text}"
            print(f"\r\x1b[K{line[:78]}" if terminal else line, end="" if terminal else "\n", file=sys.stderr)

    def stop(*_: object) -> None:
        control.stopping = True
        signal.signal(signal.SIGINT, earlier)

    control = Control(show)
    earlier = signal.getsignal(signal.SIGINT)
    owns_signals = threading.current_thread() is threading.main_thread()
    if owns_signals:
        signal.signal(signal.SIGINT, stop)
    try:
        yield control
    finally:
        if owns_signals:
            signal.signal(signal.SIGINT, earlier)
        if terminal:
            print("\r\x1b[K", end="", file=sys.stderr)
