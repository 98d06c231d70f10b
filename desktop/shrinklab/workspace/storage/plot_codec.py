"""Plot descriptions as JSON, with their numbers packed into one array for each type.

A run has dozens of small arrays in its plots. Packed, they cost a few HDF5 reads instead of dozens.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk import Axis, Chart, HeatMap, Images, Mark, Series, Table

_TYPES: dict[str, Any] = {kind.__name__: kind for kind in (Axis, Chart, HeatMap, Images, Mark, Series, Table)}


def encode(value: Any) -> tuple[Any, dict[str, NDArray[Any]]]:
    """The JSON value, and the packed arrays by the name of their type."""
    parts: dict[str, list[NDArray[Any]]] = {}

    def walk(each: Any) -> Any:
        if isinstance(each, np.ndarray) and each.dtype.kind in "biuf":
            earlier = parts.setdefault(each.dtype.name, [])
            start = sum(part.size for part in earlier)
            earlier.append(each.ravel())
            return {"type": "array", "in": each.dtype.name, "start": start, "shape": each.shape}
        if isinstance(each, np.ndarray | np.generic):
            return walk(each.tolist())
        if isinstance(each, list | tuple):
            return [walk(part) for part in each]
        if isinstance(each, Mapping):
            return {"type": "columns", "columns": {str(key): walk(part) for key, part in each.items()}}
        if type(each) in _TYPES.values():
            described = {field.name: walk(getattr(each, field.name)) for field in fields(each)}
            return {"type": type(each).__name__, **described}
        return each if isinstance(each, int | float | None) else str(each)

    return walk(value), {name: np.concatenate(arrays) for name, arrays in parts.items()}


def decode(value: Any, read: Callable[[str], NDArray[Any]]) -> Any:
    packed = cache(read)

    def walk(each: Any) -> Any:
        if type(each) is list:
            return tuple(map(walk, each))
        if type(each) is not dict:
            return each
        if each["type"] == "array":
            start, shape = each["start"], each["shape"]
            return packed(each["in"])[start : start + math.prod(shape)].reshape(shape)
        if each["type"] == "columns":
            return {key: walk(part) for key, part in each["columns"].items()}
        return _TYPES[each["type"]](**{key: walk(part) for key, part in each.items() if key != "type"})

    return walk(value)
