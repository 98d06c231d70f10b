import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import sparse

from shrinklab import api, sdk
from shrinklab.workspace import plugins
from shrinklab.workspace.session import Session
from shrinklab.workspace.storage import save_session
from shrinklab.workspace.storage.container import VERSION


def assert_same(one, other):
    if is_dataclass(one):
        assert type(one) is type(other)
        for field in fields(one):
            assert_same(getattr(one, field.name), getattr(other, field.name))
    elif isinstance(one, dict):
        assert_same(list(one.items()), list(other.items()))
    elif isinstance(one, tuple | list):
        for pair in zip(one, other, strict=True):
            assert_same(*pair)
    elif sparse.issparse(one):
        assert_same(one.toarray(), other.toarray())
    else:
        np.testing.assert_array_equal(one, other, strict=True)


@pytest.fixture
def path(toy, tmp_path):
    return tmp_path / "work.h5"


def test_a_run_comes_back_whole(path):
    cut = sdk.Cut((1, 4), (2,), (2,))
    rows = sdk.Dataset("µ/rows", sparse.csr_array(np.eye(2)), ("a", "b=c"), None, {"b": ("c",)}, (2,), cut)
    run = api.run("toy", {"rows": rows, "start": api.run("toy")}, levels=[1, 2], seed=2**70)
    odd = {
        "a/b": np.array(["é", "long"]),
        ".": np.float32(2)[...],
        "none": np.empty((0, 3)),
        "flags": np.eye(2) > 0,
    }
    axis = np.arange(2.0)
    heat = sdk.HeatMap(
        "h",
        "H",
        np.eye(2),
        axis,
        axis,
        sdk.Axis("x", names=("$a", "b")),
        series=(sdk.Series("s", axis, axis),),
    )
    run = replace(run, arrays={**run.arrays, **odd}, plots=(*run.plots, heat))
    api.save(path, [run])
    assert_same(api.open(path).runs, [run])


def test_plain_h5py_reads_the_documented_layout_and_data_is_stored_once(path):
    runs = [api.run("toy", {"rows": np.eye(3)}, gain=gain) for gain in (1, 2)]
    for run in runs:
        api.save(path, run)
    with h5py.File(path) as file:
        assert len(file["datasets"]) == 1
        group = file["runs"][runs[1].id]
        record = json.loads(group["record"][0])
        assert record["params"]["gain"] == 2
        np.testing.assert_array_equal(
            group["arrays/scaled"], 2 * file["datasets"][record["inputs"]["rows"]]["values"][:]
        )


def test_saving_adds_by_id_and_keeps_the_order(path):
    runs = [api.run("toy", gain=gain) for gain in range(12)]
    api.save(path, runs[:7])
    api.save(path, runs[5:])
    assert [run.id for run in api.open(path).runs] == [run.id for run in runs]


@pytest.mark.parametrize("kind", ["text", "hdf5"])
def test_no_other_file_is_replaced(path, kind):
    if kind == "text":
        path.write_text("notes")
    else:
        h5py.File(path, "w").close()
    before = path.read_bytes()
    with pytest.raises(api.InputError, match="not a Shrinklab session"):
        api.save(path, api.run("toy"))
    assert path.read_bytes() == before


def test_two_windows_keep_each_others_runs_names_and_their_own_deletions(path):
    shared, doomed = api.run("toy"), api.run("toy")
    api.save(path, [shared, doomed])
    one, other = api.open(path), api.open(path)
    one.add(api.run("toy", gain=2))
    one.rename(shared, "Named in one")
    other.add(api.run("toy", gain=3))
    other.delete(doomed)
    save_session(one.contents, path)
    save_session(other.contents, path)
    both = api.open(path)
    assert sorted(run.params["gain"] for run in both.runs) == [1, 2, 3]
    assert both.label(shared).title == "Named in one"
    assert len({both.label(run).number for run in both.runs}) == 3


def test_saves_at_the_same_moment_lose_nothing(path):
    runs = [api.run("toy") for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda run: api.save(path, run), runs))
    assert {run.id for run in api.open(path).runs} == {run.id for run in runs}


def test_a_session_opens_whole_without_its_source_files_or_its_plugin(path):
    source = path.with_name("rows.csv")
    source.write_text("a,b\n1.5,2\n3,4\n")
    session = Session()
    session.add(api.run("toy", {"rows": source}))
    session.add(api.load("example:ecg"))
    session.comment(session.run(), "Keep")
    session.set_views(session.run(), {"steps": {"y_log": True}})
    save_session(session.contents, path)
    source.unlink()
    plugins.set_enabled("toy", False)
    try:
        opened = api.open(path)
    finally:
        plugins.set_enabled("toy", True)
    assert_same(opened.runs, session.runs)
    assert_same(opened.datasets, session.datasets)
    assert opened.label(opened.run()) == session.label(session.run())
    assert not opened.modified


def test_a_session_from_a_newer_version_is_refused_and_kept(path):
    api.save(path, api.run("toy"))
    with h5py.File(path, "r+") as file:
        file.attrs["version"] = VERSION + 1
    for action in (api.open, lambda path: api.save(path, api.run("toy"))):
        with pytest.raises(api.InputError, match="newer Shrinklab"):
            action(path)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_file_of_each_format_version_opens_whole_and_takes_more_runs(path, version):
    shutil.copy(Path(__file__).with_name(f"version-{version}.h5"), path)
    api.save(path, api.run("toy"))
    session = api.open(path)
    run, sweep, _ = session.items
    assert (session.label(run).title, session.label(run).comment) == ("Doubled", "A comment")
    assert (run.metrics["total"], run.inputs["rows"].columns) == (20, ("a", "b"))
    assert run.apply([[1, 2]]).tolist() == [[2, 4]]
    assert run.plots[0].series[0].y.tolist() == [0, 1, 4]
    assert ([each.metrics["total"] for each in sweep.runs], list(sweep.failures)) == ([4], [1])
