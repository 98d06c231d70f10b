"""The ridge predictor's parameters."""

from typing import Annotated, Literal

from pydantic import Field

from shrinklab.models.common.predictors.declarations import PredictorParams
from shrinklab.sdk import param

_REGRESSION = {"task": ["regression"]}


class RidgeParams(PredictorParams):
    loss: Literal["logistic", "square", "huber", "squared-hinge", "softmax"] | None = param(
        None, "Loss", "By default logistic for two classes, softmax for more and Huber for "
        "regression. The other losses take more than two classes each against the rest.",
    )  # fmt: skip
    huber_corner: float = param(
        1.0, "Huber's corner", "Residuals beyond this count linearly in the Huber loss.", advanced=True, gt=0
    )
    class_penalties: tuple[Annotated[float, Field(ge=1e-6, le=1e6)], ...] | None = param(
        None, "Class penalties", "A factor on λ for each class's weights.", unset="all 1",
        when={"loss": ["softmax"]}, advanced=True,
    )  # fmt: skip
    task: Literal["classification", "regression"] = param(
        "classification", "Task", "Regression predicts for a linear model with known or drawn coefficients.",
        without=["features", "means"],
    )  # fmt: skip
    noise: Literal["gaussian", "student", "laplace", "cauchy", "lognormal"] = param(
        "student", "Noise", "The law of the noise; Student's has 3 degrees of freedom.", when=_REGRESSION
    )
    noise_scale: float = param(
        1.0,
        "Noise scale",
        "Multiplies the standard form of that law.",
        when=_REGRESSION,
        live=True,
        gt=0,
        le=1e6,
    )
