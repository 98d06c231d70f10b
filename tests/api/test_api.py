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
