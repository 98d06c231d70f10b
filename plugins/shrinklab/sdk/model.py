"""What a plugin declares for a model, and what its functions receive."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic, Literal, TypeVar

from numpy.typing import NDArray

from shrinklab.opencl import Device
from shrinklab.sdk.datasets import Dataset
from shrinklab.sdk.errors import InputError
from shrinklab.sdk.params import Params
from shrinklab.sdk.plots import Series
from shrinklab.sdk.updates import Update, Value

P = TypeVar("P", bound=Params, covariant=True)

InputKind = Literal["table", "signals", "column", "labels", "run"]


@dataclass(frozen=True)
class Input:
    """A role that data can play.

    | kind | the model receives |
    |---|---|
    | `table` | n x p; a vector is one column |
    | `signals` | n x p; a vector, or a file of one column, is one row |
    | `column` | n x 1 numbers, from a column or a row |
    | `labels` | the same, or text as `classes` |
    | `run` | the Result of an earlier run, in `Job.runs` |

    Empty data, infinities and complex values never reach a model, nor does NaN unless `missing` is set.
    """

    role: str
    title: str
    help: str
    kind: InputKind = "table"
    _: KW_ONLY
    required: bool = False
    missing: bool = False
    advanced: bool = False
    rows_like: str | None = None
    """The role whose number of rows this one must have, when both are given."""
    models: tuple[str, ...] = ()
    """For a `run`: the models whose runs will do."""


@dataclass(frozen=True)
class Metric:
    """How a metric is shown."""

    name: str
    title: str
    help: str
    unit: str = ""
    """Written after the value; `%` shows a share as a percentage."""


@dataclass(frozen=True)
class Preset:
    """A ready-made run or, with `vary`, a sweep."""

    title: str
    summary: str
    _: KW_ONLY
    inputs: Mapping[str, str] = field(default_factory=dict)
    """Sources by role, such as `example:digits`."""
    asks: Mapping[str, str] = field(default_factory=dict)
    """Roles that the user must fill, each with what to bring ("the MNIST images")."""
    params: Mapping[str, Any] = field(default_factory=dict)
    vary: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    repeats: int = 1
    keep_arrays: bool = False
    """The points keep their arrays and plots, because those are what the preset is for."""
    metrics: tuple[str, ...] = ()
    """What a sweep plots first."""
    overlay: Callable[[], Series] | None = None
    """A curve from theory, drawn over the sweep's first metric."""


@dataclass(frozen=True, eq=False)
class Result:
    """The stored outcome of a run."""

    model: str
    params: Mapping[str, Any]
    metrics: Mapping[str, Value]
    arrays: Mapping[str, NDArray[Any]]
    state: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Job(Generic[P]):
    """One computation's parameters, data and device."""

    params: P
    inputs: Mapping[str, Dataset]
    runs: Mapping[str, Result]
    open_device: Callable[[], Device]
    stop_requested: Callable[[], bool] = lambda: False
    preview: bool = False
    """The result is shown and thrown away, so skip what is slow and not needed to see it."""

    @property
    def device(self) -> Device:
        """Opened on first use. The buffers made on it are released when the job ends."""
        return self.open_device()

    def require(self, role: str) -> Dataset:
        if role not in self.inputs:
            raise InputError(f"The input '{role}' is needed.", role)
        return self.inputs[role]


@dataclass(frozen=True, eq=False)
class Applier:
    """How a stored run is used on new rows."""

    input: Input
    function: Callable[[Result, Dataset, Callable[[], Device]], Dataset]
    """(run, rows, open_device) -> outputs, whose `classes` name predictions and whose `notes` are shown."""


@dataclass(frozen=True, eq=False)
class Model(Generic[P]):
    name: str
    title: str
    summary: str
    _: KW_ONLY
    inputs: tuple[Input, ...]
    params: type[P]
    compute: Callable[[Job[P]], Iterator[Update]]
    metrics: tuple[Metric, ...]
    """In order of importance; the first that a run has is its headline."""
    example: Preset
    """Offered on the first launch, and run when no input is given, unless the model `draws_problem`."""
    draws_problem: Callable[[P], bool] = lambda params: False
    """Whether, with these parameters and no inputs, the model makes its own data from the seed."""
    presets: tuple[Preset, ...] = ()
    apply: Applier | None = None
    exports: Callable[[Result], Mapping[str, NDArray[Any]]] | None = None
    """The arrays that "Export arrays" writes, if not simply the run's own."""
    warm_up: Callable[[Device], None] | None = None
    """Builds the usual kernels; the window calls it in the background."""
    wraps_up: bool = False
    """`compute` watches `stop_requested` and ends by itself. Otherwise Stop keeps what was yielded."""
    prefers_cpu: bool = False
    citations: tuple[str, ...] = ()
