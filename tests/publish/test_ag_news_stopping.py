"""How the chapter on AG News chooses the length of contrastive training."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator

# The odds of a true pair after so many epochs. A false pair gets their inverse.
ODDS = {1: 2.0, 2: 9.0, 4: 3.0, 8: 99.0}


class Scripted(BaseEstimator):
    def __init__(self, epochs=None, batch_size=3):
        self.epochs = epochs
        self.batch_size = batch_size

    def fit(self, counts):
        self.seen_ = set(counts.indices)
        return self

    def kernel(self, first, second):
        assert not self.seen_ & {*first.indices, *second.indices}
        is_true = (first @ second.T).toarray() > 0
        return np.where(is_true, ODDS[self.epochs], 1 / ODDS[self.epochs])


@pytest.fixture
def stop(defined, monkeypatch):
    page = defined("ssl/ag_news")
    monkeypatch.setattr(page, "seed", 0, raising=False)
    own_words = sparse.csr_matrix(4 * np.eye(70, dtype=int))
    return lambda lengths: page.stopped_early(Scripted(), own_words, lengths)


@pytest.mark.parametrize(
    ("lengths", "tried", "kept"), [([1, 2, 4, 8], [1, 2, 4], 2), ([1, 2, 8], [1, 2, 8], 8)]
)
def test_training_stops_at_the_first_rise_of_the_loss_on_unseen_texts(stop, lengths, tried, kept):
    model, losses = stop(lengths)
    assert (model.epochs, len(model.seen_)) == (kept, 63)
    assert losses == pytest.approx({length: np.log(1 + 1 / ODDS[length]) for length in tried})


def test_one_length_holds_nothing_out(stop):
    model, losses = stop([4])
    assert (model.epochs, len(model.seen_), losses) == (4, 70, {})
