import subprocess
import sys

import numpy as np
import pytest

from shrinklab import api
from tests.waiting import wait_for


def test_repeats_use_later_seeds_and_give_a_band_beside_the_baseline(toy):
    sweep = api.sweep("toy", vary={"gain": [2, 1]}, repeats=3, seed=10)
    assert [run.params["seed"] for run in sweep.runs] == [10, 10, 11, 11, 12, 12]
    total, baseline = sweep.plots[0].series
    assert (total.x.tolist(), total.y.tolist(), total.low.tolist()) == ([1, 2], [15, 19], [14, 18])
    assert baseline.y.tolist() == [4, 4]


def test_two_parameters_give_a_heat_map(toy):
    sweep = api.sweep("toy", vary={"gain": [1, 2, 3], "offset": ["100", "0"]})
    heat = next(plot for plot in sweep.plots if plot.id == "sweep-map-total")
    np.testing.assert_array_equal(heat.values, 4 * heat.x_values + heat.y_values[:, None])


def test_a_failed_point_is_marked_and_the_rest_go_on(toy):
    sweep = api.sweep("toy", vary={"gain": [1, -1, 2]})
    assert sorted(sweep.points) == [0, 2]
    assert "greater than or equal to 0" in sweep.failures[1]
    assert [mark.value for mark in sweep.plots[0].marks] == [-1]


def test_arrays_are_kept_on_request_only(toy):
    assert not api.sweep("toy", vary={"gain": [3]}).runs[0].arrays
    assert api.sweep("toy", vary={"gain": [3]}, keep_arrays=True).runs[0].apply([[1, 2]]).tolist() == [[3, 6]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {}}, "one or two"),
        ({"vary": {"gain": []}}, "list of values"),
        ({"vary": {"gain": ["x"]}}, "valid number"),
        ({"vary": {"gian": [1]}}, "Did you mean"),
        ({"vary": {"gain": range(10**9)}}, "limit"),
        ({"vary": {"seed": [1, 2]}, "repeats": 2}, "already vary the seed"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_starts(toy, options, message):
    with pytest.raises(api.InputError, match=message):
        api.sweep("toy", **options)


def test_a_killed_sweep_resumes_without_redoing_saved_points(toy, tmp_path, monkeypatch):
    path, diary = tmp_path / "work.h5", tmp_path / "diary"
    words = ["sweep", "toy", "--set", "pause=0.1", "--vary", "gain=0,1,2,3,4,5,6,7", "--session", path]
    with subprocess.Popen([sys.executable, "-m", "shrinklab.cli", *words]) as child:
        wait_for(path.exists)
        child.kill()
    saved = {run.params["gain"] for run in api.open(path).runs}
    assert 0 < len(saved) < 8
    monkeypatch.setenv("TOY_DIARY", str(diary))
    api.sweep("toy", vary={"gain": range(8)}, pause=0.1, session=path)
    assert sorted([*map(float, diary.read_text().split()), *saved]) == list(range(8))
    [sweep] = api.open(path).sweeps
    assert [run.metrics["total"] for run in sweep.runs] == list(range(0, 32, 4))
