"""Choosing between a stored matrix and a picture operator."""

from collections.abc import Iterator

from shrinklab import sdk
from shrinklab.models.ista.declarations import IstaParams
from shrinklab.models.ista.pictures import recover_picture
from shrinklab.models.ista.signals import recover_signals
from shrinklab.solvers.pictures.operators import Kind
from shrinklab.solvers.settings import ScaleError

# Beyond this length, drawing a matrix and solving with it takes minutes.
_LONGEST_FOR_MATRIX = 4096


def recover(job: sdk.Job[IstaParams]) -> Iterator[sdk.Update]:
    kind = _operator(job)
    try:
        yield from recover_signals(job) if kind is None else recover_picture(job, kind)
    except ScaleError as error:
        raise sdk.InputError(str(error)) from error


def _operator(job: sdk.Job[IstaParams]) -> Kind | None:
    """None stands for a matrix."""
    chosen, inputs = job.params.operator, job.inputs
    if chosen == "matrix" or "matrix" in inputs:
        if chosen not in ("auto", "matrix") or "mask" in inputs:
            raise sdk.InputError(
                "A matrix cannot be combined with a picture operator or a mask. Leave out one of them.",
                "operator",
            )
        return None
    if chosen != "auto":
        return chosen
    signals, measured = inputs.get("signals"), inputs.get("measurements")
    large = signals is not None and signals.n == 1 and signals.p > _LONGEST_FOR_MATRIX and not measured
    return "missing-pixels" if large or "mask" in inputs else None
