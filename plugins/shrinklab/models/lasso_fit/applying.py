"""What a run keeps of its model, and using that on a new table."""

from collections.abc import Callable
from dataclasses import dataclass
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
    values, notes = _matched(rows, state, coefficients.shape[1], used)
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


def _matched(rows: Dataset, state: Any, p: int, used: NDArray[np.intp]) -> tuple[Any, list[str]]:
    """A float64 copy of the columns `used`, found by name where both tables have names."""
    names = state["columns"]
    if names is None or rows.columns is None:
        # A vector is read as one column, but is meant as one row.
        values = rows.dense().T if rows.values.shape == (p, 1) and p > 1 else rows.values
        if values.shape[1] != p:
            raise InputError(
                f"{rows.name} has {rows.p:,} columns, but the model was fitted on {p:,}. Without names in both "
                "tables, give the same columns in the same order.",
                "features",
            )
        return values[:, used].astype(np.float64), []
    places = {name: place for place, name in enumerate(rows.columns)}
    notes, absent = [], set()
    for column, levels in rows.indicators.items():
        known = state["indicators"].get(column, ())
        for level in set(known) - set(levels):
            places[f"{column}={level}"] = places[f"{column}={levels[0]}"]
            absent.add(f"{column}={level}")
        if known and (new := [level for level in levels if level not in known]):
            notes.append(
                f"Training never saw {_listed(new)} in {column}, so it counts as none of the known levels."
            )
    if lacking := [name for name in names if name not in places]:
        raise InputError(
            f"{rows.name} lacks {len(lacking):,} of the model's columns: {_listed(lacking)}. Add or rename them.",
            "features",
        )
    values = rows.values[:, [places[names[column]] for column in used]].astype(np.float64)
    # A level that the new table lacks borrows a sibling's column times zero, which keeps its missing values.
    present = np.array([names[column] not in absent for column in used], bool)
    if isinstance(values, np.ndarray):
        values *= present
    else:
        values.data *= present[values.indices]
    return values, notes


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
    where = _listed([names[column] if names else column for column in used[columns]])
    return [
        f"{len(rows):,} of {values.shape[0]:,} rows lie far outside the training range (rows {_listed(rows)}, "
        f"counting from 0; columns {where}). Their predictions are doubtful: check the units and the columns' order."
    ]


def _listed(items: Any) -> str:
    return ", ".join(map(str, items[:5])) + (", ..." if len(items) > 5 else "")
