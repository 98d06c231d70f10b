import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from shrinklab.sdk import InputError
from shrinklab.workspace.reading import load, parse_options


def loaded(source, **options):
    return load(source, parse_options(options))


def test_arrays_pass_through_without_a_copy_or_a_heavy_import():
    script = """
import sys, numpy as np
from shrinklab.sdk import Input
from shrinklab.workspace.reading import load_inputs
values = np.ones((20, 3), "f4", order="F")
assert np.shares_memory(load_inputs([Input("x", "", "")], {"x": values})["x"].values, values)
assert not {"pandas", "scipy", "h5py", "PIL", "pyarrow"} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_an_array_is_read_in_little_more_than_its_own_size(tmp_path, save):
    values = np.ones((4000, 1000))
    with (path := tmp_path / "large").open("wb") as file:
        save(file, values)
    load(path)
    tracemalloc.start()
    load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * values.nbytes


def test_whatever_holds_numbers_is_taken():
    expected = [[1, 0], [np.nan, 1]]
    frame = pd.DataFrame({"a": pd.array([1, None], "Int64"), "b": [False, True]})
    masked = np.ma.array([[1, 0], [5, 1]], mask=[[0, 0], [1, 0]])
    for source in (
        [[1, 0], [None, 1]],
        [["1", "0"], ["NA", "1"]],
        frame,
        masked,
        sparse.coo_matrix(expected),
    ):
        np.testing.assert_array_equal(load(source).dense(), expected)
    assert load(pd.Series(["b", "a"], dtype="category", name="y")).classes == ("a", "b")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([[1, 2], [3]], "not a rectangular array"),
        ([], "empty"),
        (pd.DataFrame(), "empty"),
        (np.ones(3, complex), "complex"),
        ({"a": 1}, "not dict"),
        (None, "not NoneType"),
        ("nowhere.csv::y", "no file nowhere.csv"),
    ],
)
def test_what_is_not_data_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        load(source)


def test_the_last_axis_can_hold_the_samples():
    pictures = np.arange(24).reshape(2, 3, 4)
    turned = loaded(pictures, transpose="true")
    assert turned.item_shape == (2, 3)
    np.testing.assert_array_equal(turned.values[1], pictures[:, :, 1].ravel())


def test_windows_stitch_back_to_the_recording():
    recording = np.random.default_rng(0).integers(900, 1100, 1000).astype(np.uint16)
    windows = loaded(recording, window="128", stride="50")
    np.testing.assert_array_equal(windows.values[1], recording[50:178])
    np.testing.assert_allclose(windows.cut.stitch(windows.dense()).ravel(), recording)


def test_channels_are_cut_without_their_clock():
    channels = np.random.default_rng(0).normal(size=(100, 2))
    windows = loaded(np.column_stack([np.arange(100) / 360, channels]), window=50)
    np.testing.assert_array_equal(windows.values, channels.T.reshape(4, 50))


def test_patches_keep_their_colours():
    picture = np.random.default_rng(0).random((1, 10, 12, 3))
    patches = loaded(picture, patch=4)
    assert (patches.n, patches.item_shape) == (9, (4, 4, 3))
    np.testing.assert_array_equal(patches.values[1], picture[0, :4, 4:8].ravel())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"windw": 3}, "no import option 'windw'"),
        ({"window": "wide"}, "window: input should be a valid integer"),
        ({"window": 500}, "window of 500 does not fit"),
        ({"window": 8, "stride": 9}, "leaves gaps"),
        ({"window": 8, "patch": 8}, "not both"),
        ({"encoding": "klingon"}, "not a known text encoding"),
        ({"delimiter": "::"}, "one character"),
        ({"drop": "z"}, "no column 'z'"),
        ({"drop_rows": [100]}, "no row 100"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        loaded(np.zeros(100), **options)
