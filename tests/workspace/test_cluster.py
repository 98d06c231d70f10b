import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from distributed import Client

from shrinklab import api
from shrinklab.workspace.control import Control
from shrinklab.workspace.requests import prepare
from shrinklab.workspace.scripting import sweep_into
from shrinklab.workspace.sweeps import plan_sweep
from tests.waiting import wait_for

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(toy, tmp_path):
    """A scheduler on loopback: its address, and a function that starts workers."""
    with ExitStack() as children:

        def start(program, *words, **variables):
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *words, *LOOPBACK]
            child = children.enter_context(
                subprocess.Popen(command, env=os.environ | variables, cwd=tmp_path)
            )
            children.callback(child.kill)
            return child

        def add_workers(count, **variables):
            workers = [
                start("worker", address, "--nthreads", "1", "--no-nanny", **variables) for _ in range(count)
            ]
            with Client(address) as client:
                client.wait_for_workers(count, timeout=90)
            return workers

        card = tmp_path / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", card)
        address = json.loads(wait_for(lambda: card.exists() and card.read_text()))["address"]
        yield address, add_workers


def test_a_cluster_that_loses_a_worker_gives_the_local_results(cluster, tmp_path):
    address, add_workers = cluster
    workers = add_workers(2)
    inputs, vary = {"rows": np.arange(6.0).reshape(2, 3)}, {"gain": [-1, *range(7)]}
    plan = plan_sweep(prepare("toy", inputs, {"pause": 0.04}), vary, 2, keep_arrays=True)
    killer = Control(lambda control: control.fraction >= 0.25 and workers[0].kill())
    sweep_into(plan, tmp_path / "work.h5", killer, scheduler=address)
    assert workers[0].wait(10) != 0
    [remote], local = api.open(tmp_path / "work.h5").sweeps, api.sweep("toy", inputs, vary=vary, repeats=2)
    assert remote.failures == local.failures
    assert [run.metrics["total"] for run in remote.runs] == [run.metrics["total"] for run in local.runs]
    np.testing.assert_array_equal(remote.runs[-1].arrays["scaled"], 6 * inputs["rows"])


def test_a_worker_without_the_plugin_is_named(cluster):
    address, add_workers = cluster
    add_workers(1, PYTHONPATH=os.environ["PYTHONPATH"].partition(os.pathsep)[2])
    with pytest.raises(
        api.InputError, match=r"worker at tcp://127.0.0.1.*No installed plugin has a model 'toy'"
    ):
        api.sweep("toy", vary={"gain": [1]}, scheduler=address)


def test_an_unreachable_scheduler_gets_a_clear_message(toy, monkeypatch):
    monkeypatch.setattr("shrinklab.workspace.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(api.InputError, match="No Dask scheduler answers"):
            api.sweep("toy", vary={"gain": [1]}, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
