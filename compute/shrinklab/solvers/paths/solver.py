"""The path solver: chooses a form for the table, packs subsets into batches, and assembles their paths."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from shrinklab.opencl import Buffer, Device
from shrinklab.solvers.paths.gram import Grams
from shrinklab.solvers.paths.launch import HEADER, Launcher, Solutions, narrowed, real_type
from shrinklab.solvers.paths.problem import Floats, Form, Lasso, Path, Subset
from shrinklab.solvers.paths.standardised import Standardised
from shrinklab.solvers.settings import relay

Report = tuple[float, dict[int, Path]]

_BATCH_BYTES = 32e6
_LARGEST_GRAM = 1024
_MOSTLY_ZERO = 0.03


class PathSolver:
    """Solves `lasso` on subsets of the rows of `features`: n x p, dense or CSR, with NaN where missing."""

    def __init__(self, device: Device, features: Any, lasso: Lasso, form: Form | None = None) -> None:
        self.features, self.lasso = features, lasso
        self._device, self._form = device, form
        self._grams = Grams(features, lasso)
        self._tables: dict[Form, tuple[Buffer | None, ...]] = {"gram": (None, None, None)}

    def solve(self, subsets: Sequence[Subset], lams: ArrayLike, tol: float | None = None) -> Iterator[Report]:
        """Yields, about every 50 ms, the share done and the paths just finished, by their subset's place.

        The lams may come in any order, which the paths keep. `tol` replaces the usual tolerance.
        """
        lams = np.asarray(lams, np.float64)
        lasso = self.lasso if tol is None else replace(self.lasso, tol=tol)
        order = np.argsort(-lams, kind="stable")
        n, p = self.features.shape
        longest = max(_size(subset) for subset in subsets)
        form = self._form or self._choose_form(longest)
        stride = p if form == "gram" else -(-longest // 8) * 8
        table = self._table(form)
        entries = {"gram": 0, "dense": stride * p, "sparse": table[0].size if table[0] else 0}[form]
        width = HEADER + 2 * p + ((3 + p) * p if form == "gram" else 2 * stride)
        done, total = 0, len(subsets) * len(lams)

        def report(_: None) -> Report:
            return done / total, {}

        with self._device.scope():
            launcher = Launcher(self._device, lasso, form, table, (n, p), stride, entries, len(subsets))
            size = min(len(subsets), max(launcher.slots, int(_BATCH_BYTES / (8 * width))))
            inputs = self._device.empty((size, width), real_type(self._device))
            chosen = self._device.empty((size, stride), np.int32)
            row = np.empty(width)
            for first in range(0, len(subsets), size):
                batch, centres = subsets[first : first + size], []
                for place, subset in enumerate(batch):
                    centres.append((yield from relay(self._pack(subset, form, row, subsets), report)))
                    inputs.write(narrowed(row, self._device), place * width)
                    if form != "gram":
                        chosen.write(subset.training()[0], place * stride)
                pieces: dict[int, list[Solutions]] = defaultdict(list)
                for posted in launcher.run(inputs, chosen, len(batch), lams[order]):
                    yield done / total, {}
                    for piece in posted:
                        pieces[piece.fit].append(piece)
                        done += len(piece.gaps)
                        if sum(len(each.gaps) for each in pieces[piece.fit]) < len(lams):
                            continue
                        path = self._assemble(pieces.pop(piece.fit), lams, order, centres[piece.fit])
                        if not self._device.info.float64:
                            problem = Standardised(self.features, lasso, batch[piece.fit])
                            path = yield from relay(problem.finish(path), report)
                        yield done / total, {first + piece.fit: path}

    def paths(self, subsets: Sequence[Subset], lams: ArrayLike) -> list[Path]:
        """All the paths at once, for work too short to need progress."""
        found = {place: path for _, paths in self.solve(subsets, lams) for place, path in paths.items()}
        return [found[place] for place in range(len(subsets))]

    @cached_property
    def _complete(self) -> bool:
        return not np.isnan(self.features.sum(dtype=np.float64))

    def _choose_form(self, rows: int) -> Form:
        p, density = self.features.shape[1], _density(self.features)
        tall = p <= min(rows, _LARGEST_GRAM) and density > _MOSTLY_ZERO
        if tall and self._device.info.float64 and self._complete:
            return "gram"
        return "sparse" if density < 0.2 or not isinstance(self.features, np.ndarray) else "dense"

    def _table(self, form: Form) -> tuple[Buffer | None, ...]:
        if form not in self._tables:
            device, real = self._device, real_type(self._device)
            if form == "dense":
                self._tables[form] = (device.upload(narrowed(self.features.T, device), real), None, None)
            else:
                columns = sparse.csc_array(self.features, dtype=np.float64)
                columns.sum_duplicates()
                indices = (device.upload(each, np.int32) for each in (columns.indices, columns.indptr))
                self._tables[form] = (device.upload(narrowed(columns.data, device), real), *indices)
        return self._tables[form]

    def _pack(
        self, subset: Subset, form: Form, row: Floats, others: Sequence[Subset]
    ) -> Generator[None, None, float]:
        """Fill the fit's row of the kernel's inputs; returns the centre of its target."""
        p = self.features.shape[1]
        rows, weights = subset.training()
        target, centre = subset.centred_target(rows, weights, self.lasso.intercept)
        start = subset.start
        row[:HEADER] = len(rows), subset.lam_factor, start.lams[-1] if start else np.inf, target @ target
        penalty, coefficients = row[HEADER : HEADER + 2 * p].reshape(2, p)
        penalty[:] = 1 if subset.penalty is None else subset.penalty
        coefficients[:] = 0
        if start:
            coefficients[start.columns] = start.values[-1]
        rest = row[HEADER + 2 * p :]
        if form == "gram":
            yield from self._grams.fill(rest.reshape(3 + p, p), subset, target, others)
        else:
            rest[:] = 0
            rest.reshape(2, -1)[:, : len(rows)] = target, np.sqrt(weights)
        yield
        return centre

    def _assemble(self, pieces: list[Solutions], lams: Floats, order: Any, centre: float) -> Path:
        counts, gaps, entries, values, means = (
            np.concatenate([getattr(piece, name) for piece in pieces])
            for name in ("counts", "gaps", "columns", "values", "means")
        )
        p, entries = self.features.shape[1], entries.astype(np.intp)
        columns = np.flatnonzero(np.bincount(entries, minlength=p) > 0)
        places = np.empty(p, np.intp)
        places[columns] = np.arange(len(columns))
        places = places[entries]
        table, centres = np.zeros((len(lams), len(columns))), np.empty(len(columns))
        table.ravel()[np.repeat(order * len(columns), counts) + places] = values
        centres[places] = means
        gaps = gaps[np.argsort(order)]
        if not self._device.info.float64:
            table, centres = (np.where(np.isfinite(each), each, 0) for each in (table, centres))
        intercepts = centre - table @ centres if self.lasso.intercept else np.zeros(len(lams))
        return Path(lams, columns, table, centres, intercepts, centre, gaps, gaps <= self.lasso.tol)


def compacted(features: Any) -> Any:
    """A dense table that is mostly zeros as CSR, which every pass over it repays; any other as it is."""
    if isinstance(features, np.ndarray) and _density(features) <= _MOSTLY_ZERO:
        return sparse.csr_array(features, dtype=np.float64)
    return features


def warm_up(device: Device) -> None:
    """Build the kernel in each form. Some drivers finish a build only at the first launch."""
    forms: tuple[Form, ...] = ("gram", "dense", "sparse")
    for form in forms[not device.info.float64 :]:
        PathSolver(device, np.eye(2), Lasso(), form).paths([Subset(np.arange(2.0))], [0.1])


def _density(features: Any) -> float:
    """The share of entries that are not zero, from a sample if the table is dense."""
    n, p = features.shape
    if not isinstance(features, np.ndarray):
        return float(features.nnz / (n * p))
    return float(np.mean(features[:: max(1, n // 64), :: max(1, p // 512)] != 0))


def _size(subset: Subset) -> int:
    if subset.rows is not None:
        return len(subset.rows)
    return len(subset.target) - (0 if subset.held is None else len(subset.held))
