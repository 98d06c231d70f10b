"""The ridge classifiers' part in a prediction."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shrinklab.models.common.predictors.estimators import Choice, Setting
from shrinklab.models.common.predictors.findings import tracked
from shrinklab.models.ridge_predictor.params import RidgeParams
from shrinklab.sdk import InputError, Job, Metrics, Update, require_memory
from shrinklab.theory.fitting import RidgeFitter
from shrinklab.theory.losses import Huber, Logistic, Loss, Separable, SquaredHinge
from shrinklab.theory.mixtures import FactorMixture, Mixture
from shrinklab.theory.resolvents import Dense, banded, resolvent
from shrinklab.theory.ridge import RidgeTheory, training
from shrinklab.theory.softmax import Softmax
from shrinklab.theory.steps import Array

# Each step of the fixed point solves for k^2 numbers.
_MOST_CLASSES = 20


class RidgeEstimator:
    def __init__(self, job: Job[RidgeParams]) -> None:
        self._job, self._params = job, job.params
        if job.params.lams and min(job.params.lams) < 1e-12:
            raise InputError("Every λ of a ridge penalty must be at least 1e-12.", "lams")

    def lam_range(self, setting: Setting, size: float) -> tuple[float, float]:
        return ridge_range(setting.variances, setting.size)

    def factors(self, k: int) -> int:
        return 100

    def theory(self, mixture: Mixture | FactorMixture) -> RidgeTheory:
        # The intercept absorbs any offset, which would only cost digits.
        offset = mixture.means.mean(axis=0) * self._params.intercept
        return self._theory(replace(mixture, means=mixture.means - offset))

    def _theory(self, mixture: Mixture | FactorMixture) -> RidgeTheory:
        (k, p), intercept = mixture.means.shape, self._params.intercept
        if isinstance(mixture, FactorMixture):
            # Estimated moments are too rough to be worth many digits.
            loss = self._loss(k, 128 if k > 5 else 512)
            return RidgeTheory(banded(mixture), loss, intercept, self._penalties(k), 5e-3, 100)
        loss, moments = self._loss(k, 512 if self._job.preview else 4096), resolvent(mixture)
        if isinstance(moments, Dense):
            require_memory(64 * (p * loss.targets(k).shape[1]) ** 2, "A full covariance for each class")
        effort = (1e-6, 2000) if isinstance(loss, Separable) else (1e-4, 200)
        return RidgeTheory(moments, loss, intercept, self._penalties(k), *effort)

    def fitter(self, k: int, standardize: bool) -> RidgeFitter:
        return RidgeFitter(self._loss(k), self._params.intercept, standardize, self._penalties(k))

    def details(self, choice: Choice) -> Iterator[Update]:
        setting, loss = choice.setting, self._loss(len(choice.setting.names))
        if choice.exact and len(setting.names) == 2 and isinstance(loss, Separable):
            steps = self._theory(choice.mixture).solve(
                setting.shares, np.array([setting.size]), np.array([choice.lam])
            )
            found = yield from tracked(steps, 0.2, 0.25, "Training loss")
            if not found.converged.all():
                return
            losses = training(loss, found.scores[0], found.leverage[0], setting.shares)
            yield Metrics({**vars(losses), "intercept": found.intercept.item()})

    def _loss(self, k: int, points: int = 4096) -> Loss:
        if k > _MOST_CLASSES:
            raise InputError(f"There are {k} classes. Choose at most {_MOST_CLASSES}.", "classes")
        match self._params.loss:
            case "square":
                return Huber()
            case "huber":
                return Huber(self._params.huber_corner)
            case "squared-hinge":
                return SquaredHinge()
            case "logistic":
                return Logistic()
            case None if k == 2 and not self._params.class_penalties:
                return Logistic()
        return Softmax(self._job.device, points)

    def _penalties(self, k: int) -> Array | None:
        given = self._params.class_penalties
        if not given:
            return None
        if self._params.loss not in (None, "softmax"):
            raise InputError("Only the softmax loss takes a penalty for each class.", "class_penalties")
        if len(given) != k:
            raise InputError(f"There are {len(given)} class penalties for {k} classes.", "class_penalties")
        return np.array(given)


def ridge_range(variances: Array, size: float) -> tuple[float, float]:
    """From almost no penalty to one that leaves only the direction of the signal."""
    positive = variances[variances > 0] if variances.any() else np.ones(1)
    return 1e-4 * np.quantile(positive, 0.25), 30 * positive.mean() * max(1, len(positive) / size)
