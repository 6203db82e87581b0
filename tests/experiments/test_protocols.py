import numpy as np
import pytest
from scipy import stats

from paperlib.experiments import draw_labels
from paperlib.experiments.protocols import hidden_accuracy, mean_interval


def test_draws_follow_the_five_label_protocol():
    labels, rng = np.array(list("cab") * 20), np.random.default_rng(3)
    expected = [row for name in "abc" for row in rng.choice(np.flatnonzero(labels == name), 5, replace=False)]
    shown = {row: label for row, label in enumerate(draw_labels(labels, 3)) if label}
    assert shown == {row: labels[row] for row in expected}
    with pytest.raises(ValueError, match="'a' has 20 texts, fewer than 21"):
        draw_labels(labels, 0, 21)


def test_only_hidden_rows_are_scored():
    truth, shown, predicted = np.array([["a", "a", "b"], ["a", None, None], ["a", None, "b"]], dtype=object)
    assert hidden_accuracy(truth, shown, predicted) == 0.5


def test_interval_matches_scipy(rng):
    values = rng.normal(size=10)
    mean, half = mean_interval(values)
    assert (mean - half, mean + half) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
