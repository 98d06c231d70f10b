"""One subset's problem on the host, in float64: its lam_max, duality gaps, and solves on a support."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from shrinklab.solvers.paths.problem import Floats, Lasso, Path, Rows, Subset

# Below this share of |z| |y|, a penalty cannot be told from rounding.
NEGLIGIBLE = 1e-11
# The ridge, as a share of the diagonal, that keeps dependent columns solvable.
RIDGE = 1e-12
_LARGEST_DIRECT = 1500


class Standardised:
    """The columns `z_j = (matrix_j - offset_j root) / scale_j` and the target of the plain problem."""

    def __init__(self, features: Any, lasso: Lasso, subset: Subset) -> None:
        rows, weights = subset.training()
        self._lasso, self._subset = lasso, subset
        self._root = np.sqrt(weights)
        self.target, self.centre = subset.centred_target(rows, weights, lasso.intercept)
        p, total = features.shape[1], weights.sum()
        self._penalty = np.ones(p) if subset.penalty is None else subset.penalty
        centre = _centre_dense if isinstance(features, np.ndarray) else _centre_sparse
        self._matrix: Any
        self._matrix, removed, self.means, squares = centre(features[rows], weights)
        self._offsets = (self.means if lasso.intercept else 0) - removed
        self.deviations: Floats = np.sqrt(squares / total)
        self.scales: Floats = np.where(lasso.standardize & (squares > 0), self.deviations, 1.0)
        self._norms = np.sqrt(squares + (0 if lasso.intercept else total * self.means**2)) / self.scales
        self._usable = (self._norms > 0) & np.isfinite(self._penalty)

    def correlations(self, vector: Floats) -> Floats:
        """Z' vector."""
        products = (self._matrix.T @ vector - self._offsets * (self._root @ vector)) / self.scales
        return np.where(self._usable, products, 0.0)

    def lam_max(self) -> float:
        """The smallest lam at which every penalised coefficient is zero."""
        residual = self.target
        free = np.flatnonzero(self._usable & (self._penalty == 0))
        if len(free):
            # Slow to import, and seldom needed.
            from scipy.optimize import nnls

            columns = self._columns(free)
            fit = nnls(columns, residual) if self._lasso.positive else np.linalg.lstsq(columns, residual)
            residual = residual - columns @ fit[0]
        pull = self._pull(self.correlations(residual))
        counted = (self._penalty > 0) & (pull > NEGLIGIBLE * self._norms * np.linalg.norm(self.target))
        largest = np.max(pull[counted] / self._penalty[counted], initial=0.0)
        return float(largest / self._lasso.l1_ratio / self._subset.lam_factor)

    def ridge(self) -> Floats:
        """Standardised ridge coefficients, with a penalty of a hundredth of each column's squared norm."""
        members = np.flatnonzero(self._usable)
        beta = np.zeros(len(self.scales))
        slope = self.correlations(self.target)[members]
        beta[members] = self._solve(members, 0.01 * self._norms[members] ** 2, slope, 1e-6)
        return beta

    def finish(self, path: Path) -> Generator[None, None, Path]:
        """`path` with gaps checked in float64, after steps on the support wherever they are too wide."""
        betas = path.coefficients(len(self.scales)) * self.scales
        gaps = np.empty(len(path.lams))
        for point, lam in enumerate(path.lams * self._subset.lam_factor):
            gaps[point] = yield from self._finish_point(betas[point], lam)
        columns = np.flatnonzero(betas.any(axis=0))
        values, means = betas[:, columns] / self.scales[columns], self.means[columns]
        intercepts = self.centre - values @ means if self._lasso.intercept else path.intercepts
        solved = replace(path, columns=columns, values=values, means=means, intercepts=intercepts)
        return replace(solved, gaps=gaps, converged=gaps <= self._lasso.tol)

    def _finish_point(self, beta: Floats, lam: float) -> Generator[None, None, float]:
        weights = lam * np.where(self._usable, self._penalty, 0)
        l1, l2 = self._lasso.l1_ratio * weights, (1 - self._lasso.l1_ratio) * weights
        beta[~self._usable] = 0
        gap, gradient = self._gap(beta, l1, l2)
        specks = 1e-14 * self._norms * np.linalg.norm(self.target)
        best, stalls = np.inf, 0
        for attempt in range(self._lasso.rounds):
            if (gap <= self._lasso.tol and attempt) or gap == 0 or stalls > 8:
                break
            members = np.flatnonzero(beta)
            excess = np.where(beta == 0, self._pull(gradient) - l1, 0)
            if attempt:
                worst = np.argsort(-excess)[: 4 + len(members) // 8]
                members = np.append(members, worst[excess[worst] > 0])
            signs = np.sign(np.where(beta == 0, gradient, beta))[members]
            slope = gradient[members] - l1[members] * signs
            signs *= self._lasso.positive | (l1[members] > 0)
            while len(members):
                yield
                step = self._solve(members, l2[members] + RIDGE * self._norms[members] ** 2, slope, 1e-10)
                crossing = signs * (beta[members] + step) < 0
                reaches = np.divide(-beta[members], step, np.ones(len(step)), where=crossing)
                reach = reaches.min()
                kept = ~crossing | (reaches > reach)
                beta[members] = np.where(kept, beta[members] + reach * step, 0)
                if kept.all():
                    break
                members, signs, slope = members[kept], signs[kept], (1 - reach) * slope[kept]
            beta[np.abs(beta) * (self._norms**2 + l2) < specks] = 0
            gap, gradient = self._gap(beta, l1, l2)
            stalls = 0 if gap < 0.9 * best else stalls + (gap < 1e-12)
            best = min(best, gap)
        return gap

    def _gap(self, beta: Floats, l1: Floats, l2: Floats) -> tuple[float, Floats]:
        """The relative duality gap, and minus the gradient of the objective's smooth part."""
        residual = self.target - self._times(beta)
        gradient = self.correlations(residual) - l2 * beta
        energy = self.target @ self.target
        if energy == 0:
            return 0.0, gradient
        pull, reach = self._pull(gradient), self._norms * np.sqrt(energy)
        bound = l1 > NEGLIGIBLE * reach
        shrink = 1 / np.max(pull[bound] / l1[bound], initial=1.0)
        slack = (l1 * np.abs(beta) - shrink * beta * gradient)[bound].sum()
        gap = ((1 - shrink) ** 2 * (residual @ residual + l2 @ beta**2) + 2 * slack) / energy
        free = self._usable & ~bound
        violations = (np.where(beta == 0, pull, np.abs(gradient)) - l1)[free] / reach[free]
        return float(np.max(violations, initial=max(gap, 0.0))), gradient

    def _pull(self, gradient: Floats) -> Floats:
        return gradient if self._lasso.positive else np.abs(gradient)

    def _times(self, beta: Floats) -> Floats:
        coefficients = beta / self.scales
        return np.asarray(self._matrix @ coefficients - self._root * (self._offsets @ coefficients))

    def _columns(self, members: Rows) -> Floats:
        chosen = self._matrix[:, members]
        dense = chosen if isinstance(chosen, np.ndarray) else chosen.toarray()
        return np.asarray((dense - np.outer(self._root, self._offsets[members])) / self.scales[members])

    def _solve(self, members: Rows, diagonal: Floats, right: Floats, accuracy: float) -> Floats:
        """(Z'Z + diag) \\ right on `members`, scaled to a unit diagonal."""
        unit = 1 / np.sqrt(self._norms[members] ** 2 + diagonal)
        if len(members) <= _LARGEST_DIRECT and len(members) * len(self._root) <= 2e7:
            columns = self._columns(members) * unit
            matrix = columns.T @ columns + np.diag(diagonal * unit**2)
            return np.asarray(unit * np.linalg.solve(matrix, unit * right))

        def product(x: Floats) -> Floats:
            beta = np.zeros(len(self.scales))
            beta[members] = unit * x
            return np.asarray(unit * (self.correlations(self._times(beta))[members] + diagonal * unit * x))

        operator = LinearOperator((len(members),) * 2, product, dtype=np.float64)
        return np.asarray(unit * cg(operator, unit * right, rtol=accuracy, maxiter=500)[0])


def _centre_dense(block: Any, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Rows less an origin and times the root weights; the origin; the means; the sums of squares."""
    matrix = block.astype(np.float64, copy=False)
    origin = matrix[0].copy()
    unknown = np.flatnonzero(np.isnan(origin))
    origin[unknown] = np.nan_to_num(np.fmax.reduce(matrix[:, unknown], axis=0))
    matrix -= origin
    shift = np.einsum("i,ij->j", weights, matrix) / weights.sum()
    gappy = np.flatnonzero(np.isnan(shift))
    known = ~np.isnan(matrix[:, gappy])
    shift[gappy] = weights @ np.nan_to_num(matrix[:, gappy]) / np.maximum(weights @ known, 1e-300)
    matrix -= shift
    matrix[:, gappy] = np.nan_to_num(matrix[:, gappy])
    if (weights != 1).any():
        matrix *= np.sqrt(weights)[:, None]
    return matrix, origin + shift, origin + shift, np.einsum("ij,ij->j", matrix, matrix)


def _centre_sparse(block: Any, weights: Floats) -> tuple[Any, Floats, Floats, Floats]:
    """The same, where only columns with no implicit zero are moved."""
    matrix = sparse.csc_array(block, dtype=np.float64)
    (n, p), counts = matrix.shape, np.diff(matrix.indptr)
    column, weight = np.repeat(np.arange(p), counts), weights[matrix.indices]
    origin = np.zeros(p)
    full = np.flatnonzero(counts == n)
    origin[full] = np.nan_to_num(np.fmax.reduce(matrix.data[matrix.indptr[full] + np.arange(n)[:, None]]))
    values = matrix.data - origin[column]
    missing = np.isnan(values)
    known = weights.sum() - np.bincount(column[missing], weight[missing], p)
    values[missing] = 0
    shift = np.bincount(column, weight * values, p) / np.maximum(known, 1e-300)
    values[missing] = shift[column[missing]]
    implicit = np.where(counts == n, 0, np.maximum(weights.sum() - np.bincount(column, weight, p), 0))
    squares = np.bincount(column, weight * (values - shift[column]) ** 2, p) + implicit * shift**2
    matrix.data = values * np.sqrt(weight)
    return matrix, origin, origin + shift, squares
