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
_MOST_SERIALS = 4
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
    for j in _serial_columns(table):
        if j not in doubts and (doubt := _serial_doubt(table, j)):
            doubts[j] = doubt
    return doubts if len(doubts) < table.width else {}


def row_counters(values: NDArray[Any]) -> list[int]:
    """The columns that count up or down by one, unless most of them do."""
    if len(values) < _FEWEST_ROWS or not 2 <= values.shape[1] <= _MOST_COLUMNS:
        return []
    with np.errstate(all="ignore"):
        spans = np.abs(values[-1].astype(float) - values[0])
    found = [int(j) for j in np.flatnonzero(spans == len(values) - 1) if _counts(values[:, j])]
    return found if len(found) <= max(1, values.shape[1] // 2) else []


def misordered_id(first: Table, second: Table) -> str | None:
    """The name of an ID column that has the same entries in both tables, but in another order."""
    for j in first.doubts if first.names and second.names else ():
        k = second.find(first.key(j))
        if k is not None and first.levels.get(j) == second.levels.get(k):
            ours, theirs = first.values[:, j], second.values[:, k]
            if not np.array_equal(ours, theirs) and np.array_equal(np.sort(ours), np.sort(theirs)):
                return first.key(j)
    return None


def _counts(column: NDArray[Any]) -> bool:
    return _whole(column[:1]) and bool((np.abs(np.diff(column.astype(float))) == 1).all())


def _serial_columns(table: Table) -> list[int]:
    """The columns that start with distinct whole numbers, unless many do, as in a table of counts."""
    head = np.sort(table.values[: 2 * _FEWEST_ROWS], axis=0)
    if len(head) < 2 * _FEWEST_ROWS:
        return []
    repeats = (head[1:] == head[:-1]).sum(axis=0)
    looks = ((head == np.rint(head)) & (head >= 0)).all(axis=0) & (repeats <= 2)
    found = [int(j) for j in np.flatnonzero(looks) if j not in table.levels]
    if len(found) <= min(_MOST_SERIALS, table.width / 2):
        return found
    return [0] if found[0] == 0 and (np.diff(table.values[:, 0]) > 0).all() else []


def _serial_doubt(table: Table, j: int) -> Doubt | None:
    column = table.values[:, j]
    share = _distinct_share(column) if _whole(column) else 0
    if share == 1 and (np.ptp(column) == len(column) - 1 or (column[1:] > column[:-1]).all()):
        return Doubt("numbers the rows")
    if share == 1 and j == 0 and table.names is None and not _among_its_like(table.values):
        return Doubt("looks like an ID: every row has its own whole number")
    if share == 1 or (j == 0 and share > 0.9):
        return Doubt("may be an ID: its whole numbers hardly ever come again", left_out=False)
    return None


def _among_its_like(values: NDArray[Any]) -> bool:
    """Whether most columns hold whole numbers as large as the first one's, as a converter's counts do."""
    sizes = np.abs(np.nan_to_num(values[:, :10].astype(float))).max(axis=0)
    return _whole(values[:, :10]) and bool(np.median(sizes[1:]) >= sizes[0] / 3)


def _whole(column: NDArray[Any]) -> bool:
    return np.array_equal(column, np.rint(column), equal_nan=True)


def _distinct_share(column: NDArray[Any]) -> float:
    return len(np.unique(column)) / len(column)
