"""The protocol by which the chapter on real text scores a topic model."""

import numpy as np
import pytest
from scipy import sparse

from paperlib.text import load_corpus


def test_tuning_sees_only_texts_that_train(defined):
    corpus, completion = load_corpus("builtin"), defined("beyond/real_text").completion
    reported, tuning = completion(corpus), completion(corpus, tuning=True)
    assert tuning.train.shape[0] + tuning.shown.shape[0] <= 0.8 * len(corpus.texts)
    assert reported.train.shape[0] == pytest.approx(4 * reported.shown.shape[0], rel=0.02)
    assert reported.train.getnnz(axis=0).min() >= 5


def test_npmi_is_one_zero_and_minus_one(defined):
    npmi = defined("beyond/real_text").npmi
    counts = sparse.csr_matrix([[1, 2, 1, 0], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 0, 1]])
    np.testing.assert_allclose(npmi(counts, np.array([[0, 1], [0, 2], [0, 3]])), [1, 0, -1], atol=1e-12)
