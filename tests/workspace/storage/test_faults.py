import os
import subprocess
import sys
import warnings

import h5py
import numpy as np
import pytest

from shrinklab import api
from shrinklab.workspace.storage import open_session

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX limits and signals")
SAVE = """
import os, sys, numpy as np
from shrinklab import api
from shrinklab.workspace.storage import writer
run = api.run("toy", {{"rows": np.ones((300, 1000))}})
{fault}
try:
    api.save(sys.argv[1], run)
except api.InputError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def runs(toy):
    rng = np.random.default_rng(0)
    return [api.run("toy", {"rows": rng.normal(size=(20, 30))}, gain=gain) for gain in range(1, 13)]


@pytest.fixture
def path(runs, tmp_path):
    api.save(tmp_path / "work.h5", runs)
    return tmp_path / "work.h5"


def save_with(fault, path):
    before = path.read_bytes()
    child = subprocess.run(
        [sys.executable, "-c", SAVE.format(fault=fault), path], capture_output=True, text=True
    )
    assert path.read_bytes() == before
    return child


@posix_only
def test_a_kill_during_a_save_leaves_the_session_as_it_was_and_unlocked(path):
    assert save_with("writer._dataset = lambda *_: os.kill(os.getpid(), 9)", path).returncode == -9
    api.save(path, api.run("toy"))
    assert len(api.open(path).runs) == 13
    assert list(path.parent.iterdir()) == [path]


@posix_only
def test_a_full_disk_gets_one_message_and_leaves_nothing_behind(path):
    child = save_with("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))", path)
    assert child.returncode == 1
    assert child.stderr == f"Could not write {path}: File too large. Nothing there was changed.\n"
    assert list(path.parent.iterdir()) == [path]


def test_a_read_only_folder_gets_one_message(path, runs, monkeypatch):
    # Permissions do not bind root, so the refusal is injected.
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(api.InputError, match=r"Could not write.*Permission denied"):
        api.save(path, runs)


def test_a_damaged_run_costs_only_itself_and_the_file_is_left_untouched(path, runs):
    raw = bytearray(path.read_bytes())
    raw[raw.index(runs[3].arrays["scaled"].tobytes()) + 9] ^= 1
    path.write_bytes(raw)
    with pytest.warns(UserWarning, match=runs[3].id):
        session = api.open(path)
    assert [run.id for run in session.runs] == [run.id for run in runs if run is not runs[3]]
    assert session.path is None
    with pytest.raises(api.InputError, match="damaged"):
        api.save(path, api.run("toy"))
    assert path.read_bytes() == raw


def test_a_cut_off_session_gives_up_the_runs_before_the_cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    session = open_session(path)
    assert 3 < len(session.runs) < 12
    assert session.problems


@pytest.mark.parametrize("seed", range(25))
def test_random_damage_never_gives_wrong_numbers_or_a_traceback(path, runs, seed):
    rng, raw = np.random.default_rng(seed), bytearray(path.read_bytes())
    for start in rng.integers(0, len(raw) // (1 + 9 * (seed % 2)), 3):
        raw[start : start + 16] = rng.bytes(16)
    path.write_bytes(raw)
    originals = {run.id: run for run in runs}
    try:
        session = open_session(path)
    except api.InputError as error:
        assert "damaged" in str(error)
        return
    assert len(session.runs) == 12 or session.problems
    for run in session.runs:
        assert run.params == originals[run.id].params
        np.testing.assert_array_equal(run.arrays["scaled"], originals[run.id].arrays["scaled"])


@pytest.mark.parametrize("trap", ["link", "huge"])
def test_a_session_can_neither_read_other_files_nor_claim_all_memory(path, runs, trap):
    with h5py.File(path.with_name("other.h5"), "w") as other:
        other["secret"] = np.arange(3)
    with h5py.File(path, "r+") as file:
        arrays = file["runs"][runs[0].id]["arrays"]
        del arrays["scaled"]
        if trap == "link":
            arrays["scaled"] = h5py.ExternalLink(str(path.with_name("other.h5")), "secret")
        else:
            arrays.create_dataset("scaled", (10**6, 10**6), float, chunks=(10, 10))
    with warnings.catch_warnings(action="ignore"):
        assert [run.id for run in api.open(path).runs] == [run.id for run in runs[1:]]
