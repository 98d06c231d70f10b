"""A cross-validated path, 50 lambdas and 10 folds, against scikit-learn, celer and skglm.

Everyone gets the same scaled table, grid and gap, an intercept, and every core. A peer's time covers the
ten folds and their held-out errors; ours also covers the path on all rows, the corrected error and the plots.
On the sparse table the peers take minutes, so each solves one fold a core and its time is scaled to ten
folds. One that passes the cap even so is stopped, and its time is then a lower bound.

    python -m benchmarks.paths [--depth 0.001] [--gap 1e-6] [wide] [tall] [sparse]
"""

import argparse
import math
import os
import statistics
import time
import warnings
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from scipy import io, sparse
from threadpoolctl import threadpool_limits

from benchmarks.timing import data_folder, race, report
from shrinklab import api

TABLES = {
    "wide": ("ALLAML", "classification/ALLAML.mat", "X", "Y"),
    "tall": ("Amazon books", "amazon/books_400.mat", "fts", "labels"),
    "sparse": ("PCMAC", "classification/PCMAC.mat", "X", "Y"),
}
CAP_SECONDS = 12


def load(kind):
    _, path, features, labels = TABLES[kind]
    variables = io.loadmat(data_folder() / path)
    x, y = variables[features].astype(np.float64), variables[labels].ravel()
    x /= np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    return sparse.csr_array(x) if kind == "sparse" else x, np.where(y == y.max(), 1.0, -1.0)


def scikit_learn(x, y, means, alphas, start, gap):
    from sklearn.linear_model import lasso_path

    centring = {"X_offset": means, "X_scale": np.ones(len(means))} if sparse.issparse(x) else {}
    # Its tolerance, like celer's, is a share of |y|^2 where ours is of half that.
    return lasso_path(x, y, alphas=alphas, coef_init=start, tol=gap / 2, max_iter=10**6, **centring)[1]


def celer(x, y, means, alphas, start, gap):
    from celer import celer_path

    centring = {"X_offset": means, "X_scale": np.ones(len(means))} if sparse.issparse(x) else {}
    settings = {"coef_init": start, "tol": gap / 2, "max_iter": 200, "prune": True}
    return celer_path(x, y, "lasso", alphas=alphas, **settings, **centring)[1]


def skglm(x, y, means, alphas, start, gap):
    from skglm import Lasso

    # It stops on the optimality conditions. This level gives a gap of about `gap` or more, in its favour.
    model = Lasso(tol=gap * alphas[0], max_iter=200, fit_intercept=sparse.issparse(x))
    if start is not None and model.fit_intercept:
        start = np.append(start, -means @ start)
    return model.path(x, y, alphas, coef_init=start)[1][: len(means)]


def fold_errors(solve, x, y, held, alphas, gap, deadline):
    """Summed squared errors on the rows `held`. With a deadline, the path goes in stretches."""
    rows, centre = x[~held], y[~held].mean()
    means = np.asarray(rows.mean(axis=0)).ravel()
    rows = sparse.csc_matrix(rows) if sparse.issparse(x) else np.asfortranarray(rows - means)
    errors, start = np.full(len(alphas), np.nan), None
    for part in np.array_split(np.arange(len(alphas)), 10 if deadline else 1):
        if deadline and time.time() > deadline:
            break
        with warnings.catch_warnings(action="ignore"):
            path = solve(rows, y[~held] - centre, means, alphas[part], start, gap)
        start = path[:, -1].copy()
        errors[part] = ((x[held] @ path - means @ path + centre - y[held, None]) ** 2).sum(axis=0)
    return errors


def peer(solve, x, y, folds, gap, alphas, count=10, cap=None):
    # scikit-learn releases the GIL; the others need processes, which stay warm between calls.
    backend = "threading" if solve is scikit_learn else "loky"
    deadline = cap and time.time() + cap
    with threadpool_limits(1):
        jobs = (
            delayed(fold_errors)(solve, x, y, folds == fold, alphas, gap, deadline) for fold in range(count)
        )
        return sum(Parallel(os.cpu_count(), backend)(jobs)) / len(y)


def compare(kind, depth, gap):
    x, y = load(kind)
    lams = np.abs(x.T @ (y - y.mean())).max() * np.geomspace(1, depth, 50)
    settings = {"task": "regression", "standardize": False, "lams": lams, "folds": 10, "tol": gap}
    ours = partial(api.run, "lasso-fit", {"features": x, "target": y}, **settings)
    run = ours()
    assert np.isfinite(run.arrays["cv_errors"]).all()
    count = min(os.cpu_count(), 10) if kind == "sparse" else 10
    peers, seconds, remarks = {}, {}, [f"peers scaled from {count} folds"] * (count < 10)
    for name, solve in {"scikit-learn": scikit_learn, "celer": celer, "skglm": skglm}.items():
        call = partial(peer, solve, x, y, run.arrays["folds"], gap)
        # Starts the worker processes, has skglm compile, and shows that the problem is the same.
        np.testing.assert_allclose(call(lams[:6] / len(y)), run.arrays["cv_errors"][:6], rtol=0.01)
        peers[name] = partial(call, lams / len(y), count, CAP_SECONDS if kind == "sparse" else None)
        start = time.perf_counter()
        errors = peers[name]()
        seconds[name] = (time.perf_counter() - start) * math.ceil(10 / count)
        if np.isnan(errors).any():
            remarks.append(f"{name} stopped at the cap")
    # Only peers that are quick, and near the fastest, are worth timing again.
    close = {
        name: peers[name]
        for name in peers
        if seconds[name] < min(2 * min(seconds.values()), 3) and count == 10
    }
    seconds |= race({"shrinklab": ours, **close}, 5 if close else 3)
    work = f"Cross-validated path, {kind} ({TABLES[kind][0]}), depth {depth:g}, gap {gap:g}"
    return report(work, seconds, "; ".join(remarks))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--depth", type=float, default=0.01, help="the smallest lambda over the largest")
    parser.add_argument(
        "--gap", type=float, default=2e-4, help="by default scikit-learn's own, which suits it"
    )
    arguments = parser.parse_args()
    ratios = [compare(kind, arguments.depth, arguments.gap) for kind in arguments.tables]
    print(f"Geometric mean: {statistics.geometric_mean(ratios):.2f}x")
