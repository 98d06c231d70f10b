"""What a trained network does on the test signals: figures, plots and a verdict."""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from shrinklab import sdk
from shrinklab.models.common import quality
from shrinklab.models.common.lista import guarantees, plots, rivals, storage
from shrinklab.models.common.lista.data import Data
from shrinklab.models.common.lista.declarations import ListaParams
from shrinklab.solvers.settings import relay
from shrinklab.unfolded.architectures import Design
from shrinklab.unfolded.bounds import row_norms
from shrinklab.unfolded.decoding import Decoder
from shrinklab.unfolded.linear import predict
from shrinklab.unfolded.network import Array, Examples
from shrinklab.unfolded.training import squared_errors
from shrinklab.unfolded.waiting import Work, aside

T = TypeVar("T")
Stage = Generator[sdk.Update, None, T]

_MOST_TRAINING = 50_000
_MOST_DEPTHS = 24


def busy(work: Work[T], fraction: float, text: str) -> Stage[T]:
    return relay(work, lambda _: sdk.Progress(fraction, text))


class Findings:
    """`linear` is the best linear decoder."""

    def __init__(self, job: sdk.Job[ListaParams], data: Data, design: Design, linear: Array) -> None:
        self._job, self._data, self._design, self._linear = job, data, design, linear
        self._decoder = Decoder(job.device, storage.deployed(design, None))
        self._set_aside = False

    def report(self, rival: Array | None) -> Iterator[sdk.Update]:
        """Unless the network beats the linear decoder `rival`, the best linear decoder takes its place."""
        job, data, best_linear = self._job, self._data, self._linear
        if rival is not None and not (yield from self._testing(self._beats(rival))):
            self._set_aside = True
            self._decoder = Decoder(job.device, storage.deployed(self._design, best_linear))
            yield sdk.Checkpoint({"linear_only": best_linear})
            yield sdk.Note(
                "On the validation signals the layers did not clearly improve on the linear decoder, so the "
                "result is that decoder alone."
            )
        recovered = yield from self._testing(self._decoder.run(data.test.measurements))
        yield sdk.Checkpoint({"reconstruction": recovered})
        source = job.inputs.get("test_signals")
        score = yield from self._testing(aside(quality.assess, recovered, data.test.targets, source))
        by_linear = yield from self._testing(aside(predict, best_linear, data.test.measurements))
        linear = yield from self._testing(aside(quality.assess, by_linear, data.test.targets, source))
        yield sdk.Metrics({**score.metrics(), "linear_nmse_db": linear.nmse_db})
        lead = _against(linear.nmse_db - score.nmse_db)
        verdict = f"{score.verdict()} The network is {lead} the best linear decoder"
        yield sdk.Verdict(f"{verdict}.")
        yield from self._stitch()

        seen = data.training.spread(_MOST_TRAINING)
        outputs = yield from self._testing(self._decoder.run(seen.measurements))
        found = yield from self._testing(
            aside(
                guarantees.assess, self._design, data, job.params, (seen, outputs), recovered, self._set_aside
            )
        )
        yield sdk.Metrics(found.metrics())
        yield from map(sdk.Note, found.sentences())
        atoms = yield from self._testing(aside(self._design.atoms))
        if data.drawn:
            yield sdk.Metrics({"atoms_found": _atoms_found(atoms, data.dictionary)})
        if not job.params.diagnostics or job.preview:
            return

        errors = yield from self._testing(aside(squared_errors, recovered, data.test.targets))
        yield from plots.extremes(recovered, data.test.targets, errors, data.shape)
        few = rivals.compared_signals(data)
        if against := (yield from self._compare(few)):
            yield sdk.Verdict(f"{verdict}, {against}")
        expansion = self._design.trainable.expansion
        orthogonal = expansion is not None and expansion.constraint != "none"
        some = data.training.spread(500).targets
        yield from (yield from self._testing(aside(plots.dictionary, atoms, some, data.shape, orthogonal)))
        robustness = yield from self._testing(self._robustness(few))
        yield sdk.Metrics({"robustness": robustness})
        yield from guarantees.plots(found, robustness)

    def _testing(self, work: Work[T]) -> Stage[T]:
        return busy(work, 0.96, "Testing")

    def _beats(self, linear: Array) -> Work[bool]:
        """On the validation examples, by more than chance."""
        held = self._data.validation
        ours = squared_errors((yield from self._decoder.run(held.measurements)), held.targets)
        theirs = squared_errors(predict(linear, held.measurements), held.targets)
        gains = theirs - ours
        if len(held) == 1:
            return bool(gains[0] > 0.9 * theirs[0])
        # A few large signals can swamp the spread, so a fourfold gain counts in any case.
        doubt = (1 + 6 / len(held)) * gains.std(ddof=1) / math.sqrt(len(held))
        return bool(gains.mean() > min(doubt, 0.75 * theirs.mean()))

    def _stitch(self) -> Iterator[sdk.Update]:
        if self._data.whole is None:
            return
        pieces, source = self._data.whole
        assert source.cut is not None
        recovered = yield from self._testing(self._decoder.run(pieces.measurements))
        yield sdk.Checkpoint({"stitched": (yield from self._testing(aside(source.cut.stitch, recovered)))})
        seen = pieces is not self._data.test
        caption = "The network trained on the first part of this. The figures come from the end alone." * seen
        for plot in (
            yield from self._testing(aside(quality.comparison, recovered, pieces.targets, source, "Stitched"))
        ):
            yield replace(plot, caption=caption)

    def _compare(self, few: Examples) -> Stage[str]:
        """Yields the plots of the layers and the rivals; returns the end of the verdict."""
        net, matrix = self._design.trainable.network, self._data.matrix
        depth = len(net.layers)
        depths = np.unique(np.linspace(1, depth, _MOST_DEPTHS).round().astype(int))
        errors, non_zeros, active = (
            np.empty(len(depths)),
            np.empty(len(depths)),
            np.empty(len(few), np.float32),
        )
        first_narrow = next((index + 1 for index, layer in enumerate(net.layers) if layer.pooled), 1)
        for index, count in enumerate(depths):
            outputs = yield from self._testing(self._decoder.run(few.measurements, int(count), active))
            errors[index] = squared_errors(outputs, few.targets).sum() if count >= first_narrow else math.nan
            non_zeros[index] = active.mean()
        reference = quality.assess(predict(self._linear, few.measurements), few.targets)
        table = {"Network": errors[-1], "Best linear decoder": reference.error}
        found, text = None, ""
        if matrix is not None and not self._job.stop_requested():
            comparing = rivals.compare(self._job.device, self._data, matrix, few, depth)
            found = yield from busy(comparing, 0.98, "Comparing with ISTA")
            for name, sums in found.by_step.items():
                table[f"{name}, {depth} steps"] = float(np.interp(depth, found.steps, sums))
            table |= {f"LASSO in {name}": error for name, error in found.lasso.items()}
            gain = quality.decibels(found.lasso[found.basis], errors[-1])
            worth = {name: found.steps_to_reach(name, errors[-1]) for name in found.by_step}
            ista = quality.decibels(table[f"ISTA, {depth} steps"], reference.energy)
            counts = {f"{name.lower()}_steps": count for name, count in worth.items() if count}
            yield sdk.Metrics({"ista_nmse_db": ista, "gain_over_bases_db": gain, **counts})
            texts = [f"{count or f'over {found.steps[-1]}'} {name} steps" for name, count in worth.items()]
            text = (
                f"and {_against(gain)} the LASSO in {found.basis}. One pass is worth {' and '.join(texts)}."
            )
        yield plots.by_layer(depths, errors, reference.error, found, reference.energy)
        yield plots.ranking(table, reference, len(few))
        if len(net.blocks) > 1 or self._design.trainable.expansion is None:
            yield plots.sharing(self._design)
        yield from plots.scalars(net, non_zeros, depths)
        return text

    def _robustness(self, few: Examples) -> Work[float]:
        """The largest |change of output| / |change of input| under random changes of 1% in the input."""
        rng = np.random.default_rng([self._job.params.seed, 13])
        y = np.repeat(few.measurements, 4, axis=0)
        change = rng.standard_normal(y.shape) * 0.01 * (np.std(y) or 1.0)
        before = yield from self._decoder.run(y)
        after = yield from self._decoder.run(y + change)
        return float(np.max(row_norms(after - before) / row_norms(change)))


def _against(gain_db: float) -> str:
    if abs(gain_db) < 0.05:
        return "level with"
    return f"{abs(gain_db):.1f} dB {'ahead of' if gain_db > 0 else 'behind'}"


def _atoms_found(atoms: Array, truth: Array | None) -> int:
    cosines = np.abs(atoms if truth is None else atoms @ truth) / np.maximum(row_norms(atoms), 1e-30)[:, None]
    return int(np.sum(cosines.max(axis=0) > 0.99))
