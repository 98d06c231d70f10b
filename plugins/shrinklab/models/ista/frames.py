"""Reading a data set as one picture, and giving results back in its layout and units."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab import sdk
from shrinklab.models.ista import choices
from shrinklab.models.ista.declarations import IstaParams

Array = NDArray[Any]

# The kernels index with 32-bit integers.
_MOST_VALUES = 2**30


@dataclass(frozen=True)
class Frame:
    """Converts between the user's layout and planes x height x width in units of `unit`."""

    shape: tuple[int, int, int]
    """Height, width, channels."""
    stored: tuple[int, int]
    """The rows and columns of the data set."""
    unit: float

    def planes(self, values: Array) -> Array:
        return np.asarray(np.divide(np.moveaxis(values.reshape(self.shape), -1, 0), self.unit, order="C"))

    def picture(self, planes: Array) -> Array:
        """As a stack of one picture, with a last axis only for colour."""
        picture = np.multiply(np.moveaxis(planes, 0, -1), self.unit, order="C")
        return np.asarray(picture if self.shape[2] > 1 else picture[..., 0])[None]

    def rows(self, planes: Array) -> Array:
        return self.picture(planes).reshape(self.stored)


def exact_floats(data: sdk.Dataset) -> Array:
    """The values, in float32 if that holds them exactly."""
    return data.dense(np.result_type(data.values.dtype, np.float32))


def frame_of(job: sdk.Job[IstaParams]) -> Frame:
    given = {role: job.inputs[role] for role in ("measurements", "signals") if role in job.inputs}
    if not given:
        raise sdk.InputError(
            "This operator needs a picture as its signals, such as example:camera.", "signals"
        )
    if "dictionary" in job.runs:
        raise sdk.InputError(
            "A learned dictionary needs a matrix. Cut the picture into patches of its atoms' size.",
            "dictionary",
        )
    shapes = {role: _shape(job.params, data, role) for role, data in given.items()}
    data, shape = next(iter(given.values())), next(iter(shapes.values()))
    if len(set(shapes.values())) > 1:
        sizes = [f"{given[role].name} is {' x '.join(map(str, each))}" for role, each in shapes.items()]
        raise sdk.InputError(
            f"{' but '.join(sizes)}. With this operator both have the picture's size.", "measurements"
        )
    values = exact_floats(data)
    largest = max(float(np.fmax.reduce(values, axis=None)), -float(np.fmin.reduce(values, axis=None)))
    # A power of two scales without rounding.
    return Frame(shape, (data.n, data.p), 2.0 ** math.frexp(largest)[1] if largest > 0 else 1.0)


def _shape(params: IstaParams, data: sdk.Dataset, role: str) -> tuple[int, int, int]:
    item = choices.item_shape(params, data, data.p) if data.n == 1 else data.item_shape or (data.p,)
    if data.n > 1 and (data.cut is not None or item[1:] not in ((), (3,))):
        raise sdk.InputError(
            f"{data.name} holds {data.n:,} pictures or pieces, but this operator takes one whole picture. "
            "Import one, uncut, or measure with a matrix.",
            role,
        )
    if data.n * data.p > _MOST_VALUES:
        raise sdk.InputError(f"{data.name} has more than {_MOST_VALUES:,} values. Crop it.", role)
    # A plain table, or an array of rows x columns x 3, is itself the picture.
    sides = (data.n, *item) if data.n > 1 or len(item) == 1 else item
    return sides[0], sides[1], math.prod(sides[2:])
