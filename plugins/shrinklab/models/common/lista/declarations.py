"""The inputs, parameters and metrics of both models. Importing this is cheap."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

from numpy.typing import NDArray

from shrinklab import sdk
from shrinklab.models.common import quality
from shrinklab.models.common.problems import GIVEN_DATA, ProblemParams

Constraint = Literal["exact", "penalty", "none"]


def constraint_param(default: Constraint, when: Mapping[str, tuple[str, ...]] | None = None) -> Any:
    return sdk.param(
        default,
        "Orthogonality",
        "Keep each dictionary exactly orthogonal, add a penalty on |I - Φ'Φ| to the loss, or leave it free.",
        advanced=True,
        when=when,
    )


class ListaParams(ProblemParams):
    layers: int = sdk.param(10, "Layers", "How many steps of ISTA the network unrolls.", ge=1, le=500)
    epochs: int | None = sdk.param(
        None,
        "Epochs",
        "Passes over the training signals. By default the size of the problem sets them, and training ends "
        "early if it stalls.",
        ge=0,
        le=100_000,
    )
    learn_steps: bool = sdk.param(
        True, "Learn steps", "Learn each layer's step and threshold. Off, they are those of plain ISTA."
    )
    lam: float | None = sdk.param(
        None,
        "λ",
        "The weight of the l1 norm, for the data as given: fixed, or the first value if steps are learned.",
        gt=0,
        advanced=True,
    )
    step: float | None = sdk.param(
        None, "Step", "ISTA's step, fixed or the first value.", unset="1 / |A|²", gt=0, advanced=True
    )
    atoms: int | None = sdk.param(
        None,
        "Atoms",
        "The width of the codes; usually the length of a signal.",
        ge=1,
        le=65_536,
        advanced=True,
    )
    constraint: Constraint = constraint_param("exact")
    penalty: float = sdk.param(
        0.03,
        "Penalty",
        "The weight of |I - Φ'Φ| beside a loss that is 1 for an output of zeros.",
        gt=0,
        advanced=True,
        when={"constraint": ("penalty",)},
    )
    start: Literal["auto", "identity", "random"] = sdk.param(
        "auto",
        "First atoms",
        "Where training starts: auto derives atoms from the training signals.",
        advanced=True,
    )
    precondition: bool | None = sdk.param(
        None,
        "Precondition",
        "Whiten the measurements and, unless the signals are clearly sparse, let the layers correct the best "
        "linear decoder. Off, the network is exactly that of the thesis.",
        unset="if steps are learned",
        advanced=True,
    )
    loss: Literal["auto", "squared", "unsquared"] = sdk.param(
        "auto",
        "Loss",
        "Train on each signal's squared error, or on the norm of its error. auto squares it, unless a few "
        "hard signals would dominate, as in pictures.",
        advanced=True,
    )
    batch_size: int | None = sdk.param(
        None, "Batch size", "Signals in each step of Adam.", ge=1, le=65_536, advanced=True
    )
    learning_rate: float | None = sdk.param(
        None, "Learning rate", "Adam's largest rate, for atoms of norm 1.", gt=0, advanced=True
    )
    n_test: int = sdk.param(
        5_000, "Test signals", "How many further signals to draw for the test.", ge=1, advanced=True,
        without=(*GIVEN_DATA, "test_signals"),
    )  # fmt: skip
    test_share: float = sdk.param(
        0.2, "Test share", "The share of the signals held out for the test.", gt=0, le=0.9, advanced=True,
        given="signals", without=("test_signals",),
    )  # fmt: skip
    diagnostics: bool = sdk.param(
        True,
        "Diagnostics",
        "Compare with ISTA and fixed bases, and plot the layers, atoms and bounds. Sweeps are quicker "
        "without.",
        advanced=True,
    )


SIGNALS = sdk.Input(
    "signals",
    "Signals",
    "The signals to learn from, one a row. Without them, sparse signals are drawn.",
    "signals",
)
TEST_SIGNALS = sdk.Input(
    "test_signals", "Test signals", "Signals for the test alone. By default some are held out.", "signals",
    advanced=True,
)  # fmt: skip
MATRIX = sdk.Input("matrix", "Matrix", "The m x p measurement matrix. By default a Gaussian one is drawn.")


def resume_input(model: str) -> sdk.Input:
    text = "An earlier run, whose network trains on with the same matrix and the same held-out signals."
    return sdk.Input("resume", "Continue from", text, "run", advanced=True, models=(model,))


_LOSS = "The mean norm of the error on the {} signals, with outputs clipped to the largest training norm."
METRICS = (
    quality.NMSE,
    sdk.Metric(
        "linear_nmse_db", "Linear decoder", "The best linear decoder's NMSE on the same signals.", "dB"
    ),
    sdk.Metric(
        "gain_over_bases_db",
        "Gain over fixed bases",
        "How far the error lies below the LASSO's in the best fixed basis, on some of the test signals.",
        "dB",
    ),
    sdk.Metric(
        "ista_nmse_db",
        "ISTA, same steps",
        "The NMSE of as many steps of ISTA as there are layers, at its best λ, on some of the test signals.",
        "dB",
    ),
    quality.SNR,
    sdk.Metric(
        "generalization_gap",
        "Generalization gap",
        "The test loss less the training loss, in the signals' units.",
    ),
    sdk.Metric("bound", "Bound on the gap", "From the thesis, at 95%. Absent where no theorem applies."),
    sdk.Metric("architecture", "Architecture", "The network that was trained."),
    sdk.Metric(
        "atoms_found", "Atoms found", "True atoms that a learned one matches with a cosine over 0.99."
    ),
    quality.PRDN,
    sdk.Metric("train_loss", "Training loss", _LOSS.format("training")),
    sdk.Metric("test_loss", "Test loss", _LOSS.format("test")),
    sdk.Metric("certificate", "Certified loss", "With 95% confidence, the true loss is below this."),
    sdk.Metric("bound_bites_at", "Bound bites at n", "Training signals from which the bound says something."),
    sdk.Metric("ista_steps", "Worth ISTA steps", "Steps that ISTA needs to match one pass, if it ever does."),
    sdk.Metric(
        "fista_steps", "Worth FISTA steps", "Steps that FISTA needs to match one pass, if it ever does."
    ),
    sdk.Metric("robustness", "Robustness", "The largest measured change of output over change of input."),
    sdk.Metric(
        "robustness_bound", "Robustness bound", "Theorem 2.19's limit on that ratio, where it applies."
    ),
    sdk.Metric("epochs", "Epochs", "Passes over the training signals in this run."),
)

CITATIONS = (
    "Schnoor (2024). Iterative soft-thresholding from a statistical learning perspective. RWTH Aachen.",
    "Gregor and LeCun (2010). Learning fast approximations of sparse coding.",
    "Maurer and Pontil (2009). Empirical Bernstein bounds and sample variance penalization.",
)


def _apply(run: sdk.Result, rows: sdk.Dataset, open_device: Callable[[], sdk.Device]) -> sdk.Dataset:
    from shrinklab.models.common.lista.storage import apply

    return apply(run, rows, open_device)


def _exports(run: sdk.Result) -> Mapping[str, NDArray[Any]]:
    from shrinklab.models.common.lista.storage import exports

    return exports(run)


def _warm_up(device: sdk.Device) -> None:
    from shrinklab.unfolded.training import warm_up

    warm_up(device)


def lista_model(
    name: str,
    title: str,
    summary: str,
    params: type[ListaParams],
    example: sdk.Preset,
    presets: tuple[sdk.Preset, ...],
    inputs: tuple[sdk.Input, ...] = (),
    citations: tuple[str, ...] = (),
) -> sdk.Model[ListaParams]:
    """Parameters named like the fields of `unfolded.architectures.Blueprint` choose the network."""

    def compute(job: sdk.Job[ListaParams]) -> Iterator[sdk.Update]:
        from shrinklab.models.common.lista.experiment import Experiment

        return Experiment(job).run()

    measurements = sdk.Input(
        "measurements",
        "Measurements",
        "New measurements, one row a signal, made with the run's matrix.",
        "signals",
    )
    return sdk.Model(
        name,
        title,
        summary,
        inputs=(SIGNALS, MATRIX, TEST_SIGNALS, *inputs, resume_input(name)),
        params=params,
        compute=compute,
        metrics=METRICS,
        example=example,
        draws_problem=lambda params: True,
        presets=presets,
        apply=sdk.Applier(measurements, _apply),
        exports=_exports,
        warm_up=_warm_up,
        wraps_up=True,
        citations=CITATIONS + citations,
    )
