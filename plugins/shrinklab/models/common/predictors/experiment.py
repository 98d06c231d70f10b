"""The run of either predictor on classes."""

from collections.abc import Iterator

from shrinklab.models.common.predictors import from_moments, from_table
from shrinklab.models.common.predictors.declarations import PredictorParams, draws_problem
from shrinklab.models.common.predictors.estimators import Estimator
from shrinklab.sdk import InputError, Job, Update


def predict(job: Job[PredictorParams], estimator: Estimator) -> Iterator[Update]:
    table = {"features", "labels", "groups"} & set(job.inputs)
    given = {"means", "covariances"} & set(job.inputs)
    if table and given:
        raise InputError("Give features and labels, or means and covariances, but not both.", min(given))
    if table:
        job.require("features")
        return from_table.predict(job, estimator)
    if given or not draws_problem(job.params):
        job.require("means" if given else "features")
    return from_moments.predict(job, estimator)
