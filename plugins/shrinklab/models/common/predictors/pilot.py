"""The user's table as a pilot study: its rows, and the splits that measure it at several sizes."""

from dataclasses import dataclass, replace

import numpy as np

from shrinklab.models.common import tables
from shrinklab.models.common.predictors.declarations import PredictorParams
from shrinklab.sdk import Dataset, InputError, Job, require_memory
from shrinklab.theory.steps import Array

_FOLDS = 10
_FEWEST_ROWS = 3

Split = tuple[Array, Array]
"""Training rows and held-out rows."""


@dataclass(frozen=True, eq=False)
class Pilot:
    features: Array
    """n x p, with NaN where missing."""
    feature_names: tuple[str, ...] | None
    classes: tables.Classes
    units: Array
    notes: list[str]

    def prepared(self, standardize: bool) -> tuple[Array, Array]:
        """The columns that vary, filled in and scaled as a fit sees them, and which columns those are."""
        varies = np.fmax.reduce(self.features) > np.fmin.reduce(self.features)
        table = _filled(self.features[:, varies])
        if standardize:
            table /= table.std(axis=0)
        return table, varies


def read_pilot(job: Job[PredictorParams]) -> Pilot:
    params = job.params
    job.require("labels")
    inputs, notes = tables.labelled_rows(job.inputs, "labels")
    if params.classes:
        rows = _rows_of(inputs["labels"], params.classes)
        inputs = {role: replace(each, values=each.values[rows], cut=None) for role, each in inputs.items()}
    features, classes = inputs["features"], tables.read_classes(inputs["labels"], "labels")
    if len(classes.names) > features.n / _FEWEST_ROWS:
        raise InputError(
            f"{inputs['labels'].name} has {len(classes.names)} different values in {features.n} rows, "
            "so it looks like a measurement. Choose the column that holds the classes.",
            "labels",
        )
    _require_variation(features)
    units, more = tables.row_units(features, inputs.get("groups"))
    for code, name in enumerate(classes.names):
        if (count := len(np.unique(units[classes.codes == code]))) < _FEWEST_ROWS:
            raise InputError(
                f"Class '{name}' has {count} independent rows or groups, and needs {_FEWEST_ROWS}. "
                "Leave it out with 'classes'.",
                "labels",
            )
    if params.components is None:
        size = 5 * 8 * features.n * features.p
        require_memory(size, f"Predicting from all of {features.name} without 'components'")
        return Pilot(features.dense(), features.columns, classes, units, notes + more)
    values, note = _principal_components(features, params.components, params.seed)
    names = tuple(f"PC {index + 1}" for index in range(params.components))
    return Pilot(values, names, classes, units, [*notes, *more, note])


def _require_variation(features: Dataset) -> None:
    values = features.values
    if features.is_sparse:
        highest, lowest = values.nanmax(axis=0).toarray(), values.nanmin(axis=0).toarray()
    else:
        highest, lowest = np.fmax.reduce(values), np.fmin.reduce(values)
    if not (highest > lowest).any():
        raise InputError("Every feature is constant, so there is nothing to learn from.", "features")


def _rows_of(labels: Dataset, wanted: tuple[str, ...]) -> Array:
    classes = tables.read_classes(labels, "labels")
    places = [class_place(classes.names, name, "classes") for name in wanted]
    if len(set(places)) < 2:
        raise InputError("Choose at least two classes.", "classes")
    return np.flatnonzero(np.isin(classes.codes, places))


def class_place(names: tuple[str, ...], name: str, field: str) -> int:
    if name not in names:
        raise InputError(f"There is no class '{name}'. The classes are {', '.join(names)}.", field)
    return names.index(name)


def _filled(values: Array) -> Array:
    known = ~np.isnan(values)
    return np.where(known, values, values.sum(axis=0, where=known) / known.sum(axis=0).clip(1))


def _principal_components(features: Dataset, count: int, seed: int) -> tuple[Array, str]:
    from sklearn.decomposition import PCA

    if count > (most := min(features.n - 1, features.p)):
        raise InputError(
            f"{features.name} has only {most:,} principal components, not {count:,}.", "components"
        )
    stays_sparse = features.is_sparse and count < most and not np.isnan(features.values.data).any()
    values = features.values.astype(np.float64) if stays_sparse else _filled(features.dense())
    analysis = PCA(count, random_state=seed % 2**32)
    reduced = analysis.fit_transform(values)
    # Standardising would blow a component that is only rounding up to full size.
    reduced[:, analysis.explained_variance_ratio_ < 1e-14] = 0
    return reduced, (
        f"{count:,} principal components keep {analysis.explained_variance_ratio_.sum():.0%} of the "
        "variance. They come from all rows, without the labels."
    )


def plan_splits(
    pilot: Pilot, class_sizes: Array, rng: np.random.Generator, quick: bool
) -> tuple[dict[float, list[Split]], float | None]:
    """Splits by training size, ascending, and the size that measures `class_sizes` if the table can.

    The largest size is that of 10-fold cross-validation, or the most that the wanted class shares allow.
    """
    codes, counts, n = pilot.classes.codes, pilot.classes.sizes, len(pilot.units)
    room = (counts / class_sizes).min()
    largest = np.minimum((1 - 1 / _FOLDS) * room * class_sizes, counts - 1)
    repeats = 1 if quick else int(np.clip(900 // n, 1, 4))

    def subsamples(sizes: Array, count: int) -> list[Split]:
        drawn = [
            tables.subsample(pilot.units, sizes.round().clip(1).astype(int), rng, codes) for _ in range(count)
        ]
        return [split for split in drawn if len(split[1])]

    if np.abs(class_sizes / class_sizes.sum() - counts / n).max() < 0.01:
        held = [rows for _ in range(repeats) for rows in tables.folds(pilot.units, _FOLDS, rng, codes)]
        plans = [[(np.delete(np.arange(n), rows), rows) for rows in held]]
    else:
        plans = [subsamples(largest, 2 * _FOLDS * repeats)]
    if room * (1 - 1 / _FOLDS) > 1.001:
        plans.append(subsamples(class_sizes, 2 * _FOLDS * repeats))
    wanted = plans[-1] if room >= 1 else []
    smaller = [largest * share for share in (1 / 2, 1 / 4) if (largest * share).min() >= 3]
    plans += [subsamples(sizes, 4 * repeats) for sizes in smaller]

    by_size: dict[float, list[Split]] = {}
    for splits in plans:
        if len(np.unique(np.concatenate([[], *(codes[rows] for _, rows in splits)]))) == len(counts):
            by_size.setdefault(_size(splits), splits)
    if not by_size:
        raise InputError(
            "These class sizes and groups leave no rows of some class to test on.", "class_sizes"
        )
    return dict(sorted(by_size.items())), _size(wanted) if wanted and _size(wanted) in by_size else None


def _size(splits: list[Split]) -> float:
    return float(np.mean([len(training) for training, _ in splits]))
