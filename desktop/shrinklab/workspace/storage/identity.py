"""Naming a data set by its content, so that a session stores it once."""

import hashlib
import json
import weakref
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk import Dataset

_known: weakref.WeakKeyDictionary[Dataset, str] = weakref.WeakKeyDictionary()


def arrays_of(data: Dataset) -> dict[str, NDArray[Any]]:
    if data.is_sparse:
        return {name: getattr(data.values, name) for name in ("data", "indices", "indptr")}
    return {"values": data.values}


def layout_of(data: Dataset) -> dict[str, Any]:
    """What a model sees of a data set beside its numbers."""
    return {
        "shape": [data.n, data.p],
        "sparse": data.is_sparse,
        "columns": data.columns,
        "classes": data.classes,
        "indicators": dict(data.indicators),
        "item_shape": data.item_shape,
        "cut": asdict(data.cut) if data.cut else None,
    }


def dataset_id(data: Dataset) -> str:
    if data not in _known:
        digest = hashlib.sha256(json.dumps(layout_of(data), default=int).encode())
        for array in arrays_of(data).values():
            digest.update(array.dtype.str.encode())
            rows = max(1, (1 << 24) * len(array) // max(array.nbytes, 1))
            for start in range(0, len(array), rows):
                digest.update(np.ascontiguousarray(array[start : start + rows]).data)
        remember_id(data, digest.hexdigest()[:16])
    return _known[data]


def remember_id(data: Dataset, key: str) -> None:
    _known[data] = key
