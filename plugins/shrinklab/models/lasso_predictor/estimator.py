"""The LASSO's part in a prediction: its theories, its fits, and which features it selects."""

from collections.abc import Iterator

import numpy as np

from shrinklab.models.common.predictors.declarations import PredictorParams
from shrinklab.models.common.predictors.estimators import Choice, Setting
from shrinklab.models.common.predictors.findings import tracked
from shrinklab.sdk import Axis, Chart, Checkpoint, Job, Metrics, Note, Series, Table, Update, require_memory
from shrinklab.theory.fitting import LassoFitter
from shrinklab.theory.lasso import LAM_FLOOR, LassoTheory, lam_floor, lam_max
from shrinklab.theory.lasso_closed_form import ClosedForm
from shrinklab.theory.lasso_sampled import Sampled
from shrinklab.theory.lasso_surface import LassoSurface, factor_room
from shrinklab.theory.mixtures import FactorMixture, Mixture
from shrinklab.theory.predictions import Weights
from shrinklab.theory.steps import Array

_LISTED_FEATURES = 200


class LassoEstimator:
    def __init__(self, job: Job[PredictorParams]) -> None:
        self._job, self._params = job, job.params
        self._given: LassoTheory | None = None

    def lam_range(self, setting: Setting, size: float) -> tuple[float, float]:
        sizes, varies = setting.shares * size, setting.variances > 0
        spreads = np.sqrt(setting.variances[varies]) if varies.any() else np.ones(1)
        highest = max(
            lam_max(setting.means, sizes, self._params.intercept), 2 * np.sqrt(size) * spreads.max()
        )
        if len(varies) >= size:
            return 1e-2 * highest * np.median(spreads) / spreads.max(), highest
        # Features on small scales enter only at small lams.
        return 1e-3 * highest * np.quantile(spreads, 0.25) / spreads.max(), highest

    def factors(self, k: int) -> int:
        return factor_room(k)

    def theory(self, mixture: Mixture | FactorMixture) -> LassoTheory | LassoSurface:
        job, params = self._job, self._params
        if isinstance(mixture, FactorMixture):
            return LassoSurface(job.device, mixture, params.intercept, params.seed)
        if self._given is None:
            k, p = mixture.means.shape
            require_memory(
                8 * (p * 1000 * k if mixture.is_diagonal else p * p * (3 * k + 8)), "The prediction"
            )
            solver = ClosedForm(params.seed) if mixture.is_diagonal else Sampled(job.device, params.seed)
            self._given = LassoTheory(mixture, solver, params.intercept)
        return self._given

    def fitter(self, k: int, standardize: bool) -> LassoFitter:
        return LassoFitter(self._job.device, self._params.intercept, standardize)

    def details(self, choice: Choice) -> Iterator[Update]:
        setting, mixture = choice.setting, choice.mixture
        if isinstance(mixture, Mixture):
            floor = lam_floor(mixture, setting.class_sizes, self._params.intercept)
            if min(self._params.lams or [np.inf]) < floor:
                yield Note(
                    f"With no more rows than features the theory needs λ ≥ {floor:.3g} "
                    f"({LAM_FLOOR:g} λ_max), so smaller values are predicted as that."
                )
        start = 0.2 if choice.exact else 0.95
        steps = self.theory(mixture).weights(setting.shares, setting.size, choice.lam)
        weights = yield from tracked(steps, start, start + 0.05, "Chances of selection")
        # With several scores, a feature is selected if any of them uses it.
        chances = 1 - np.prod(1 - weights.chance, axis=0)
        metrics = {"expected_selected": float(chances.sum())}
        if choice.exact:
            real = np.ptp(setting.means, axis=0) > 0
            metrics |= {
                "true_discoveries": float(chances @ real),
                "false_discoveries": float(chances @ ~real),
            }
        yield Metrics(metrics)
        scores = 0 if len(weights.mean) == 1 else slice(None)
        arrays = {
            "selection_chances": chances,
            "weight_means": weights.mean[scores],
            "weight_spreads": weights.spread[scores],
        }
        yield Checkpoint({name: setting.by_column(values) for name, values in arrays.items()})
        yield _selection_chart(setting, chances, choice.usage)
        yield _feature_table(setting, weights, chances, choice.usage)


def _selection_chart(setting: Setting, chances: Array, usage: Array | None) -> Chart:
    columns = np.arange(len(chances)) if setting.columns is None else np.flatnonzero(setting.columns)
    series = [Series("Predicted", columns, chances, "stems")]
    if usage is not None:
        series.append(Series("In cross-validation", columns[usage > 0], usage[usage > 0], "points"))
    return Chart(
        "selection",
        "Chance of being selected",
        tuple(series),
        Axis("Feature"),
        Axis("Chance", limits=(0, 1.05)),
        tab="Features",
        caption="By a fit on a new training set, at the best λ.",
    )


def _feature_table(setting: Setting, weights: Weights, chances: Array, usage: Array | None) -> Table:
    order = np.lexsort((-np.abs(weights.mean).sum(axis=0), -chances.round(3)))[:_LISTED_FEATURES]
    names = [
        setting.feature_names[place] if setting.feature_names else str(place) for place in order.tolist()
    ]
    columns: dict[str, Array | list[str]] = {"Feature": names, "Chance": chances[order]}
    if usage is not None:
        columns["In cross-validation"] = usage[order]
    if len(weights.mean) == 1:
        columns |= {"Mean weight": weights.mean[0, order], "Spread": weights.spread[0, order]}
    return Table(
        "features",
        "Likeliest features",
        columns,
        tab="Features",
        caption="Folds share most rows, so they agree more than new training sets would."
        * (usage is not None),
    )
