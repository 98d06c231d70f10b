import numpy as np
import pytest
from sklearn import metrics

from shrinklab.models.common.classification import auc, class_metrics, confusion


def test_measures_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth, predicted, weights = (
        rng.choice(3, 200, p=[0.7, 0.2, 0.1]),
        rng.integers(0, 3, 200),
        rng.random(200),
    )
    found = class_metrics(confusion(truth, predicted, 3, weights), positive=2)
    balanced = metrics.balanced_accuracy_score(truth, predicted, sample_weight=weights)
    recalls = metrics.recall_score(truth == 2, predicted == 2, sample_weight=weights, average=None)
    assert found["balanced_error"] == pytest.approx(1 - balanced)
    assert [found["specificity"], found["sensitivity"]] == pytest.approx(recalls)
    assert found["majority_error"] == pytest.approx(np.average(truth != 0, weights=weights))


def test_tied_scores_count_half():
    rng = np.random.default_rng(0)
    positive, weights = rng.random(200) < 0.3, rng.random(200)
    scores = rng.integers(0, 4, 200) + positive
    expected = metrics.roc_auc_score(positive, scores, sample_weight=weights)
    assert auc(positive, scores, weights) == pytest.approx(expected)
    assert auc(positive, np.zeros(200)) == 0.5
