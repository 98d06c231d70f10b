import numpy as np
import pytest

from shrinklab.sdk import InputError
from shrinklab.workspace.parameters import as_text, changed_params, parse_params


@pytest.mark.parametrize("text", ["1,0.5", "1, 0.5", "1 0.5", "[1, 0.5]", "(1, .5)", "1;5e-1", "1,0.5,"])
def test_a_list_may_be_typed_in_any_usual_way(toy, text):
    assert parse_params(toy, {"levels": text}).levels == (1, 0.5)


def test_text_and_numpy_values_become_the_declared_types(toy):
    given = {"steps": "1e3", "gain": np.float32(0.5), "levels": np.arange(2), "fault": " None "}
    params = parse_params(toy, given)
    assert (params.steps, params.gain, params.levels, params.fault) == (1000, 0.5, (0, 1), "none")
    assert parse_params(toy, {"levels": "auto"}).levels is None


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("gain", -1, "gain should be greater than or equal to 0, but it is -1"),
        ("gain", "0,5", "decimals with a point"),
        ("levels", "0,5;0,25", "decimals with a point"),
        ("levels", "0,5 0,25", "decimals with a point"),
        ("gain", "nan", "finite"),
        ("steps", 2.5, "valid integer"),
        ("fault", "rise", "'none', 'raise' or 'device'"),
        ("gian", 1, "Did you mean 'gain'"),
    ],
)
def test_a_bad_value_is_refused_with_its_field(toy, name, value, message):
    with pytest.raises(InputError, match=message) as caught:
        parse_params(toy, {name: value})
    assert caught.value.field == name


def test_stored_values_survive_being_written_as_text(toy):
    params = parse_params(toy, {"gain": 1 / 3, "levels": [1e-9, 2]})
    changed = changed_params(toy, params.model_dump(mode="json"))
    assert changed.keys() == {"gain", "levels"}
    assert parse_params(toy, {name: as_text(value) for name, value in changed.items()}) == params
