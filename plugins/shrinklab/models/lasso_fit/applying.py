"""What a run keeps of its model, and using that on a new table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk import Dataset, Device, Input, InputError, Result

NEW_ROWS = Input(
    "features", "New rows", "A table with the columns that the model was fitted on.", missing=True
)


@dataclass(frozen=True)
class Decision:
    """How scores become classes."""

    positive: int | None
    threshold: float

    def classify(self, scores: NDArray[np.float64]) -> NDArray[np.intp]:
        """The last axis has one score, of the second class against the first, or one for each class."""
        if scores.shape[-1] > 1:
            return np.asarray(scores.argmax(axis=-1))
        second = scores[..., 0] > self.threshold if self.positive else -scores[..., 0] <= self.threshold
        return second.astype(np.intp)


def column_ranges(values: Any) -> NDArray[np.float64]:
    """Each column's least and greatest known value, 2 x columns."""
    if isinstance(values, np.ndarray):
        return np.array([np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)], np.float64)
    if not values.shape[1]:
        return np.empty((2, 0))
    return np.array([each(axis=0).toarray().ravel() for each in (values.nanmin, values.nanmax)], np.float64)


def predict(run: Result, rows: Dataset, open_device: Callable[[], Device]) -> Dataset:
    state, used = run.state, run.arrays["selected"]
    coefficients = np.atleast_2d(run.arrays["coefficients"])
    notes: list[str] = []
    if state["columns"] and rows.columns:
        values = _by_name(rows, state, used, notes).astype(np.float64)
    else:
        values = _by_position(rows, coefficients.shape[1], used).astype(np.float64)
    stored, columns = (
        (values, slice(None)) if isinstance(values, np.ndarray) else (values.data, values.indices)
    )
    if missing := int(np.isnan(stored).sum()):
        np.copyto(stored, run.arrays["selected_means"][columns], where=np.isnan(stored))
        notes.append(f"{missing:,} missing values were filled with the training rows' means.")
    notes += _range_notes(values, run.arrays["selected_ranges"], used, state["columns"])
    scores = np.asarray(values @ coefficients[:, used].T + run.arrays["intercepts"])
    name, heading = f"Predictions for {rows.name}", (state["target"],)
    if state["classes"] is None:
        return Dataset(name, scores, heading, notes=tuple(notes))
    codes = Decision(state["positive"], run.params["threshold"]).classify(scores)[:, None]
    if state["class_values"] is None:
        return Dataset(name, codes, heading, tuple(state["classes"]), notes=tuple(notes))
    return Dataset(name, np.array(state["class_values"])[codes], heading, notes=tuple(notes))


def _by_position(rows: Dataset, p: int, used: NDArray[np.intp]) -> Any:
    """The columns `used` of a table that has the model's columns in order."""
    if rows.values.shape == (p, 1) and p > 1:
        # A vector is read as one column, but is meant as one row.
        return rows.dense().T[:, used]
    if rows.p != p:
        raise InputError(
            f"{rows.name} has {rows.p:,} columns, but the model was fitted on {p:,}. "
            "Without names in both tables, give the same columns in the same order.",
            "features",
        )
    return rows.values[:, used]


def _by_name(rows: Dataset, state: Any, used: NDArray[np.intp], notes: list[str]) -> Any:
    names, places = state["columns"], {name: place for place, name in enumerate(rows.columns or ())}
    rebuilt: dict[str, NDArray[np.float64]] = {}
    for column, known in state["indicators"].items():
        if column in rows.indicators:
            indicators = _indicators(rows, places, column, known, notes)
            rebuilt |= {
                f"{column}={level}": values for level, values in zip(known, indicators.T, strict=True)
            }
        elif column in places and np.isnan(_columns(rows, [places[column]])).all():
            # A column with no entry at all is read as numbers.
            rebuilt |= {f"{column}={level}": np.full(rows.n, np.nan) for level in known}
    if lacking := [name for name in names if name not in places and name not in rebuilt]:
        problem = f"{rows.name} lacks {len(lacking):,} of the model's columns: {_listed(lacking)}."
        raise InputError(" ".join([problem, "Add or rename them.", *rows.notes]), "features")
    values = rows.values[:, [places.get(names[column], 0) for column in used]]
    if rebuilt:
        values = replace(rows, values=values).dense()
        for place, column in enumerate(used):
            values[:, place] = rebuilt.get(names[column], values[:, place])
    return values


def _indicators(
    rows: Dataset, places: dict[str, int], column: str, known: list[str], notes: list[str]
) -> NDArray[np.float64]:
    """The 0/1 columns of the `known` levels, though the new table may have fewer or other ones."""
    levels = rows.indicators[column]
    given = _columns(rows, [places[f"{column}={level}"] for level in levels])
    loose = {level.strip().casefold(): level for level in known}
    meant = [level if level in known else loose.get(level.strip().casefold()) for level in levels]
    if new := [level for level, match in zip(levels, meant, strict=True) if match is None]:
        notes.append(f"Training never saw {_listed(new)} in {column}, so it counts as no known level.")
    # A missing value is NaN in every level's column, and stays so.
    return given @ np.array([[match == level for level in known] for match in meant], np.float64)


def _columns(rows: Dataset, places: list[int]) -> NDArray[np.float64]:
    return replace(rows, values=rows.values[:, places]).dense()


def _range_notes(values: Any, ranges: NDArray[np.float64], used: NDArray[np.intp], names: Any) -> list[str]:
    """Flags rows that lie beyond a selected column's training range by more than that range's width."""
    low, high = ranges + np.array([[-1], [1]]) * (ranges[1] - ranges[0])
    if isinstance(values, np.ndarray):
        far = (values < low) | (values > high)
        rows, columns = np.flatnonzero(far.any(axis=1)), np.flatnonzero(far.any(axis=0))
    else:
        cells = values.tocoo()
        far = (cells.data < low[cells.col]) | (cells.data > high[cells.col])
        nonzero = np.flatnonzero((low > 0) | (high < 0))
        zeros = np.nonzero(values[:, nonzero].toarray() == 0)
        rows, columns = np.union1d(cells.row[far], zeros[0]), np.union1d(cells.col[far], nonzero[zeros[1]])
    if not len(rows):
        return []
    where = _listed([names[column] if names else f"feature {column}" for column in used[columns]])
    return [
        f"{len(rows):,} of {values.shape[0]:,} rows lie far outside the training range "
        f"(rows {_listed(rows)}, counting from 0; in {where}). "
        "Their predictions are doubtful: check the units and the order of the columns."
    ]


def _listed(items: Any) -> str:
    return ", ".join(map(str, items[:5])) + (", ..." if len(items) > 5 else "")
