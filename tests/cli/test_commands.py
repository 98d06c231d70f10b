import json

import numpy as np
import pytest

from shrinklab import api
from shrinklab.cli import main
from shrinklab.workspace.storage.writer import write_file


@pytest.fixture
def shell(toy, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("a,b\n1.5,2\n3,3.5\n")

    def call(line, status=0):
        assert main(line.split()) == status
        printed = capsys.readouterr()
        assert "Traceback" not in printed.err
        return printed.err if status else printed.out

    return call


def test_run_prints_one_strict_json_object(shell):
    result = json.loads(shell("run toy --input rows=rows.csv --set gain=2 --json"))
    assert (result["model"], result["params"]["gain"], result["notes"]) == ("toy", 2, ["It adds up."])
    assert result["metrics"] == {"total": 20, "plain_total": 10, "odd": False, "lost": None}


def test_runs_are_added_to_a_session_then_applied_and_exported(shell, tmp_path):
    for gain in (2, 3):
        shell(f"run toy --set gain={gain} --session work.h5")
    assert [run["number"] for run in json.loads(shell("inspect work.h5 --json"))["runs"]] == [1, 2]
    shell("apply work.h5 rows.csv --to out.csv")
    assert np.loadtxt("out.csv", delimiter=",").tolist() == [[4.5, 6], [9, 10.5]]
    assert "--overwrite" in shell("apply work.h5 rows.csv --to out.csv", 2)
    shell("apply work.h5 rows.csv --to out.npy --run 1")
    assert np.load("out.npy").sum() == 20
    written = [
        shell(f"export work.h5 --to out --format {kind}").split() for kind in ("csv", "csv", "npz", "html")
    ]
    assert [len(paths) for paths in written] == [6, 6, 2, 1]
    assert len(list((tmp_path / "out").iterdir())) == 15


def test_a_sweep_lists_every_repeat_and_its_failures(shell):
    points = json.loads(shell("sweep toy --vary gain=1,-1 --repeats 2 --json --session work.h5"))
    assert [(each["params"]["seed"], each["metrics"].get("total")) for each in points] == [
        (0, 4),
        (0, None),
        (1, 5),
        (1, None),
    ]
    assert len(api.open("work.h5").runs) == 2


def test_models_devices_and_inspect_describe_what_there_is(shell):
    assert "Scales and sums a table." in shell("models")
    assert "(none, raise, device)" in shell("models toy")
    assert "works" in shell("devices")
    assert json.loads(shell("inspect rows.csv --json"))["shape"] == [2, 2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run toy --set gain=-1", "gain should be"),
        ("rnu toy", "neither a file nor a command"),
        ("run toy --set gain=1 --set gain=2", "twice"),
        ("run toy --input rows=gone.csv", "gone.csv"),
        ("run toy --input rows=rows.csv --import window=2", "ROLE.window"),
        ("run toy --session rows.csv", "not a Shrinklab session"),
        ("run toy --session nowhere/work.h5", "does not exist"),
        ("run toy --device abacus", "No device matches"),
        ("run toy --import rows.window=2", "but no data"),
        ("run toy --preset 9", "no preset"),
        ("sweep toy --vary gain=-1,-2", "Every point failed"),
        ("apply rows.csv rows.csv --to out.csv", "not a Shrinklab session"),
        ("export gone.h5 --to out", "gone.h5"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(shell, line, message):
    [said] = shell(line, 2).splitlines()
    assert message in said


@pytest.mark.parametrize("command", ["run toy", "sweep toy --vary gain=1"])
def test_a_result_that_cannot_be_saved_is_put_elsewhere(shell, monkeypatch, tmp_path, command):
    def full(path, *rest):
        if path.name == "work.h5":
            raise OSError(28, "")
        write_file(path, *rest)

    monkeypatch.setenv("SHRINKLAB_HOME", str(tmp_path))
    monkeypatch.setattr("shrinklab.workspace.storage.sessions.write_file", full)
    said = shell(f"{command} --session work.h5", 2)
    [rescued] = tmp_path.glob("recovery/*/*.h5")
    assert "No space left" in said and str(rescued) in said
    assert api.open(rescued).run().metrics["total"] == 4
