"""Iterative hard thresholding: x <- H(x + A'(y - Ax) / |A|^2), where H keeps the largest entries."""

import numpy as np

from shrinklab import sdk


class Params(sdk.Params):
    m: int = sdk.param(40, "Measurements", "How many random measurements are taken of each signal.", ge=1)
    sparsity: int = sdk.param(4, "Sparsity", "How many entries of each signal are kept.", ge=1)
    iterations: int = sdk.param(300, "Iterations", "How many gradient steps are taken.", ge=1)


def compute(job):
    params, rng = job.params, np.random.default_rng(job.params.seed)
    p = job.inputs["signals"].p if job.inputs else 64
    if params.sparsity > p:
        raise sdk.InputError(f"The signals have {p} entries, so sparsity can be at most {p}.", "sparsity")
    drawn = rng.permuted(rng.normal(size=(100, p)) * (np.arange(p) < params.sparsity), axis=1)
    signals = job.inputs["signals"].dense() if job.inputs else drawn
    sdk.require_memory(8 * params.m * (p + len(signals)), "Measuring the signals")
    matrix = rng.normal(size=(params.m, p))
    measurements, step = signals @ matrix.T, np.linalg.norm(matrix, 2) ** -2

    curve = sdk.Series("IHT", np.empty(0), np.empty(0))
    yield sdk.Chart("error", "Error", (curve,), sdk.Axis("Iteration"), sdk.Axis("NMSE (dB)"))
    x = np.zeros_like(signals)
    for iteration in range(1, params.iterations + 1):
        x = x + step * (measurements - x @ matrix.T) @ matrix
        np.put_along_axis(x, np.argsort(np.abs(x))[:, : p - params.sparsity], 0, axis=1)
        nmse_db = 10 * np.log10(np.sum((x - signals) ** 2) / np.sum(signals**2))
        yield sdk.Append("error", iteration, {"IHT": nmse_db})
        yield sdk.Metrics({"nmse_db": nmse_db})
        yield sdk.Checkpoint({"reconstruction": x, "matrix": matrix})
        yield sdk.Progress(iteration / params.iterations)

    true = sdk.Series("True", np.arange(p), signals[0], "stems")
    found = sdk.Series("Recovered", np.arange(p), x[0], "points")
    yield sdk.Chart("signal", "First signal", (true, found), sdk.Axis("Entry"), sdk.Axis("Value"))
    yield sdk.Verdict(f"From {params.m} measurements of {p} entries, the error is {nmse_db:.1f} dB.")


@sdk.hookimpl
def shrinklab_models():
    model = sdk.Model(
        "iht",
        "Iterative hard thresholding",
        "Recovers signals that have a known number of non-zero entries.",
        inputs=(
            sdk.Input("signals", "Signals", "One signal a row. Without them, some are drawn.", "signals"),
        ),
        params=Params,
        compute=compute,
        metrics=(sdk.Metric("nmse_db", "NMSE", "The error's energy over the signals' energy.", "dB"),),
        example=sdk.Preset("Sparse signals", "100 drawn signals, each with 4 of 64 entries non-zero."),
        draws_problem=lambda params: True,
    )
    return [model]
