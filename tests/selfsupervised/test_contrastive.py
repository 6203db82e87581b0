import numpy as np
import pytest

from paperlib import ContrastiveModel, load
from paperlib.posterior.exact import evidence, sequences
from paperlib.synthetic import LDA, TopicModel
from paperlib.theory.examples import TOPICS

TINY = TopicModel(TOPICS, LDA([0.6, 0.2, 0.3]), mean_length=12)


def fitted(n=30_000, length=None, **options):
    settings = {"width": 16, "dimension": 8, "epochs": 2, "batch_size": 128, "random_state": 0}
    return ContrastiveModel(7, **settings | options).fit(TINY.sample(n, 0, length=length)[0])


@pytest.mark.parametrize(("t", "total", "shown"), [(1, 12, 4), (None, 8, 4)])
def test_the_odds_approach_lemma_b1s_ratio(t, total, shown):
    documents = TINY.sample(20, 1, length=shown)[0].toarray()
    landmarks = sequences(4, 1) if t else documents
    joint = np.array([evidence(documents + landmark, TINY) for landmark in landmarks]).T
    ratio = joint / np.outer(evidence(documents, TINY), evidence(landmarks, TINY))
    odds = fitted(t=t, length=total, learning_rate=0.02).kernel(documents, landmarks)
    assert np.abs(np.log(odds / ratio)).mean() < 0.25 * np.abs(np.log(ratio)).mean()


def test_halves_give_a_positive_semi_definite_kernel():
    documents = TINY.sample(30, 1)[0]
    gram = fitted(200).kernel(documents, documents)
    np.testing.assert_allclose(gram, gram.T, rtol=1e-5)
    assert np.linalg.eigvalsh(gram).min() > -1e-5 * gram.max()


@pytest.mark.parametrize("t", [None, 2])
def test_both_representations_survive_saving(t, tmp_path):
    model, counts = fitted(129, t=t), np.array([[0, 0, 0, 0], [1, 2, 0, 4]])
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model", "cpu")
    np.testing.assert_allclose(loaded.transform(counts), model.kernel(counts, loaded.landmarks_), rtol=1e-4)
    np.testing.assert_array_equal(loaded.transform(counts)[0], np.ones(7))
    assert loaded.set_params(representation="direct").transform(counts).shape == (2, 8)
    assert t is None or (loaded.landmarks_.sum(axis=1) == t).all()


@pytest.mark.parametrize("options", [{"t": 0}, {"representation": "words"}, {"dimension": 0}, {"epochs": 0}])
def test_a_bad_setting_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fitted(10, **options)
