"""Timing contenders in one run, interleaved, and printing the ratio."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path


def data_folder() -> Path:
    folder = os.environ.get("SHRINKLAB_DATA")
    if not folder:
        sys.exit("Set SHRINKLAB_DATA to the folder of public data sets (see docs/performance.md).")
    return Path(folder)


def race(contenders: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Median seconds of each contender, after one untimed call each."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for contender in contenders.values():
        contender()
    for _ in range(rounds):
        for name, contender in contenders.items():
            # BLAS and OpenMP threads spin for a while after a call, which would slow the next contender.
            time.sleep(0.15)
            start = time.perf_counter()
            contender()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(values) for name, values in times.items()}


def report(work: str, seconds: Mapping[str, float], remark: str = "") -> float:
    """Print a table row for `seconds["shrinklab"]` against the fastest other entry; return the ratio."""
    peers = {name: value for name, value in seconds.items() if name != "shrinklab"}
    ratio = min(peers.values()) / seconds["shrinklab"]
    listed = ", ".join(f"{name} {1e3 * value:,.1f} ms" for name, value in peers.items())
    print(f"| {work} | {1e3 * seconds['shrinklab']:,.1f} ms | {listed} | {ratio:.2f}x | {remark}", flush=True)
    return ratio
