import numpy as np
import pytest
import torch
from torch import nn

from paperlib import NextWordModel, load
from paperlib.selfsupervised import neighbour_topics
from paperlib.synthetic import MarkovTopicModel

TOPICS = np.array([[5, 0, 0], [3, 2, 0], [0, 5, 0], [0, 3, 2], [0, 0, 5], [2, 0, 3]]) / 10
SOURCE = MarkovTopicModel(TOPICS, np.array([[1, 8, 1], [1, 1, 8], [8, 1, 1]]) / 10)


class Recurrent(nn.Module):
    def __init__(self, n_words, both_ways=False):
        super().__init__()
        self.vectors = nn.Embedding(n_words, 8)
        self.lstm = nn.LSTM(8, 16, batch_first=True, bidirectional=both_ways)

    def forward(self, words):
        return self.lstm(self.vectors(words))[0]


def network(architecture=Recurrent, **settings):
    return NextWordModel(architecture, 6, learning_rate=0.03, random_state=0, verbose=False, **settings)


def ragged(n, seed):
    tokens, _ = SOURCE.sample_tokens(n, seed, length=6)
    return [row[: 1 + number % 6] for number, row in enumerate(tokens)]


@pytest.mark.parametrize("n_topics", [None, 3])
def test_it_learns_the_exact_prediction_from_documents_of_any_length(n_topics):
    model, test = network(n_topics=n_topics).fit(ragged(20_000, 0)), ragged(300, 1)
    truth = SOURCE.next_topic(test) @ TOPICS.T
    assert np.abs(model.predict_words(test) - truth).sum(axis=1).mean() / 2 < 0.04
    assert np.abs(model.predict_words([row[::-1] for row in test]) - truth).sum(axis=1).mean() / 2 > 0.15
    assert model.transform(test)[2] == pytest.approx(model.transform(test[2:3])[0], abs=1e-5)


def test_a_saved_model_needs_its_function_and_gives_the_same_answers(tmp_path):
    tokens = ragged(100, 0)
    model = network(n_topics=3, checkpoint_dir=tmp_path).fit(tokens, start=TOPICS)
    model.save(tmp_path / "model")
    again = load(tmp_path / "model", architecture=Recurrent)
    assert np.array_equal(again.predict_words(tokens), model.predict_words(tokens))
    with pytest.raises(ValueError, match="architecture=FUNCTION"):
        load(tmp_path / "model")


def test_grouping_by_length_changes_no_answer(monkeypatch):
    tokens = ragged(40, 0)
    tokens[3], tokens[20] = (SOURCE.sample_tokens(1, 1, length=n)[0][0] for n in (300, 70))
    grouped = network(n_topics=3, epochs=3).fit(tokens).predict_words(tokens)
    monkeypatch.setattr("paperlib.core.tokens.SHORT", 1000)
    np.testing.assert_allclose(
        network(n_topics=3, epochs=3).fit(tokens).predict_words(tokens), grouped, atol=1e-4
    )


def test_the_seed_decides_the_fit():
    tokens = ragged(100, 0)
    first = network().fit(tokens).predict_words(tokens)
    torch.rand(1)
    assert np.array_equal(network().fit(tokens).predict_words(tokens), first)


@pytest.mark.parametrize(
    ("architecture", "message"),
    [
        (lambda n: Recurrent(n, both_ways=True), "later words"),
        (lambda n: nn.EmbeddingBag(n, 4), r"\(documents, places, width\)"),
        (lambda n: None, "torch module"),
    ],
)
def test_an_unfit_network_is_refused(architecture, message):
    with pytest.raises(ValueError, match=message):
        network(architecture).fit([[0, 1]])


def test_unfit_documents_are_refused():
    with pytest.raises(ValueError, match="two or more words"):
        network().fit([[0], [1]])
    with pytest.raises(ValueError, match="document 1 has a word after"):
        network().fit([[0, 1], [0, -1, 2]])
    with pytest.raises(ValueError, match="start must have shape"):
        network(n_topics=2).fit([[0, 1]], start=TOPICS)
    with pytest.raises(ValueError, match="too few for 3 topics"):
        network(n_topics=3).fit([[0, 1]])
    with pytest.raises(ValueError, match="Document 1 is empty"):
        network().fit([[0, 1]]).predict_words([[0], []])


def test_neighbours_give_the_topics_even_if_they_seldom_stay():
    guess = neighbour_topics(SOURCE.sample_tokens(3000, 0)[0], 6, 3, random_state=0)
    distances = np.abs(guess[:, :, None] - TOPICS[:, None]).sum(axis=0) / 2
    assert distances.min(axis=0).max() < 0.05
