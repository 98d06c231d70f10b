"""The model `ista`: sparse recovery by iterative soft thresholding."""

from collections.abc import Iterator

from shrinklab import sdk
from shrinklab.models.ista.declarations import INPUTS, METRICS, IstaParams
from shrinklab.models.ista.presets import EXAMPLE, PRESETS


def compute(job: sdk.Job[IstaParams]) -> Iterator[sdk.Update]:
    from shrinklab.models.ista.experiment import recover

    return recover(job)


def warm_up(device: sdk.Device) -> None:
    from shrinklab.solvers import lasso

    lasso.warm_up(device)


MODEL = sdk.Model(
    "ista",
    "ISTA",
    "Recover sparse signals, or a whole picture, from few measurements.",
    inputs=INPUTS,
    params=IstaParams,
    compute=compute,
    metrics=METRICS,
    example=EXAMPLE,
    draws_problem=lambda params: True,
    presets=PRESETS,
    warm_up=warm_up,
    wraps_up=True,
    citations=(
        "Daubechies, Defrise and De Mol (2004). An iterative thresholding algorithm for linear inverse "
        "problems with a sparsity constraint.",
        "Beck and Teboulle (2009). A fast iterative shrinkage-thresholding algorithm for linear "
        "inverse problems.",
    ),
)


@sdk.hookimpl
def shrinklab_models() -> list[sdk.Model[IstaParams]]:
    return [MODEL]
