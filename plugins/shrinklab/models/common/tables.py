"""The inputs of models that learn from a labelled table, and the ways to split its rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.models.common.repeats import near_repeats, repeated_rows
from shrinklab.sdk import Dataset, Input, InputError

Rows = NDArray[np.intp]

MOST_CLASSES = 100
# Sums of squares must stay within float64.
_LARGEST_VALUE = 1e100

FEATURES = Input(
    "features",
    "Features",
    "A row for each sample and a column for each feature.",
    required=True,
    missing=True,
)
TARGET = Input(
    "target", "Target", "What to predict: a number or a class for each row.", "labels",
    required=True, missing=True, rows_like="features",
)  # fmt: skip
LABELS = Input("labels", "Labels", "The class of each row.", "labels", missing=True, rows_like="features")
GROUPS = Input(
    "groups", "Groups", "Rows with the same value, such as one patient's, are never split between training "
    "and testing.", "labels", rows_like="features",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Classes:
    codes: Rows
    """Each row's place in `names`."""
    names: tuple[str, ...]
    """In sorted order."""
    values: NDArray[np.float64] | None
    """The numbers that the classes were given as, unless they were text."""

    @property
    def sizes(self) -> Rows:
        return np.bincount(self.codes, minlength=len(self.names))


def labelled_rows(
    inputs: Mapping[str, Dataset], role: str, *others: str
) -> tuple[dict[str, Dataset], list[str]]:
    """The inputs without the rows whose `role` is missing, and notes on doubtful data.

    Rows are taken from `features`, `groups`, `role` and `others`.
    """
    kept, notes = dict(inputs), []
    known = np.flatnonzero(~np.isnan(inputs[role].column()))
    if not len(known):
        raise InputError(f"Every value of {inputs[role].name} is missing. Choose another column.", role)
    if lost := inputs[role].n - len(known):
        notes.append(f"{lost:,} rows have no value in {inputs[role].name} and were left out.")
        for name in {"features", "groups", role, *others} & set(inputs):
            kept[name] = replace(inputs[name], values=inputs[name].values[known], cut=None)
    for name in ("features", role):
        stored = kept[name].values.data if kept[name].is_sparse else kept[name].values
        if stored.dtype.kind != "f" or not stored.size:
            continue
        top, bottom = stored.max(), stored.min()
        if np.isnan(top):
            notes.append(
                f"{np.isnan(stored).sum():,} missing values are filled with their column's mean, "
                "taken from the training rows of each split."
            )
            top, bottom = np.fmax.reduce(stored, axis=None), np.fmin.reduce(stored, axis=None)
        if float(max(top, -bottom)) > _LARGEST_VALUE:
            raise InputError(f"{kept[name].name} has values beyond {_LARGEST_VALUE:g}. Rescale it.", name)
    if len(copies := _target_copies(kept["features"], kept[role].column())):
        notes.append(
            f"{', '.join(feature_names(kept['features'], copies[:5]))} all but equals {kept[role].name}. "
            "If that is the answer itself, leave it out of the features: the errors mean nothing with it."
        )
    return kept, notes


def feature_names(features: Dataset, columns: Iterable[int]) -> list[str]:
    """The names of some columns or, where the table has none, their places among the features, from 0."""
    return [features.columns[each] if features.columns else f"Feature {each}" for each in columns]


def read_classes(labels: Dataset, role: str) -> Classes:
    """The classes that occur in a column with no missing value."""
    values, codes = np.unique(labels.column(), return_inverse=True)
    if len(values) > MOST_CLASSES:
        raise InputError(
            f"{labels.name} has {len(values):,} different values, and at most {MOST_CLASSES} classes are "
            "allowed. Choose the column that holds the classes.",
            role,
        )
    if len(values) > 3 and np.mean(np.bincount(codes) == 1) > 0.5:
        raise InputError(
            f"Most of the {len(values)} values of {labels.name} occur once, so they are not classes. "
            "Choose the column that holds the classes.",
            role,
        )
    text = labels.classes
    names = tuple(text[int(value)] if text else f"{value:.15g}" for value in values)
    if len(names) < 2:
        raise InputError(
            f"Every row of {labels.name} is '{names[0]}'. At least two classes are needed.", role
        )
    return Classes(codes, names, None if text else values)


def row_units(
    features: Dataset, groups: Dataset | None = None, target: NDArray[Any] | None = None
) -> tuple[Rows, list[str]]:
    """For each row the number, from 0, of the unit that no split may divide; and notes for the user.

    A unit is a group, joined with any other that holds a repeat of one of its rows. A numeric
    `target` helps to recognise replicates.
    """
    units, notes = repeated_rows(features.values), []
    if repeats := features.n - int(units.max()) - 1:
        notes.append(
            f"{repeats:,} rows repeat another row exactly, so each stays with its twin in every split."
        )
    if groups is not None:
        given = np.unique(groups.column(), return_inverse=True)[1]
        return (_join(units, given) if repeats else given), notes
    if share := near_repeats(features.values, units, target):
        notes.append(
            f"About {share:.0%} of the rows nearly repeat another row. If they are replicates of one sample, "
            "give 'groups': otherwise the measured error is too low."
        )
    return units, notes


def folds(units: Rows, count: int, rng: np.random.Generator, strata: Rows | None = None) -> list[Rows]:
    """The held-out rows of `count` folds, or of one for each unit if those are fewer.

    Each fold gets a like share of every stratum (class).
    """
    order = _shuffled_units(units, rng, strata)
    count = min(count, len(order))
    fold = np.empty(len(order), np.intp)
    fold[order] = np.arange(len(order)) % count
    rows = np.argsort(fold[units], kind="stable")
    return np.split(rows, np.cumsum(np.bincount(fold[units]))[:-1])


def subsample(
    units: Rows, sizes: Any, rng: np.random.Generator, strata: Rows | None = None
) -> tuple[Rows, Rows]:
    """(training rows, held-out rows), with `sizes[s]` training rows from stratum s, or all that it has.

    The rest of a unit that training has drawn on is in neither part.
    """
    strata = np.zeros(len(units), np.intp) if strata is None else strata
    rows = np.argsort(rng.permutation(int(units.max()) + 1)[units], kind="stable")
    drawn = [rows[strata[rows] == stratum][:size] for stratum, size in enumerate(np.atleast_1d(sizes))]
    training = np.sort(np.concatenate(drawn))
    return training, np.flatnonzero(~np.isin(units, units[training]))


def _target_copies(features: Dataset, target: NDArray[np.float64]) -> Rows:
    """The columns that correlate with the target beyond 0.9999: in a few rows first, then in many."""
    columns = np.arange(features.p if features.n >= 10 else 0)
    order = np.argsort(target, kind="stable")
    for count in (12, 2000):
        rows = order[np.linspace(0, features.n - 1, min(count, features.n)).astype(np.intp)]
        block = replace(features, values=features.values[rows][:, columns]).dense()
        block, centred = block - block.mean(axis=0), target[rows] - target[rows].mean()
        lengths = np.sqrt(np.einsum("ij,ij->j", block, block)) * np.linalg.norm(centred)
        columns = columns[np.abs(np.einsum("i,ij->j", centred, block)) > 0.9999 * lengths][:1000]
    return columns


def _shuffled_units(units: Rows, rng: np.random.Generator, strata: Rows | None) -> Rows:
    """The units by stratum, largest first and otherwise at random."""
    sizes = np.bincount(units)
    stratum = np.zeros(len(sizes), np.intp)
    if strata is not None:
        # A mixed unit counts for its rarest class, which is the one that folds can run short of.
        rarity = np.argsort(np.argsort(-np.bincount(strata), kind="stable"))
        np.maximum.at(stratum, units, rarity[strata])
    return np.lexsort((rng.permutation(len(sizes)), -sizes, stratum))


def _join(first: Rows, second: Rows) -> Rows:
    """The finest division of the rows that splits no part of either division."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n = len(first)
    links = coo_array((np.ones(n), (first, n + second)), shape=(2 * n, 2 * n))
    return np.unique(connected_components(links, directed=False)[1][first], return_inverse=True)[1]
