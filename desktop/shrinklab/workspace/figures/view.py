"""How a plot is being looked at, and how its figure is to be printed."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from shrinklab.sdk.plots import Series

ONE_COLUMN = 85.0
TWO_COLUMNS = 175.0


@dataclass(frozen=True)
class View:
    """What the user changed about one plot. None means as the plot describes it."""

    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    """The zoom, in the data's units."""
    x_log: bool | None = None
    y_log: bool | None = None
    hidden: tuple[str, ...] = ()
    """The legend entries that are switched off."""
    sort: str | None = None
    """The heading by which a table is sorted."""
    descending: bool = False

    def shown(self, all_series: Sequence[Series]) -> list[Series]:
        """A series without a label is hidden with the labelled one whose colour it was given."""
        colors = {each.color for each in all_series if each.label in self.hidden} - {None}
        return [
            each
            for each in all_series
            if (each.label not in self.hidden if each.label else each.color not in colors)
        ]

    def to_json(self) -> dict[str, Any]:
        """The changed fields, ready for `json.dumps`."""
        plain = asdict(View())
        return {name: value for name, value in asdict(self).items() if value != plain[name]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        known = {field.name: stored[field.name] for field in fields(cls) if field.name in stored}
        values: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in known.items()}
        return cls(**values)


@dataclass(frozen=True)
class FigureStyle:
    """The printed size and wording of a figure. Texts left None are the plot's own; "" removes them."""

    width: float = 120.0
    """Millimetres. ONE_COLUMN and TWO_COLUMNS fit most journals."""
    height: float | None = None
    """Millimetres; by default what suits the plot and its legend."""
    font_size: float = 8.0
    dpi: int = 300
    serif: bool = False
    symbols: bool = False
    """Put symbols along the curves, so that many of them can be told apart without colour."""
    title: str | None = None
    x_label: str | None = None
    y_label: str | None = None
    color_label: str | None = None
    legend: tuple[tuple[str, str], ...] = ()
    """Legend entries to reword, as (entry, new text)."""
