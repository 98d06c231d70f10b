"""An order: what the form holds, and what Run sends to the queue."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from shrinklab.sdk import Dataset, Preset
from shrinklab.workspace.runs import Run
from shrinklab.workspace.session import Item

Source = Dataset | Run | str


@dataclass(frozen=True)
class Order:
    model: str
    sources: Mapping[str, Source] = field(default_factory=dict)
    params: Mapping[str, Any] = field(default_factory=dict)
    vary: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    repeats: int = 1
    keep_arrays: bool = False
    preset: Preset | None = None
    scheduler: str | None = None

    @property
    def points(self) -> int:
        return self.repeats * math.prod(len(values) for values in self.vary.values())

    @classmethod
    def of_preset(cls, model: str, preset: Preset) -> Self:
        return cls(model, preset.inputs, preset.params, preset.vary, preset.repeats, preset=preset)

    @classmethod
    def repeating(cls, item: Item) -> Self:
        if isinstance(item, Run):
            return cls(item.model, {**item.inputs, **item.runs}, item.params)
        curve = item.overlay
        preset = Preset(
            item.title,
            "",
            params=item.params,
            vary=item.vary,
            metrics=item.first_metrics,
            overlay=None if curve is None else lambda: curve,
        )
        sources: dict[str, Source] = {**item.inputs, **item.input_runs}
        return cls(item.model, sources, item.params, item.vary, item.repeats, item.keep_arrays, preset)
