"""Training, validation and test examples, from the inputs or from the seed."""

from dataclasses import dataclass, replace

import numpy as np

from shrinklab import sdk
from shrinklab.models.common import problems
from shrinklab.models.common.lista import pieces
from shrinklab.models.common.lista.declarations import ListaParams
from shrinklab.models.common.repeats import repeated_rows
from shrinklab.unfolded.network import Array, Examples

_VALIDATION_SHARE, _MOST_VALIDATION = 0.1, 2000
_FEWEST = 3


@dataclass(frozen=True, eq=False)
class Data:
    training: Examples
    validation: Examples
    test: Examples
    matrix: Array | None
    shape: tuple[int, ...]
    """Of one signal."""
    test_rows: Array | None
    """Which of the given signals are the test, if it was held out from them."""
    whole: tuple[Examples, sdk.Dataset] | None
    """All the pieces of a cut data set, the test's own if it has one."""
    drawn: bool
    dictionary: Array | None
    """The atoms, as columns, of drawn signals; None is the identity."""
    independent: bool
    """No training signal is a piece or copy of another."""
    fingerprints: Array
    """One number for each given signal that this network, or one that it continues, has learned from."""
    unseen: bool

    """No test signal is also a training signal."""
    notes: tuple[str, ...]


def prepare(job: sdk.Job[ListaParams], may_mirror: bool) -> Data:
    params, source = job.params, job.inputs.get("signals")
    matrix, given, dictionary, notes = _pose(job)
    if not given.targets.any() or not given.measurements.any():
        what = "measurements" if given.targets.any() else "signals"
        raise sdk.InputError(f"All the {what} are zero, so there is nothing to learn.", "signals")
    table = replace(source, values=given.targets) if source else sdk.Dataset("The drawn set", given.targets)
    test = _separate_test(job, matrix, given, dictionary)
    units, leaked = np.arange(table.n), 0
    if source:
        labels = repeated_rows(
            given.targets if test is None else np.concatenate([given.targets, test.targets])
        )
        leaked = int(np.isin(labels[table.n :], labels[: table.n]).sum())
        units = units if table.cut else labels[: table.n]
    if repeats := table.n - len(np.unique(units)):
        notes.append(
            f"{repeats:,} signals repeat another exactly, so each stays with its twin in every split."
        )

    rng = np.random.default_rng([params.seed, 7])
    rows, held, test_rows = _split(
        table, units, params.test_share if test is None else None, rng, source is None
    )
    training, validation = given.take(rows), given.take(held)
    test = given.take(test_rows) if test is None else test
    notes.append(
        f"{len(rows):,} signals train the network, {len(held):,} choose it and {len(test):,} test it."
    )
    earlier = job.runs["resume"].arrays.get("fingerprints", ()) if "resume" in job.runs else ()
    fingerprints = np.empty(0)
    if source:
        tested = _fingerprints(test.targets)
        leaked = leaked or int(np.isin(tested, earlier).sum())
        fingerprints = np.setdiff1d(_fingerprints(given.targets)[np.append(rows, held)], tested)
    if leaked:
        notes.append(f"{leaked:,} test signals are also training signals, so the test figures are too good.")
    shape, more = table.item_shape or (table.p,), None
    if source and matrix is not None and "measurements" not in job.inputs:
        if table.cut:
            more = pieces.shifted(table.cut, given.targets, rows)
            notes.append(f"The training part is cut afresh into {len(more):,} overlapping pieces.")
        signals = training.targets if more is None else more
        if may_mirror and (patches := pieces.mirrored(signals, shape, matrix, validation, rng)) is not None:
            more = patches
            notes.append(
                f"The signals behave like patches of a picture, so {len(more):,} mirrored ones are used."
            )
        if more is not None:
            training = Examples(problems.measure(more, matrix, params.snr_db, params.seed, 2), more)
    cuts = [(test, job.inputs.get("test_signals")), (given, table)]
    whole = next(((examples, each) for examples, each in cuts if each and each.cut), None)
    return Data(
        training, validation, test, matrix, shape, test_rows if len(test_rows) else None, whole,
        source is None, dictionary, table.cut is None and more is None and not repeats,
        np.union1d(fingerprints, earlier), not leaked, tuple(notes),
    )  # fmt: skip


def _fingerprints(signals: Array) -> Array:
    sums: Array = np.einsum("ij,j->i", signals, np.random.default_rng(0).standard_normal(signals.shape[1]))
    return sums


def _split(
    table: sdk.Dataset, units: Array, test_share: float | None, rng: np.random.Generator, drawn: bool
) -> tuple[Array, Array, Array]:
    """The rows that train, validate and test. Rows of the same unit stay together."""
    rows = np.sort(np.unique(units, return_index=True)[1])
    count, held, tested = len(rows), rows[:0], rows[:0]
    if test_share is not None:
        rows, tested = table.split(test_share, rng, rows)
    if len(rows) > _FEWEST:
        rows, held = table.split(min(_VALIDATION_SHARE, _MOST_VALIDATION / len(rows)), rng, rows)
    if len(rows) <= _FEWEST:
        cure = "Cut it into more or shorter pieces." if table.cut else "Bring more, or lower the test share."
        if table.n == 1:
            cure = "Cut a long recording into windows, or a picture into patches, when importing it."
        raise sdk.InputError(
            f"{table.name} has {count:,} distinct signal{'s' * (count > 1)}, too few to train, validate and "
            f"test a network. {'Raise n.' if drawn else cure}",
            "n" if drawn else "signals",
        )
    training, validation, test = (
        np.flatnonzero(np.isin(units, units[part])) for part in (rows, held, tested)
    )
    return training, validation, test


def _pose(job: sdk.Job[ListaParams]) -> tuple[Array | None, Examples, Array | None, list[str]]:
    """The matrix, all the examples but a separate test's, the true dictionary, and notes."""
    params = job.params
    matrix, measured, signals = (job.inputs.get(role) for role in ("matrix", "measurements", "signals"))
    if measured is None:
        problem = problems.pose(job)
        assert problem.signals is not None
        examples = Examples(problem.measurements, problem.signals)
        return np.asarray(problem.matrix, float), examples, problem.dictionary, list(problem.notes)
    if signals is None:
        raise sdk.InputError(
            f"Add the signals that the network should recover from {measured.name}.", "signals"
        )
    if signals.n == 1 and signals.p == measured.n > 1:
        signals = replace(signals, values=signals.values.T)
    problems.check_shapes(matrix, measured, signals)
    noisy = problems.add_noise(problems.floats(measured), params.snr_db, params.seed)
    notes = [] if params.snr_db is None else [f"Noise is added to {measured.name} at {params.snr_db:g} dB."]
    examples, values = Examples(noisy, problems.floats(signals)), matrix.dense() if matrix else None
    some = examples.spread(200)
    expected = some.measurements if values is None else some.targets @ values.T
    if np.linalg.norm(some.measurements - expected) > 0.7 * np.linalg.norm(some.measurements):
        notes.append(
            f"The matrix explains less than half of {measured.name}. Unless that is noise, check their order "
            "and units: ISTA and the LASSO depend on the matrix, so the comparison with them is unfair."
        )
    return values, examples, None, notes


def _separate_test(
    job: sdk.Job[ListaParams], matrix: Array | None, given: Examples, dictionary: Array | None
) -> Examples | None:
    params, p = job.params, given.targets.shape[1]
    measured, signals = job.inputs.get("test_measurements"), job.inputs.get("test_signals")
    if signals is None and measured is not None:
        raise sdk.InputError(f"Add the test signals that belong to {measured.name}.", "test_signals")
    if signals is None and "signals" in job.inputs:
        return None
    if signals is not None and p == signals.n == 1:
        signals = replace(signals, values=signals.values.T)
    for role, data, like in (
        ("signals", signals, given.targets),
        ("measurements", measured, given.measurements),
    ):
        if data is not None and data.p != like.shape[1]:
            raise sdk.InputError(
                f"Each row of the training {role} has {like.shape[1]:,} values, but {data.name} is "
                f"{data.n:,} x {data.p:,}."
                + f" If the test {role} are columns, transpose them."
                * (data.n == like.shape[1]),
                f"test_{role}",
            )
    problems.check_shapes(None, measured, signals, "test_")
    if signals is None:
        truth: Array = problems.draw_signals(params.n_test, p, params.sparsity, dictionary, params.seed, 1)
    else:
        truth = problems.floats(signals)
    if measured is not None:
        return Examples(problems.add_noise(problems.floats(measured), params.snr_db, params.seed, 1), truth)
    if matrix is None:
        raise sdk.InputError(
            "Without a matrix, the test signals need their measurements too.", "test_measurements"
        )
    return Examples(problems.measure(truth, matrix, params.snr_db, params.seed, 1), truth)
