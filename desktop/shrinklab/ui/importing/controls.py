"""The dialog's form: what to take from the file, and how to read it."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from shrinklab.sdk import Input
from shrinklab.ui.form.editors import Choice
from shrinklab.ui.importing.choices import PATCH, SPARE_LABELS, WINDOW, holds_a_value_a_row
from shrinklab.ui.importing.drafts import Draft
from shrinklab.ui.labels import label, tip
from shrinklab.workspace.figures.formatting import shorten
from shrinklab.workspace.reading import ImportOptions
from shrinklab.workspace.reading.documents import Part
from shrinklab.workspace.reading.options import DELIMITERS
from shrinklab.workspace.reading.roles import VECTORS
from shrinklab.workspace.reading.wording import dimensions

_ENCODINGS = {
    "ASCII": "ascii",
    "UTF-8": "utf_8",
    "UTF-16": "utf_16",
    "UTF-16 without a mark": "utf_16_le",
    "Western (Windows)": "cp1252",
    "Western (old Mac)": "mac_roman",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Japanese": "cp932",
    "Simplified Chinese": "gb18030",
    "Traditional Chinese": "big5",
    "Korean": "cp949",
}
_LISTS: dict[str, Mapping[str, Any]] = {
    "transpose": {"rows": False, "columns": True},
    "missing": {"keep, to be filled in": "keep", "drop their rows": "drop"},
    "header": {"names": True, "values": False},
    "delimiter": DELIMITERS,
    "decimal": {"point": ".", "comma": ","},
    "encoding": _ENCODINGS,
}
_TITLES = {"transpose": "Samples are", "header": "First row", "window": "Length", "patch": "Side"}
_NUMBERS = {"window": 2, "patch": 2, "stride": 1, "resize": 1, "skip_rows": 0}
_LISTED_AT_EACH_END = 100


class Controls(QWidget):
    variable_chosen = Signal(str)
    role_chosen = Signal(object)
    picked = Signal(str, object)
    """A role and the Part for it, or None."""
    options_edited = Signal(object)
    """New values by option name."""

    def __init__(self, roles: Sequence[Input]) -> None:
        super().__init__()
        self._roles = roles
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 12, 0)
        self._form.setVerticalSpacing(5)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._sections: dict[QWidget, list[QWidget]] = {}
        self.editors: dict[str, Any] = {}

        self._section("What to import")
        self.variable = self._list("Variable", "The array, table or sheet to import.")
        self.role = self._list("Use as", "The input of the current model that receives it.")
        titles = [(spec.title, spec.role) for spec in roles if spec is not SPARE_LABELS]
        self.role.offer([("data only", None), *titles])
        self.pickers = {spec.role: self._list(spec.title, spec.help) for spec in roles}
        self._section("Samples")
        self._options("transpose", "missing")
        self.cut = self._list("Cut into", "Cut long recordings or large pictures into many short signals.")
        self._options("window", "patch", "stride", "grey", "resize")
        self._section("Reading the table")
        self._options(
            "header", "skip_rows", "delimiter", "decimal", "encoding", "missing_values", "merge_labels"
        )
        self._show({})

    def show_draft(self, draft: Draft) -> None:
        choices, table = draft.choices, draft.overview and draft.overview.table
        options = choices.options
        self.blockSignals(True)
        shapes = draft.variables.items()
        self.variable.offer((_with_shape(name, shape), name) for name, shape in shapes)
        self.variable.set_value(choices.variable)
        self.role.set_value(choices.role)
        shown: dict[QWidget, object] = {
            self.variable: len(shapes) > 1,
            self.role: table and self.role.count() > 1,
        }
        for spec in self._roles:
            parts = _parts(draft, spec) if spec.role != choices.role else []
            self.pickers[spec.role].offer([("none", None), *parts])
            self.pickers[spec.role].set_value((choices.picks or {}).get(spec.role))
            shown[self.pickers[spec.role]] = parts
        is_picture = "picture" in draft.format
        cuts = [("patches", "patch")] * bool(table and (table.item_shape or min(table.values.shape) > 1))
        self.cut.offer(
            [("nothing", None), *[("windows", "window")] * (not (table and table.item_shape)), *cuts]
        )
        self.cut.set_value("window" if options.window else "patch" if options.patch else None)
        self._show_options(options, table.guesses if table else {})
        is_text = draft.format == "delimited text"
        has_cells = is_text or draft.format == "XLSX"
        relevant = {
            "transpose": draft.format and not is_picture and not options.window,
            "missing": (draft.overview and draft.overview.missing.any()) or options.missing == "drop",
            "window": options.window,
            "patch": options.patch,
            "stride": options.window or options.patch,
            "merge_labels": (table and table.levels) or not options.merge_labels,
            "grey": is_picture and (options.grey or (table and len(table.item_shape or ()) == 3)),
            "resize": is_picture,
            **dict.fromkeys(("header", "skip_rows", "decimal", "missing_values"), has_cells),
            **dict.fromkeys(("delimiter", "encoding"), is_text),
        }
        shown[self.cut] = table and (not table.levels or self.cut.value())
        self._show(shown | {self.editors[name]: value for name, value in relevant.items()})
        self.blockSignals(False)

    def _show_options(self, options: ImportOptions, guesses: Mapping[str, Any]) -> None:
        for name, editor in self.editors.items():
            value = getattr(options, name)
            if name in _LISTS:
                entries = list(_LISTS[name].items())
                if ImportOptions.model_fields[name].default is None:
                    found = guesses.get(name) if value is None else None
                    seen = [f" ({title})" for title, entry in entries if entry == found]
                    entries.insert(0, ("automatic" + "".join(seen), None))
                editor.offer(entries)
                editor.set_value(value)
            elif isinstance(editor, QCheckBox):
                editor.setChecked(value)
            elif name in _NUMBERS and not editor.hasFocus():
                editor.setValue(editor.minimum() if value is None else value)

    def _show(self, shown: Mapping[QWidget, object]) -> None:
        for heading, widgets in self._sections.items():
            for widget in widgets:
                self._form.setRowVisible(widget, bool(shown.get(widget)))
            self._form.setRowVisible(heading, any(shown.get(widget) for widget in widgets))

    def _section(self, title: str) -> None:
        heading = label(title, "heading")
        heading.setContentsMargins(0, 8 * bool(self._sections), 0, 0)
        self._form.addRow(heading)
        self._sections[heading] = []

    def _row(self, title: str, help: str, widget: QWidget) -> None:
        caption = label(title)
        for part in (caption, widget):
            part.setToolTip(tip(help))
        widget.setAccessibleName(title)
        widget.setAccessibleDescription(help)
        self._form.addRow(caption, widget)
        next(reversed(self._sections.values())).append(widget)

    def _list(self, title: str, help: str) -> Choice:
        choice = Choice(title)
        choice.currentIndexChanged.connect(self._edited)
        self._row(title, help, choice)
        return choice

    def _options(self, *names: str) -> None:
        for name in names:
            title, help = _title(name), ImportOptions.model_fields[name].description or ""
            if name in _LISTS:
                self.editors[name] = self._list(title, help)
                continue
            editor: QWidget
            if name in _NUMBERS:
                editor = _spin_box(name)
                editor.valueChanged.connect(self._edited)
            elif name == "missing_values":
                editor = QLineEdit(placeholderText="such as -999; n.d.")
                editor.textEdited.connect(self._edited)
            else:
                editor = QCheckBox()
                editor.toggled.connect(self._edited)
            self.editors[name] = editor
            self._row(title, help, editor)

    def _edited(self) -> None:
        widget: Any = self.sender()
        if widget is self.variable:
            self.variable_chosen.emit(widget.value())
        elif widget is self.role:
            self.role_chosen.emit(widget.value())
        elif widget is self.cut:
            size = {widget.value(): WINDOW if widget.value() == "window" else PATCH} if widget.value() else {}
            self.options_edited.emit({"window": None, "patch": None, "stride": None} | size)
        for role, picker in self.pickers.items():
            if widget is picker:
                self.picked.emit(role, widget.value())
        for name, editor in self.editors.items():
            if widget is editor:
                self.options_edited.emit({name: _value(editor)})


def reworded(message: str) -> str:
    """Messages name the options as scripts do. Here they are named as the controls are."""
    start, *rest = re.split(
        r"the import options? ", re.sub(r" \(see the import option \w+\)", "", message), maxsplit=1
    )
    names = "|".join(ImportOptions.model_fields)
    return start + re.sub(rf"\b({names})\b(=\w+)?", lambda name: f"“{_title(name[1])}”", "".join(rest))


def _title(option: str) -> str:
    return _TITLES.get(option) or ImportOptions.model_fields[option].title or option


def _spin_box(name: str) -> QSpinBox:
    box = QSpinBox()
    unset = {"stride": "no overlap", "resize": "as they are", "skip_rows": "automatic"}.get(name, "")
    box.setRange(_NUMBERS[name] - bool(unset), 10_000_000)
    box.setSpecialValueText(unset)
    box.setSuffix({"window": " samples", "patch": " pixels", "resize": " pixels"}.get(name, ""))
    box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return box


def _value(editor: Any) -> Any:
    if isinstance(editor, QCheckBox):
        return editor.isChecked()
    if isinstance(editor, QLineEdit):
        return tuple(filter(None, map(str.strip, editor.text().split(";"))))
    is_unset = (
        isinstance(editor, QSpinBox) and editor.specialValueText() and editor.value() == editor.minimum()
    )
    return None if is_unset else editor.value()


def _with_shape(name: str, shape: tuple[int, ...] | None) -> str:
    return shorten(name, 60) + (f"  ({dimensions(shape)})" if shape else "")


def _parts(draft: Draft, spec: Input) -> list[tuple[str, Part]]:
    """The other variables and the columns that could fill a role."""
    choices = draft.choices
    if draft.overview is None or choices.variable is None:
        return []
    table, is_vector = draft.overview.table, spec.kind in VECTORS
    parts = [
        (_with_shape(name, shape), Part(name))
        for name, shape in draft.variables.items()
        if name != choices.variable and (not is_vector or (shape and max(shape) == math.prod(shape) > 1))
    ]
    is_cut = choices.options.window or choices.options.patch
    if holds_a_value_a_row(spec) and table.width > 1 and not table.item_shape and not is_cut:
        # Of thousands of columns, the likely ones are listed; the table's menu reaches the rest.
        ends = (*range(table.width)[:_LISTED_AT_EACH_END], *range(table.width)[-_LISTED_AT_EACH_END:])
        listed = sorted({*ends, *table.levels, *draft.overview.roles})
        parts += [(shorten(table.title(j), 60), Part(choices.variable, table.key(j))) for j in listed]
    return parts
