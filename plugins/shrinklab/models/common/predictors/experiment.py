"""The run of either predictor on classes."""

from collections.abc import Iterator
from contextlib import nullcontext

from shrinklab.models.common.predictors import from_moments, from_table
from shrinklab.models.common.predictors.declarations import PredictorParams, draws_problem
from shrinklab.models.common.predictors.estimators import Estimator
from shrinklab.sdk import InputError, Job, Update
from shrinklab.solvers.blas import one_blas_thread

# Below this many numbers, BLAS threads cost more than they save, and they spin while the device works.
_SMALL = 2_000_000


def predict(job: Job[PredictorParams], estimator: Estimator) -> Iterator[Update]:
    table = {"features", "labels", "groups"} & set(job.inputs)
    given = {"means", "covariances"} & set(job.inputs)
    if table and given:
        raise InputError("Give features and labels, or means and covariances, but not both.", min(given))
    if job.inputs or not draws_problem(job.params):
        job.require("means" if given else "features")
    small = all(each.n * each.p < _SMALL for each in job.inputs.values())
    with one_blas_thread() if small else nullcontext():
        yield from (from_table if table else from_moments).predict(job, estimator)
