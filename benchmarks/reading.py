"""Delimited text against pandas, growth with size, and the memory that a 1 GB array takes."""

import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from scipy import io

from benchmarks.timing import data_folder, race, report
from shrinklab import api

PEAK = """
import resource, sys, time
from shrinklab import api
import h5py, psutil, scipy.io
before, start = psutil.Process().memory_info().rss, time.perf_counter()
size = api.load(sys.argv[1]).values.nbytes
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(f"{time.perf_counter() - start:.2f} s, {(peak - before) / size:.2f}x")
"""


def against_pandas(work: str, path: Path, **dialect: object) -> None:
    ours, theirs = lambda: api.load(path), lambda: pd.read_csv(path, **dialect)
    report(work, race({"shrinklab": ours, "pandas": theirs}, rounds=3))


def text(folder: Path) -> None:
    rng, path = np.random.default_rng(0), folder / "table.csv"
    for n, p in ((10_000, 50), (100_000, 50), (72, 7129)):
        frame = pd.DataFrame(rng.normal(size=(n, p)).round(6)).add_prefix("x")
        frame.to_csv(path, index=False)
        against_pandas(f"CSV, {n:,} x {p:,}", path)
    frame = pd.DataFrame(rng.normal(size=(100_000, 20)).round(4)).add_prefix("x")
    frame = frame.mask(rng.random(frame.shape) < 0.01).assign(label=rng.choice(["ill", "well"], len(frame)))
    frame.to_csv(path, sep=";", decimal=",", lineterminator="\r\n")
    against_pandas("Semicolons, gaps and labels, 100,000 x 21", path, sep=";", decimal=",", index_col=0)
    np.savetxt(path, rng.normal(size=(20_000, 50)))
    against_pandas("Spaces, 20,000 x 50", path, sep=r"\s+", header=None)
    np.savetxt(path, rng.normal(size=1_000_000), "%.5f")
    against_pandas("One column of 1,000,000", path, header=None)
    against_pandas("MNIST, gzipped CSV", data_folder() / "mnist/mnist_5k.csv.gz", header=None)
    against_pandas("Spambase", data_folder() / "uci/spambase.data", header=None)


def memory(folder: Path) -> None:
    """A child's peak starts at its parent's, so the array is never held here."""
    for name in ("large.npy", "large.h5", "large.mat"):
        saver = f"from benchmarks.reading import save; save({str(folder / name)!r})"
        subprocess.run([sys.executable, "-c", saver], check=True)
        child = subprocess.run([sys.executable, "-c", PEAK, folder / name], capture_output=True, text=True)
        print(f"1 GB in {name}: {child.stdout.strip() or child.stderr} its size in memory", flush=True)
        (folder / name).unlink()


def save(path: str) -> None:
    values = np.tile(np.arange(1000.0), (125_000, 1))
    if path.endswith(".npy"):
        np.save(path, values)
    elif path.endswith(".mat"):
        io.savemat(path, {"X": values})
    else:
        with h5py.File(path, "w") as file:
            file["X"] = values


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.platform != "win32" and "text" not in sys.argv:
            memory(Path(scratch))
        if "memory" not in sys.argv:
            text(Path(scratch))
