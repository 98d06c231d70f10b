"""Dictionaries to start training from. Atoms are rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from shrinklab.solvers.bases import Basis
from shrinklab.unfolded.frames import Task, root_mean_square
from shrinklab.unfolded.network import Array, nearest_orthogonal
from shrinklab.unfolded.waiting import Work, aside

# Multiplications that the search for a rotation may take.
_ROTATION_WORK = 4e10
_MOST_COMPONENTS = 400


@dataclass(frozen=True, eq=False)
class Start:
    """The atoms are `weights @ axes`, in the caller's units. `weights` (d x q) has rows of norm about 1."""

    name: str
    weights: Array
    axes: Array
    whitened: bool = False
    """The axes are the signals' principal components, not their samples."""

    @property
    def atoms(self) -> Array:
        atoms: Array = self.weights @ self.axes
        return atoms

    def coefficients(self, signals: Array) -> Array:
        """Each signal's product with each atom, after undoing the mutually orthogonal axes."""
        products: Array = signals @ (self.axes.T / np.sum(self.axes**2, axis=1)) @ self.weights.T
        return products


def _isotropic(name: str, weights: Array, task: Task) -> Start:
    return Start(name, weights, task.size * np.eye(weights.shape[1]))


def identity(task: Task) -> Start:
    return _isotropic("the samples themselves", np.eye(task.data.targets.shape[1]), task)


def random(task: Task, atoms: int, rng: np.random.Generator) -> Start:
    weights = nearest_orthogonal(rng.standard_normal((atoms, task.data.targets.shape[1])))
    return _isotropic("random atoms", weights, task)


def rotation(task: Task, rng: np.random.Generator) -> Work[Start]:
    """The orthogonal basis in which the signals look sparsest."""
    weights = yield from _sparsest_rotation(task.sample.targets / task.size, rng)
    return _isotropic("the basis in which the signals look sparsest", weights, task)


def independent(task: Task, rng: np.random.Generator) -> Work[Start]:
    """The same search after whitening the signals, which suits signals whose spectrum falls steeply."""
    signals = np.asarray(task.sample.targets, float)
    _, sizes, directions = yield from aside(
        np.linalg.svd, signals / np.sqrt(len(signals)), full_matrices=False
    )
    count = min(int(np.sum(sizes > 1e-5 * sizes[0])), max(_MOST_COMPONENTS, task.data.measurements.shape[1]))
    sizes, directions = sizes[:count], directions[:count]
    weights = yield from _sparsest_rotation(_unit_rows(signals @ directions.T / sizes), rng)
    return Start("the signals' independent components", weights, sizes[:, None] * directions, True)


def _sparsest_rotation(signals: Array, rng: np.random.Generator) -> Work[Array]:
    """The orthogonal matrix that maximises the coefficients' fourth powers, by a fixed-point iteration."""
    n, p = signals.shape
    signals = signals.astype(np.float32)

    def improve(atoms: Array) -> Array:
        coefficients = signals @ atoms.T
        return nearest_orthogonal((coefficients * coefficients * coefficients).T @ signals)

    atoms = yield from aside(nearest_orthogonal, rng.standard_normal((p, p), np.float32))
    for _ in range(int(np.clip(_ROTATION_WORK / (p * p * (2 * n + 20 * p)), 3, 40))):
        before, atoms = atoms, (yield from aside(improve, atoms))
        if np.abs(np.sum(before * atoms, axis=1)).min() > 0.999:
            break
    return atoms.astype(float)


def resized(start: Start, count: int, task: Task, rng: np.random.Generator) -> Start:
    """With `count` atoms: the most used ones, or all of them and some training signals, blurred by noise."""
    have, q = start.weights.shape
    if count == have:
        return start
    signals = task.sample.targets
    if count < have:
        use = np.sum(start.coefficients(signals) ** 2, axis=0)
        return replace(start, weights=start.weights[np.sort(np.argsort(-use)[:count])])
    chosen = Start("", np.eye(q), start.axes).coefficients(
        signals[rng.integers(len(signals), size=count - have)]
    )
    extra = _unit_rows(_unit_rows(chosen) + 0.3 * rng.standard_normal(chosen.shape) / np.sqrt(q))
    return replace(start, weights=np.vstack([start.weights, 0.5 * extra]))


def non_zeros(coefficients: Array) -> float:
    """About how many of a signal's coefficients matter. Of sparse normal ones, 87% pass the test."""
    large = np.abs(coefficients) > 0.5 * root_mean_square(coefficients)
    return float(large.sum() / len(large) / 0.87)


def cosine_filters(window: tuple[int, ...], count: int, rng: np.random.Generator) -> Array:
    """`count` filters as rows: cosines of rising frequency, and random ones when those run out."""
    cosines = (
        Basis("dct", window)
        .atoms()
        .T[np.argsort(np.indices(window)[:2].sum(axis=0), axis=None, kind="stable")]
    )
    extra = _unit_rows(rng.standard_normal((max(count - len(cosines), 0), math.prod(window))))
    return np.vstack([cosines[:count], 0.5 * extra])


def shifts(shape: tuple[int, ...], window: tuple[int, ...], stride: int) -> Array:
    """taps x positions x p: an impulse at each tap of the window at each position. Edges wrap."""
    corners = np.indices([-(-side // stride) for side in shape[:2]] + [1] * len(shape[2:])) * stride
    places = np.indices(window).reshape(len(shape), -1, 1) + corners.reshape(len(shape), 1, -1)
    flat = np.ravel_multi_index(tuple(places), shape, mode="wrap")
    impulses = np.zeros((*flat.shape, math.prod(shape)), np.float32)
    np.put_along_axis(impulses, flat[..., None], 1.0, axis=2)
    return impulses


def _unit_rows(rows: Array) -> Array:
    units: Array = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
    return units
