import numpy as np
import pytest

from shrinklab.sdk import Cut, Dataset


def random_cut(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 6, rng.integers(1, 3))
    shape = (rng.integers(1, 3), *(size + rng.integers(12, 30, len(size))), *[3] * (seed % 2))
    return Cut(tuple(map(int, shape)), tuple(map(int, size)), tuple(map(int, rng.integers(1, size + 1))))


def test_the_last_window_lies_flush_with_the_end():
    assert Cut((1, 7), (3,), (3,)).pieces(np.arange(7)).tolist() == [[0, 1, 2], [3, 4, 5], [4, 5, 6]]


@pytest.mark.parametrize("seed", range(12))
def test_stitching_undoes_cutting(seed):
    cut = random_cut(seed)
    whole = np.random.default_rng(seed).normal(size=cut.shape)
    np.testing.assert_allclose(cut.stitch(cut.pieces(whole)), whole)


@pytest.mark.parametrize("seed", range(12))
def test_held_out_pieces_share_no_sample_with_the_others(seed):
    cut = random_cut(seed)
    data = Dataset("samples", cut.pieces(np.arange(np.prod(cut.shape))), cut=cut)
    rest, test = data.split(0.2, np.random.default_rng(0))
    train, validation = data.split(0.2, np.random.default_rng(0), rest)
    assert len(train) and len(validation) and len(test)
    for one, other in ((train, test), (validation, test), (train, validation)):
        assert not np.intersect1d(data.values[one], data.values[other]).size
