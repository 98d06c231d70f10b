"""One plot of every kind, and awkward ones."""

import numpy as np

from shrinklab.sdk import Axis, Chart, HeatMap, Images, Mark, Series, Table

HOSTILE = ("$a_{$ <b>x</b> & 50% #1", "=1+1", "_hidden\\", "../../é\n\x01")


def gallery():
    rng = np.random.default_rng(0)
    steps, lams = np.arange(60), np.geomspace(1e-3, 10, 12)
    loss = np.exp(-steps / 5.0) * (steps < 55)
    error = 0.1 + 0.02 * np.log10(lams) ** 2
    bins = np.linspace(-3, 3, 31)
    names = ("setosa", "versicolor", "virginica")
    return [
        Chart(
            "loss",
            "Loss during training",
            (Series("Training", steps, loss), Series("Validation", steps, loss + 1e-3, "dashed")),
            Axis("Epoch"),
            Axis("Loss", log=True),
            tab="Curves",
            caption="The loss should fall, and then level off.",
            marks=(Mark("y", 0.01, "ISTA"),),
        ),
        Chart(
            "error",
            "Error against λ",
            (
                Series("Predicted", lams, error, low=error - 0.01, high=error + 0.01),
                Series("Measured", lams, error + 0.004, "points", low=error - 0.004, high=error + 0.012),
            ),
            Axis("λ", log=True),
            Axis("Error rate"),
            tab="Curves",
            marks=(Mark("x", 1, "Best"),),
            sets="lam",
        ),
        Chart(
            "scores",
            "Scores",
            tuple(Series(f"Class {c}", bins, np.exp(-((bins - c) ** 2)), "bars") for c in (-1, 1)),
            Axis("Score"),
            Axis("Density"),
            tab="Curves",
        ),
        Chart(
            "weights",
            "Weights",
            (Series("", np.arange(12), rng.normal(size=12), "stems"),),
            Axis("Gene", names=tuple(f"gene {i}_at" for i in range(12))),
            Axis("Weight"),
            tab="Curves",
        ),
        Images("atoms", "Atoms", rng.normal(size=(24, 8, 8)), signed=True, tab="Pictures"),
        Images(
            "photos", "Photos", rng.random((3, 40, 60, 3)), labels=("True", "Ours", "Linear"), tab="Pictures"
        ),
        HeatMap(
            "confusion",
            "Confusion",
            rng.dirichlet(np.ones(3), 3),
            np.arange(3),
            np.arange(3),
            Axis("Predicted", names=names),
            Axis("True", names=names),
            Axis("Share", limits=(0, 1)),
            annotate=True,
            tab="Pictures",
        ),
        HeatMap(
            "phase",
            "Phase transition",
            np.add.outer(np.arange(5.0), np.arange(4)),
            np.array([1, 2, 5, 10]),
            np.linspace(0.1, 0.9, 5),
            Axis("m"),
            Axis("Sparsity"),
            Axis("NMSE (dB)"),
            series=(Series("Theory", np.linspace(1, 10, 9), np.linspace(0.1, 0.9, 9) ** 0.5),),
            tab="Pictures",
        ),
        Table(
            "genes",
            "Genes",
            {"Gene": ["b", "A", "c"], "Weight": np.array([0.5, np.nan, -2e-7]), "Rank": np.arange(3)},
        ),
    ]


def awkward():
    x, nothing = np.arange(4.0), np.empty(0)
    named = Axis(HOSTILE[0], names=HOSTILE)
    styles = ("line", "dashed", "points", "line+points", "stems", "bars")
    odd = np.array([0, -1, np.inf, np.nan])
    return [
        Chart("none", "", ()),
        Chart("empty", "Empty", tuple(Series(s, nothing, nothing, s) for s in styles), y=Axis(log=True)),
        Chart(
            "odd",
            "Odd",
            tuple(Series(s, x, odd, s, low=odd, high=odd) for s in styles),
            Axis(log=True),
            Axis(log=True),
        ),
        Chart("single", "Single", (Series("", x[:1], x[:1]),), marks=(Mark("x", np.nan, "Lost"),)),
        Chart(HOSTILE[3], HOSTILE[0], tuple(Series(name, x, x) for name in HOSTILE), named, Axis(HOSTILE[2])),
        HeatMap("blank", "Blank", np.full((1, 1), np.nan), x[:1], x[:1], color=Axis(log=True), annotate=True),
        HeatMap("named", HOSTILE[0], np.eye(4, dtype=bool), x, x, named, named, Axis(HOSTILE[0])),
        Images("flat", "Flat", np.zeros((4, 1, 1), np.uint8), labels=HOSTILE),
        Images("no-pictures", "No pictures", np.zeros((0, 4, 4))),
        Table("no-columns", "No columns", {}),
        Table("text", HOSTILE[0], dict.fromkeys(HOSTILE, HOSTILE)),
    ]
