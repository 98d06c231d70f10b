import pytest

from shrinklab.sdk import InputError
from shrinklab.ui.form.fields import fields_of
from shrinklab.ui.form.values import read_values, values_text
from shrinklab.workspace.parameters import parse_values
from tests.toy_plugin import TOY

FIELDS = {field.name: field for field in fields_of(TOY)}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("3, 1, 2", [3, 1, 2]),
        ("10, 20, ..., 45", [10, 20, 30, 40]),
        ("0.1, 0.2, …, 0.5", [0.1, 0.2, 0.3, 0.4, 0.5]),
        ("5, 4, ..., 2", [5, 4, 3, 2]),
        ("1, 2, 4, ..., 16", [1, 2, 4, 8, 16]),
        ("1e-3, 1e-2, 0.1, ..., 10", [0.001, 0.01, 0.1, 1, 10]),
    ],
)
def test_lists_and_series(text, values):
    assert [float(each) for each in read_values(FIELDS["gain"], text)] == values


@pytest.mark.parametrize(
    "text",
    [
        "1, ..., 5",
        "1, 1, ..., 5",
        "1, 2, ..., 0",
        "1, 2, 5, ..., 9",
        "1, 2, ..., 1e12",
        "0, 1, 3, ..., nan",
        "..., 3",
    ],
)
def test_a_series_that_cannot_be_continued_says_how_to_write_one(text):
    with pytest.raises(InputError, match="Write a series as"):
        read_values(FIELDS["gain"], text)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("gain", [0.1 + 0.2, 1e-30, 7.0]),
        ("fault", ["none", "raise"]),
        ("levels", [[1.0, 2.0], [3.0], None]),
        ("levels", [[1.0, 2.0]]),
    ],
)
def test_values_shown_in_the_form_read_back_the_same(name, values):
    text = values_text(FIELDS[name], values)
    assert parse_values(TOY, name, read_values(FIELDS[name], text)) == values
