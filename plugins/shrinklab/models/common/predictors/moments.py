"""Class means and covariances as the user gives them, or drawn from the seed."""

import numpy as np

from shrinklab.models.common.predictors.declarations import PredictorParams
from shrinklab.sdk import Dataset, InputError, require_memory
from shrinklab.theory.mixtures import Mixture
from shrinklab.theory.steps import Array

# Fourth powers must stay within float64.
_LARGEST = 1e60


def given_mixture(means: Dataset, covariances: Dataset | None) -> Mixture:
    if means.n < 2:
        raise InputError(
            f"{means.name} has one row, but needs a row for each of two or more classes.", "means"
        )
    if np.abs(means.dense()).max() > _LARGEST:
        raise InputError(f"{means.name} has values beyond {_LARGEST:g}. Rescale it.", "means")
    mixture = Mixture(means.dense(), given_covariances(covariances, means.n, means.p))
    if not mixture.variances.any() and not np.ptp(mixture.means, axis=0).any():
        raise InputError("Every feature is the same constant in all classes, so none can be used.", "means")
    return mixture


def given_covariances(given: Dataset | None, k: int, p: int) -> Array:
    """k x p if they are all diagonal, else k x p x p."""
    if given is None:
        return np.ones((k, p))
    values = given.dense()
    if values.shape == (k, p) or values.size == p:
        values = np.broadcast_to(values.reshape(-1, p), (k, p))
    elif values.size in (p * p, k * p * p):
        values = np.broadcast_to(values.reshape(-1, p, p), (k, p, p))
    else:
        shape = " x ".join(map(str, (given.n, *(given.item_shape or (given.p,)))))
        raise InputError(
            f"{given.name} is {shape}, but must be {k} x {p} (variances) or {k} x {p} x {p} (matrices).",
            "covariances",
        )
    variances = values if values.ndim == 2 else np.einsum("kjj->kj", values)
    if variances.min() < 0 or variances.max() > _LARGEST:
        raise InputError(f"{given.name} has a variance outside 0 to {_LARGEST:g}.", "covariances")
    if np.count_nonzero(values) == np.count_nonzero(variances):
        return np.array(variances)
    for matrix, diagonal in zip(values, variances, strict=True):
        spreads = np.sqrt(np.where(diagonal > 0, diagonal, 1e-100))
        unit = matrix / spreads / spreads[:, None]
        if np.abs(unit - unit.T).max() > 1e-5:
            raise InputError(f"{given.name} is not symmetric, so it is not a covariance.", "covariances")
        if np.linalg.eigvalsh(unit)[0] < -1e-6 * p:
            raise InputError(
                f"{given.name} has a negative eigenvalue, so it is not a covariance.", "covariances"
            )
    return np.asarray((values + values.mT) / 2)


def drawn_vectors(params: PredictorParams, count: int) -> Array:
    """Gaussian entries, each set to zero by chance; the two draws are apart so that dragging is smooth."""
    values, chances = np.random.default_rng(params.seed).spawn(2)
    kept = chances.random((params.p, count)) >= params.zeros
    return np.asarray(values.normal(0, params.signal / np.sqrt(params.p), kept.shape) * kept).T


def drawn_covariances(params: PredictorParams, k: int) -> Array:
    if not params.correlation:
        return np.ones((k, params.p))
    require_memory(8 * (4 + 3 * k) * params.p**2, f"A covariance of {params.p:,} correlated features")
    places = np.arange(params.p)
    return np.tile(params.correlation ** np.abs(places - places[:, None]), (k, 1, 1))


def drawn_mixture(params: PredictorParams) -> Mixture:
    """Two classes have opposite means; more have independent ones."""
    k = max(len(params.class_sizes or ()), 2)
    means = drawn_vectors(params, 1) * [[-1], [1]] if k == 2 else drawn_vectors(params, k)
    return Mixture(means, drawn_covariances(params, k))


def training_sizes(params: PredictorParams, default: Array) -> Array:
    """The rows of each class to predict for."""
    sizes = np.array(params.class_sizes or default)
    if len(sizes) != len(default):
        raise InputError(
            f"class_sizes has {len(sizes)} values, but there are {len(default)} classes.", "class_sizes"
        )
    if params.class_sizes and params.n not in (None, sizes.sum()):
        raise InputError(
            f"class_sizes add up to {sizes.sum():,}, but n is {params.n:,}. Give one of them.", "n"
        )
    if params.n is not None:
        sizes = np.diff(np.round(params.n * np.cumsum([0, *sizes]) / sizes.sum())).astype(int)
        if not sizes.all():
            raise InputError(f"{params.n} rows leave a class with none. Ask for more.", "n")
    if sizes.sum() < 4:
        raise InputError("A prediction needs at least 4 training rows.", "class_sizes")
    return sizes
