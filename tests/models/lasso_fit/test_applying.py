import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from shrinklab import api
from tests.models.lasso_fit.tables import classification, fit, regression


@pytest.fixture
def save(tmp_path):
    def write(frame, **options):
        path = tmp_path / f"table{len(list(tmp_path.iterdir()))}.csv"
        frame.to_csv(path, index=False, **options)
        return str(path)

    return write


@pytest.fixture
def table():
    x, y = regression(p=4, noise=0.1)
    colour = np.array(["red", "green", "blue", "7"])[np.arange(80) % 4]
    frame = pd.DataFrame(x, columns=list("abcd")).assign(colour=colour)
    return frame.assign(y=y + 4 * (colour == "red") - 4 * (colour == "blue") + 9 * (colour == "7"))


@pytest.fixture
def run(table, save):
    path = save(table)
    return fit(path, f"{path}::y")


def test_columns_are_matched_by_name_and_extra_ones_ignored(run, table, save):
    np.testing.assert_allclose(run.apply(save(table[table.columns[::-1]])), table.y, atol=0.4)


def test_a_missing_column_is_refused(run, table, save):
    with pytest.raises(api.InputError, match="lacks 1 of the model's columns: b"):
        run.apply(save(table.drop(columns="b")))
    with pytest.raises(api.InputError, match="has 3 columns"):
        run.apply(np.ones((2, 3)))


@pytest.mark.parametrize("level", ["green", "7"])
def test_a_table_with_one_level_is_read_as_in_training(run, table, save, level):
    rows = table.colour == level
    shouted = table[rows].assign(colour=level.upper())
    np.testing.assert_allclose(run.apply(save(shouted)), run.apply(save(table))[rows])


def test_new_levels_and_gaps_are_pointed_out(run, table, save):
    with pytest.warns(UserWarning, match="never saw pink in colour"):
        run.apply(save(table.replace("red", "pink")))
    with pytest.warns(UserWarning, match="missing values were filled"):
        filled = run.apply(save(table[:1].assign(colour=np.nan, a=np.nan)))
    means = (
        run.arrays["coefficients"][1:4] @ (table.iloc[0, 1:4] - table.iloc[:, 1:4].mean()) + table.y.mean()
    )
    assert filled[0] == pytest.approx(means)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_rows_far_outside_the_training_range_are_flagged(form):
    x, y = regression()
    x[:, 1] += 50
    run = fit(form(x), y)
    x[3, 0], x[8, 1] = 40, 0
    with pytest.warns(UserWarning, match=r"2 of 80 rows lie far outside .*rows 3, 8,"):
        predicted = run.apply(form(x))
    np.testing.assert_allclose(predicted, x @ run.arrays["coefficients"] + run.metrics["intercept"])


@pytest.mark.parametrize("names", [["ill", "well"], ["a", "b", "c"], [-1, 7]])
@pytest.mark.parametrize("header", [True, False])
def test_a_reopened_run_names_its_classes(names, header, save, tmp_path):
    x, labels = classification(sizes=[20] * len(names), distance=8)
    path = save(
        pd.DataFrame(x, columns=list("abcdefghij")).assign(label=np.array(names)[labels]), header=header
    )
    api.save(tmp_path / "work.h5", fit(path, f"{path}::10"))
    (run,) = api.open(tmp_path / "work.h5").runs
    assert run.apply(path).tolist() == np.array(names)[labels].tolist()
