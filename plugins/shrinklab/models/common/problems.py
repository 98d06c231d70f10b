"""Recovery problems: drawing one from a seed, measuring signals, and checking that data fit together."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from shrinklab import sdk

Array = NDArray[np.floating[Any]]
DictionaryKind = Literal["identity", "orthogonal", "dct", "overcomplete"]

GIVEN_DATA = ("signals", "measurements")
_STREAMS = ("matrix", "dictionary", "codes", "noise")


def dictionary_param(default: DictionaryKind) -> Any:
    """The field `sparse_in`, for a model that wants another default."""
    return sdk.param(
        default,
        "Sparse in",
        "The dictionary in which the drawn signals are sparse: the identity, a random orthogonal one, "
        "cosines, or twice as many random atoms as samples.",
        without=GIVEN_DATA,
    )


def count_param(default: int) -> Any:
    """The field `n`, for a model that wants another default."""
    return sdk.param(default, "Signals (n)", "How many signals to draw.", ge=1, without=GIVEN_DATA)


class ProblemParams(sdk.Params):
    """What is drawn when data are not given. The defaults are those of Schnoor's thesis."""

    m: int | None = sdk.param(
        None,
        "Measurements (m)",
        "Rows of the drawn Gaussian matrix. By default two thirds of the length of a drawn signal, "
        "and half that of a given one.",
        ge=1,
        without=("matrix", "measurements"),
    )
    p: int = sdk.param(120, "Length (p)", "Samples in a drawn signal.", ge=1, without=(*GIVEN_DATA, "matrix"))
    n: int = count_param(10_000)
    sparsity: int = sdk.param(
        10, "Non-zeros", "Standard normal coefficients in each drawn signal.", ge=1, without=GIVEN_DATA
    )
    sparse_in: DictionaryKind = dictionary_param("orthogonal")
    snr_db: float | None = sdk.param(
        None,
        "Noise level (SNR)",
        "Gaussian noise is added to the measurements, this far below their mean power.",
        unit="dB",
        unset="no noise",
        ge=-100,
        le=300,
        without=("measurements",),
    )


@dataclass(frozen=True, eq=False)
class Problem:
    """`measurements` (n x m) = `signals` (n x p) times the transposed `matrix` (m x p), plus noise."""

    matrix: Array
    measurements: Array
    signals: Array | None
    dictionary: Array | None = None
    """For drawn signals: the atoms, as columns, in which they are sparse. None is the identity."""
    notes: tuple[str, ...] = ()


def stream(seed: int, purpose: str, part: int = 0) -> np.random.Generator:
    """Independent draws for each purpose, so that changing `n`, say, leaves the matrix as it was.

    `part` tells sets of signals apart, such as training and test.
    """
    return np.random.default_rng([seed, _STREAMS.index(purpose), part])


def gaussian_matrix(m: int, p: int, seed: int) -> NDArray[np.float64]:
    """An m x p matrix of independent Gaussian entries, scaled to spectral norm 1."""
    from shrinklab.solvers.norms import spectral_norm

    sdk.require_memory(24 * m * p, f"A {m:,} x {p:,} measurement matrix")
    matrix = stream(seed, "matrix").standard_normal((m, p))
    matrix /= spectral_norm(matrix)
    return matrix


def draw_dictionary(kind: DictionaryKind, p: int, seed: int) -> NDArray[np.float64] | None:
    """Atoms of norm 1 as columns, or None for the identity."""
    if kind == "identity":
        return None
    sdk.require_memory(32 * p * p, f"A dictionary for signals of length {p:,}")
    if kind == "dct":
        from shrinklab.solvers.bases import Basis

        return Basis("dct", (p,)).atoms()
    rng = stream(seed, "dictionary")
    if kind == "overcomplete":
        atoms = rng.standard_normal((p, 2 * p))
        return np.asarray(atoms / np.linalg.norm(atoms, axis=0))
    rotation, triangle = np.linalg.qr(rng.standard_normal((p, p)))
    return np.asarray(rotation * np.sign(np.diag(triangle)))


def draw_signals(
    n: int, p: int, sparsity: int, dictionary: Array | None, seed: int, part: int = 0
) -> NDArray[np.float64]:
    """n x p signals, each a sum of `sparsity` random atoms with standard normal weights."""
    atoms = p if dictionary is None else dictionary.shape[1]
    if sparsity > atoms:
        raise sdk.InputError(
            f"A signal cannot have {sparsity:,} non-zeros among {atoms:,} coefficients. "
            "Lower sparsity or raise p.",
            "sparsity",
        )
    sdk.require_memory(24 * n * atoms, f"Drawing {n:,} signals of length {p:,}")
    rng = stream(seed, "codes", part)
    codes = np.zeros((n, atoms))
    codes[:, :sparsity] = rng.standard_normal((n, sparsity))
    rng.permuted(codes, axis=1, out=codes)
    return codes if dictionary is None else np.asarray(codes @ dictionary.T)


def add_noise(clean: Array, snr_db: float | None, seed: int, part: int = 0) -> Array:
    """`clean` plus white Gaussian noise whose power lies `snr_db` below the mean power of `clean`."""
    if snr_db is None:
        return clean
    deviation = np.sqrt(np.mean(np.square(clean, dtype=np.float64))) * 10 ** (-snr_db / 20)
    return np.asarray(clean + deviation * stream(seed, "noise", part).standard_normal(clean.shape))


def measure(signals: Array, matrix: Array, snr_db: float | None, seed: int, part: int = 0) -> Array:
    sdk.require_memory(24 * len(signals) * len(matrix), f"Measuring {len(signals):,} signals")
    return add_noise(signals @ matrix.T, snr_db, seed, part)


def floats(data: sdk.Dataset) -> Array:
    """The values without a copy if they are float32, and as float64 otherwise."""
    return data.dense(np.float32 if data.values.dtype == np.float32 else np.float64)


def check_shapes(
    matrix: sdk.Dataset | None,
    measurements: sdk.Dataset | None,
    signals: sdk.Dataset | None,
    prefix: str = "",
) -> None:
    """Raise InputError unless those given fit together. `prefix` ("test_") starts the roles' names."""
    if matrix is not None:
        shape = f"{matrix.name} is {matrix.n:,} x {matrix.p:,}"
        for data, role, length in ((measurements, "measurements", matrix.n), (signals, "signals", matrix.p)):
            if data is not None and data.p != length:
                cure = (
                    f"If the {role} are columns, transpose them."
                    if data.n == length
                    else "The matrix needs one row for each measurement and one column for each sample."
                )
                raise sdk.InputError(
                    f"{shape}, so each row of {role} must have {length:,} values, "
                    f"but {data.name} is {data.n:,} x {data.p:,}. {cure}",
                    prefix + role,
                )
    if measurements is not None and signals is not None and measurements.n != signals.n:
        raise sdk.InputError(
            f"{measurements.name} has {measurements.n:,} rows but {signals.name} has {signals.n:,}. "
            "Each signal needs one row of measurements.",
            prefix + "signals",
        )


def measurement_count(params: ProblemParams, p: int, drawn: bool) -> int:
    return params.m or max(1, round(2 * p / 3) if drawn else p // 2)


def _unrelated(matrix: Array, measurements: Array, signals: Array) -> bool:
    expected = np.einsum("np,mp->nm", signals, matrix, dtype=np.float64)
    return bool(np.abs(measurements - expected).sum() > 0.8 * np.abs(measurements).sum())


def pose(job: sdk.Job[ProblemParams]) -> Problem:
    """The problem from the inputs `matrix`, `measurements` and `signals`, drawing what is missing."""
    params = job.params
    given, measured, truth = (job.inputs.get(role) for role in ("matrix", "measurements", "signals"))
    if measured is not None and given is None:
        raise sdk.InputError(f"Add the matrix with which {measured.name} was measured.", "matrix")
    check_shapes(given, measured, truth)
    notes = []
    if given is not None:
        matrix = floats(given)
        if not matrix.any():
            raise sdk.InputError(f"{given.name} holds only zeros, so it measures nothing.", "matrix")
        if params.m not in (None, given.n):
            notes.append(f"m is ignored: {given.name} makes {given.n:,} measurements.")
    else:
        p = params.p if truth is None else truth.p
        matrix = gaussian_matrix(measurement_count(params, p, truth is None), p, params.seed)
        notes.append(f"The signals are measured with a Gaussian {len(matrix):,} x {p:,} matrix of norm 1.")
    signals = None if truth is None else floats(truth)
    if measured is not None:
        if params.snr_db is not None:
            notes.append(f"snr_db is ignored: no noise is added to {measured.name}.")
        measurements = floats(measured)
        if signals is not None and _unrelated(matrix, measurements[:16], signals[:16]):
            notes.append(
                f"{measured.name} does not look like the true signals times the matrix: they differ by about "
                "as much as their own size. Check that the three belong together, in order and in units."
            )
        return Problem(matrix, measurements, signals, None, tuple(notes))
    dictionary = None
    if signals is None:
        dictionary = draw_dictionary(params.sparse_in, matrix.shape[1], params.seed)
        signals = draw_signals(params.n, matrix.shape[1], params.sparsity, dictionary, params.seed)
    measurements = measure(signals, matrix, params.snr_db, params.seed)
    return Problem(matrix, measurements, signals, dictionary, tuple(notes))
