"""A sweep: one model run over a grid of one or two parameters, with repeats over seeds."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any

from shrinklab.sdk import Dataset, InputError, Plot, Preset, Series
from shrinklab.workspace.parameters import parse_values, why_idle
from shrinklab.workspace.requests import Request
from shrinklab.workspace.runs import Run, new_id, now
from shrinklab.workspace.sweep_plots import Outcome, sweep_plots

MAX_POINTS = 100_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Sweep:
    """Points are numbered through the grid, last parameter fastest, one repeat after another."""

    id: str
    title: str
    created: str
    model: str
    params: Mapping[str, Any]
    vary: Mapping[str, Sequence[Any]]
    axis_labels: Mapping[str, str]
    repeats: int = 1
    keep_arrays: bool = False
    first_metrics: tuple[str, ...] = ()
    overlay: Series | None = None
    inputs: Mapping[str, Dataset] = field(default_factory=dict)
    input_runs: Mapping[str, Run] = field(default_factory=dict)
    points: Mapping[int, Run] = field(default_factory=dict)
    failures: Mapping[int, str] = field(default_factory=dict)

    @cached_property
    def grid(self) -> list[tuple[int, ...]]:
        """Each cell's place in the varied values."""
        return list(itertools.product(*(range(len(values)) for values in self.vary.values())))

    @property
    def size(self) -> int:
        return math.prod(len(values) for values in self.vary.values()) * self.repeats

    @property
    def pending(self) -> list[int]:
        """The points that resuming would run; failed ones are tried again."""
        return [index for index in range(self.size) if index not in self.points]

    @property
    def runs(self) -> list[Run]:
        return [self.points[index] for index in sorted(self.points)]

    @property
    def headline(self) -> str:
        failed = f", {len(self.failures):,} failed" if self.failures else ""
        return f"{len(self.points):,} of {self.size:,} points{failed}"

    def varied(self, index: int) -> dict[str, Any]:
        cell = self.grid[index % len(self.grid)]
        return {name: values[at] for (name, values), at in zip(self.vary.items(), cell, strict=True)}

    def params_at(self, index: int) -> dict[str, Any]:
        params = {**self.params, **self.varied(index)}
        return params | {"seed": params["seed"] + index // len(self.grid)}

    @cached_property
    def plots(self) -> tuple[Plot, ...]:
        cells = len(self.grid)
        results: dict[int, Run | str] = {**self.failures, **self.points}
        outcomes = [
            Outcome(index, self.grid[index % cells], self.params_at(index)["seed"], result)
            for index, result in sorted(results.items())
        ]
        return sweep_plots(outcomes, self.vary, self.axis_labels, self.first_metrics, self.overlay)

    def __repr__(self) -> str:
        return f"<Sweep {self.id}: {self.title}; {self.headline}>"


def plan_sweep(
    request: Request,
    vary: Mapping[str, Sequence[Any]],
    repeats: int = 1,
    keep_arrays: bool = False,
    preset: Preset | None = None,
) -> Sweep:
    """A sweep with no point done yet. A value that is out of range fails its own points only."""
    model = request.model
    if not isinstance(vary, Mapping):
        raise InputError("Give vary as a dictionary from parameters to lists of values.", "vary")
    if not 1 <= len(vary) <= 2:
        raise InputError(f"A sweep varies one or two parameters, not {len(vary)}.", "vary")
    if not isinstance(repeats, Integral) or repeats < 1:
        raise InputError(f"repeats should be a whole number from 1, but it is {repeats!r}.", "repeats")
    for name, values in vary.items():
        if isinstance(values, str) or not hasattr(values, "__len__") or len(values) == 0:
            raise InputError(f"Give a list of values for '{name}'.", "vary")
    size = repeats * math.prod(len(values) for values in vary.values())
    if size > MAX_POINTS:
        raise InputError(f"This sweep has {size:,} points, and the limit is {MAX_POINTS:,}.", "vary")
    if "seed" in vary and repeats > 1:
        raise InputError("Repeats already vary the seed. Vary the seed or repeat, not both.", "vary")
    grid = {name: parse_values(model, name, values) for name, values in vary.items()}
    params, roles = request.params.model_dump(mode="json"), {*request.inputs, *request.runs}
    settings = [params | dict(zip(grid, cell, strict=True)) for cell in itertools.product(*grid.values())]
    for name in grid:
        if all(why_idle(model, name, each, roles) for each in settings):
            raise InputError(f"{why_idle(model, name, settings[0], roles)} Vary another one.", "vary")
    labels = {name: model.params.model_fields[name].title or name for name in grid}
    return Sweep(
        id=new_id(),
        title=preset.title if preset else f"{request.title}, varying {' and '.join(grid)}",
        created=now(),
        model=model.name,
        params=params,
        vary=grid,
        axis_labels=labels,
        repeats=repeats,
        keep_arrays=keep_arrays or (preset is not None and preset.keep_arrays),
        first_metrics=preset.metrics if preset else (),
        overlay=preset.overlay() if preset and preset.overlay else None,
        inputs=request.inputs,
        input_runs=request.runs,
    )
