"""Small seeded tables, and a short way to fit them."""

import numpy as np

from shrinklab import api


def fit(features, target, *, groups=None, sample_weights=None, penalty_weights=None, **params):
    given = {"groups": groups, "sample_weights": sample_weights, "penalty_weights": penalty_weights}
    return api.run(
        "lasso-fit", {"features": features, "target": target, **given}, **{"resamples": 0, **params}
    )


def regression(seed=0, n=80, p=20, noise=0.5):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    return x, x[:, :3] @ [3, -2, 1.5] + 7 + noise * rng.normal(size=n)


def classification(seed=0, sizes=(60, 60), p=10, distance=1.5):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(labels), p)) + distance * np.eye(p)[labels], labels


def plot(run, name):
    return next(each for each in run.plots if each.id == name)


def says(run, words):
    return any(words in note for note in run.notes)
