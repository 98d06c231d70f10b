"""Really training the classifiers, on many subsets of a table's rows and for every lam."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shrinklab.opencl import Device
from shrinklab.solvers.paths import Lasso, Path, PathSolver, Subset
from shrinklab.solvers.settings import relay
from shrinklab.theory.losses import Loss, Separable
from shrinklab.theory.scores import coding
from shrinklab.theory.steps import Array, Steps


@dataclass(frozen=True, eq=False)
class Classifiers:
    """One for each lam, on the `columns` that any of them uses."""

    columns: Array
    weights: Array
    """lams x T x columns."""
    intercepts: Array
    fill: Array
    """What stands in for a missing value in each of the columns."""

    def scores(self, features: Array, rows: Array) -> Array:
        """rows x lams x T."""
        chosen = features[np.ix_(rows, self.columns)]
        np.copyto(chosen, self.fill, where=np.isnan(chosen))
        return np.asarray(np.tensordot(chosen, self.weights, (1, 2)) + self.intercepts)

    def all_weights(self, p: int) -> Array:
        weights = np.zeros((*self.weights.shape[:2], p))
        weights[..., self.columns] = self.weights
        return weights


Fits = Iterator[tuple[int, Classifiers] | None]
"""Each training set's place and classifiers as they finish, with None as a chance to cancel."""
Fitter = Callable[[Array, Array, Sequence[Array], Array], Fits]
"""(features, each row's class, the training sets' rows, lams)."""


@dataclass(frozen=True)
class LassoFitter:
    device: Device
    intercept: bool
    standardize: bool

    def __call__(self, features: Array, codes: Array, trainings: Sequence[Array], lams: Array) -> Fits:
        targets = coding(codes.max() + 1)[codes].T
        subsets = [Subset(target, rows) for rows in trainings for target in targets]
        waiting: dict[int, dict[int, Path]] = {}
        with self.device.scope():
            solver = PathSolver(self.device, features, Lasso(self.intercept, self.standardize, tol=1e-4))
            for _, paths in solver.solve(subsets, lams):
                yield None
                for place, path in paths.items():
                    training, score = divmod(place, len(targets))
                    waiting.setdefault(training, {})[score] = path
                    if len(waiting[training]) == len(targets):
                        yield training, _together([path for _, path in sorted(waiting.pop(training).items())])


def _together(paths: list[Path]) -> Classifiers:
    columns = np.unique(np.concatenate([path.columns for path in paths]))
    weights, fill = np.zeros((len(paths[0].lams), len(paths), len(columns))), np.zeros(len(columns))
    for score, path in enumerate(paths):
        places = np.searchsorted(columns, path.columns)
        weights[:, score, places], fill[places] = path.values, path.means
    return Classifiers(columns, weights, np.column_stack([path.intercepts for path in paths]), fill)


@dataclass(frozen=True, eq=False)
class RidgeFitter:
    loss: Loss
    intercept: bool
    standardize: bool
    penalties: Array | None = None

    def __call__(self, features: Array, codes: Array, trainings: Sequence[Array], lams: Array) -> Fits:
        targets = self.loss.targets(codes.max() + 1)[codes]
        for place, rows in enumerate(trainings):
            fitted = yield from relay(self.fit(features[rows], targets[rows], lams), lambda _: None)
            yield place, fitted

    def fit(self, features: Array, targets: Array, lams: Array) -> Steps[Classifiers]:
        """Works on the rows' principal components, which are no more than the rows and are uncorrelated."""
        known = ~np.isnan(features)
        fill = features.sum(axis=0, where=known) / known.sum(axis=0).clip(1)
        table = np.where(known, features, fill)
        varies = np.ptp(table, axis=0) > 0
        scales = np.where(varies & self.standardize, table.std(axis=0), 1)
        centre = fill * self.intercept
        table = (table - centre) / scales
        n, p = table.shape
        yield 0.0
        gram = table.T @ table if n >= p else table @ table.T
        yield 0.0
        values, vectors = np.linalg.eigh(gram)
        kept = values > 1e-14 * values[-1]
        values, vectors = values[kept], vectors[:, kept]
        yield 0.0
        # At unit length the columns are safe in single precision, whatever the table's units.
        lengths = np.sqrt(values / n)
        components = table @ vectors / lengths if n >= p else vectors * np.sqrt(n)
        design = np.column_stack([components, np.full(n, float(self.intercept))])
        factors = np.ones(targets.shape[1]) if self.penalties is None else self.penalties
        penalty = np.append(lengths**-2, 1e-9 / lams.max())[:, None, None] * lams[:, None] * factors
        solution = yield from _newton(self.loss, design, targets[:, None], penalty.clip(1e-14, 1e20))
        if not isinstance(self.loss, Separable):
            # Softmax ignores a shift of all scores, which only the weak penalty would settle.
            solution[:-1] -= (solution[:-1] @ factors / factors.sum())[..., None]
            solution[-1] -= solution[-1].mean(axis=-1, keepdims=True)
        weights, intercepts = np.moveaxis(solution[:-1], 0, -1) / lengths, solution[-1]
        weights = (weights @ vectors.T if n >= p else weights / np.sqrt(values) @ vectors.T @ table) / scales
        if targets.shape[1] == 2:
            weights, intercepts = np.diff(weights, axis=1), np.diff(intercepts, axis=1)
        return Classifiers(np.arange(p), weights, intercepts - weights @ centre, fill)


def _newton(loss: Loss, design: Array, targets: Array, penalty: Array) -> Steps[Array]:
    """Minimises mean L(targets, design w) + penalty w^2 / 2 for all lams at once; w is columns x lams x T."""
    n, result, directions = len(design), np.zeros_like(penalty), _Directions(design)
    weights, scores = result.copy(), np.zeros((n, *penalty.shape[1:]))
    going, value = np.arange(penalty.shape[1]), loss.value(targets, scores).mean(axis=0)
    for _ in range(100):
        gradient = _times(design.T, loss.gradient(targets, scores)) / n + penalty * weights
        step = yield from directions.solve(loss.curvature(targets, scores), penalty, -gradient)
        moved, gain, length = _times(design, step), -_inner(step, gradient), np.ones((len(going), 1))
        for _ in range(30):
            tried, tried_scores = weights + length * step, scores + length * moved
            after = loss.value(targets, tried_scores).mean(axis=0) + _inner(penalty * tried, tried) / 2
            short = after > value - 0.1 * length[:, 0] * gain + 1e-12 * value
            if not short.any():
                break
            length[short] /= 3
            yield 0.0
        result[:, going] = tried
        left = gain > 1e-4 * after
        if not left.any():
            break
        weights, scores, penalty = (each.compress(left, axis=1) for each in (tried, tried_scores, penalty))
        going, value = going[left], after[left]
    return result


class _Directions:
    """Rough Newton steps, by conjugate gradients in single precision."""

    def __init__(self, design: Array) -> None:
        self._design = (design / np.sqrt(len(design))).astype(np.float32)
        self._squares = self._design**2

    def solve(self, curvature: tuple[Array, bool], penalty: Array, descent: Array) -> Steps[Array]:
        # Leaving out negligible curvature avoids subnormal numbers, which are slow.
        diagonal = (curvature[0] * (curvature[0] > 1e-12)).astype(np.float32)
        coupling = diagonal if curvature[1] else None
        own = diagonal if coupling is None else diagonal - coupling**2
        scaling = 1 / (_times(self._squares.T, own) + penalty + 1e-9)
        step, residual = np.zeros_like(descent), descent
        direction = scaling * residual
        first = energy = _inner(direction, residual)
        for _ in range(40):
            image = _times(self._design, direction.astype(np.float32))
            bent = diagonal * image
            if coupling is not None:
                bent -= coupling * np.einsum("nlt,nlt->nl", coupling, image)[..., None]
            product = _times(self._design.T, bent) + penalty * direction
            bending = _inner(direction, product)
            length = np.divide(
                energy, bending, np.zeros_like(energy), where=(bending > 0) & (energy > 1e-8 * first)
            )
            step += length[:, None] * direction
            residual = residual - length[:, None] * product
            scaled = scaling * residual
            last, energy = energy, _inner(scaled, residual)
            yield 0.0
            if (energy <= 0.02 * first).all():
                break
            direction = scaled + (energy / (last + 1e-300))[:, None] * direction
        return step


def _times(matrix: Array, stack: Array) -> Array:
    return np.asarray((matrix @ stack.reshape(len(stack), -1)).reshape(-1, *stack.shape[1:]))


def _inner(left: Array, right: Array) -> Array:
    return np.asarray(np.einsum("jlt,jlt->l", left, right))
