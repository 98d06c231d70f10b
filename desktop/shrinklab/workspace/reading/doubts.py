"""Finding the columns of a table that identify rows instead of describing them."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.workspace.reading.tables import Doubt, Table

_ID = re.compile(r"(?i:(.*[\W_])?(id|uuid)([\W_]?(no|nr|num|number)\.?)?)|.*[a-z](Id|ID)|(?i:id[\W_].*)")
_COUNTER = re.compile(
    r"(#|no|nr|num|idx|index|key|rownames?|unnamed: 0|level_0|\.\.\.1"
    r"|(row|sample|subject|patient|case|record|obs|observation|serial)[\W_]?(id|no|nr|num|number|index|#)?)\.?",
    re.IGNORECASE,
)
_MOST_COLUMNS = 1_000_000
_FEWEST_ROWS = 10
"""Below this, whole numbers in a run are as likely to be data."""


def find_doubts(table: Table) -> dict[int, Doubt]:
    values = table.values
    if table.width < 2 or not len(values):
        return {}
    gaps = (int(j) for j in np.flatnonzero(np.isnan(values[0])) if j not in table.faults)
    doubts = {j: Doubt("is empty") for j in gaps if np.isnan(values[:, j]).all()}
    for j, levels in table.levels.items():
        filled = np.count_nonzero(~np.isnan(values[:, j]))
        if len(levels) == filled > 3 or len(levels) > max(20, filled / 2):
            doubts[j] = Doubt("holds names or free text")
    for j, name in enumerate(table.names or ()):
        is_id = _ID.fullmatch(name) or (_COUNTER.fullmatch(name) and _distinct_share(values[:, j]) > 0.9)
        if is_id and _whole(values[:, j]):
            doubts.setdefault(j, Doubt("is an ID"))
    for j in row_counters(values):
        doubts.setdefault(j, Doubt("numbers the rows"))
    if 0 not in doubts and 0 not in table.levels and (doubt := _leading_serials(table)):
        doubts[0] = doubt
    return doubts if len(doubts) < table.width else {}


def row_counters(values: NDArray[Any]) -> list[int]:
    """The columns that count up or down by one, unless most of them do."""
    if len(values) < _FEWEST_ROWS or not 2 <= values.shape[1] <= _MOST_COLUMNS:
        return []
    with np.errstate(all="ignore"):
        spans = np.abs(values[-1].astype(float) - values[0])
    found = [int(j) for j in np.flatnonzero(spans == len(values) - 1) if _counts(values[:, j])]
    return found if len(found) <= max(1, values.shape[1] // 2) else []


def _counts(column: NDArray[Any]) -> bool:
    return _whole(column[:1]) and bool((np.abs(np.diff(column.astype(float))) == 1).all())


def _leading_serials(table: Table) -> Doubt | None:
    """A first column of distinct whole numbers, in a table whose other columns are not like that."""
    first = table.values[:, 0]
    if len(first) < 2 * _FEWEST_ROWS or not _whole(first) or (share := _distinct_share(first)) < 0.9:
        return None
    if share == 1 and np.ptp(first) == len(first) - 1:
        return Doubt("numbers the rows")
    others = table.values[:, 1:10].T
    if np.nanmin(first) < 0 or np.mean([_whole(c) and _distinct_share(c) > 0.5 for c in others]) > 0.5:
        return None
    if share == 1 and (table.names is None or (np.diff(first) > 0).all()):
        return Doubt("looks like an ID: every row has its own whole number")
    return Doubt("may be an ID: nearly every row has its own whole number", left_out=False)


def _whole(column: NDArray[Any]) -> bool:
    return np.array_equal(column, np.rint(column), equal_nan=True)


def _distinct_share(column: NDArray[Any]) -> float:
    return len(np.unique(column)) / len(column)
