"""More words must mean less error, however short the training documents were."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.preprocessing import normalize

from paperlib import EmpiricalBayes, KnownTopicsModel, ReconstructionModel, load
from paperlib.experiments import recovery_table
from paperlib.selfsupervised.long_documents import _likeliest
from paperlib.synthetic import LDA, TopicModel, paper_model

TOPICS = 0.5 * np.random.default_rng(0).dirichlet(np.full(30, 0.2), 3).T + 0.5 / 30
MODEL = TopicModel(TOPICS, LDA([0.3] * 3), mean_length=15)
LENGTHS = (1, 10, 100, 1000, 100_000)


@pytest.fixture(scope="module")
def counts():
    return MODEL.sample(4000, 0)[0]


def errors(network, rng):
    truth = MODEL.prior.sample(150, rng) @ TOPICS.T
    predictions = (network.predict_words(rng.multinomial(length, truth)) for length in LENGTHS)
    return np.array([np.abs(each - truth).sum(axis=1).mean() / 2 for each in predictions])


def test_the_mixtures_error_falls_with_length_even_if_it_was_saved_without_its_training_length(counts, rng):
    network = ReconstructionModel(3, epochs=8, random_state=0, device="cpu").fit(counts)
    for _ in range(2):
        found = errors(network, rng)
        assert (np.diff(found) < 0.002).all() and found[-1] < found[1] / 3
        network.shape_.pop("longest", None)


def test_with_known_topics_it_falls_to_nothing(counts, rng):
    found = errors(KnownTopicsModel(TOPICS, epochs=4, random_state=0).fit(counts), rng)
    assert (np.diff(found) < 0).all() and found[-1] < 0.003


@pytest.mark.parametrize(
    ("prior", "alpha", "n_words", "allowed"),
    [
        ("lda", 1, 300, 1.1),
        ("ctm", 1, 300, 1.1),
        ("pure", 1, 3000, 1),
        ("lda", 5, 3000, 1),
        ("pam", 3, 3000, 1),
    ],
)
def test_from_a_hundred_documents_the_mixture_keeps_up_with_scikit_learns_lda(prior, alpha, n_words, allowed):
    model = paper_model(prior, alpha, n_topics=4, n_words=n_words, random_state=5)
    (few, _), (counts, proportions) = model.sample(100, 6), model.sample(300, 7)
    peer = LatentDirichletAllocation(4, random_state=0).fit(few)
    theirs = peer.transform(counts) @ normalize(peer.components_, "l1")
    ours = ReconstructionModel(4, random_state=0, device="cpu").fit(few).predict_words(counts)
    truth = proportions @ model.topics.T
    assert np.abs(ours - truth).sum() < allowed * np.abs(theirs - truth).sum()


def test_topics_that_chance_alone_suggests_are_shrunk_away(rng):
    counts = rng.multinomial(30, np.full(2000, 1 / 2000), size=120)
    network = ReconstructionModel(8, random_state=0, device="cpu").fit(counts[:100])
    assert np.abs(network.predict_words(counts[100:]) - 1 / 2000).sum(axis=1).mean() / 2 < 0.1


def test_another_network_levels_off(counts, rng):
    network = ReconstructionModel(architecture="residual", width=32, epochs=8, random_state=0, device="cpu")
    found = errors(network.fit(counts), rng)
    assert found[2:].max() < found[1]


def test_two_hidden_words_of_a_long_document_are_independent(counts):
    network = ReconstructionModel(3, t=2, epochs=1, random_state=0, device="cpu").fit(counts)
    pairs = network.predict_words((TOPICS @ [0.5, 0.5, 0] * 1e5).round()[None]).reshape(30, 30)
    np.testing.assert_allclose(pairs, np.outer(pairs.sum(axis=0), pairs.sum(axis=1)), atol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_newtons_method_finds_the_maximum(seed):
    rng = np.random.default_rng(seed)
    rows = 0.9 * rng.dirichlet(np.ones(40))[:, None] + 0.1 * rng.dirichlet(np.full(40, 0.3), 6).T
    words = rng.multinomial(10 ** rng.integers(2, 6), rows @ rng.dirichlet(np.full(6, 0.2)))
    prior = 20 * rng.dirichlet(np.full(6, 0.2))

    def loss(logits):
        return -(words @ np.log(rows @ softmax(logits)) + prior @ np.log(softmax(logits)))

    found = _likeliest(*(torch.tensor(part[None], dtype=torch.float32) for part in (rows, words, prior)))[0]
    assert loss(found.double().log().numpy()) < minimize(loss, np.zeros(6)).fun + 0.05


MODELS = [
    ReconstructionModel(3, epochs=1, device="cpu", random_state=0),
    KnownTopicsModel(TOPICS, epochs=1, random_state=0),
    *(
        EmpiricalBayes(TOPICS, family, reads=300, n_components=2, random_state=0)
        for family in ("dirichlet", "mixture", "normal", "pure")
    ),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: getattr(model, "family", type(model).__name__))
def test_a_saved_model_answers_alike_and_refuses_reordered_columns(model, counts, tmp_path):
    frame = pd.DataFrame(counts[:300].toarray()).add_prefix("word ")
    model.fit(frame).save(tmp_path / "model")
    opened = load(tmp_path / "model", "cpu")
    np.testing.assert_allclose(opened.transform(frame[:3]), model.transform(frame[:3]), atol=1e-6)
    with pytest.raises(ValueError, match="feature names"):
        opened.transform(frame.iloc[:3, ::-1])
    with pytest.warns(UserWarning, match="feature names"):
        assert recovery_table(MODEL, {"it": opened}, n_documents=5, random_state=0).loc["it", "error"] < 0.5
