"""Loading a model's inputs together, so that they agree with each other and with their roles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.sdk import Dataset, Input, InputError, Origin
from shrinklab.workspace.reading.contents import Progress
from shrinklab.workspace.reading.documents import Document, split_source
from shrinklab.workspace.reading.doubts import misordered_id
from shrinklab.workspace.reading.loading import is_named, load
from shrinklab.workspace.reading.options import PARSING, ImportOptions
from shrinklab.workspace.reading.roles import VECTORS, at_fault, check_values, shaped, without_columns
from shrinklab.workspace.reading.selection import INCOMPLETE, incomplete_rows, source_rows, without_rows
from shrinklab.workspace.reading.wording import counted, listed, quoted


def load_inputs(
    specs: Sequence[Input],
    sources: Mapping[str, Any],
    options: Mapping[str, ImportOptions] | None = None,
    progress: Progress | None = None,
) -> dict[str, Dataset]:
    """A data set for each role in `sources`, as its Input promises. Errors carry the role as `field`."""
    roles = {spec.role: spec for spec in specs}
    for role in {**sources, **(options or {})}:
        if role not in roles:
            raise InputError(f"There is no input '{role}'. The inputs are {listed(roles, 20)}.")
        if role not in sources:
            raise InputError(f"Import options were given for '{role}', but no data.", role)
    default = ImportOptions()
    chosen = {role: (options or {}).get(role, default) for role in sources}
    dropping = {role for role in sources if chosen[role].missing == "drop"}
    chosen |= {role: chosen[role].but(missing="keep") for role in dropping}

    named = {role: source for role, source in sources.items() if is_named(source)}
    loaded = _load_files(roles, named, chosen, progress)
    for role, source in sources.items():
        with at_fault(role):
            if role not in loaded:
                loaded[role] = load(source, chosen[role], name=None if isinstance(source, Dataset) else role)
            loaded[role] = shaped(loaded[role], roles[role], source)
    for role in [role for role in sources if loaded[role].dropped]:
        linked = [other for other in _linked(role, roles) if other in loaded]
        with at_fault(role):
            loaded |= zip(linked, _lined_up([loaded[other] for other in linked]), strict=True)
    vectors = [loaded[role] for role in sources if roles[role].kind in VECTORS]
    for role in sources:
        if roles[role].kind not in VECTORS:
            with at_fault(role):
                loaded[role] = without_columns(loaded[role], vectors)
    _check_rows(roles, loaded)
    for role in dropping:
        linked = [other for other in _linked(role, roles) if other in loaded]
        with at_fault(role):
            loaded |= zip(linked, drop_incomplete([loaded[other] for other in linked]), strict=True)
    for role in sources:
        with at_fault(role):
            check_values(loaded[role], roles[role])
    return {role: loaded[role] for role in sources}


def drop_incomplete(datasets: Sequence[Dataset]) -> list[Dataset]:
    """Drops from each data set the rows in which any of them has a missing value."""
    unwanted = np.logical_or.reduce([incomplete_rows(dataset.values) for dataset in datasets])
    return [_without(data, unwanted, INCOMPLETE) for data in datasets]


def _lined_up(datasets: Sequence[Dataset]) -> Sequence[Dataset]:
    """Where sources of equal length lost different rows, only the rows that all of them kept."""
    if len({data.n + len(data.dropped) for data in datasets}) > 1:
        return datasets
    gone = [row for data in datasets for row in data.dropped]
    fate = "were left out, as they were from another input"
    return [_without(data, np.isin(source_rows(data), gone), fate) for data in datasets]


def _without(data: Dataset, unwanted: NDArray[np.bool_], fate: str) -> Dataset:
    rest = without_rows(data, unwanted, fate)
    if rest is data or data.origin is None:
        return rest
    options = {**data.origin.options, "drop_rows": list(rest.dropped)}
    return replace(rest, origin=Origin(data.origin.source, options))


def _load_files(
    roles: Mapping[str, Input],
    sources: Mapping[str, Any],
    options: Mapping[str, ImportOptions],
    progress: Progress | None,
) -> dict[str, Dataset]:
    places = {}
    for role, source in sources.items():
        with at_fault(role):
            places[role] = split_source(source)
    documents: dict[tuple[Any, ...], Document] = {}

    def opened(role: str, choice: ImportOptions) -> Document:
        key = (places[role][0], *choice.parsing().values())
        if key not in documents:
            documents[key] = Document(places[role][0], choice, progress)
        return documents[key]

    plans = {}
    for role, (place, selector) in places.items():
        with at_fault(role):
            # How a file is parsed need be said for only one of the roles that come from it.
            siblings = [options[other] for other in places if places[other][0] == place]
            choice = _inherit(options[role], siblings, PARSING)
            variables = opened(role, choice).contents.variables
            if selector is not None and selector not in variables:
                choice = _inherit(choice, siblings, ("transpose", "drop_rows"))
            document = opened(role, choice)
            plans[role] = document, document.locate(selector, vector=roles[role].kind in VECTORS), choice
    loaded = {}
    # Vectors come first, so that a wrong column name is blamed on the role that gave it.
    for role in sorted(plans, key=lambda role: roles[role].kind not in VECTORS):
        document, part, choice = plans[role]
        if roles[role].kind not in VECTORS and part.column is None:
            taken = [
                other.column
                for name, (source, other, _) in plans.items()
                if roles[name].kind in VECTORS and source is document and other.variable == part.variable
            ]
            choice = choice.but(drop=tuple(dict.fromkeys((*choice.drop, *filter(None, taken)))))
        with at_fault(role):
            loaded[role] = document.dataset(part, choice)
    tables = {role: document.table(part.variable) for role, (document, part, _) in plans.items()}
    for role, table in tables.items():
        other = roles[role].rows_like or ""
        if other in tables and (name := misordered_id(table, tables[other])):
            raise InputError(
                f"{loaded[role].name} and {loaded[other].name} list the same {quoted(name)} in different "
                "orders, but rows are matched by position. Sort both files by that column.",
                role,
            )
    return loaded


def _inherit(own: ImportOptions, siblings: Sequence[ImportOptions], names: Sequence[str]) -> ImportOptions:
    given = {
        name: getattr(other, name) for other in (*siblings, own) for name in other.chosen() if name in names
    }
    return own.but(**given)


def _linked(role: str, roles: Mapping[str, Input]) -> list[str]:
    """The roles whose rows are the same samples as this one's."""
    leader = roles[role].rows_like or role
    return [name for name, spec in roles.items() if leader in (name, spec.rows_like)]


def _check_rows(roles: Mapping[str, Input], loaded: Mapping[str, Dataset]) -> None:
    for role, dataset in loaded.items():
        other = loaded.get(roles[role].rows_like or "")
        if other is not None and other.n != dataset.n:
            turned = [a for a, b in ((other, dataset), (dataset, other)) if a.p == b.n]
            hint = f" If the samples of {turned[0].name} are columns, set transpose for it." if turned else ""
            raise InputError(
                f"{dataset.name} has {counted(dataset.n, 'row')} but {other.name} has {other.n:,}.{hint}",
                role,
            )
