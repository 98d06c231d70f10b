"""The parameters of `lasso-fit`."""

from typing import Literal

from pydantic import ConfigDict, field_validator

from shrinklab.sdk import Params, param

MOST_LAMS = 2000

_CHOOSING = {"lam": (None,)}
_CLASSIFYING = {"task": ("auto", "classification")}


class FitParams(Params):
    # Classes may be numbers, and are then named by a number.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    task: Literal["auto", "regression", "classification"] = param(
        "auto", "Task", "Automatic takes text, two values, or up to ten whole numbers as classes."
    )
    lam: float | None = param(
        None, "Lambda", "The penalty in ½|y − Xw|² + lambda |w|₁. Giving one skips cross-validation.",
        unset="cross-validated", live=True, ge=0,
    )  # fmt: skip
    rule: Literal["minimum", "one-se"] = param(
        "minimum", "Choose lambda by",
        "The least cross-validated error, or the sparsest model within one standard error of it.",
        when=_CHOOSING,
    )  # fmt: skip
    folds: int = param(
        10, "Folds", "How many parts the rows are split into.", ge=2, when={"leave_one_out": (False,)}
    )
    balance: bool = param(
        False, "Balance classes", "Weigh each class equally, and choose lambda by the balanced error.",
        when=_CLASSIFYING,
    )  # fmt: skip
    positive_class: str | None = param(
        None, "Positive class", "The class that sensitivity and the threshold refer to.",
        unset="the second of two", when=_CLASSIFYING,
    )  # fmt: skip
    threshold: float = param(
        0.0, "Threshold",
        "Of two classes, the positive one is called above this score. Scores aim at −1 and +1.",
        advanced=True, when=_CLASSIFYING,
    )  # fmt: skip
    lams: tuple[float, ...] | None = param(
        None, "Lambdas", "The grid to try. The automatic one grows until the best lambda is inside it.",
        advanced=True,
    )  # fmt: skip
    leave_one_out: bool = param(False, "Leave one out", "Make a fold of each row or group.", advanced=True)
    stratify: bool = param(
        True, "Stratify", "Give every fold the same share of each class.", advanced=True, when=_CLASSIFYING
    )
    intercept: bool = param(True, "Intercept", "Fit an unpenalised constant term.", advanced=True)
    standardize: bool = param(
        True, "Standardise",
        "Scale columns to unit variance inside each fold. Coefficients keep the data's units.", advanced=True,
    )  # fmt: skip
    positive: bool = param(False, "Positive coefficients", "Allow no negative coefficient.", advanced=True)
    l1_ratio: float = param(
        1.0, "L1 ratio", "Below 1, the elastic net: the rest of the penalty is ½|w|², which keeps correlated "
        "features together.", advanced=True, ge=1e-3, le=1,
    )  # fmt: skip
    adaptive: bool = param(
        False, "Adaptive",
        "Divide each penalty by the size of a ridge coefficient, so large ones shrink less.", advanced=True,
    )  # fmt: skip
    resamples: int | None = param(
        None, "Stability resamples", "Half-samples for stability selection; 0 skips it. "
        "Automatic is 100, unless the table is large or lambdas are given.", advanced=True, ge=0, le=10_000,
    )  # fmt: skip
    permutations: int = param(
        0, "Permutations", "Repeat the cross-validation on this many shuffled targets, for a p-value.",
        advanced=True, ge=0, le=100_000, when=_CHOOSING,
    )  # fmt: skip
    tol: float = param(
        1e-7, "Tolerance", "The largest duality gap allowed, over ½|y|².", advanced=True, ge=0, lt=1
    )
    iterations: int = param(
        1000, "Iterations", "The most times that the working set is revised for one lambda.",
        advanced=True, ge=1, le=10**9,
    )  # fmt: skip

    @field_validator("lams")
    @classmethod
    def _usable_grid(cls, lams: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if lams is not None and not (0 < len(lams) <= MOST_LAMS and min(lams) >= 0):
            raise ValueError(f"give 1 to {MOST_LAMS:,} values, none of them negative")
        return lams
