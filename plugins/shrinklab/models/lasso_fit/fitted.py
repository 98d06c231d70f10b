"""The model at one lam, and the arrays that a run stores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from shrinklab.models.lasso_fit.applying import column_ranges
from shrinklab.models.lasso_fit.problem import Problem
from shrinklab.sdk import Checkpoint, Value
from shrinklab.solvers.paths import Floats, Path, Rows


@dataclass(frozen=True, eq=False)
class Fitted:
    problem: Problem
    models: Sequence[Path]
    """A path of one point for each output."""
    deviations: Floats
    """The columns' standard deviations."""

    @property
    def lam(self) -> float:
        return float(self.models[0].lams[0])

    @cached_property
    def coefficients(self) -> Floats:
        """Outputs x p."""
        return np.concatenate([model.coefficients(self.problem.features.p) for model in self.models])

    @cached_property
    def selected(self) -> Rows:
        return np.asarray(reduce(np.union1d, [model.columns for model in self.models]))

    @property
    def kept(self) -> str:
        return f"{len(self.selected):,} of {self.problem.features.p:,} features"

    @cached_property
    def training_scores(self) -> Floats:
        """Rows x outputs."""
        return np.hstack([model.predict(self.problem.features.values) for model in self.models])

    def training_error(self) -> float:
        losses = self.problem.losses(self.training_scores[:, None])[:, 0]
        return float(np.average(losses, weights=self.problem.row_weights))

    def metrics(self) -> dict[str, Value]:
        gap = max(float(model.gaps[0]) for model in self.models)
        metrics: dict[str, Value] = {"lam": self.lam, "selected": len(self.selected), "gap": gap}
        if len(self.models) == 1:
            metrics["intercept"] = float(self.models[0].intercepts[0])
        return metrics | {"converged": gap <= self.problem.params.tol}

    def checkpoint(self, paths: Sequence[Path], order: Rows) -> Checkpoint:
        """Everything that `apply` needs, and the path with its points in `order`."""
        problem, features, classes = self.problem, self.problem.features, self.problem.classes
        path = np.zeros((len(order), len(paths), features.p))
        means = np.zeros(features.p)
        for output, (each, model) in enumerate(zip(paths, self.models, strict=True)):
            path[:, output, each.columns] = each.values[order]
            means[model.columns] = model.means
        path[paths[0].lams[order] == self.lam] = self.coefficients
        outputs = 0 if len(paths) == 1 else slice(None)
        arrays = {
            "coefficients": self.coefficients[outputs],
            "intercepts": np.concatenate([model.intercepts for model in self.models]),
            "lams": paths[0].lams[order],
            "path": path[:, outputs],
            "path_intercepts": np.stack([each.intercepts[order] for each in paths], axis=1)[:, outputs],
            "selected": self.selected,
            "selected_means": means[self.selected],
            "selected_ranges": column_ranges(features.values[:, self.selected]),
        }
        state: dict[str, Any] = {
            "columns": features.columns and list(features.columns),
            "indicators": {column: list(levels) for column, levels in features.indicators.items()},
            "target": problem.target_name,
            "classes": classes and list(classes.names),
            "class_values": classes and _numbers(classes.values),
            "positive": classes and problem.decision.positive,
        }
        return Checkpoint(arrays, state)


def _numbers(values: Floats | None) -> list[float] | None:
    """Whole numbers stay whole in predictions."""
    if values is None:
        return None
    whole = not (values % 1).any() and np.abs(values).max() < 2**53
    return list((values.astype(np.int64) if whole else values).tolist())
