import json
import shlex

import numpy as np
import pytest

from shrinklab import api
from shrinklab.cli import main
from shrinklab.workspace.reproducing import as_command, as_python
from shrinklab.workspace.session import Session


def totals(item, session, capsys):
    """What the Python text and the command each give."""
    names = {}
    exec(as_python(item, session), names)
    capsys.readouterr()
    assert main([*shlex.split(as_command(item, session))[1:], "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    if "run" in names:
        return names["run"].metrics["total"], printed["metrics"]["total"]
    return [run.metrics["total"] for run in names["sweep"].runs], [
        each["metrics"]["total"] for each in printed
    ]


def test_a_run_on_a_file_is_repeated_with_its_import_options(toy, tmp_path, capsys):
    path = tmp_path / "it's $a table.npy"
    np.save(path, np.arange(10.0))
    run = api.run("toy", {"rows": api.load(path, window=4, stride=2)}, gain=1 / 3, levels=[1, 2], seed=4)
    assert totals(run, Session(), capsys) == (run.metrics["total"],) * 2


def test_arrays_and_earlier_runs_are_taken_from_the_saved_session(toy, tmp_path, capsys):
    run = api.run("toy", {"rows": np.eye(2), "start": api.run("toy", gain=7)})
    with pytest.raises(api.InputError, match="Save the session first"):
        as_python(run, Session())
    api.save(tmp_path / "work.h5", run)
    assert totals(run, api.open(tmp_path / "work.h5"), capsys) == (30, 30)


def test_a_sweep_is_repeated(toy, capsys):
    sweep = api.sweep("toy", vary={"gain": [1, 2.5], "levels": [[1, 2]]}, repeats=2, offset=1)
    assert totals(sweep, Session(), capsys) == ([5, 11, 6, 12],) * 2
