"""What a model yields while it computes. Never change an array after yielding it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from shrinklab.sdk.plots import Plot

Value = float | int | bool | str


@dataclass(frozen=True)
class Progress:
    """The share done, from 0 to 1. A job can be cancelled only at a yield, so yield every 0.1 s or so."""

    fraction: float
    text: str = ""


@dataclass(frozen=True)
class Metrics:
    """Adds metrics, or replaces those of the same name."""

    values: Mapping[str, Value]


@dataclass(frozen=True)
class Note:
    """Something that was chosen for the user, or that limits the result."""

    text: str


@dataclass(frozen=True)
class Verdict:
    """A sentence or two on what the result means. A later verdict replaces it."""

    text: str


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """Adds or replaces the run's arrays, and entries of `state`: JSON values that `apply` needs.

    After a checkpoint the run must be usable as it stands: it is what a crash leaves to recover.
    """

    arrays: Mapping[str, NDArray[Any]]
    state: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Append:
    """Adds the point (`x`, y) to each named series of the chart `plot`. Those series have no band."""

    plot: str
    x: float
    y: Mapping[str, float]


Update = Progress | Metrics | Note | Verdict | Checkpoint | Append | Plot
