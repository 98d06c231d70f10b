"""Finding rows that repeat one another, exactly or nearly. A split that parts them flatters a model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]

# Repeats are put down to chance unless fewer than this many are expected in the whole table.
_CHANCE = 1e-3
_BLOCK_ENTRIES = 100_000
_COMPARISONS = 1e7
_PROBES, _NEIGHBOURS, _SKETCH = 48, 9, 32


def repeated_rows(values: Any) -> Rows:
    """A number from 0 for each row, shared by rows that are equal in more than chance explains."""
    n = values.shape[0]
    _, first, kind, copies = np.unique(_hashes(values), True, True, True)
    # A pattern that fills much of the table is a common value, not a replicate.
    repeated = np.flatnonzero((copies > 1) & (copies <= max(10, n / 4)))
    if not len(repeated) or len(first) == 1:
        return np.arange(n)
    cells = _cells(values)
    rare = _log_chance(cells, first[repeated], copies[repeated]) < np.log(_CHANCE / n**2)
    joined = np.zeros(len(first), bool)
    joined[repeated[rare]] = _isolated(cells, first[repeated[rare]], first)
    return np.unique(np.where(joined[kind], first[kind], np.arange(n)), return_inverse=True)[1]


def near_repeats(values: Any, units: Rows, target: NDArray[Any] | None = None) -> float:
    """Roughly the share of rows that look like replicates of another; 0 if that is not clear.

    A replicate has a few neighbours far closer than all others, or the very target of its nearest one.
    """
    rows = np.unique(units, return_index=True)[1][:20_000]
    if values.shape[1] < 4 or len(rows) < 2 * _NEIGHBOURS:
        return 0.0
    probes, shares = np.random.default_rng(0).permutation(len(rows))[:_PROBES], [0.0]
    for whole in _sketches(values[: rows.max() + 1]):
        sketch = whole[rows]
        lengths = np.einsum("ij,ij->i", sketch, sketch)
        squares = lengths[probes, None] - 2 * sketch[probes] @ sketch.T + lengths
        squares[np.arange(len(probes)), probes] = np.inf
        nearest = np.sort(np.partition(squares, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS], axis=1)
        # Rows that are equal by chance say nothing about replicates.
        nearest = nearest[nearest[:, 0] > 1e-13 * lengths.mean()]
        if 2 * len(nearest) < len(probes):
            continue
        jumps = np.sqrt(nearest[:, 1:] / nearest[:, :-1])
        usual, stark = (jumps > 1.6).mean(axis=0).max(), (jumps > 5).any(axis=1).mean()
        shares += [usual * (usual > 0.6), stark * (stark > 0.2)]
        if target is not None and np.mean(target[rows[probes], None] == target[rows]) < 0.06:
            alike = np.mean(target[rows[probes]] == target[rows[squares.argmin(axis=1)]])
            shares.append(alike * (alike > 0.4))
    return float(max(shares))


def _hashes(values: Any) -> NDArray[np.uint64]:
    """Equal for equal rows. Integer sums, unlike floating ones, do not depend on their order."""
    n, p = values.shape
    keys = np.random.default_rng(0).integers(0, 2**64, p, np.uint64) | np.uint64(1)
    if not isinstance(values, np.ndarray):
        running = np.append(np.uint64(0), np.cumsum(_bits(values.data) * keys[values.indices]))
        return np.asarray(np.diff(running[values.indptr]))
    step = max(1, _BLOCK_ENTRIES // p)
    return np.concatenate(
        [np.einsum("ij,j->i", _bits(values[at : at + step]), keys) for at in range(0, n, step)]
    )


def _bits(values: NDArray[Any]) -> NDArray[np.uint64]:
    # Adding zero turns -0.0 into 0.0. Round numbers differ in their top bits, which a product would lose.
    bits: NDArray[np.uint64] = np.add(values, 0.0, dtype=np.float64).view(np.uint64)
    bits ^= bits >> np.uint64(32)
    return bits


def _cells(values: Any) -> Any:
    """A 0/1 CSR table with a column for each non-zero value of each column. Twin columns count once."""
    from scipy.sparse import csr_array

    n, p = values.shape
    if isinstance(values, np.ndarray):
        values = values[:, :: max(1, n * p // 2_000_000)]
        order: Any = "F" if values.flags.f_contiguous else "C"
        row, column = np.unravel_index(np.flatnonzero((values != 0).ravel(order)), values.shape, order)
        entries = values[row, column]
    else:
        listed = values.tocoo()
        row, column, entries = (each[listed.data != 0] for each in (listed.row, listed.col, listed.data))
    rng, bits = np.random.default_rng(0), _bits(entries)
    marks = np.bincount(column, rng.random(n)[row] * (1 + bits % np.uint64(1_000_003)), p)
    kept = np.isin(column, np.unique(marks, return_index=True)[1])
    pairs = (bits + rng.integers(0, 2**64, p, np.uint64)[column])[kept]
    distinct, cell = np.unique(pairs, return_inverse=True)
    return csr_array((np.ones(len(cell)), (row[kept], cell)), shape=(n, len(distinct)))


def _log_chance(cells: Any, rows: Rows, copies: Rows) -> NDArray[np.float64]:
    """The log chance of drawing each of `rows`' non-zero entries from its column, independently."""
    asked = cells[rows].tocoo()
    # The copies themselves are no evidence that a value is common.
    others = np.maximum(cells.sum(axis=0)[asked.col] - copies[asked.row], 0) + 0.5
    return np.bincount(asked.row, np.log(others / cells.shape[0]), len(rows)).astype(np.float64)


def _isolated(cells: Any, rows: Rows, distinct: Rows) -> NDArray[np.bool_]:
    """Whether each of `rows` is far from the other `distinct` rows.

    Dependent columns make some patterns likely, but then patterns that differ in an entry or two occur too.
    """
    sizes, asked = np.diff(cells.indptr), cells[rows]
    others = distinct[: max(32, int(_COMPARISONS / max(asked.nnz, 1)))]
    distances = np.maximum.outer(sizes[rows], sizes[others]) - (asked @ cells[others].T).toarray()
    distances[rows[:, None] == others] = np.inf
    return np.asarray(distances.min(axis=1) >= np.maximum(2, 0.15 * sizes[rows]))


def _sketches(values: Any) -> list[NDArray[np.float64]]:
    """The rows in a few dimensions at about their distances: with columns of like size, and as given.

    Scaling suits mixed units, but it magnifies the noise in the flat parts of a spectrum.
    """
    rng = np.random.default_rng(0)
    if isinstance(values, np.ndarray):
        values = values[:, :: -(-values.shape[1] // 128)].astype(np.float64)
        if np.isnan(values.sum()):
            known = ~np.isnan(values)
            values = np.where(known, values, np.nansum(values, axis=0) / np.maximum(known.sum(axis=0), 1))
        sizes = values[:: max(1, len(values) // 128)].std(axis=0)
    else:
        values = values.astype(np.float64)
        values.data[np.isnan(values.data)] = 0
        sizes = np.sqrt(np.bincount(values.indices, values.data**2, values.shape[1]))
    # Each column goes, with a random sign, to one dimension.
    signs, dimensions = rng.choice([-1.0, 1.0], len(sizes)), rng.permutation(len(sizes)) % _SKETCH
    factors = [signs / np.where(sizes > 0, sizes, np.inf)]
    # As given, one column in large units would decide every distance.
    if np.sum(sizes**2) > 5 * np.max(sizes**2):
        factors.append(signs)
    sketches = [_gathered(values, each, dimensions) for each in factors]
    return [sketch - sketch.mean(axis=0) for sketch in sketches]


def _gathered(values: Any, factors: NDArray[np.float64], dimensions: Rows) -> NDArray[np.float64]:
    if isinstance(values, np.ndarray):
        return np.asarray(values @ (factors[:, None] * (dimensions[:, None] == np.arange(_SKETCH))))
    n = values.shape[0]
    cells = np.repeat(np.arange(n) * _SKETCH, np.diff(values.indptr)) + dimensions[values.indices]
    return np.bincount(cells, values.data * factors[values.indices], n * _SKETCH).reshape(n, -1).astype(float)
