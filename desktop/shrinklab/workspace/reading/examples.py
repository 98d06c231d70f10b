"""The `example:` sources: data that scikit-learn and PyWavelets bring with them."""

from dataclasses import replace

import numpy as np

from shrinklab.sdk import InputError
from shrinklab.workspace.reading.contents import Contents, Variable
from shrinklab.workspace.reading.tables import Table
from shrinklab.workspace.reading.wording import listed, quoted

EXAMPLES = {
    "digits": "Handwritten digits, 8 × 8 pixels",
    "breast-cancer": "Breast cancer diagnosis from cell nuclei",
    "diabetes": "Diabetes progression after one year",
    "wine": "Wines of three cultivars",
    "camera": "A photograph, 512 × 512 pixels",
    "ecg": "An electrocardiogram, 1,024 samples",
}
"""Titles by name. The source is `example:NAME`."""

_TARGETS = {"digits": "digit", "breast-cancer": "diagnosis", "diabetes": "progression", "wine": "cultivar"}


def read_example(name: str) -> Contents:
    if name not in EXAMPLES:
        raise InputError(f"There is no example {quoted(name)}. The examples are {listed(EXAMPLES)}.")
    if name in _TARGETS:
        features, target = _labelled(name)
        variables = {"features": Variable.of(features), _TARGETS[name]: Variable.of(target)}
        return Contents(variables, _TARGETS[name], main="features")
    from pywt import data

    if name == "ecg":
        return Contents({name: Variable.of(data.ecg())})
    picture = data.camera()
    return Contents(
        {name: Variable.of(Table(picture.reshape(1, -1), picture.shape, item_shape=picture.shape))}
    )


def _labelled(name: str) -> tuple[Table, Table]:
    from sklearn import datasets

    loader = getattr(datasets, f"load_{name.replace('-', '_')}")
    bunch = loader(scaled=False) if name == "diabetes" else loader()
    features = Table(np.ascontiguousarray(bunch.data), bunch.data.shape)
    target = Table(bunch.target.reshape(-1, 1).astype(float), bunch.target.shape, (_TARGETS[name],))
    if name == "digits":
        return replace(features, item_shape=(8, 8)), target
    if name == "breast-cancer":
        target = replace(target, values=1 - target.values, levels={0: ("benign", "malignant")})
    elif name == "wine":
        target = replace(target, levels={0: ("cultivar 1", "cultivar 2", "cultivar 3")})
    return replace(features, names=tuple(map(str, bunch.feature_names))), target
