"""Which data plays which role when the user imports it or changes the model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from shrinklab.sdk import Dataset, Input, Model
from shrinklab.ui.form.inputs import suits
from shrinklab.ui.orders import Source


def own_data(sources: Mapping[str, Source]) -> dict[str, Dataset]:
    """Those that are neither examples nor runs."""
    return {
        role: data
        for role, data in sources.items()
        if isinstance(data, Dataset) and not (data.origin and data.origin.source.startswith("example:"))
    }


def carried(own: Mapping[str, Dataset], before: Model[Any], model: Model[Any]) -> dict[str, Dataset]:
    """The same data by role. One model's target is another's labels."""
    labels = _labels(before)
    roles = {spec: labels.role if labels and spec is _labels(model) else spec.role for spec in model.inputs}
    return {spec.role: own[role] for spec, role in roles.items() if role in own and suits(spec, own[role])}


def cast(datasets: Sequence[Dataset], model: Model[Any]) -> dict[str, Dataset]:
    """Roles for what came from one file: its table or signals, then perhaps its labels."""
    main, labels = _main(model), _labels(model)
    if main is None or not datasets or datasets[0].p == 1 or not suits(main, datasets[0]):
        return {}
    found = [data for data in datasets[1:] if data.p == 1 and data.n == datasets[0].n]
    return {main.role: datasets[0], **({labels.role: found[0]} if labels and found else {})}


def best_model(datasets: Sequence[Dataset], models: Iterable[Model[Any]]) -> Model[Any] | None:
    """The first that uses labels if a table has them, and the first that does not otherwise."""
    labelled = len(datasets) > 1 and datasets[0].item_shape is None
    usable = [model for model in models if cast(datasets, model) and bool(_labels(model)) == labelled]
    return next(iter(usable), None)


def imported_with(spec: Input, model: Model[Any]) -> list[Input]:
    """The roles that a file chosen for `spec` may fill: a table brings its labels and groups along."""
    columns = [each for each in model.inputs if each.kind in ("labels", "column")]
    return [spec, *columns] if spec is _main(model) and _labels(model) else [spec]


def _main(model: Model[Any]) -> Input | None:
    tables = [spec for spec in model.inputs if spec.kind in ("signals", "table")]
    return min(tables, key=lambda spec: (spec.role != "signals", not spec.required), default=None)


def _labels(model: Model[Any]) -> Input | None:
    return next((spec for spec in model.inputs if spec.kind == "labels" and not spec.advanced), None)
