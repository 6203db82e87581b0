"""The protocols that the chapters on the classifier define."""

import numpy as np
import pandas as pd


def test_confident_learning_names_only_texts_that_another_class_claims(defined):
    confident_mistakes = defined("beyond/trust").confident_mistakes
    first = np.array([0.9, 0.9, 0.45, 0.1, 0.2, 0.2])  # the thresholds are 0.5875 and 0.8
    found = confident_mistakes(np.column_stack([first, 1 - first]), np.array([0, 0, 0, 0, 1, 1]))
    assert np.flatnonzero(found).tolist() == [3]


def test_skewing_thins_the_classes_to_the_ratio(defined):
    truth = np.array([*"a" * 400, *"b" * 400], dtype=object)
    kept = defined("beyond/your_corpus").skewed_rows(truth, 0, ratio=10)
    assert sorted(pd.Series(truth[kept]).value_counts()) == [40, 400]
