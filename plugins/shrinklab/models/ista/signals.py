"""Recovering a batch of signals that were measured with a matrix."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab import sdk
from shrinklab.models.common import quality
from shrinklab.models.common.problems import Problem, pose
from shrinklab.models.ista import choices, reporting
from shrinklab.models.ista.declarations import SUCCESS_DB, IstaParams
from shrinklab.solvers.bases import Basis
from shrinklab.solvers.exact import Exact
from shrinklab.solvers.lasso import Lasso
from shrinklab.solvers.selection import choose_lam
from shrinklab.solvers.settings import History, Status

Array = NDArray[Any]

_WATCHED = 128
_SHOWN = 8
# lam_max costs a product with the matrix on the host, so only small batches report it.
_LAM_MAX_SIGNALS = 16


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Atoms as columns, with the methods of a Basis."""

    atoms: Array

    def synthesise(self, codes: Array) -> Array:
        return np.asarray(codes @ self.atoms.T)

    def analyse(self, rows: Array) -> Array:
        """The codes of least norm."""
        return np.asarray(np.linalg.lstsq(self.atoms, rows.T)[0].T)

    @property
    def orthonormal(self) -> bool:
        p, count = self.atoms.shape
        return p == count and np.allclose(self.atoms.T @ self.atoms, np.eye(p), atol=1e-4)


def recover_signals(job: sdk.Job[IstaParams]) -> Iterator[sdk.Update]:
    params, measured = job.params, job.inputs.get("measurements")
    if measured is not None and np.isnan(measured.values.max()):
        raise sdk.InputError(
            f"{measured.name} has missing values (NaN). Fill or drop them or, for a picture with holes, "
            "choose the operator missing-pixels.",
            "measurements",
        )
    problem = pose(job)
    yield from map(sdk.Note, problem.notes)
    y, truth = problem.measurements, problem.signals
    n, p = len(y), problem.matrix.shape[1]
    source = job.inputs.get("signals")
    shape = choices.item_shape(params, source, p)
    source = replace(source or sdk.Dataset("", None), item_shape=shape)
    frame, weights = yield from _frame(job, problem, shape)
    matrix = frame.analyse(problem.matrix) if isinstance(frame, Basis) else problem.matrix @ frame.atoms
    # The device holds several forms of the matrix, and again for each fold while lambda is chosen.
    forms = 15 if params.lam is None else 6
    sdk.require_memory(8 * (n * (matrix.shape[1] + p) + forms * matrix.size), f"Recovering {n:,} signals")
    guess = choices.first_guess(job, n, p)
    settings, lasso = choices.settings_for(params, 1e-10), Lasso(job.device, matrix)
    if settings.step:
        yield from choices.check_step(settings, lasso.matrix.norm)

    lam = params.lam
    if lam is None:
        rng = np.random.default_rng(params.seed)
        lam = yield from reporting.choose(
            job, choose_lam(job.device, matrix, y, weights, params.positive, rng)
        )
        if lam is None:
            return

    # Only an orthonormal frame lets the device score codes in place of signals.
    scored = truth[:_WATCHED] if truth is not None and frame.orthonormal else None

    def plots(codes: Array, history: History | None) -> Iterator[sdk.Update]:
        shown = frame.synthesise(codes[: _SHOWN if source.cut is None else 1])
        yield from quality.comparison(
            shown, None if truth is None else truth[: len(shown)], replace(source, cut=None)
        )
        if history is not None:
            curve = None
            if scored is not None:
                energy = quality.energy(scored[: history.signals])
                curve = "NMSE", np.array([quality.decibels(error, energy) for error in history.error])
            yield from reporting.convergence(history, n, settings.tol, curve)

    def draw(status: Status) -> Iterator[sdk.Update]:
        return plots(status.latest(_SHOWN), status.history())

    start, true_codes = (None if rows is None else frame.analyse(rows) for rows in (guess, scored))
    work = lasso.solve(y, lam * weights, settings, start, min(n, _WATCHED), true_codes)
    solution = yield from reporting.follow(job, work, draw)
    codes = solution.codes
    yield from reporting.outcome(solution, settings, lam)
    if n <= _LAM_MAX_SIGNALS:
        yield sdk.Metrics({"lam_max": Exact(matrix, weights, params.positive).largest_useful_factor(y)})
    if not solution.nonzeros.any() and y.any() and solution.gaps.max() <= settings.tol:
        cure = "Lower it, or leave it unset." if params.lam else "No smaller one predicted the measurements."
        yield sdk.Note(f"Every coefficient is zero at lambda = {lam:g}. {cure}")
    if params.refit:
        yield from _refit(job, Exact(matrix, weights, params.positive), y, codes)
    yield from plots(codes, solution.history)
    yield from _results(job, problem, source, codes, frame.synthesise(codes))


def _frame(
    job: sdk.Job[IstaParams], problem: Problem, shape: tuple[int, ...]
) -> Generator[sdk.Update, None, tuple[Basis | Dictionary, Array]]:
    """What the signals are sparse in, and the penalty's weights."""
    params, p, kind = job.params, problem.matrix.shape[1], job.params.basis
    atoms = problem.dictionary if kind == "auto" else None
    if "dictionary" in job.runs:
        atoms = job.runs["dictionary"].arrays.get("dictionary")
        if atoms is None or atoms.ndim != 2:
            raise sdk.InputError("That run learned no single dictionary. Choose one that did.", "dictionary")
        if len(atoms) != p:
            raise sdk.InputError(
                f"The dictionary's atoms have {len(atoms):,} samples, but the signals have {p:,}.",
                "dictionary",
            )
    if atoms is not None:
        weights = choices.given_weights(job, atoms.shape[1])
        return Dictionary(atoms.astype(np.float64)), np.ones(atoms.shape[1]) if weights is None else weights
    if kind == "auto":
        signals = None if "matrix" in job.inputs or "signals" not in job.inputs else problem.signals
        kind = "identity" if signals is None or 2 * np.count_nonzero(signals) <= signals.size else "wavelet"
    basis = Basis(kind, shape, params.wavelet).suited_to(len(problem.matrix))
    weights = choices.given_weights(job, math.prod(basis.padded))
    taper = params.taper or choices.TAPER
    if kind != "identity":
        yield choices.describe(basis, taper if weights is None else None)
    return basis, basis.penalty_weights(taper) if weights is None else weights


def _refit(job: sdk.Job[IstaParams], exact: Exact, y: Array, codes: Array) -> Iterator[sdk.Update]:
    yield sdk.Note(choices.REFITTED)
    for row in range(len(y)):
        if job.stop_requested():
            yield sdk.Note(f"Only the first {row:,} signals were refitted.")
            return
        codes[row] = exact.refit(y[row], codes[row])
        yield sdk.Progress(row / len(y), "Refitting")


def _results(
    job: sdk.Job[IstaParams], problem: Problem, source: sdk.Dataset, codes: Array, recovered: Array
) -> Iterator[sdk.Update]:
    arrays = {"reconstruction": recovered}
    if not np.may_share_memory(codes, recovered):
        arrays["coefficients"] = codes
    posed = {"matrix": problem.matrix, "measurements": problem.measurements, "signals": problem.signals}
    arrays |= {
        role: values for role, values in posed.items() if role not in job.inputs and values is not None
    }
    if source.cut is not None:
        arrays["stitched"] = quality.stitched(recovered, source)
        yield from quality.comparison(recovered, problem.signals, source)
    yield sdk.Checkpoint(arrays)
    if problem.signals is not None:
        judged = quality.assess(recovered, problem.signals, source)
        yield sdk.Metrics(judged.metrics() | {"success_rate": judged.share_below(SUCCESS_DB)})
        yield sdk.Verdict(judged.verdict())
