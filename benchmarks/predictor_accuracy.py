"""The LASSO predictor's misses on public tables: python -m benchmarks.predictor_accuracy [DRAWS]

Each draw takes 200 rows as the user's table. A method's miss is its distance from the error, on the remaining
rows, of the classifier that it recommends: trained on those 200 rows, or on them and 600 more.
The column "best λ" compares ours with the least error that any lam gives instead.
"""

import sys
import zlib
from dataclasses import dataclass

import numpy as np
from scipy.optimize import curve_fit

from benchmarks.timing import data_folder
from shrinklab import api
from shrinklab.models.common.tables import folds, subsample
from shrinklab.opencl import Device, discover
from shrinklab.theory.fitting import LassoFitter
from shrinklab.theory.scores import decide

PILOT, LARGER = 200, 800
LAMS = np.geomspace(0.5, 250, 28)
CHOSEN_ON = ("MNIST 4 against 9", "books", "spambase")
HELD_APART = ("MNIST odd against even", "madelon", "PCMAC", "a1a")
_MNIST = ("mnist/t10k-images-idx3-ubyte.gz", "mnist/t10k-labels-idx1-ubyte.gz")
_SOURCES = {
    "MNIST 4 against 9": _MNIST,
    "MNIST odd against even": _MNIST,
    "books": ("amazon/books_400.mat::fts", "amazon/books_400.mat::labels"),
    "madelon": ("classification/madelon.mat::X", "classification/madelon.mat::Y"),
    "PCMAC": ("classification/PCMAC.mat::X", "classification/PCMAC.mat::Y"),
}


def load(name):
    folder = data_folder()
    if name == "a1a":
        from sklearn.datasets import load_svmlight_file

        features, labels = load_svmlight_file(folder / "libsvm/a1a")
        features = features.toarray()
    elif name == "spambase":
        table = np.loadtxt(folder / "uci/spambase.data", delimiter=",")
        features, labels = table[:, :-1], table[:, -1]
    else:
        features, labels = (api.load(f"{folder}/{source}").dense() for source in _SOURCES[name])
        labels = labels.ravel()
    if name == "MNIST 4 against 9":
        features, labels = features[np.isin(labels, (4, 9))], labels[np.isin(labels, (4, 9))]
    if name == "MNIST odd against even":
        labels = labels % 2
    return features, np.unique(labels, return_inverse=True)[1]


def errors(device, features, codes, splits):
    """splits x LAMS."""
    found = np.empty((len(splits), len(LAMS)))
    for fitted in LassoFitter(device, True, True)(features, codes, [rows for rows, _ in splits], LAMS):
        if fitted:
            held = splits[fitted[0]][1]
            found[fitted[0]] = (decide(fitted[1].scores(features, held)) != codes[held, None]).mean(axis=0)
    return found


@dataclass
class Draw:
    pilot: np.ndarray
    truths: np.ndarray
    """At the two sizes, for each of LAMS."""
    sizes: list[int]
    curves: list[np.ndarray]
    """Subsample errors at those sizes; the last is 10-fold cross-validation."""

    def truth(self, size, lam):
        return np.interp(np.log(lam), np.log(LAMS), self.truths[int(size == LARGER)])


def draw(device, name, features, codes, number):
    rng = np.random.default_rng([zlib.crc32(name.encode()), number])
    order = rng.permutation(len(codes))
    truths = errors(
        device, features, codes, [(np.sort(order[:n]), order[n:][:3000]) for n in (PILOT, LARGER)]
    )
    pilot, rows = order[:PILOT], np.arange(PILOT)
    features, codes = features[pilot], codes[pilot]
    sizes = [25, 50, 100, 180]
    plans = [
        [subsample(rows, np.bincount(codes) * n // PILOT, rng, codes) for _ in range(10)] for n in sizes[:-1]
    ]
    plans.append([(np.delete(rows, held), held) for held in folds(rows, 10, rng, codes)])
    return Draw(pilot, truths, sizes, [errors(device, features, codes, plan).mean(axis=0) for plan in plans])


def power_laws(sizes, measured):
    """The error at LARGER rows by a n^-b, and by a n^-b + c."""
    plain = np.exp(np.polyval(np.polyfit(np.log(sizes), np.log(measured), 1), np.log(LARGER)))

    def law(n, a, b, c):
        return a * (n / 100) ** -b + c

    fitted = curve_fit(
        law, np.array(sizes), measured, (0.1, 0.5, 0.05), bounds=(0, (1, 1, 0.5)), max_nfev=5000
    )
    return plain, law(LARGER, *fitted[0])


def judge(features, codes, drawn):
    """One draw's row of the table."""
    run = api.run("lasso-predictor", {"features": features[drawn.pilot], "labels": codes[drawn.pilot]})
    place = list(run.arrays["learning_sizes"]).index(LARGER)
    now = [run.metrics[key] for key in ("predicted_error", "error_low", "error_high", "lam")]
    later = [run.arrays[f"learning_{key}"][place] for key in ("errors", "low", "high", "lams")]
    (predicted, low, high, lams), sizes = np.transpose([now, later]), (PILOT, LARGER)
    truths = np.array([drawn.truth(size, lam) for size, lam in zip(sizes, lams, strict=True)])
    lam = LAMS[drawn.curves[-1].argmin()]
    crossed = drawn.curves[-1].min() - drawn.truth(PILOT, lam)
    laws = np.array(power_laws(drawn.sizes, [curve.min() for curve in drawn.curves])) - drawn.truth(
        LARGER, 2 * lam
    )
    misses = predicted - truths
    hit = np.mean((low <= truths) & (truths <= high))
    return [
        misses[0],
        crossed,
        misses[1],
        *laws,
        predicted[1] - drawn.truths[1].min(),
        hit,
        np.mean(high - low),
    ]


def print_row(name, results):
    misses, (hit, width) = np.abs(results)[:, :6].mean(axis=0), np.mean(results, axis=0)[6:]
    cells = " | ".join(f"{miss:.3f}" for miss in misses)
    print(f"| {name} | {cells} | {hit:.0%} | {width:.3f} |", flush=True)


def noise(draws):
    features, _ = load("spambase")
    rng, lowest = np.random.default_rng(0), []
    for _ in range(draws):
        inputs = {"features": rng.choice(features, PILOT, replace=False), "labels": np.arange(PILOT) % 2}
        lowest.append(api.run("lasso-predictor", inputs).arrays["learning_errors"].min())
    print(
        f"\nNoise labels: {np.mean(np.array(lowest) > 0.48):.0%} of {draws} tables get 48% or more "
        f"at every size; the lowest error promised is {min(lowest):.1%}."
    )


def main(draws):
    device = Device(discover()[0])
    print(
        "| Table | Miss at 200 | Cross-validation | Miss at 800 | a n^-b | a n^-b + c | "
        "Miss at 800, best λ | In range | Width |\n" + "|---" * 9 + "|"
    )
    for title, names in (("**Chosen on these**", CHOSEN_ON), ("**Held apart**", HELD_APART)):
        together = []
        for name in names:
            features, codes = load(name)
            results = [
                judge(features, codes, draw(device, name, features, codes, each)) for each in range(draws)
            ]
            print_row(name, results)
            together += results
        print_row(title, together)
    noise(2 * draws)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
