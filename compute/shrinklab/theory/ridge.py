"""Classifiers that minimise mean L(y, W'x + b) + sum_c lam_c |w_c|^2 / 2, predicted from moments.

The unknowns of class l are the mean M_l and covariance V_l of a new row's scores, and the leverage D_l.
They are iterated as M, the root of V and the logarithm of D, so that extrapolating keeps them valid.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shrinklab.theory.fixed_points import iterate
from shrinklab.theory.losses import Loss, Response, Separable, normal_nodes
from shrinklab.theory.predictions import Prediction
from shrinklab.theory.resolvents import Dense, Spectrum
from shrinklab.theory.scores import Scores, square_root
from shrinklab.theory.steps import Array, Steps

# Work between two chances to cancel, in the units of `cost`.
_STRETCH = 4_000_000


@dataclass(frozen=True, eq=False)
class Solution:
    """The first axis runs over the problems."""

    scores: Scores
    leverage: Array
    intercept: Array
    converged: Array


@dataclass(frozen=True, eq=False)
class RidgeTheory:
    moments: Spectrum | Dense
    loss: Loss
    intercept: bool
    penalties: Array | None = None
    """A factor on lam for each score."""
    tolerance: float = 1e-6
    iterations: int = 2000

    def __call__(self, shares: Array, sizes: Array, lams: Array) -> Steps[Prediction]:
        found = yield from self.solve(shares, np.repeat(sizes, len(lams)), np.tile(lams, len(sizes)))
        grid = (len(sizes), len(lams))
        mean, covariance = found.scores.mean, found.scores.covariance
        if mean.shape[-1] == 2:
            # Of two softmax scores only the difference decides.
            lead = np.array([[-1.0], [1.0]])
            mean, covariance = mean @ lead, lead.T @ covariance @ lead
        scores = Scores(
            mean.reshape(*grid, *mean.shape[1:]), covariance.reshape(*grid, *covariance.shape[1:])
        )
        return Prediction(scores, found.converged.reshape(grid))

    def solve(self, shares: Array, sizes: Array, lams: Array) -> Steps[Solution]:
        """One problem for each pair of a size and a lam."""
        k, targets = self.loss.targets(len(shares)).shape
        penalties = lams[:, None] * (np.ones(targets) if self.penalties is None else self.penalties)
        mean, intercept = np.zeros((len(lams), k, targets)), np.zeros((len(lams), targets))
        covariance = np.tile(np.eye(targets), (len(lams), k, 1, 1))
        leverage = covariance.copy()
        batch = max(1, _STRETCH // (self.moments.cost(targets) + 200 * k * targets**2))

        def update(rows: Array, unknowns: Array) -> Steps[Array]:
            for first in range(0, len(rows), batch):
                some = rows[first : first + batch]
                state = _unpack(unknowns[first : first + batch], k, targets)
                found = self._step(*state, shares, sizes[some], penalties[some])
                mean[some], covariance[some], leverage[some], intercept[some] = found
                yield 1 - len(rows) / len(lams)
            return _pack(mean[rows], covariance[rows], leverage[rows])

        _, converged = yield from iterate(
            update, _pack(mean, covariance, leverage), self.tolerance, self.iterations
        )
        return Solution(Scores(mean, covariance), leverage, intercept, converged)

    def _step(
        self, scores: Scores, leverage: Array, shares: Array, sizes: Array, lams: Array
    ) -> tuple[Array, Array, Array, Array]:
        response = self.loss.response(scores, leverage)
        weights, per_row = shares[:, None, None], 1 / sizes[:, None, None, None]
        resolved = self.moments.resolve(lams, weights * response.slope, weights * response.square)
        gram = resolved.gram * shares[:, None]
        pulls, intercept = self._newton_on_means(response, scores.mean, gram, shares)
        mean = np.einsum("blcjd,bjd->blc", gram, pulls) + intercept[:, None]
        covariance = resolved.signal(pulls * shares[:, None]) + resolved.noise * per_row
        return mean, covariance, resolved.leverage * per_row, intercept

    def _newton_on_means(
        self, response: Response, mean: Array, gram: Array, shares: Array
    ) -> tuple[Array, Array]:
        """Solves t_l + A_l (sum_j gram_lj t_j + b) = a_l + A_l M_l, and sum pi_l t_l = 0 if b is free."""
        count, k, targets = mean.shape
        size = k * targets
        system = np.tile(np.eye(size + targets), (count, 1, 1))
        system[:, :size, :size] += (response.slope @ gram.reshape(count, k, targets, size)).reshape(
            -1, size, size
        )
        if self.intercept:
            system[:, :size, size:] = response.slope.reshape(count, size, targets)
            system[:, size:, :size] = np.kron(shares, np.eye(targets))
            # Softmax ignores a shift of all scores, so its intercepts are also made to sum to zero.
            system[:, size:, size:] = -1e-30 * np.eye(targets) - (not isinstance(self.loss, Separable))
        right = np.zeros((count, size + targets, 1))
        right[:, :size] = (response.pull[..., None] + response.slope @ mean[..., None]).reshape(-1, size, 1)
        solved = np.linalg.solve(system, right)[..., 0]
        return solved[:, :size].reshape(mean.shape), solved[:, size:]


@dataclass(frozen=True)
class Training:
    test_loss: float
    training_loss: float
    training_error: float


def training(loss: Separable, scores: Scores, leverage: Array, shares: Array) -> Training:
    """The losses of one two-class problem. Training scores are pulled towards their targets."""
    nodes, weights = normal_nodes(2001)
    targets = loss.targets(2)[..., None]
    new = (scores.mean + scores.spread * nodes)[..., None]
    seen = new + leverage * loss.pull(targets, new, leverage)
    # A training score is zero where the score without that row was D dL/du(y, 0).
    crossing = leverage[:, 0] * loss.gradient(targets[:, 0], np.zeros((2, 1)))
    errors = Scores(scores.mean - crossing, scores.covariance).class_errors()
    test_loss, training_loss = (float(shares @ loss.value(targets, each) @ weights) for each in (new, seen))
    return Training(test_loss, training_loss, float(shares @ errors))


def _of_eigenvalues(function: Callable[[Array], Array], matrices: Array) -> Array:
    if matrices.shape[-1] == 1:
        return function(matrices)
    values, vectors = np.linalg.eigh(matrices)
    return np.asarray((vectors * function(values)[..., None, :]) @ vectors.mT)


def _pack(mean: Array, covariance: Array, leverage: Array) -> Array:
    logarithm = _of_eigenvalues(lambda values: np.log(values.clip(1e-30)), leverage)
    parts = [mean[..., None], square_root(covariance), logarithm]
    return np.concatenate(parts, axis=-1).reshape(len(mean), -1)


def _unpack(unknowns: Array, k: int, targets: int) -> tuple[Scores, Array]:
    mean, root, logarithm = np.split(unknowns.reshape(len(unknowns), k, targets, -1), [1, 1 + targets], -1)
    return Scores(mean[..., 0], root @ root), _of_eigenvalues(np.exp, logarithm)
