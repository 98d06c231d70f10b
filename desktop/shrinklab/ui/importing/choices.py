"""What the user has chosen in the dialog, and the first guess at it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from shrinklab.sdk import Input
from shrinklab.workspace.reading import ImportOptions
from shrinklab.workspace.reading.documents import Document, Part
from shrinklab.workspace.reading.inspection import class_counts
from shrinklab.workspace.reading.pieces import is_clock
from shrinklab.workspace.reading.roles import VECTORS
from shrinklab.workspace.reading.tables import Table

SPARE_LABELS = Input("", "Target or labels", "What to predict. It becomes a data set of its own.", "labels")
"""Offered when the model takes no labels, so that they are still kept apart from the signals."""

WINDOW = 256
PATCH = 8

_TARGET = re.compile(r"y|(.*[ _])?(target|labels?|class|outcome|response|diagnosis|species|digit)", re.I)
_GROUP = re.compile(r"(group|patient|subject|participant|animal|donor)([\W_]?(id|no|nr))?", re.I)
_SPLIT = re.compile(r"(is_)?(train|test)(ing)?|split|fold", re.I)
_USUAL_NAMES = {
    "matrix": ("a", "d", "phi"),
    "measurements": ("y", "b"),
    "signals": ("x",),
    "features": ("x",),
}
_TIME = re.compile(r"time|second|elapsed|t\b", re.I)
_LONG_RECORDING = 1000
_MOST_CHANNELS = 16
_MOST_TO_CUT = 20_000_000


@dataclass(frozen=True)
class Choices:
    options: ImportOptions = field(default_factory=ImportOptions)
    variable: str | None = None
    role: str | None = None
    """What the variable is used as."""
    picks: Mapping[str, Part] | None = None
    """The columns and other variables that fill further roles. None asks for a guess."""


def offered_roles(roles: Sequence[Input]) -> list[Input]:
    offered = [spec for spec in roles if spec.kind != "run"]
    return offered if any(spec.kind == "labels" for spec in offered) else [*offered, SPARE_LABELS]


def guess(document: Document, variable: str, options: ImportOptions, roles: Sequence[Input]) -> Choices:
    table = document.table(variable)
    n, p = table.values.shape
    is_recording = _is_recording(table, document.format)
    role = _main_role(document, variable, roles, is_recording)
    # Cutting makes a copy, which for a huge array should be the user's decision.
    if not (options.window or options.patch or n * p > _MOST_TO_CUT) and (
        role is None or role.role == "signals"
    ):
        if is_recording:
            options = options.but(window=WINDOW)
        elif n == 1 and table.item_shape and min(table.item_shape[:2]) >= 8 * PATCH:
            options = options.but(patch=PATCH)
    picks = {}
    if not (options.window or options.patch or (role and role.kind in VECTORS)):
        picks = _named_variables(document, variable, [spec for spec in roles if spec is not role])
        labels = next(spec for spec in roles if spec.kind == "labels")
        target = _target(document, variable, insist=labels is not SPARE_LABELS and role is not None)
        is_wanted = labels is not SPARE_LABELS or role is None or role.kind == "signals"
        if target and is_wanted and labels.role not in picks and target not in picks.values():
            picks[labels.role] = target
        if any(spec.role == "groups" for spec in roles) and (group := _group(table)):
            picks.setdefault("groups", Part(variable, group))
    flags = [name for name in table.names or () if _SPLIT.fullmatch(name) and name not in options.drop]
    if flags and p > len(flags) + 1:
        options = options.but(drop=(*options.drop, *flags))
    return Choices(options, variable, role.role if role else None, picks)


def holds_a_value_a_row(spec: Input) -> bool:
    """Whether a column of the table could fill the role."""
    return spec.kind == "labels" or (spec.kind == "column" and spec.rows_like is not None)


def afresh(choices: Choices) -> Choices:
    """For when the file is about to be split into other columns."""
    return replace(choices, options=choices.options.but(drop=(), keep=(), categories=()), picks=None)


def _is_recording(table: Table, format: str) -> bool:
    n, p = table.values.shape
    if (
        max(n, p) < _LONG_RECORDING
        or table.item_shape
        or table.levels
        or not isinstance(table.values, np.ndarray)
    ):
        return False
    if p == 1:
        return not class_counts(table, 0)
    is_timed = p <= _MOST_CHANNELS and _TIME.match(table.key(0)) and is_clock(table.values[:, 0])
    return bool(n == 1 or format == "WAV" or is_timed)


def _is_named(spec: Input, name: str) -> bool:
    return name.casefold() in (spec.role, *_USUAL_NAMES.get(spec.role, ()))


def _main_role(document: Document, variable: str, roles: Sequence[Input], is_recording: bool) -> Input | None:
    table = document.table(variable)
    roles = [spec for spec in roles if spec is not SPARE_LABELS]
    names = (variable, document.name.partition(".")[0])
    ranked = [spec for name in names for spec in roles if _is_named(spec, name)]
    if table.width == 1 and not is_recording:
        ranked += [spec for spec in roles if spec.kind == "labels"]
        if class_counts(table, 0):
            return next(iter(ranked), None)
    ranked += [spec for spec in roles if spec.role == "signals"]
    ranked += [spec for spec in roles if spec.kind == "signals"]
    if min(table.values.shape) > 1 and not is_recording:
        ranked += [spec for spec in roles if spec.kind == "table"]
    return next(iter(ranked), None)


def _named_variables(document: Document, variable: str, roles: Sequence[Input]) -> dict[str, Part]:
    others = [name for name in document.contents.variables if name != variable]
    picks = {spec.role: Part(name) for spec in roles for name in others if _is_named(spec, name)}
    # Beside a table X, a vector Y holds labels; it holds measurements only beside a matrix.
    is_system = variable.casefold() in _USUAL_NAMES["matrix"] or "matrix" in picks
    return {role: part for role, part in picks.items() if is_system or role != "measurements"}


def _target(document: Document, variable: str, insist: bool) -> Part | None:
    table = document.table(variable)
    n = table.values.shape[0]
    shapes = {
        name: v.shape for name, v in document.contents.variables.items() if v.shape and name != variable
    }
    vectors = [name for name, shape in shapes.items() if max(shape) == np.prod(shape) == n > 1]
    if vectors:
        return Part(max(vectors, key=lambda name: bool(_TARGET.fullmatch(name))))
    if not (table.guesses or table.names):
        return None
    usable = [j for j in range(table.width) if j not in table.doubts and not _SPLIT.fullmatch(table.key(j))]
    if len(usable) < 2:
        return None
    ends = [usable[-1], usable[0]]
    ranked = [j for j in reversed(usable) if _TARGET.fullmatch(table.key(j))]
    ranked += [j for j in ends if j in table.levels]
    ranked += _odd_names(table, usable)
    ranked += [j for j in ends[: 1 if table.names else 2] if len(class_counts(table, j) or ()) > 1]
    ranked += ends[:insist]
    return Part(variable, table.key(ranked[0])) if ranked else None


def _odd_names(table: Table, columns: list[int]) -> list[int]:
    """The one column that is named differently, such as `octane` among `900 nm`, `902 nm` and so on."""
    stems = {j: re.sub(r"[\d.]+", "", table.key(j)) for j in columns}
    usual, count = Counter(stems.values()).most_common(1)[0]
    return [j for j in columns if stems[j] != usual] if count == len(columns) - 1 > 2 else []


def _group(table: Table) -> str | None:
    for j, name in enumerate(table.names or ()):
        if _GROUP.fullmatch(name) and 5 <= len(np.unique(table.values[:, j])) < len(table.values):
            return name
    return None
