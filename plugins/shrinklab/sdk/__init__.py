"""Everything that a plugin declares, receives and returns."""

from shrinklab.opencl import Device
from shrinklab.sdk.cutting import Cut
from shrinklab.sdk.datasets import Dataset, Origin
from shrinklab.sdk.errors import InputError
from shrinklab.sdk.hooks import hookimpl
from shrinklab.sdk.limits import require_memory
from shrinklab.sdk.model import Applier, Input, Job, Metric, Model, Preset, Result
from shrinklab.sdk.params import Params, param
from shrinklab.sdk.plots import Axis, Chart, HeatMap, Images, Mark, Plot, Series, Table
from shrinklab.sdk.readers import Reader
from shrinklab.sdk.updates import Append, Checkpoint, Metrics, Note, Progress, Update, Value, Verdict

__all__ = [
    "Append", "Applier", "Axis", "Chart", "Checkpoint", "Cut", "Dataset", "Device", "HeatMap", "Images",
    "Input", "InputError", "Job", "Mark", "Metric", "Metrics", "Model", "Note", "Origin", "Params", "Plot",
    "Preset", "Progress", "Reader", "Result", "Series", "Table", "Update", "Value", "Verdict", "hookimpl",
    "param", "require_memory",
]  # fmt: skip
