"""A few new rows give the predictions that they would get inside the fitted table."""

import numpy as np
import pandas as pd
import pytest

from shrinklab import api

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "id": RNG.permutation(1000)[:60] + 5000,
        "dose": RNG.normal(size=60).round(3),
        "age": RNG.integers(20, 30, 60),
        "site": ["north", "south", "east", "west"] * 15,
        "grade": ["01", "02", "x", "x", "x"] * 12,
    }
)
FRAME["y"] = 3 * FRAME.dose + FRAME.age + 4 * (FRAME.site == "east") - 5 * (FRAME.grade == "02")


def fit(folder, frame=FRAME, header=True, **options):
    frame.to_csv(path := folder / "fitted.csv", index=False, header=header)
    features = api.load(path, **options) if options else path
    run = api.run("lasso-fit", {"features": features, "target": f"{path}::-1"}, lam=0.001)
    path.unlink()
    return run


def predicted(run, folder, frame, header=True):
    frame.to_csv(path := folder / "new.csv", index=False, header=header)
    outputs = np.ravel(run.apply(path))
    np.testing.assert_array_equal(np.ravel(run.apply(api.load(path))), outputs)
    return outputs


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("absent", [[], ["y"], ["id"], ["id", "y"]])
def test_few_rows_with_or_without_id_and_target(tmp_path, header, absent):
    run = fit(tmp_path, header=header)
    for rows in (FRAME[:1], FRAME[:2], FRAME[:4]):
        outputs = predicted(run, tmp_path, rows.drop(columns=absent), header)
        np.testing.assert_allclose(outputs, rows.y, atol=0.01)


@pytest.mark.parametrize("header", [True, False])
def test_a_feature_that_happens_to_count_the_new_rows_is_kept(tmp_path, header):
    run = fit(tmp_path, FRAME[["id", "dose", "age", "y"]].eval("y = 3 * dose + age"), header)
    new = FRAME[["id", "dose"]][:12].assign(age=range(20, 32))
    np.testing.assert_allclose(predicted(run, tmp_path, new, header), new.eval("3 * dose + age"), atol=0.01)


@pytest.mark.filterwarnings("ignore:1 missing value")
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("gap", [np.nan, -999])
def test_one_row_with_a_gap_is_filled_with_the_fitted_mean(tmp_path, header, gap):
    run, row = fit(tmp_path, header=header, missing_values="-999"), FRAME[:1]
    expected = row.y + 3 * (FRAME.dose.mean() - row.dose)
    np.testing.assert_allclose(predicted(run, tmp_path, row.assign(dose=gap), header), expected, atol=0.01)


def test_names_decide_whatever_their_order_and_case_and_the_other_columns(tmp_path):
    new = FRAME[:4].assign(y=[1, 2, 3, "pending"]).iloc[:, ::-1].rename(columns=str.upper)
    new.to_csv(tmp_path / "new.csv", index=False)
    np.testing.assert_allclose(np.ravel(fit(tmp_path).apply(tmp_path / "new.csv")), FRAME.y[:4], atol=0.01)


def test_what_is_lacking_or_not_a_number_is_named(tmp_path):
    run = fit(tmp_path)
    with pytest.raises(api.InputError, match=r"lacks .*age"):
        run.apply(FRAME.drop(columns="age"))
    with pytest.raises(api.InputError, match=r"'dose' .* holds text \('high'\)"):
        run.apply(FRAME[:1].assign(dose="high"))
