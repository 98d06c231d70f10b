import numpy as np
import pytest
from scipy import sparse

from shrinklab.models.common.tables import folds, labelled_rows, read_classes, row_units, subsample
from shrinklab.sdk import Dataset, InputError


def column(values, **fields):
    return Dataset("column", np.array(values, float)[:, None], **fields)


@pytest.mark.parametrize("seed", range(5))
def test_folds_hold_each_row_once_and_split_no_unit(seed):
    rng = np.random.default_rng(seed)
    units = np.unique(rng.integers(0, 30, 100), return_inverse=True)[1]
    parts = folds(units, 7, rng, rng.integers(0, 3, 100))
    assert sorted(np.concatenate(parts)) == list(range(100)) and len(parts) == 7
    assert sum(len(set(units[held])) for held in parts) == units.max() + 1


def test_folds_share_out_a_rare_class():
    strata = (np.arange(200) < 10).astype(int)
    parts = folds(np.arange(200), 10, np.random.default_rng(0), strata)
    assert [(len(held), strata[held].sum()) for held in parts] == [(20, 1)] * 10


def test_more_folds_than_units_leaves_one_out():
    parts = folds(np.array([0, 0, 1, 2]), 10, np.random.default_rng(0))
    assert sorted(held.tolist() for held in parts) == [[0, 1], [2], [3]]


def test_a_subsample_is_never_tested_on_its_own_units():
    units, strata = np.arange(60) // 3, np.arange(60) // 30
    training, held = subsample(units, [7, 5], np.random.default_rng(0), strata)
    assert np.bincount(strata[training]).tolist() == [7, 5]
    assert len(held) == 45 and not set(units[training]) & set(units[held])


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_repeated_rows_share_a_unit_and_join_their_groups(form):
    x = np.random.default_rng(0).normal(size=(30, 9))
    x[3, 2] = np.nan
    x[[10, 20]] = x[3]
    units, notes = row_units(Dataset("x", form(x)))
    assert units[3] == units[10] == units[20] and units.max() == 27 and "2 rows repeat" in notes[0]
    joined, _ = row_units(Dataset("x", form(x)), column(np.arange(30) // 5))
    assert len(set(joined[[0, 14, 24]])) == 1 and joined.max() == 3


def test_repeats_that_chance_explains_stay_apart():
    x = np.random.default_rng(0).integers(0, 3, (300, 5))
    units, notes = row_units(Dataset("x", x))
    assert units.max() == 299 and not notes


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("p", [5, 700])
def test_near_repeats_are_pointed_out(form, p):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, p))
    assert not row_units(Dataset("x", form(x)))[1]
    replicates = np.repeat(x[:40], 3, axis=0) + 0.1 * rng.normal(size=(120, p))
    assert "nearly repeat" in row_units(Dataset("x", form(replicates)))[1][0]


@pytest.mark.parametrize(
    ("blocks", "width", "noise"), [(1, 20, 0.005), (1, 12, 0), (4, 20, 0.005), (6, 50, 0)]
)
def test_dependent_discrete_columns_make_no_replicates(blocks, width, noise):
    rng = np.random.default_rng(0)
    x = np.repeat(rng.random((200, blocks)) < 0.5, width, axis=1) ^ (
        rng.random((200, blocks * width)) < noise
    )
    assert row_units(Dataset("x", x))[0].max() > 190


@pytest.mark.parametrize("levels", [2, 3, 1000])
def test_replicates_are_found_among_discrete_columns(levels):
    x = np.random.default_rng(0).integers(0, levels, (60, 100))
    assert row_units(Dataset("x", np.repeat(x, 3, axis=0)))[0].max() == 59


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_target_among_the_features_is_pointed_out(form):
    x = np.random.default_rng(0).normal(size=(50, 6))
    for target, count in ((1 - 2 * x[:, 4], 1), (x[:, 4] + 0.1 * x[:, 0], 0), (np.ones(50), 0)):
        _, notes = labelled_rows({"features": Dataset("x", form(x)), "target": column(target)}, "target")
        assert sum("Feature 4 all but equals" in note for note in notes) == count


def test_many_replicates_of_a_few_samples_stay_together():
    x = np.repeat(np.random.default_rng(0).normal(size=(8, 20)), 15, axis=0)
    assert row_units(Dataset("x", x))[0].max() == 7


def test_rows_with_no_label_are_left_out():
    inputs = {"features": column([1, 2, np.nan]), "labels": column([2, np.nan, 0], classes=("a", "b", "c"))}
    kept, notes = labelled_rows(inputs, "labels")
    assert kept["features"].n == 2 and len(notes) == 2
    assert read_classes(kept["labels"], "labels").names == ("a", "c")


@pytest.mark.parametrize(
    ("labels", "message"), [([1, 1], "two classes"), (range(500), "500 different"), (range(40), "occur once")]
)
def test_a_column_that_holds_no_classes_is_refused(labels, message):
    with pytest.raises(InputError, match=message):
        read_classes(column(labels), "labels")
