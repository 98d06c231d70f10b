"""Batched ISTA against NumPy and PyTorch, and batches solved to a gap against LASSO solvers.

    python -m benchmarks.ista [steps] [gap] [peak]

Every contender starts from arrays on the host, finds |A| if it needs it, and returns an array on the host.
With a GPU, Shrinklab and PyTorch both use it.
"""

import importlib
import importlib.util
import os
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.timing import race, report
from shrinklab import api
from shrinklab.models.common.problems import draw_signals, gaussian_matrix
from shrinklab.opencl import Device, discover
from shrinklab.solvers.exact import Exact
from shrinklab.solvers.lasso import Lasso
from shrinklab.solvers.settings import Settings, complete

STEPS = 100
CORES = os.cpu_count()
TORCH_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def problem(m, p, n, density=0.1, dtype=np.float32):
    matrix = gaussian_matrix(m, p, 0)
    signals = draw_signals(n, p, round(density * p), None, 0)
    return matrix.astype(dtype), (signals @ matrix.T).astype(dtype)


def uses_gram(matrix, y):
    m, p = matrix.shape
    return p <= 2 * m and len(y) * STEPS > p


def default_step(matrix):
    return np.float32(1 / np.linalg.eigvalsh(matrix @ matrix.T)[-1])


def numpy_ista(matrix, y, lam):
    """In place, in batches that stay in the cache."""
    step, p = default_step(matrix), matrix.shape[1]
    scaled, threshold = step * matrix, np.float32(step * lam)
    mixing = np.eye(p, dtype=np.float32) - matrix.T @ scaled if uses_gram(matrix, y) else None
    out = np.zeros((len(y), p), np.float32)
    for start in range(0, len(y), 2048):
        x, drive = out[start : start + 2048], y[start : start + 2048] @ scaled
        u = np.empty_like(x)
        for _ in range(STEPS):
            if mixing is None:
                np.subtract(x, np.matmul(x @ matrix.T, scaled, out=u), out=u)
            else:
                np.matmul(x, mixing, out=u)
            u += drive
            np.subtract(u, u.clip(-threshold, threshold, out=x), out=x)
    return out


@torch.inference_mode()
def torch_ista(matrix, y, lam):
    step, p = float(default_step(matrix)), matrix.shape[1]
    a = torch.from_numpy(matrix).to(TORCH_DEVICE)
    mixing = torch.eye(p, device=a.device) - step * a.T @ a if uses_gram(matrix, y) else None
    parts = []
    for rows in torch.from_numpy(y).to(a.device).split(len(y) if a.is_cuda else 2048):
        drive = rows @ (step * a)
        x, u = torch.zeros_like(drive), torch.empty_like(drive)
        for _ in range(STEPS):
            if mixing is None:
                torch.addmm(x, torch.addmm(rows, x, a.T, alpha=-1), a, alpha=step, out=u)
            else:
                torch.addmm(drive, x, mixing, out=u)
            torch.ops.aten.softshrink.out(u, step * lam, out=x)
        parts.append(x)
    return (parts[0] if len(parts) == 1 else torch.cat(parts)).cpu().numpy()


def fixed_steps(m, p, n, lam=0.03, density=0.1, rounds=5):
    matrix, y = problem(m, p, n, density)
    inputs, results = {"matrix": matrix, "measurements": y}, {}
    contenders = {
        "shrinklab": lambda: api.run("ista", inputs, lam=lam, method="ista", iterations=STEPS, tol=0).arrays[
            "reconstruction"
        ],
        "PyTorch": lambda: torch_ista(matrix, y, lam),
    }
    if TORCH_DEVICE == "cpu" or n == 1:
        contenders["NumPy"] = lambda: numpy_ista(matrix, y, lam)
    seconds = race({name: keeping(results, name, run) for name, run in contenders.items()}, rounds)
    for result in results.values():
        np.testing.assert_allclose(result[:2000], results["shrinklab"][:2000], atol=2e-3)
    share = np.count_nonzero(results["shrinklab"]) / (n * p)
    report(f"{STEPS} ISTA steps, {m} x {p}, {n:,} signals", seconds, f"codes {share:.0%} non-zero")


def keeping(results, name, run):
    return lambda: results.update({name: run()})


def scikit_learn(matrix, y, lam, tol):
    """Coordinate descent on one shared Gram matrix, a thread a core."""
    from sklearn.linear_model import lasso_path

    columns, gram, correlations = np.asfortranarray(matrix), matrix.T @ matrix, y @ matrix
    options = {"alphas": np.array([lam / len(matrix)]), "precompute": gram, "tol": tol / 2, "max_iter": 10**5}

    def solve(rows):
        return [
            lasso_path(columns, y[i], Xy=correlations[i], check_input=False, **options)[1][:, 0] for i in rows
        ]

    with threadpool_limits(1), ThreadPoolExecutor(CORES) as pool:
        return np.concatenate(list(pool.map(solve, np.array_split(np.arange(len(y)), CORES))))


def spams_lars(matrix, y, lam, tol):
    import spams

    codes = spams.lasso(y.T, D=np.asfortranarray(matrix), lambda1=lam, mode=2, numThreads=CORES)
    return codes.T.toarray()


def one_at_a_time(package, matrix, y, lam, tol):
    """Seconds for the batch if 20 signals stand for it and the cores share it perfectly."""
    columns, alpha = np.asfortranarray(matrix), lam / len(matrix)
    # skglm bounds the violation of optimality, not the gap.
    bound = tol / 2 if package == "celer" else tol * alpha
    model = importlib.import_module(package).Lasso(alpha, tol=bound, fit_intercept=False)
    model.fit(columns, y[0])
    start = time.perf_counter()
    for row in y[:20]:
        model.fit(columns, row)
    return (time.perf_counter() - start) / 20 * len(y) / CORES


def to_a_gap(m, p, n, lam, tol):
    matrix, y = problem(m, p, n, dtype=np.float64)
    inputs, results = {"matrix": matrix, "measurements": y}, {}
    contenders = {
        "shrinklab": lambda: api.run("ista", inputs, lam=lam, tol=tol).arrays["reconstruction"],
        "scikit-learn": lambda: scikit_learn(matrix, y, lam, tol),
    }
    if importlib.util.find_spec("spams"):
        contenders["SPAMS"] = lambda: spams_lars(matrix, y, lam, tol)
    seconds = race({name: keeping(results, name, run) for name, run in contenders.items()}, 3)
    for package in filter(importlib.util.find_spec, ("celer", "skglm")):
        seconds[f"{package} (scaled from 20 signals)"] = one_at_a_time(package, matrix, y, lam, tol)
    exact = Exact(matrix, np.full(p, lam), False)
    gaps = ", ".join(f"{name} {exact.gaps(y, codes)[0].max():.0e}" for name, codes in results.items())
    report(f"To a gap of {tol:g}, {m} x {p}, {n:,} signals, lam {lam:g}", seconds, f"gaps: {gaps}")


def share_of_peak():
    """The multiply-adds that the steps need, a second, against those of a large matrix product."""
    square = torch.rand(2048, 2048, device=TORCH_DEVICE)
    peak = 2048**3 / race({"product": lambda: (square @ square)[0, 0].item()})["product"]
    device, scale = Device(discover()[0]), 50 if TORCH_DEVICE == "cuda" else 1
    for m, p, n, lam, density in [
        (80, 120, 8000, 0.03, 0.1),
        (250, 500, 1000, 0.03, 0.1),
        (250, 500, 500, 1e-4, 1),
    ]:
        matrix, y = problem(m, p, scale * n, density)
        lasso = Lasso(device, matrix)

        def steps(rows, count, lasso=lasso, lam=lam):
            return complete(lasso.solve(rows, lam, Settings("ista", 0, count, step=1)))

        # A GPU multiplies by the zeros too.
        terms = p if TORCH_DEVICE == "cuda" else np.mean([steps(y[:12], k).nonzeros for k in range(STEPS)])
        seconds = race({"all": partial(steps, y, STEPS), "set-up": partial(steps, y, 0)}, 3)
        rate = len(y) * STEPS * terms * p / (seconds["all"] - seconds["set-up"])
        print(
            f"ISTA kernel, {m} x {p}, {terms / p:.0%} of the terms: {2e-9 * rate:,.0f} GFLOP/s, "
            f"{rate / peak:.0%} of the {2e-9 * peak:,.0f} of a large matrix product"
        )


def main(parts):
    warnings.simplefilter("ignore")
    if "steps" in parts:
        fixed_steps(80, 120, 10_000)
        fixed_steps(250, 500, 2_000, rounds=3)
        fixed_steps(131, 333, 3_001, rounds=3)
        fixed_steps(80, 120, 10_000, lam=1e-4, density=1, rounds=3)
        fixed_steps(250, 500, 1_000, lam=1e-4, density=1, rounds=3)
        fixed_steps(250, 500, 1)
        fixed_steps(80, 120, 100_000, rounds=2)
        if TORCH_DEVICE == "cuda":
            fixed_steps(250, 500, 100_000, rounds=3)
    if "gap" in parts:
        to_a_gap(80, 120, 5_000, 0.03, 1e-6)
        to_a_gap(250, 500, 1_000, 0.03, 1e-6)
        to_a_gap(250, 500, 300, 0.003, 1e-8)
    if "peak" in parts:
        share_of_peak()


if __name__ == "__main__":
    main(sys.argv[1:] or ["steps", "gap", "peak"])
