"""What a predictor tells the shared run about its estimator."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from shrinklab.sdk import Update
from shrinklab.theory.fitting import Fitter
from shrinklab.theory.mixtures import FactorMixture, Mixture
from shrinklab.theory.predictions import Theory
from shrinklab.theory.steps import Array

_DEFAULT_LAMS = 30


@dataclass(frozen=True, eq=False)
class Setting:
    """The classes and the training set that a prediction is for."""

    names: tuple[str, ...]
    class_sizes: Array
    means: Array
    variances: Array
    """Of each feature, which set the scale of the lams."""
    feature_names: tuple[str, ...] | None = None
    columns: Array | None = None
    """Which columns of a table the features are; constant ones are left out."""

    def by_column(self, values: Array) -> Array:
        """From a last axis over the features to one over the table's columns."""
        if self.columns is None:
            return values
        whole = np.zeros((*values.shape[:-1], len(self.columns)))
        whole[..., self.columns] = values
        return whole

    @property
    def size(self) -> float:
        return float(self.class_sizes.sum())

    @property
    def shares(self) -> Array:
        return np.asarray(self.class_sizes / self.size)


@dataclass(frozen=True, eq=False)
class Choice:
    """The best lam, and the moments behind its prediction."""

    setting: Setting
    lam: float
    mixture: Mixture | FactorMixture
    exact: bool
    """The moments are the true ones."""
    usage: Array | None
    """For each feature, the share of the real fits that used it."""


class Estimator(Protocol):
    def lam_range(self, setting: Setting, size: float) -> tuple[float, float]:
        """The smallest and largest lam worth trying at a training size."""

    def factors(self, k: int) -> int:
        """How many factors of a table's covariance its theory takes."""

    def theory(self, mixture: Mixture | FactorMixture) -> Theory: ...

    def fitter(self, k: int, standardize: bool) -> Fitter: ...

    def details(self, choice: Choice) -> Iterator[Update]:
        """What only this estimator reports."""


def chosen_lams(given: tuple[float, ...] | None, estimator: Estimator, setting: Setting) -> Array:
    if given:
        return np.array(given, float)
    return np.geomspace(*estimator.lam_range(setting, setting.size), _DEFAULT_LAMS)


def survey_lams(estimator: Estimator, setting: Setting, sizes: Array, every: int = 1) -> Array:
    """The default lams, or `every` so many of them, continued in longer steps to cover all `sizes`."""
    lams = chosen_lams(None, estimator, setting)[::every]
    lowest, highest = (
        estimator.lam_range(setting, sizes.min())[0],
        estimator.lam_range(setting, sizes.max())[1],
    )
    below = lams[0] / 2.0 ** np.arange(1, min(np.log2(lams[0] / lowest), 24))
    # The best lam grows no faster than the root of the size.
    above = lams[-1] * 2.0 ** np.arange(1, np.log2(highest / lams[-1]) / 2 + 1)
    return np.concatenate([below[::-1], lams, above])
