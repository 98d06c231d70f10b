import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from shrinklab.sdk import Input, InputError
from shrinklab.workspace.reading import load, load_inputs, parse_options
from shrinklab.workspace.reading.formats import text
from tests.workspace.reading.samples import SAVERS, VALUES

SPECS = (
    Input("features", "", "", missing=True),
    Input("target", "", "", "labels", missing=True, rows_like="features"),
    Input("groups", "", "", "labels", rows_like="features"),
    Input("weights", "", "", "column"),
    Input("signals", "", "", "signals"),
)
FRAME = pd.DataFrame(
    {
        "subject id": [7, 7, 8, 8, 9],
        "a": [0.5, np.nan, 2.5, 3.5, 1.0],
        "kind": ["x", "z", None, "y", "x"],
        "y": [1.0, 2.0, 3.0, 4.0, 0.5],
    }
)


def together(options=None, **sources):
    return load_inputs(SPECS, sources, {role: parse_options(o) for role, o in (options or {}).items()})


def assert_origins_reload(datasets):
    for dataset in datasets.values():
        again = load(dataset.origin.source, parse_options(dataset.origin.options))
        np.testing.assert_array_equal(again.values, dataset.values)
        assert (again.columns, again.classes) == (dataset.columns, dataset.classes)


@pytest.fixture
def table(tmp_path):
    FRAME.to_csv(path := tmp_path / "table.csv", index=False)
    return path


def test_columns_with_other_roles_leave_the_features_and_the_file_is_read_once(table, monkeypatch):
    reads, read_text = [], text.read_text
    monkeypatch.setattr(text, "read_text", lambda *args: reads.append(args) or read_text(*args))
    got = together(features=table, target=f"{table}::kind", groups=f"{table}::0")
    assert len(reads) == 1
    assert (got["features"].columns, got["target"].classes) == (("a", "y"), ("x", "y", "z"))
    assert_origins_reload(got)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("column", [2, 3])
def test_the_target_also_leaves_a_table_that_was_loaded_earlier(table, header, column):
    FRAME.to_csv(table, index=False, header=header)
    target = f"{table}::{column}"
    expected = together(features=table, target=target)["features"]
    for sources in ((load(table), load(target)), (load(table), target), (table, load(target))):
        got = together(features=sources[0], target=sources[1])
        np.testing.assert_array_equal(got["features"].values, expected.values)
        assert_origins_reload({"target": got["target"]})
        again = load(got["features"].origin.source, parse_options(got["features"].origin.options))
        np.testing.assert_array_equal(again.values, expected.values)


def test_a_target_chosen_by_option_leaves_the_features(table):
    FRAME[["a", "y"]].to_csv(table, index=False, header=False)
    assert together({"target": {"columns": 1}}, features=table, target=table)["features"].p == 1


def test_files_whose_ids_are_in_different_orders_are_refused(table, tmp_path):
    FRAME[["subject id", "kind"]].to_csv(labels := tmp_path / "labels.csv", index=False)
    assert together(features=table, target=labels)["target"].classes == ("x", "y", "z")
    FRAME[["subject id", "kind"]][::-1].to_csv(labels, index=False)
    with pytest.raises(InputError, match="same 'subject id' in different orders"):
        together(features=table, target=labels)


def test_a_series_leaves_the_frame_that_it_came_from():
    assert together(features=FRAME[["a", "y"]], target=FRAME["y"])["features"].columns == ("a",)


def test_loaded_data_sets_come_back_as_they_are(table):
    first = together(features=table, target=f"{table}::y")
    assert all(again is first[role] for role, again in together(**first).items())


def test_rows_with_gaps_are_dropped_from_every_role(table):
    options = {"features": {"missing": "drop", "drop_rows": [0]}}
    got = together(options, features=table, target=f"{table}::kind", groups=f"{table}::0")
    assert got["features"].values.tolist() == [[3.5, 4], [1, 0.5]]
    assert (got["target"].classes, got["target"].column().tolist()) == (("x", "y"), [1, 0])
    assert got["groups"].column().tolist() == [8, 9]
    assert_origins_reload(got)


def test_how_a_file_is_read_is_said_once(tmp_path):
    FRAME.T.to_csv(path := tmp_path / "turned.csv", sep="~", header=False)
    options = {"features": {"transpose": True, "delimiter": "~"}}
    got = together(options, features=path, target=f"{path}::kind")
    assert (got["features"].columns, got["target"].n) == (("a", "y"), 5)


@pytest.mark.parametrize("name", ["sparse.svm", "array.npz"])
def test_a_file_with_one_vector_gives_it_as_the_target(tmp_path, name):
    SAVERS[name](path := tmp_path / name)
    got = together(features=path, target=path)
    assert (got["features"].values.shape, got["target"].values.shape) == ((4, 3), (4, 1))


def test_each_role_gets_its_shape():
    got = together(features=["u", "v", "u"], target=[[1, 2, 3]], signals=np.ones(6), weights=sparse.eye(1, 4))
    assert [data.values.shape for data in got.values()] == [(3, 2), (3, 1), (1, 6), (4, 1)]
    assert together(signals=np.ones((6, 1)))["signals"].values.shape == (6, 1)


def test_row_numbers_in_a_bare_array_are_pointed_out():
    values = np.column_stack([np.zeros(12), np.arange(12), np.ones(12)])
    assert "Column 1 of features numbers the rows" in together(features=values)["features"].notes[0]


@pytest.mark.parametrize(
    ("sources", "role", "message"),
    [
        ({"features": VALUES, "target": [1, 2, 3]}, "target", "3 rows but features has 4.*transpose"),
        ({"target": VALUES}, "target", "needs one column, but target is 4 × 3"),
        ({"weights": ["a", "b"]}, "weights", "needs numbers"),
        ({"signals": [[1, 2], [3, np.nan]]}, "signals", "1 missing .* row 2, column 1"),
        ({"features": sparse.csr_array([[0, np.inf]])}, "features", "1 infinite value.* row 1, column 1"),
        ({"features": [[1j]]}, "features", "complex"),
        ({"features": "example:wine", "target": "example:wine::colour"}, "target", "nothing named 'colour'"),
        ({"labels": [1]}, None, "no input 'labels'"),
    ],
)
def test_errors_name_the_cause_and_the_role(sources, role, message):
    with pytest.raises(InputError, match=message) as caught:
        together(**sources)
    assert caught.value.field == role
