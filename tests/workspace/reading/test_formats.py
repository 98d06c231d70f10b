import json
import struct
from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import io

from shrinklab.sdk import InputError, Reader
from shrinklab.workspace import plugins
from shrinklab.workspace.reading import EXAMPLES, inspect, load, parse_options
from tests.workspace.reading.samples import FRAME, SAVERS, VALUES

PUBLIC = {
    "mnist/t10k-images-idx3-ubyte.gz": [10000, 28, 28], "mnist/t10k-labels-idx1-ubyte.gz": [10000],
    "mnist/mnist_5k.csv.gz": [5000, 785], "alista/D.mat": [250, 500],
    "alista/xtest_n500_p10.npy": [500, 1000],
    "amazon/books_400.mat": [2000, 400], "classification/ALLAML.mat::X": [72, 7129],
    "classification/colon.mat": [62, 2000], "classification/madelon.mat": [2600, 500],
    "classification/PCMAC.mat": [1943, 3289], "libsvm/heart_scale": [270, 13], "libsvm/a1a": [1605, 119],
    "uci/sonar.csv": [208, 61], "uci/spambase.data": [4601, 58], "uci/wdbc.data": [569, 32],
    "uci/Raisin_Dataset.xlsx": [900, 8], "arff/ionosphere.arff": [351, 35], "arff/vote.arff": [435, 17],
    "regression/diabetes.data": [442, 11], "regression/prostate.data": [97, 10], "signals/ecg.dat": [108000],
    "signals/gasoline.csv": [60, 402], "images/camera.png": [512, 512], "images/astronaut.png": [512, 512, 3],
    "formats/lund_a.mtx": [147, 147], "formats/pores_1.mtx": [30, 30],
}  # fmt: skip


@pytest.mark.parametrize("name", SAVERS)
def test_each_format_gives_the_saved_values_whatever_the_files_name(tmp_path, name):
    SAVERS[name](path := tmp_path / name)
    if name != "v4.mat":
        path = path.rename(tmp_path / "unknown.dat")
    np.testing.assert_array_equal(load(path).dense().reshape(VALUES.shape), VALUES)
    assert json.loads(json.dumps(inspect(path)))["shape"] == [4, 3]


@pytest.mark.parametrize("source", PUBLIC)
def test_public_files_have_their_published_shapes(data, source):
    assert inspect(data / source)["shape"] == PUBLIC[source]


@pytest.mark.parametrize("kind", ["array", "partial", "sparse", "struct"])
def test_both_matlab_versions_give_the_same_arrays(data, kind):
    def outcome(version, name):
        try:
            dataset = load(f"{data}/formats/{version}_{kind}.mat::{name}")
        except InputError as error:
            return str(error).replace(version, "")
        return dataset.dense().tolist(), dataset.classes, dataset.item_shape

    names = inspect(data / f"formats/v5_{kind}.mat")["variables"].keys()
    assert names == inspect(data / f"formats/v73_{kind}.mat")["variables"].keys()
    assert [outcome("v5", name) for name in names] == [outcome("v73", name) for name in names]


def test_wdbc_loses_its_id_and_vote_counts_its_gaps(data):
    assert load(data / "uci/wdbc.data", parse_options({"drop": 1})).values[0, :2].tolist() == [17.99, 10.38]
    assert sum(inspect(data / "arff/vote.arff")["missing"].values()) == 392


def test_text_in_binary_formats_becomes_labels(tmp_path):
    labels = ["tumour", "normal", "Tumour ", "tumour"]
    io.savemat(tmp_path / "cells.mat", {"y": np.array(labels, object)})
    np.save(tmp_path / "text.npy", labels)
    with h5py.File(tmp_path / "text.h5", "w") as file:
        file["y"] = labels
    for name in ("cells.mat", "text.npy", "text.h5::/y"):
        loaded = load(tmp_path / name)
        assert (loaded.classes, loaded.column().tolist()) == (("normal", "tumour"), [1, 0, 1, 1])


def test_a_matlab_object_does_not_hide_the_arrays_beside_it(tmp_path):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    io.savemat(path := tmp_path / "mixed.mat", {"X": VALUES})
    saved = path.read_bytes()
    header = element(6, struct.pack("<II", 17, 0)) + b"".join(
        element(1, t) for t in (b"ids", b"MCOS", b"string")
    )
    path.write_bytes(saved[:128] + element(14, header + saved[128:]) + saved[128:])
    np.testing.assert_array_equal(load(path).values, VALUES)
    assert "(ids)" in load(path).notes[0]


def test_declared_categories_are_not_numbers(tmp_path):
    header = "@relation r\n@attribute site {1,2,10}\n@attribute flag {0,1}\n@data\n"
    (path := tmp_path / "coded.arff").write_text(header + "10,0\n2,1\n1,?\n")
    assert load(path).columns == ("site=1", "site=2", "site=10", "flag")


def test_several_matrices_need_a_name(tmp_path):
    np.savez(path := tmp_path / "two.npz", A=VALUES, B=VALUES.T)
    with pytest.raises(InputError, match=r"A \(4 × 3\), B \(3 × 4\). Name one"):
        load(path)
    with pytest.raises(InputError, match="nothing named 'C'"):
        load(f"{path}::C")
    assert load(f"{path}::B::-1").column().tolist() == [2, 2, 8]


def test_sheets_and_their_columns_are_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Our data"]}).to_excel(book, sheet_name="Cover", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False)
    assert load(path).columns == load(f"{path}::Data").columns == ("a", "b", "c")
    assert (
        load(f"{path}::b").column().tolist() == load(f"{path}::Data::1").column().tolist() == [0, 250, 4, 2]
    )


def test_a_folder_gives_pictures_and_classes(tmp_path):
    for label, shades in (("cat", (10, 20)), ("dog", (30,))):
        (tmp_path / label).mkdir()
        for shade in shades:
            Image.new("L", (6, 4), shade).save(tmp_path / label / f"{shade}.png")
    (tmp_path / "cat" / "notes.txt").write_text("not a picture")
    pictures, labels = load(tmp_path), load(f"{tmp_path}::labels")
    assert (pictures.item_shape, pictures.values[:, 0].tolist()) == ((4, 6), [10, 20, 30])
    assert (labels.classes, labels.column().tolist()) == (("cat", "dog"), [0, 0, 1])
    Image.new("RGB", (9, 9), "red").save(tmp_path / "dog" / "large.jpg")
    with pytest.raises(InputError, match=r"large\.jpg is 9 × 9.*resize"):
        load(tmp_path)
    assert load(tmp_path, parse_options({"resize": 3})).item_shape == (3, 3, 3)
    assert load(tmp_path, parse_options({"resize": 3, "grey": True})).item_shape == (3, 3)


def test_a_plugin_adds_a_format(tmp_path, monkeypatch):
    reader = Reader("Spectra", (".spc",), lambda path: {"counts": [[int(c) for c in path.read_text()]]})
    monkeypatch.setattr(plugins, "registry", lambda: SimpleNamespace(readers=(reader,)))
    (path := tmp_path / "one.SPC").write_text("314")
    assert load(path).values.tolist() == [[3, 1, 4]]
    path.write_text("pi")
    with pytest.raises(InputError, match="could not be read as Spectra"):
        load(path)


def test_examples():
    shapes = [load(f"example:{name}").values.shape for name in EXAMPLES]
    assert shapes == [(1797, 64), (569, 30), (442, 10), (178, 13), (1, 512 * 512), (1024, 1)]
    assert inspect("example:breast-cancer")["classes"] == {"diagnosis": {"benign": 357, "malignant": 212}}
    assert load("example:diabetes::progression").values[0, 0] == 151
    with pytest.raises(InputError, match="The examples are digits"):
        load("example:iris")
