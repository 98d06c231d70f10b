"""Using a stored run on new rows, and writing its outputs and arrays."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from shrinklab.sdk import Dataset, InputError, Result, Table
from shrinklab.workspace import reading
from shrinklab.workspace.devices import Lease
from shrinklab.workspace.files import atomic_write
from shrinklab.workspace.plugins import registry

OUTPUT_SUFFIXES = (".csv", ".npy", ".mat")
ARRAY_SUFFIXES = (".npz", ".mat")


def apply_result(
    run: Result, source: Any, options: reading.ImportOptions | None = None, device: str | None = None
) -> Dataset:
    model = registry().model(run.model)
    if model.apply is None:
        raise InputError(f"A run of {model.name} holds no model that can be applied to new rows.")
    _require_arrays(run)
    rows = reading.load_like(getattr(run, "inputs", {}), model.apply.input, source, options)
    with ExitStack() as scope:
        return model.apply.function(run, rows, Lease(scope, device, model.prefers_cpu))


def write_outputs(outputs: Dataset, path: Path) -> None:
    """One row for each input row, in the format that the suffix names."""
    suffix = _suffix(path, OUTPUT_SUFFIXES)
    names = None if outputs.classes is None else [outputs.classes[int(code)] for code in outputs.column()]
    values = outputs.values if names is None else np.array(names)
    if suffix == ".csv" and (names is not None or outputs.columns is not None):
        from shrinklab.workspace.figures import save_figure

        headings = outputs.columns or ("prediction",)
        columns = dict(zip(headings, values.T if names is None else [names], strict=True))
        save_figure(Table("outputs", outputs.name, columns), path)
    elif suffix == ".mat":
        _write_mat({"outputs": values}, path)
    else:
        with atomic_write(path) as draft, draft.open("wb") as file:
            if suffix == ".npy":
                np.save(file, values)
            else:
                np.savetxt(file, values, "%.9g" if values.dtype == np.float32 else "%.17g", ",")


def write_arrays(run: Result, path: Path) -> None:
    """A run's weights and other arrays, as NPZ or MAT."""
    suffix = _suffix(path, ARRAY_SUFFIXES)
    _require_arrays(run)
    model = registry().models.get(run.model)
    arrays: dict[str, Any] = dict(model.exports(run) if model and model.exports else run.arrays)
    if suffix == ".mat":
        _write_mat(arrays, path)
    else:
        with atomic_write(path) as draft, draft.open("wb") as file:
            np.savez(file, **arrays)


def _write_mat(arrays: dict[str, Any], path: Path) -> None:
    from scipy.io import savemat

    # MATLAB takes only identifiers as names, and pads the rows of a text matrix, unlike a cell array.
    variables = {
        re.sub(r"\W", "_", name): array.astype(object) if array.dtype.kind == "U" and array.ndim else array
        for name, array in arrays.items()
    }
    with atomic_write(path) as draft, draft.open("wb") as file:
        savemat(file, variables)


def _require_arrays(run: Result) -> None:
    if not run.arrays:
        raise InputError("This run kept no arrays. Run it again, keeping them if it is part of a sweep.")


def _suffix(path: Path, allowed: tuple[str, ...]) -> str:
    if path.suffix.lower() not in allowed:
        raise InputError(f"The name {path.name} must end in one of {', '.join(allowed)}.")
    return path.suffix.lower()
