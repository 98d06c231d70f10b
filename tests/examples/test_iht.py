"""The example plugin, installed as a stranger would install it, and then found everywhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from shrinklab import api, sdk
from shrinklab.workspace import plugins
from shrinklab.workspace.conformance import check_model
from tests.ui.conftest import launch  # noqa: F401

PACKAGE = Path(__file__).parents[2] / "examples" / "shrinklab-iht"


@pytest.fixture(scope="module", autouse=True)
def installed(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    flags = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, PACKAGE], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        plugins.reload()
        yield
    plugins.reload()


def shrinklab(*words):
    return subprocess.check_output([sys.executable, "-m", "shrinklab.cli", *words], encoding="utf-8")


def test_it_conforms():
    assert check_model(plugins.registry().model("iht")) == []


def test_it_recovers_sparse_signals():
    signals = np.eye(30)[:5] - 2 * np.eye(30)[10:15]
    run = api.run("iht", {"signals": signals}, m=60, sparsity=2)
    np.testing.assert_allclose(run.arrays["reconstruction"], signals, atol=1e-6)


def test_the_command_line_runs_saves_and_exports_it(tmp_path):
    session = tmp_path / "work.h5"
    printed = json.loads(shrinklab("run", "iht", "--set", "iterations=20", "--session", session, "--json"))
    run = api.open(session).runs[0]
    assert run.metrics == printed["metrics"]
    assert run.versions["shrinklab-iht"] == "0.1.0"
    assert [path.name for path in api.export(run, tmp_path / "figures")] == ["error.pdf", "signal.pdf"]


def test_a_sweep_shows_that_more_measurements_help():
    sweep = api.sweep("iht", vary={"m": [10, 60]}, repeats=2, iterations=50)
    few, many = sweep.plots[0].series[0].y
    assert many < few - 5


def test_the_window_offers_runs_and_draws_it(launch):  # noqa: F811
    user = launch()
    user.choose_model("iht")
    run = user.run(iterations=25)
    assert run.model == "iht"
    assert len(user.tab("Error")[0].canvas.shown.traces[0].x) == 25


def test_the_guides_kernel_and_reader_work(native_device, tmp_path):
    guide, names = (PACKAGE.parents[1] / "docs" / "plugins.md").read_text("utf-8"), {"sdk": sdk, "np": np}
    for block in re.findall(r"```python\n(.*?)```", guide, re.DOTALL):
        exec(block, names)
    assert list(names["shrink"](native_device, [-3, 0.5, 2], 1.0)) == [-2, 0, 1]
    np.array([1.5, 2], "<f4").tofile(tmp_path / "a.f32")
    assert list(names["shrinklab_readers"]()[0].read(tmp_path / "a.f32")["samples"]) == [1.5, 2]
