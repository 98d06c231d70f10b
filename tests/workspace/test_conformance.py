import secrets
import sys
from dataclasses import replace

import numpy as np
import pytest

from shrinklab import sdk
from shrinklab.workspace.conformance import check_model

PLUGIN = """
from shrinklab import sdk
from tests.workspace.test_conformance import MODEL
shrinklab_models = sdk.hookimpl(lambda: [MODEL])
"""
ROWS = sdk.Input("rows", "Rows", "Any table.")
X, LABELLED = np.arange(3.0), (sdk.Axis("x"), sdk.Axis("y"))


def compute(job):
    yield sdk.Progress(0.5)
    yield sdk.Metrics({"total": 1.0})
    yield sdk.Checkpoint({"weights": X})
    yield sdk.Table("weights", "Weights", {"weight": X})


def apply(run, rows, open_device):
    if rows.p != 3:
        raise sdk.InputError("The rows need 3 columns.")
    return sdk.Dataset("scores", rows.dense() @ run.arrays["weights"][:, None])


MODEL = sdk.Model(
    "sound",
    "Sound",
    "Keeps every rule.",
    inputs=(ROWS,),
    params=sdk.Params,
    compute=compute,
    metrics=(sdk.Metric("total", "Total", "The sum."),),
    example=sdk.Preset("Example", "Needs no data."),
    apply=sdk.Applier(ROWS, apply),
)


class Bare(sdk.Params):
    gain: float = 1.0
    depth: int = sdk.param(1, "Depth", "Is shown on a condition.", when={"methd": ["a"]})


def also(make):
    def extended(job):
        yield from compute(job)
        yield make()

    return {"compute": extended}


def applying(function):
    return {"apply": sdk.Applier(ROWS, function)}


FAULTS = {
    "'gain' needs a title and help": {"params": Bare},
    "depends on 'methd'": {"params": Bare},
    "only small letters": {"name": "My model"},
    "declared twice": {"inputs": (ROWS, ROWS)},
    "no parameter 'm'": {"presets": (sdk.Preset("Sweep", "", vary={"m": [1]}),)},
    "fills the input 'other'": {"presets": (sdk.Preset("Own", "", asks={"other": "a file"}),)},
    "The example fails: ZeroDivisionError": also(lambda: 1 / 0),
    "no Progress": {"compute": lambda job: list(compute(job))[1:]},
    "between 0 and 1": also(lambda: sdk.Progress(50)),
    "'extra' is yielded but not declared": also(lambda: sdk.Metrics({"extra": 1})),
    "same seed, the array 'noise'": also(lambda: sdk.Checkpoint({"noise": np.array([secrets.randbits(60)])})),
    "not vectors of one length": also(lambda: sdk.Chart("c", "C", (sdk.Series("a", X, X[1:]),), *LABELLED)),
    "axis without a label": also(lambda: sdk.Chart("c", "C", ())),
    "count x height x width": also(lambda: sdk.Images("i", "I", np.eye(3))),
    "one row of values": also(lambda: sdk.HeatMap("h", "H", np.eye(2), X, X, *LABELLED)),
    "different lengths": also(lambda: sdk.Table("t", "T", {"a": X, "b": X[1:]})),
    "cannot be exported as pdf": also(lambda: sdk.Images("i", "I", np.array([[["a"]]]))),
    "without an InputError": applying(lambda run, rows, open_device: run.state["forgotten"]),
    "other outputs": applying(lambda run, *_: sdk.Dataset("", np.random.default_rng().random((5, 5)))),
}


@pytest.fixture
def check(install_plugins, monkeypatch):
    def checked(**changes):
        monkeypatch.setitem(globals(), "MODEL", replace(MODEL, **changes))
        monkeypatch.delitem(sys.modules, "plugin_sound", raising=False)
        return check_model(install_plugins(sound=PLUGIN).model(MODEL.name))

    return checked


def test_a_sound_model_has_no_problems(check):
    assert check() == []


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named(check, fault):
    assert fault in "\n".join(check(**FAULTS[fault]))
