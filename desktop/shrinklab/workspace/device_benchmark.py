"""Checking and timing a device with the installed models, as `shrinklab devices --benchmark` does."""

import statistics
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from shrinklab.workspace.requests import prepare
from shrinklab.workspace.running import execute

_ROUNDS = 3


@dataclass(frozen=True)
class _Trial:
    """It passes if `metric` is at most `limit`. Gaps are worked out on the host, in float64."""

    title: str
    model: str
    params: Mapping[str, Any]
    metric: str
    limit: float


_BATCH = {"p": 500, "m": 250, "sparsity": 50, "lam": 0.03}
_TRIALS = (
    _Trial(
        "ISTA, 100 steps, 2,000 signals of 500",
        "ista",
        {**_BATCH, "n": 2000, "method": "ista", "tol": 0},
        "gap",
        0.1,
    ),
    _Trial("The exact LASSO, 1,000 signals of 500", "ista", {**_BATCH, "n": 1000, "tol": 1e-9}, "gap", 1e-9),
    _Trial("LISTA, 5 epochs on 10,000 signals of 120", "dictionary-lista", {"epochs": 5}, "nmse_db", -6),
    _Trial("A cross-validated LASSO path", "lasso-fit", {"tol": 1e-9}, "gap", 1e-9),
)


def benchmark(device: str) -> Iterator[str]:
    """A line for each trial: the median time of whole runs, after one that builds the kernels."""
    for trial in _TRIALS:
        request = prepare(trial.model, params=trial.params, device=device)
        runs = [execute(request) for _ in range(1 + _ROUNDS)]
        worst = max(float(run.metrics[trial.metric]) for run in runs)
        verdict = "right" if worst <= trial.limit else f"WRONG: {trial.metric} is {worst:.3g}"
        yield f"{trial.title}: {statistics.median(run.seconds for run in runs[1:]):.3f} s, {verdict}"
