import subprocess
import sys

import numpy as np
import pytest
from scipy.io import loadmat

from shrinklab import api


@pytest.mark.parametrize("side", [3, 900])
def test_a_run_does_not_change_when_the_caller_reuses_an_array(toy, side):
    rows = np.ones((side, side))
    run = api.run("toy", {"rows": rows})
    rows[:] = 0
    assert run.inputs["rows"].values.all()
    assert run.arrays["given"].all()


@pytest.mark.parametrize(
    ("model", "inputs", "message"),
    [
        ("toi", None, "No installed plugin has a model 'toi'"),
        ("toy", {"row": [[1]]}, "Did you mean 'rows'"),
        ("toy", np.eye(2), "dictionary from roles"),
        ("toy", {"start": np.eye(2)}, "takes an earlier run"),
        ("toy", {"rows": [[1, np.nan]]}, "missing|NaN"),
        ("toy", {"rows": [[1j, 1]]}, "complex"),
    ],
)
def test_bad_input_raises_input_error(toy, model, inputs, message):
    with pytest.raises(api.InputError, match=message):
        api.run(model, inputs)


def test_arrays_export_to_new_files_only(toy, tmp_path):
    run = api.run("toy", gain=3)
    for name, read in (("w.npz", np.load), ("w.mat", loadmat)):
        api.export_arrays(run, tmp_path / name)
        assert read(tmp_path / name)["scaled"].tolist() == [[3, 3], [3, 3]]
        with pytest.raises(api.InputError, match="exists already"):
            api.export_arrays(run, tmp_path / name)


def test_loading_the_plugins_imports_nothing_heavy():
    script = "import sys; from shrinklab import api; api.models(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    heavy = {"PySide6", "h5py", "matplotlib", "pandas", "pyopencl", "scipy", "sklearn", "distributed"}
    assert not heavy & set(loaded.split())


def test_a_loaded_data_set_may_be_changed_between_runs(toy, tmp_path):
    np.save(tmp_path / "rows.npy", np.ones((2, 2)))
    data, totals = api.load(tmp_path / "rows.npy"), []
    for _ in range(2):
        sweep = api.sweep("toy", {"rows": data}, vary={"gain": [1]}, session=tmp_path / "work.h5")
        totals.append(sweep.runs[0].metrics["total"])
        data.values[:] *= 10
    assert totals == [4, 40]
    assert [run.inputs["rows"].values.sum() for run in api.open(tmp_path / "work.h5").runs] == totals


def test_a_parameter_without_effect_is_pointed_out_and_cannot_be_swept():
    inputs = {"signals": np.eye(6)}
    note = "The parameter p has no effect when the input 'signals' is given."
    assert note in api.run("ista", inputs, p=7, lam=0.1).notes
    with pytest.raises(api.InputError, match=note):
        api.sweep("ista", inputs, vary={"p": [7, 8]})


@pytest.mark.parametrize("dropping", [("features",), ("target",), ("features", "target")])
def test_rows_dropped_from_inputs_loaded_apart_stay_lined_up(tmp_path, dropping):
    table = np.random.default_rng(0).normal(size=(30, 3))
    table[:, 2] = table[:, :2] @ [1, 2]
    for role, gap in (("features", (9, 0)), ("target", (5, 2))):
        table[gap] = np.nan if role in dropping else table[gap]
    np.savetxt(path := tmp_path / "table.csv", table, delimiter=",", header="a,b,y", comments="")
    inputs = {
        "features": api.load(path, missing="drop", drop="y"),
        "target": api.load(f"{path}::y", missing="drop"),
    }
    run = api.run("lasso-fit", inputs, lam=0)
    np.testing.assert_allclose(run.arrays["coefficients"], [1, 2], atol=1e-6)
    for data in run.inputs.values():
        assert data.n == 30 - len(dropping)
        np.testing.assert_array_equal(api.load(data.origin.source, **data.origin.options).values, data.values)


def test_a_libsvm_file_without_the_last_features_can_be_predicted(tmp_path):
    rows = np.random.default_rng(0).normal(size=(20, 3))
    (tmp_path / "train").write_text("".join(f"{a + c} 1:{a} 2:{b} 3:{c}\n" for a, b, c in rows))
    (tmp_path / "new").write_text("0 1:0.5 2:1\n")
    run = api.run("lasso-fit", {"features": tmp_path / "train", "target": f"{tmp_path}/train::labels"}, lam=0)
    for source in (tmp_path / "new", api.load(tmp_path / "new")):
        np.testing.assert_allclose(run.apply(source), [0.5], atol=1e-6)


def test_classes_are_sorted_as_numpy_sorts_them():
    assert api.load(np.array(["abnormal", "Normal"] * 3)).classes == ("Normal", "abnormal")


def test_whole_number_measurements_keep_a_first_column_that_happens_not_to_repeat(tmp_path):
    rng = np.random.default_rng(0)
    counts = rng.integers(-900, 900, (40, 8))
    counts[:, 0] = rng.choice(900, 40, replace=False)
    np.savetxt(tmp_path / "counts.csv", counts, "%d", ",")
    np.testing.assert_array_equal(api.load(tmp_path / "counts.csv").values, counts)
