"""Every choice about how data is read, as one value."""

import codecs
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError, field_validator, model_validator

from shrinklab.sdk import InputError, param

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"}

PARSING = (
    "header", "skip_rows", "delimiter", "decimal", "encoding", "missing_values", "categories",
    "merge_labels", "empty_columns", "grey", "resize",
)  # fmt: skip
"""The options that say how a file is parsed, as opposed to what is taken from it."""


class ImportOptions(BaseModel):
    """How a source becomes a data set. Columns are given by name or by 0-based index."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    transpose: bool = param(
        False, "Samples are columns", "Each column of the file, or the last axis of an array, is a sample."
    )
    header: bool | None = param(None, "Header", "Whether the table's first row holds the columns' names.")
    skip_rows: int | None = param(None, "Lines to skip", "The number of lines above the table.", ge=0)
    delimiter: str | None = param(
        None, "Delimiter", "What separates fields: one character, or comma, semicolon, tab, space or bar."
    )
    decimal: Literal[".", ","] | None = param(None, "Decimal mark", "A point or a comma.")
    encoding: str | None = param(None, "Encoding", "The text encoding, such as utf-8, cp1251 or shift-jis.")
    missing_values: tuple[str, ...] = param(
        (), "Also missing", "Further entries that mean a missing value, such as -999 or n.d."
    )
    categories: tuple[str, ...] = param(
        (), "Categories", "Columns whose entries name categories even where they look like numbers."
    )
    merge_labels: bool = param(
        True, "Merge labels", "Labels that differ only in case or spaces are the same label."
    )
    empty_columns: bool = param(
        False,
        "Count empty columns",
        "Columns of text files that have neither a name nor a value are counted.",
    )
    columns: tuple[str, ...] = param((), "Only these columns", "Take these columns, in this order.")
    drop: tuple[str, ...] = param((), "Columns to leave out", "Leave these columns out.")
    keep: tuple[str, ...] = param(
        (), "Columns to keep", "Keep these columns although they look like IDs or row numbers."
    )
    drop_rows: tuple[NonNegativeInt, ...] = param((), "Rows to leave out", "Samples by 0-based index.")
    missing: Literal["keep", "drop"] = param(
        "keep", "Missing values", "Keep them, for the model to fill inside each fold, or drop their rows."
    )
    window: int | None = param(
        None, "Window", "Cut recordings into windows of this length, one a row.", unit="samples", ge=2
    )
    patch: int | None = param(
        None, "Patch", "Cut pictures into square patches of this side, one a row.", unit="pixels", ge=2
    )
    stride: int | None = param(
        None, "Stride", "The step from one window or patch to the next.", unset="no overlap", ge=1
    )
    grey: bool = param(False, "Grey", "Read colour pictures as grey.")
    resize: int | None = param(
        None, "Resize", "Crop pictures to a square and scale them to this side.", unit="pixels", ge=1
    )

    @field_validator("missing_values", "categories", "columns", "drop", "keep", "drop_rows", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        value = value.tolist() if hasattr(value, "tolist") else value
        return (value,) if isinstance(value, str | int | float) else value

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        if value is not None:
            value = {**DELIMITERS, "\\t": "\t"}.get(value, value)
            if len(value) != 1 or not value.isascii() or value in '"\r\n\0':
                raise ValueError(f"give one character or one of {', '.join(DELIMITERS)}")
        return value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        if value is not None:
            try:
                "".encode(value := codecs.lookup(value).name)
            except LookupError:
                raise ValueError(f"'{value}' is not a known text encoding") from None
        return value

    @model_validator(mode="after")
    def _one_cut(self) -> Self:
        size = self.window or self.patch
        if self.window and self.patch:
            raise ValueError("give window or patch, not both")
        if self.stride and not size:
            raise ValueError("stride needs window or patch")
        if self.stride and size and self.stride > size:
            raise ValueError(f"a stride of {self.stride} leaves gaps between pieces of {size}")
        return self

    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults, as JSON values."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def parsing(self) -> dict[str, Any]:
        """The options on which a file's tables depend."""
        return {name: getattr(self, name) for name in ("transpose", *PARSING)}

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


def parse_options(values: Mapping[str, Any]) -> ImportOptions:
    try:
        return ImportOptions.model_validate(dict(values))
    except ValidationError as error:
        first = error.errors()[0]
        field = str(first["loc"][0]) if first["loc"] else None
        if first["type"] == "extra_forbidden":
            known = ", ".join(ImportOptions.model_fields)
            raise InputError(f"There is no import option '{field}'. The options are {known}.") from None
        reason = first["msg"].removeprefix("Value error, ")
        subject = f"Import option {field}" if field else "Import options"
        raise InputError(f"{subject}: {reason[0].lower()}{reason[1:]}.", field) from None
