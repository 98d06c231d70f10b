"""What the path solver is asked, and what it answers."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Form = Literal["dense", "sparse", "gram"]


@dataclass(frozen=True)
class Lasso:
    """Minimise `1/2 sum w_i (y_i - b - z_i'beta)^2 + lam sum f_j (a |beta_j| + (1 - a)/2 beta_j^2)`.

    `a` is `l1_ratio`. `z` is the table with missing values replaced by the column's mean and, with
    `standardize`, columns of unit variance. Means and variances come from the subset's own rows.
    """

    intercept: bool = True
    standardize: bool = True
    positive: bool = False
    l1_ratio: float = 1.0
    tol: float = 1e-7
    """Bounds the duality gap over `1/2 |y|^2`."""
    rounds: int = 1000
    """The most times that the working set is revised for one lam."""


@dataclass(frozen=True, eq=False)
class Path:
    """One subset's solutions, a row for each lam, in the table's own units."""

    lams: Floats
    columns: Rows
    """The columns that are non-zero anywhere on the path, ascending."""
    values: Floats
    """Their coefficients, lams x columns."""
    means: Floats
    """Their means, which stand in for missing values."""
    intercepts: Floats
    centre: float
    """The intercept with no feature."""
    gaps: Floats
    converged: NDArray[np.bool_]

    def coefficients(self, p: int) -> Floats:
        """All coefficients, lams x p."""
        full = np.zeros((len(self.lams), p))
        full[:, self.columns] = self.values
        return full

    def predict(self, features: Any, rows: Rows | None = None) -> Floats:
        """The scores of `rows` (default: all) of a dense or CSR table, rows x lams."""
        chosen = features if rows is None else features[rows]
        if 2 * len(self.columns) > chosen.shape[1] and not np.isnan(chosen.sum(dtype=np.float64)):
            return np.asarray(chosen @ self.coefficients(chosen.shape[1]).T + self.intercepts)
        chosen = chosen[:, self.columns].astype(np.float64, copy=False)
        if isinstance(chosen, np.ndarray):
            np.copyto(chosen, self.means, where=np.isnan(chosen))
        else:
            np.copyto(chosen.data, self.means[chosen.indices], where=np.isnan(chosen.data))
        return np.asarray(chosen @ self.values.T + self.intercepts)

    def followed_by(self, later: "Path") -> "Path":
        columns = np.union1d(self.columns, later.columns)
        values, means = np.zeros((len(self.lams) + len(later.lams), len(columns))), np.empty(len(columns))
        for part, points in ((self, slice(len(self.lams))), (later, slice(len(self.lams), None))):
            places = np.searchsorted(columns, part.columns)
            values[points, places], means[places] = part.values, part.means
        by_point = ("lams", "intercepts", "gaps", "converged")
        joined: Any = {name: np.append(getattr(self, name), getattr(later, name)) for name in by_point}
        return replace(self, columns=columns, values=values, means=means, **joined)

    def at(self, points: Any) -> "Path":
        """The solutions that the index array or slice `points` picks."""
        used = self.values[points].any(axis=0)
        return replace(
            self,
            lams=self.lams[points],
            columns=self.columns[used],
            values=self.values[points][:, used],
            means=self.means[used],
            intercepts=self.intercepts[points],
            gaps=self.gaps[points],
            converged=self.converged[points],
        )


@dataclass(frozen=True, eq=False)
class Subset:
    """One fit. `target` and `weights` have an entry for every row of the table."""

    target: Floats
    rows: Rows | None = None
    """The distinct rows to fit; by default all that are not `held`."""
    held: Rows | None = None
    _: KW_ONLY
    weights: Floats | None = None
    penalty: Floats | None = None
    """A factor for each column: 0 leaves it free and infinity bars it."""
    lam_factor: float = 1.0
    """Multiplies every lam; a fold's share of the rows keeps the penalty per row the same."""
    start: Path | None = None
    """An earlier path of the same fit, whose last solution is the starting point."""

    def training(self) -> tuple[Rows, Floats]:
        """The rows that count, and their weights."""
        rows = self.rows
        if rows is None:
            kept = np.ones(len(self.target), bool)
            if self.held is not None:
                kept[self.held] = False
            rows = kept.nonzero()[0]
        if self.weights is None:
            return rows, np.ones(len(rows))
        rows = rows[self.weights[rows] > 0]
        return rows, self.weights[rows]

    def centred_target(self, rows: Rows, weights: Floats, intercept: bool) -> tuple[Floats, float]:
        """The target on `rows`, centred and times the root weights, and the centre."""
        target = self.target[rows].astype(np.float64)
        # Measuring from one of its own values makes a constant target exactly zero.
        centre = target[0] + (target - target[0]) @ weights / weights.sum() if intercept else 0.0
        return (target - centre) * np.sqrt(weights), float(centre)
