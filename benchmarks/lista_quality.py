"""What `general-lista` reaches with its defaults on held-out signals, beside the targets.

python -m benchmarks.lista_quality [alista] [noise] [thesis] [mnist] [natural]
"""

import sys
import time

import numpy as np

from benchmarks.timing import data_folder
from shrinklab import api
from shrinklab.models.common import problems
from shrinklab.models.common.quality import nmse_db


def row(problem, target, inputs, model="general-lista", **params):
    start = time.perf_counter()
    run = api.run(model, inputs, **params)
    seconds, figures = time.perf_counter() - start, run.metrics
    print(
        f"| {problem} | {figures['architecture']} | {figures['nmse_db']:.2f} dB "
        f"| {figures['linear_nmse_db']:.2f} dB | {target} | {seconds:.0f} s |",
        flush=True,
    )


def alista_problem():
    """The authors' matrix and test signals, with training signals drawn like theirs."""
    folder, rng = data_folder() / "alista", np.random.default_rng(1)
    training = rng.standard_normal((20_000, 500)) * (rng.random((20_000, 500)) < 0.1)
    return api.load(folder / "D.mat").values, training, np.load(folder / "xtest_n500_p10.npy").T


def alista():
    matrix, training, test = alista_problem()
    inputs = {"matrix": matrix, "signals": training, "test_signals": test}
    row("250 x 500, 16 layers", "-80 dB in 60 s", inputs, layers=16)


def noise():
    matrix, training, test = alista_problem()
    for snr_db in (40, 20):
        measured = problems.measure(test, matrix, snr_db, 0, 1)
        lams = 10 ** (-snr_db / 20) * np.geomspace(0.1, 1.6, 9)
        solves = (
            api.run("ista", {"matrix": matrix, "measurements": measured}, lam=lam, tol=1e-6) for lam in lams
        )
        lasso = min(nmse_db(each.arrays["reconstruction"], test) for each in solves)
        inputs = {"matrix": matrix, "signals": training, "test_signals": test}
        row(f"The same at {snr_db} dB SNR", f"exact LASSO, {lasso:.2f} dB", inputs, layers=16, snr_db=snr_db)


def thesis():
    row("The thesis's problem", "-30 dB", {})
    row("The same with dictionary-lista", "-25 dB", {}, "dictionary-lista")


def mnist():
    images = data_folder() / "mnist/t10k-images-idx3-ubyte.gz"
    row("MNIST, m = 200", "-17 dB in 120 s", {"signals": images}, m=200)


def natural():
    folder = data_folder()
    for name, side, m in (("camera", 8, 24), ("text", 8, 16), ("astronaut", 6, 32)):
        patches = api.load(folder / f"images/{name}.png", patch=side)
        row(f"{name}, {side} x {side} patches, m = {m}", "0.5 dB ahead of linear", {"signals": patches}, m=m)
    level = "within 0.1 dB of linear"
    row(
        "ECG, windows of 128, m = 40",
        level,
        {"signals": api.load(folder / "signals/ecg.dat", window=128)},
        m=40,
    )
    row(
        "Gasoline spectra, m = 20",
        level,
        {"signals": api.load(folder / "signals/gasoline.csv").values[:, -401:]},
        m=20,
    )


def main():
    parts = {part.__name__: part for part in (alista, noise, thesis, mnist, natural)}
    print("| Problem | Picked | NMSE | Linear decoder | Target | Time |\n|---|---|---|---|---|---|")
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
