"""The problem written out plainly in float64, and its optimality conditions."""

import numpy as np
from scipy import sparse


def table(seed, n=40, p=25, density=0.6):
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(n, p)) + rng.normal(size=p)) * (rng.random((n, p)) < density)
    x[:, 0] = 100 + rng.normal(size=n)
    x *= 10.0 ** rng.uniform(-1, 1, p)
    k = min(p, 4)
    return x, x[:, :k] @ (rng.normal(size=k) / x[:, :k].std(axis=0).clip(0.1)) + rng.normal(size=n)


def violation(x, lasso, subset, path):
    """The worst breach of the optimality conditions along the path, as a share of |z| |y|."""
    rows, w = subset.training()
    x, y = np.array(x.toarray() if sparse.issparse(x) else x, float)[rows], subset.target[rows]
    known = ~np.isnan(x)
    means = w @ np.nan_to_num(x) / np.maximum(w @ known, 1e-300)
    x = np.where(known, x, means)
    deviations = np.sqrt(w @ (x - means) ** 2 / w.sum())
    scales = np.where(lasso.standardize & (np.ptp(x, axis=0) > 1e-13 * abs(means)), deviations, 1)
    z = (x - lasso.intercept * means) / scales
    factors = np.ones(x.shape[1]) if subset.penalty is None else subset.penalty
    size = np.sqrt(w @ (y - lasso.intercept * np.average(y, weights=w)) ** 2)
    worst = 0.0
    for lam, coefficients, intercept in zip(
        path.lams, path.coefficients(len(means)), path.intercepts, strict=True
    ):
        residual, beta = y - x @ coefficients - intercept, coefficients * scales
        penalties = lam * subset.lam_factor * factors
        gradient = z.T @ (w * residual) - (1 - lasso.l1_ratio) * penalties * beta
        l1, pull = lasso.l1_ratio * penalties, gradient if lasso.positive else np.abs(gradient)
        breach = np.where(beta == 0, pull - l1, np.abs(gradient - l1 * np.sign(beta)))
        worst = max(worst, np.max(breach / np.sqrt(w @ z**2).clip(1e-3)) / size)
        worst = max(worst, abs(w @ residual) / np.sqrt(w.sum()) / size if lasso.intercept else abs(intercept))
        assert not (lasso.positive and (beta < 0).any())
    return worst
