"""Damaged, oversized and untrustworthy files end in one InputError."""

import gzip
import pickle
import struct
import subprocess
import sys
import zipfile
from concurrent.futures import CancelledError

import h5py
import numpy as np
import pytest
from scipy import io, sparse

from shrinklab.sdk import InputError
from shrinklab.workspace.reading import inspect, load, parse_options
from shrinklab.workspace.reading.documents import Pasted
from tests.workspace.reading.samples import SAVERS, VALUES, idx_bytes
from tests.workspace.reading.test_text import SAVED

TEXT_FORMATS = ("table.csv", "table.arff", "sparse.svm")
UNDER_A_CAP = """
import resource, sys
from shrinklab.sdk import InputError
from shrinklab.workspace.reading import load
import h5py, openpyxl, pandas, psutil, pyarrow.csv, scipy.io
cap = psutil.Process().memory_info().vms + 1_500_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in sys.argv[1:]:
    try:
        load(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.parametrize("name", [name for name in SAVERS if name not in TEXT_FORMATS])
def test_a_cut_off_file_is_refused(tmp_path, name):
    SAVERS[name](path := tmp_path / name)
    whole = path.read_bytes()
    for length in (12, len(whole) // 2, len(whole) * 7 // 10):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=name):
            load(path)


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_files_that_declare_too_much_are_refused_with_the_figure(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**9,)}
        )
    with zipfile.ZipFile(tmp_path / "b.npz", "w") as archive:
        archive.write(tmp_path / "a.npy", "a.npy")
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file.create_dataset("x", (10**6, 10**6), "f8", chunks=(10, 10))
    (tmp_path / "d.idx").write_bytes(struct.pack(">HBBII", 0, 8, 2, 10**5, 10**5))
    (tmp_path / "e.mtx").write_text("%%MatrixMarket matrix array real general\n100000 100000\n1\n")
    (tmp_path / "f.mtx").write_text("%%MatrixMarket matrix coordinate real general\n9000000000 9 1\n1 1 1\n")
    (tmp_path / "g.svm").write_text("1 2000000000:1\n")
    (tmp_path / "h.pgm").write_bytes(b"P5 12000 12000 255\n")
    (tmp_path / "i.csv.gz").write_bytes(gzip.compress(b"0,0\n" * 2**20) * 1000)
    with zipfile.ZipFile(tmp_path / "j.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(101_000_000))
    paths = sorted(tmp_path.iterdir())
    child = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *paths], capture_output=True, text=True)
    messages = child.stdout.splitlines()
    assert len(messages) == len(paths), child.stderr
    assert [message for message in messages[:-2] if "GB of memory" not in message] == []
    assert all("compression bomb" in message for message in messages[-2:]), messages


def test_pickles_are_never_opened(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}], object))
    np.savez(tmp_path / "b.npz", x=np.array([{}], object))
    (tmp_path / "c.pkl").write_bytes(pickle.dumps([1]))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="pickle"):
            load(path)


@pytest.mark.parametrize("way", ["link", "soft link", "external storage", "virtual"])
def test_hdf5_never_reads_another_file(tmp_path, way):
    SAVERS["array.h5"](other := tmp_path / "other.h5")
    with h5py.File(path := tmp_path / "file.h5", "w") as file:
        if way == "external storage":
            file.create_dataset("x", (8,), "u1", external=[(str(other), 0, 8)])
        elif way == "virtual":
            layout = h5py.VirtualLayout(VALUES.shape, "u1")
            layout[:] = h5py.VirtualSource(other, "group/values", VALUES.shape)
            file.create_virtual_dataset("x", layout)
        else:
            file["x" if way == "link" else "outside"] = h5py.ExternalLink(other, "group/values")
            file["y" if way == "link" else "x"] = h5py.SoftLink("/outside")
    with pytest.raises(InputError, match=r"not followed|not opened"):
        load(f"{path}::x")


def test_cycles_end_and_deep_nesting_is_refused(tmp_path):
    with h5py.File(path := tmp_path / "loop.h5", "w") as file:
        file["a/x"], file["a/again"] = VALUES, file["/"]
    assert list(inspect(path)["variables"]) == ["a/x"]
    with h5py.File(path, "w") as file:
        file["a/" * 40 + "x"] = VALUES
    nested = VALUES
    for _ in range(40):
        nested = {"a": nested}
    io.savemat(tmp_path / "deep.mat", nested)
    for deep in (path, tmp_path / "deep.mat"):
        with pytest.raises(InputError, match="more than 32 deep"):
            load(deep)


@pytest.mark.parametrize("name", ["table.csv", "array.npy", "array.npz", "v5.mat", "table.xlsx", "array.h5"])
def test_progress_can_cancel(tmp_path, name):
    def cancel(share):
        raise CancelledError

    SAVERS[name](path := tmp_path / name)
    with pytest.raises(CancelledError):
        load(path, progress=cancel)


def mutated(content, alphabet, rng):
    content = list(content)
    for _ in range(rng.integers(1, 6)):
        place = rng.integers(len(content) + 1)
        content[place : place + rng.choice([0, 1, 1, 5, 400])] = rng.choice(
            alphabet, rng.integers(3)
        ).tolist()
    return content


def assert_loads_or_is_refused(source, options=None):
    """A parser of ours that merely crashed would show as an InputError with that crash as its cause."""
    try:
        assert load(source, options).values.size
    except InputError as error:
        assert not isinstance(error.__cause__, LookupError | TypeError | AttributeError | ValueError), source


def test_fuzzed_text():
    rng = np.random.default_rng(0)
    tables = [content[:400] for content in SAVED.values() if isinstance(content, str)]
    alphabet = [*',;\t\n\r" .#-%e0a|', "NA", "inf", '""', "é", "\n\n"]
    for _ in range(600):
        text = "".join(mutated(tables[rng.integers(len(tables))], alphabet, rng))
        assert_loads_or_is_refused(Pasted(text), parse_options({"transpose": rng.random() < 0.2}))


def test_fuzzed_idx(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "fuzzed.idx"
    for _ in range(200):
        path.write_bytes(bytes(mutated(idx_bytes(VALUES), [0, 1, 2, 8, 13, 255], rng)))
        assert_loads_or_is_refused(path)


def test_fuzzed_mat_files_do_not_crash_the_process(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "fuzzed.mat"
    cells = np.array(["a", VALUES], object)
    io.savemat(path, {"s": {"X": sparse.csc_array(VALUES * 1.0), "cells": cells, "z": 1j}})
    saved, refused = np.frombuffer(path.read_bytes(), np.uint8), 0
    for _ in range(500):
        damaged = saved.copy()
        damaged[rng.integers(128, len(saved), 2)] = rng.choice([0, 1, 2, 5, 8, 14, 99, 255], 2)
        path.write_bytes(damaged.tobytes())
        try:
            load(f"{path}::s.X").dense()
        except InputError:
            refused += 1
    assert 100 < refused < 500
