"""Float64 answers that share no code with the solvers."""

import numpy as np


def shrink(values, threshold, positive=False):
    if positive:
        return np.maximum(values - threshold, 0)
    return np.sign(values) * np.maximum(np.abs(values) - threshold, 0)


def proximal_gradient(matrix, y, thresholds, step, steps, accelerated, positive=False):
    """ISTA, or FISTA as Beck and Teboulle state it."""
    x = point = np.zeros((len(y), matrix.shape[1]))
    t = 1.0
    for _ in range(steps):
        last, x = x, shrink(point + step * (y - point @ matrix.T) @ matrix, step * thresholds, positive)
        t, before = (1 + np.sqrt(1 + 4 * t * t)) / 2, t
        point = x + (before - 1) / t * (x - last) if accelerated else x
    return x


def violation(matrix, y, codes, thresholds, positive=False):
    """The largest breach of the optimality conditions, for unit columns and unit y."""
    gradient = (y - codes @ matrix.T) @ matrix
    at_zero = np.maximum((gradient if positive else np.abs(gradient)) - thresholds, 0)
    breach = np.where(codes == 0, at_zero, np.abs(gradient - thresholds * np.sign(codes)))
    return (breach / np.outer(np.linalg.norm(y, axis=1), np.linalg.norm(matrix, axis=0))).max()


def relative_gaps(matrix, y, codes, lam):
    residual = y - codes @ matrix.T
    dual = residual * np.minimum(1, lam / np.abs(residual @ matrix).max(axis=1, keepdims=True))
    primal = (residual**2).sum(axis=1) / 2 + lam * np.abs(codes).sum(axis=1)
    energy = (y**2).sum(axis=1) / 2
    return (primal - energy + ((y - dual) ** 2).sum(axis=1) / 2) / energy


def sparse_problem(seed, m, p, n, density=0.15):
    rng = np.random.default_rng(seed)
    matrix = rng.standard_normal((m, p)) / np.sqrt(m)
    codes = rng.standard_normal((n, p)) * (rng.random((n, p)) < density)
    return matrix, codes @ matrix.T + 0.01 * rng.standard_normal((n, m)), codes
