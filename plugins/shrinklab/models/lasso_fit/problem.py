"""The user's inputs, checked, and the fits that they call for on any set of rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from shrinklab.models.common.tables import Classes, labelled_rows, read_classes
from shrinklab.models.lasso_fit.applying import Decision
from shrinklab.models.lasso_fit.params import FitParams
from shrinklab.sdk import Dataset, InputError, require_memory
from shrinklab.solvers.paths import Floats, Lasso, Rows, Standardised, Subset, compacted

_MOST_GUESSED_CLASSES = 10
# Beyond this many non-zero values, extras that refit the model many times wait to be asked for.
_SMALL_ENTRIES, _SMALL_SIDE = 1_500_000, 600
_SMALL_SUPPORT = 1024


@dataclass(frozen=True, eq=False)
class Problem:
    params: FitParams
    features: Dataset
    target_name: str
    observed: Floats
    """The target or, with classes, each row's class number."""
    classes: Classes | None
    groups: Dataset | None
    weights: Floats | None
    penalty: Floats | None

    @property
    def lasso(self) -> Lasso:
        given = self.params
        return Lasso(
            given.intercept, given.standardize, given.positive, given.l1_ratio, given.tol, given.iterations
        )

    @property
    def codes(self) -> Rows:
        return self.observed.astype(np.intp)

    @property
    def strata(self) -> Rows | None:
        return self.codes if self.classes and self.params.stratify else None

    @property
    def balanced(self) -> bool:
        return self.classes is not None and self.params.balance

    @property
    def is_small(self) -> bool:
        n, p = self.features.values.shape
        return bool(self.features.values.size <= _SMALL_ENTRIES and min(n, p) <= _SMALL_SIDE)

    @property
    def has_small_supports(self) -> bool:
        return min(self.features.n, self.features.p) <= _SMALL_SUPPORT

    @cached_property
    def row_weights(self) -> Floats:
        return np.ones(self.features.n) if self.weights is None else self.weights

    @cached_property
    def choosing_weights(self) -> Floats:
        """The rows' weights in the error that chooses lam."""
        return self._balanced_weights(slice(None)) if self.balanced else self.row_weights

    @cached_property
    def targets(self) -> Floats:
        """What is fitted, outputs x n: the target, ±1 for two classes, or each class against the rest."""
        if self.classes is None:
            return self.observed[None]
        count = len(self.classes.names)
        return np.where(self.observed == np.arange(count == 2, count)[:, None], 1.0, -1.0)

    @cached_property
    def decision(self) -> Decision:
        assert self.classes is not None
        names, wanted = self.classes.names, self.params.positive_class
        if wanted is None:
            return Decision(1 if len(names) == 2 else None, self.params.threshold)
        for place, name in sorted(enumerate(names), key=lambda each: each[1] != wanted):
            if wanted.strip().casefold() in (name.casefold(), f"{name}.0"):
                return Decision(place, self.params.threshold)
        raise InputError(f"There is no class '{wanted}'. Choose one of {', '.join(names)}.", "positive_class")

    def _balanced_weights(self, rows: Rows | slice) -> Floats:
        """Weights under which the classes count equally among `rows`, whose total stays the same."""
        codes = self.codes
        totals = np.bincount(codes[rows], self.row_weights[rows], codes.max() + 1)
        share = totals.sum() / np.count_nonzero(totals)
        return np.asarray(self.row_weights * share / np.where(totals > 0, totals, 1)[codes])

    def subsets(self, *, rows: Rows | None = None, held: Rows | None = None) -> list[Subset]:
        """A fit for each output, which learns nothing from rows outside it."""
        training = Subset(self.observed, rows, held).training()[0]
        share = float(self.row_weights[training].sum() / self.row_weights.sum())
        weights = self._balanced_weights(training) if self.balanced else self.weights
        fits = [
            Subset(target, rows, held, weights=weights, penalty=self.penalty, lam_factor=share)
            for target in self.targets
        ]
        return [self._adapted(fit) for fit in fits] if self.params.adaptive else fits

    def require_room(self, splits: int, what: str) -> None:
        """Refuse more splits than memory can describe."""
        rows = self.features.n * (self.balanced + 0.5)
        columns = self.features.p * len(self.targets) * self.params.adaptive
        require_memory(8 * splits * (rows + columns), f"Making {splits:,} {what}")

    def losses(self, scores: Floats) -> Floats:
        """Each row's loss at each lam, for scores of rows x lams x outputs."""
        if self.classes is None:
            return (scores[..., 0] - self.observed[:, None]) ** 2
        return np.asarray(self.decision.classify(scores) != self.codes[:, None], np.float64)

    def _adapted(self, fit: Subset) -> Subset:
        sizes = np.abs(Standardised(self.features.values, self.lasso, fit).ridge())
        given = np.ones(len(sizes)) if self.penalty is None else self.penalty
        barred = np.where(given > 0, np.inf, 0.0)
        return replace(fit, penalty=np.divide(given, sizes, barred, where=sizes > 0))


def read_problem(inputs: Mapping[str, Dataset], params: FitParams) -> tuple[Problem, list[str]]:
    """The problem, and notes on what was left out or decided."""
    inputs, notes = labelled_rows(inputs, "target", "sample_weights")
    features, target = inputs["features"], inputs["target"]
    weights = _weights(inputs, "sample_weights", features.n, "rows")
    if weights is not None and not weights.all():
        if not weights.any():
            raise InputError("Every sample weight is zero. At least one row must count.", "sample_weights")
        by_row = {"features", "target", "groups", "sample_weights"} & set(inputs)
        kept = {role: replace(inputs[role], values=inputs[role].values[weights > 0]) for role in by_row}
        problem, _ = read_problem({**inputs, **kept}, params)
        return problem, [*notes, f"{np.sum(weights == 0):,} rows have weight zero and were left out."]
    features = replace(features, values=compacted(features.values))
    require_memory((64 if features.is_sparse else 32) * features.values.size, f"Fitting {features.name}")
    classes = read_classes(target, "target") if _classifies(target, params) else None
    problem = Problem(
        params,
        features,
        target.columns[0] if target.columns else target.name,
        target.column() if classes is None else classes.codes.astype(np.float64),
        classes,
        inputs.get("groups"),
        weights,
        _weights(inputs, "penalty_weights", features.p, "columns"),
    )
    if classes is not None:
        notes += _class_notes(problem, classes)
    elif params.balance or params.threshold or params.positive_class is not None:
        notes.append("The target is taken as amounts, so the options for classes do not apply.")
    return problem, notes


def _weights(inputs: Mapping[str, Dataset], role: str, count: int, what: str) -> Any:
    if role not in inputs:
        return None
    values = inputs[role].column()
    if len(values) != count:
        raise InputError(
            f"{inputs[role].name} has {len(values):,} values, but the features have {count:,} {what}.", role
        )
    if values.min() < 0 or values.max() > 1e100:
        place = np.argmax((values < 0) | (values > 1e100))
        raise InputError(
            f"{inputs[role].name} holds {values[place]:g} at place {place}. Weights must be from 0 to 1e100.",
            role,
        )
    return values


def _classifies(target: Dataset, params: FitParams) -> bool:
    if params.task == "regression" and target.classes is not None:
        raise InputError(
            f"{target.name} holds text, so it cannot be regressed. Set task to classification.", "task"
        )
    if params.task != "auto" or target.classes is not None:
        return params.task != "regression"
    values = np.unique(target.column())
    few = len(values) == 2 or (2 < len(values) <= _MOST_GUESSED_CLASSES and not (values % 1).any())
    return bool(few and target.n >= 3 * len(values))


def _class_notes(problem: Problem, classes: Classes) -> list[str]:
    notes, names, params = [], classes.names, problem.params
    if params.task == "auto" and classes.values is not None:
        notes.append(
            f"The target's {len(names)} values are taken as classes. For amounts, set task to regression."
        )
    positive = problem.decision.positive
    if len(names) == 2:
        assert positive is not None
        direction = "Positive" if positive else "Negative"
        notes.append(f"The positive class is '{names[positive]}'. {direction} coefficients point to it.")
    elif params.threshold:
        raise InputError(f"A threshold needs two classes, and the target has {len(names)}.", "threshold")
    if classes.sizes.min() == 1:
        notes.append(
            f"The class '{names[classes.sizes.argmin()]}' has one row, so it cannot be learned and tested."
        )
    return notes
