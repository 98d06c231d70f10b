"""A model whose answers are easy to work out by hand, and that can be made slow or faulty."""

import os
import time
from typing import Literal

import numpy as np

from shrinklab import sdk


class Params(sdk.Params):
    gain: float = sdk.param(1.0, "Gain", "Multiplies the rows.", ge=0)
    offset: int = sdk.param(0, "Offset", "Is added to the total.")
    steps: int = sdk.param(3, "Steps", "How many checkpoints there are.", ge=1)
    pause: float = sdk.param(0.0, "Pause", "Seconds a step.")
    levels: tuple[float, ...] | None = sdk.param(None, "Levels", "Are only stored.")
    fault: Literal["none", "raise", "device"] = sdk.param("none", "Fault", "What goes wrong.")


def compute(job):
    params = job.params
    rows = job.inputs["rows"].dense() if "rows" in job.inputs else np.ones((2, 2))
    if "start" in job.runs:
        rows = rows + job.runs["start"].arrays["scaled"]
    if diary := os.environ.get("TOY_DIARY"):
        with open(diary, "a") as file:  # noqa: PTH123
            file.write(f"{params.gain}\n")
    held = job.device.upload(rows * params.gain, np.float64)
    yield sdk.Chart("steps", "Steps", (sdk.Series("square", np.empty(0), np.empty(0)),))
    for step in range(params.steps):
        time.sleep(params.pause)
        yield sdk.Append("steps", step, {"square": step**2})
        yield sdk.Checkpoint({"scaled": held.read(), "given": rows}, {"step": step})
        yield sdk.Progress((step + 1) / params.steps)
    if params.fault == "raise":
        raise RuntimeError("the toy broke")
    if params.fault == "device":
        held.read(np.empty(rows.size + 64))
    total = held.read().sum() + params.offset + params.seed
    yield sdk.Metrics({"total": total, "plain_total": rows.sum(), "odd": bool(total % 2), "lost": np.nan})
    yield sdk.Images("rows", "Rows", rows[None].astype(np.float32))
    yield sdk.Table("names", "Names", {"name": ["=a", "ß/b"], "value": np.array([1, 2])})
    yield sdk.Verdict("It adds up.")


def apply(run, rows, open_device):
    return sdk.Dataset("scaled", rows.dense() * run.params["gain"])


ROWS = sdk.Input("rows", "Rows", "Any table.")
TOY = sdk.Model(
    "toy",
    "Toy",
    "Scales and sums a table.",
    inputs=(ROWS, sdk.Input("start", "Start", "An earlier run.", "run", models=("toy",))),
    params=Params,
    compute=compute,
    metrics=(sdk.Metric("total", "Total", "The sum."),),
    example=sdk.Preset("Ones", "Four ones."),
    apply=sdk.Applier(ROWS, apply),
)


@sdk.hookimpl
def shrinklab_models():
    return [TOY]
