"""A predicted 30-lam error curve against simulating it: python -m benchmarks.predictor_speed

The peer draws 100 training sets, fits each with scikit-learn's warm-started path, one thread a core,
and takes every fit's test error from the known moments, so it needs no test rows.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from warnings import filterwarnings

import numpy as np
from scipy.special import ndtr
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path
from threadpoolctl import threadpool_limits

from benchmarks.timing import race, report
from shrinklab import api
from tests.theory.cases import LASSO, opposite, spike

FITS = 100


def simulate(mixture, class_sizes, intercept, lams):
    means, covariances, diagonal = mixture.means, mixture.covariances, mixture.is_diagonal
    roots = np.sqrt(covariances) if diagonal else np.linalg.cholesky(covariances).mT
    signs, n, p = np.array([-1.0, 1.0]), sum(class_sizes), means.shape[1]
    labels = np.repeat(signs, class_sizes)

    def errors(seed):
        rng, rows = np.random.default_rng(seed), []
        for mean, root, size in zip(means, roots, class_sizes, strict=True):
            normal = rng.standard_normal((size, p))
            rows.append(mean + (normal * root if diagonal else normal @ root))
        rows = np.concatenate(rows)
        centre, offset = rows.mean(axis=0) * intercept, labels.mean() * intercept
        weights = lasso_path(np.asfortranarray(rows - centre), labels - offset, alphas=lams / n, tol=1e-3)[1]
        variances = covariances @ weights**2 if diagonal else (covariances @ weights * weights).sum(axis=1)
        scores = (means - centre) @ weights + offset
        return np.divide(class_sizes, n) @ ndtr(-signs[:, None] * scores / (np.sqrt(variances) + 1e-12))

    with threadpool_limits(1), ThreadPoolExecutor(os.cpu_count()) as pool:
        return np.mean(list(pool.map(errors, range(FITS))), axis=0)


def compare(mixture, class_sizes, intercept, remark=""):
    inputs, results = {"means": mixture.means, "covariances": mixture.covariances}, {}
    params = {"class_sizes": class_sizes, "intercept": intercept, "simulations": 0, "learning_curve": False}
    lams = api.run("lasso-predictor", inputs, **params).arrays["lams"][::-1]

    def ours():
        results["ours"] = api.run("lasso-predictor", inputs, **params).arrays["predicted_errors"][::-1]

    def peer():
        results["peer"] = simulate(mixture, class_sizes, intercept, lams)

    seconds = race({"shrinklab": ours, f"{FITS} scikit-learn paths": peer}, rounds=3)
    differences = np.abs(results["ours"] - results["peer"])
    kind = "diagonal" if mixture.is_diagonal else "full"
    work = f"Error curve, {kind} covariances, p = {mixture.means.shape[1]}, n = {sum(class_sizes)}{remark}"
    report(
        work,
        seconds,
        f"curves differ by {np.median(differences):.4f} (median), {differences.max():.4f} (most)",
    )


if __name__ == "__main__":
    filterwarnings("ignore", category=ConvergenceWarning)
    for case in LASSO.values():
        compare(*case[:3])
    # Features with equal moments are solved once, which this case rules out.
    varied = opposite(spike(400, 10, 1.5), [np.linspace(0.5, 2, 400)] * 2)
    compare(varied, (100, 100), False, ", no two features alike")
