"""Training and applying a network, beside PyTorch from the same weights. Both use a GPU if there is one.

    python -m benchmarks.training [thesis] [mnist] [--eager]

"Whole run" is all of `api.run`, which also splits the data, fits the linear decoder, validates each epoch
and tests, against PyTorch's bare loop. "Epoch" leaves out what a run of no epochs takes. `--eager` leaves
out torch.compile, whose minute or two of compiling is not counted.
"""

import sys
from functools import partial

import numpy as np

from benchmarks import torch_lista
from benchmarks.timing import data_folder, race, report
from shrinklab import api
from shrinklab.models.common import problems
from shrinklab.models.common.lista.storage import design_of
from shrinklab.models.common.quality import nmse_db
from shrinklab.unfolded.network import Examples
from shrinklab.unfolded.selection import schedule_for

BATCH = 128
ON_GPU = torch_lista.DEVICE == "cuda"


def compare(name, model, training, test, matrix, epochs, new_rows, **params):
    inputs = {"signals": training, "test_signals": test, "matrix": matrix}
    ours = partial(api.run, model, inputs, batch_size=BATCH, diagnostics=False, **params)
    start, trained = ours(epochs=0), ours(epochs=epochs)
    # A tenth of the signals validates our network, so the peer trains on nine tenths.
    seen = training[: round(0.9 * len(training))]
    rates = schedule_for(design_of(start), len(seen), rate=params.get("learning_rate")).rates
    kinds = {"PyTorch": False} | ({} if "--eager" in sys.argv else {"PyTorch compiled": True})
    examples = Examples(seen @ matrix.T, seen)
    peers = {
        kind: torch_lista.Trainer(start, examples, BATCH, rates, compiled) for kind, compiled in kinds.items()
    }
    contenders = {kind: partial(peer.train, epochs) for kind, peer in peers.items()}
    seconds = race(
        {"shrinklab": partial(ours, epochs=epochs), "idle": partial(ours, epochs=0), **contenders}, 2
    )
    idle = seconds.pop("idle")
    theirs = nmse_db(torch_lista.apply(peers["PyTorch"].model.decoder(), test @ matrix.T, len(test)), test)
    remark = f"NMSE {trained.metrics['nmse_db']:.1f} dB, PyTorch {theirs:.1f} dB"
    report(f"{name}, whole run of {epochs} epochs", seconds, remark)
    seconds["shrinklab"] -= idle
    report(f"{name}, epoch", {kind: value / epochs for kind, value in seconds.items()}, remark)

    y = np.resize(test @ matrix.T, (new_rows, len(matrix))).astype(np.float32)
    decode = torch_lista.Lista(trained).decoder()
    sizes = (new_rows,) if ON_GPU else (512, 4096)
    appliers = {f"PyTorch by {rows:,}": partial(torch_lista.apply, decode, y, rows) for rows in sizes}
    agreement = nmse_db(trained.apply(y), next(iter(appliers.values()))())
    seconds = race({"shrinklab": partial(trained.apply, y), **appliers}, 3)
    report(f"{name}, applying to {new_rows:,}", seconds, f"outputs agree to {agreement:.0f} dB")


def main():
    chosen = [word for word in sys.argv[1:] if not word.startswith("-")] or ["thesis", "mnist"]
    print(f"PyTorch on {torch_lista.DEVICE}")
    if "thesis" in chosen:
        signals = problems.draw_signals(12_000, 120, 10, problems.draw_dictionary("orthogonal", 120, 0), 0)
        matrix = problems.gaussian_matrix(80, 120, 0)
        compare("LISTA 80 x 120", "dictionary-lista", signals[:10_000], signals[10_000:], matrix, 20, 100_000)
    if "mnist" in chosen:
        images = api.load(data_folder() / "mnist/t10k-images-idx3-ubyte.gz").values.astype(np.float32)
        matrix = problems.gaussian_matrix(200, 784, 0)
        epochs = 20 if ON_GPU else 5
        compare("LISTA on MNIST", "general-lista", images[:8000], images[8000:], matrix, epochs, 20_000)


if __name__ == "__main__":
    main()
