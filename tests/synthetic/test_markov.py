from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import chisquare

from paperlib.synthetic import MarkovTopicModel

DOCUMENTS = [[0, 3, 1, 1], [2], [3, -1, 0], [1, 2]]


@pytest.fixture
def model(rng):
    return MarkovTopicModel(rng.dirichlet([2] * 4, 3).T, rng.dirichlet([2] * 3, 3), rng.dirichlet([2] * 3))


def enumerated(model, words):
    """Return every path of topics, and the probability of each together with the words."""
    paths = np.array(list(product(range(3), repeat=len(words))))
    said = np.where(np.array(words) < 0, 1, model.topics[words, paths]).prod(axis=1)
    return paths, model.initial[paths[:, 0]] * model.transitions[paths[:, :-1], paths[:, 1:]].prod(
        axis=1
    ) * said


def test_inference_agrees_with_enumeration(model):
    found = zip(
        model.posterior(DOCUMENTS), model.next_topic(DOCUMENTS), model.log_likelihood(DOCUMENTS), strict=True
    )
    for words, (posterior, following, log_likelihood) in zip(DOCUMENTS, found, strict=True):
        paths, joint = enumerated(model, [*words, -1])
        marginals = np.array([np.bincount(topics, joint) for topics in paths.T]) / joint.sum()
        assert posterior[: len(words)] == pytest.approx(marginals[:-1])
        assert following == pytest.approx(marginals[-1])
        assert log_likelihood == pytest.approx(np.log(joint.sum()))
    assert model.next_topic([[]])[0] == pytest.approx(model.initial)


def test_long_and_short_documents_together_get_their_own_answers(model, rng):
    documents = [rng.integers(-1, 4, length) for length in (3, 400, 0, 70, 5, 90)]
    for method in (model.next_topic, model.log_likelihood):
        np.testing.assert_allclose(method(documents), [method([one])[0] for one in documents])
    apart = [model.expected_counts([one]) for one in documents]
    for together, *parts in zip(model.expected_counts(documents), *apart, strict=True):
        np.testing.assert_allclose(together, sum(parts))
    with pytest.raises(ValueError, match="Document 2 cannot occur"):
        MarkovTopicModel(np.eye(2), np.eye(2)).next_topic([[0], [1], [0] * 99 + [1]])


def test_expected_counts_agree_with_enumeration(model):
    said, moved, began = np.zeros((5, 3)), np.zeros((3, 3)), np.zeros(3)
    for words in DOCUMENTS:
        paths, joint = enumerated(model, words)
        for path, share in zip(paths, joint / joint.sum(), strict=True):
            np.add.at(said, (words, path), share)
            np.add.at(moved, (path[:-1], path[1:]), share)
            began[path[0]] += share
    for found, wanted in zip(model.expected_counts(DOCUMENTS), [said[:4], moved, began], strict=True):
        assert found == pytest.approx(wanted)


def test_samples_follow_the_joint_distribution_of_words_and_topics(model):
    tokens, topics = model.sample_tokens(100_000, 0, length=2)
    seen = np.bincount(np.ravel_multi_index((*tokens.T, *topics.T), (4, 4, 3, 3)), minlength=144)
    joint = np.concatenate([enumerated(model, list(words))[1] for words in product(range(4), repeat=2)])
    assert chisquare(seen, joint * len(tokens)).pvalue > 0.001


def test_a_long_document_does_not_underflow(model):
    tokens, _ = model.sample_tokens(1, 0, length=3000)
    assert model.posterior(tokens).sum(axis=2) == pytest.approx(1)
    assert model.next_topic(tokens) == pytest.approx(model.next_topic(tokens[:, -100:]))


def test_an_impossible_document_has_no_posterior():
    model = MarkovTopicModel(np.eye(2), np.eye(2))
    assert model.log_likelihood([[0, 0], [0, 1]]).tolist() == [np.log(0.5), -np.inf]
    with pytest.raises(ValueError, match="Document 1 cannot occur"):
        model.posterior([[0, 0], [0, 1]])


@pytest.mark.parametrize(
    ("tokens", "message"),
    [
        ([[0, 4]], "from 0 to 3"),
        ([[0.5]], "whole word numbers"),
        ([0, 1], "each a list"),
        (sparse.eye(4), "no order"),
    ],
)
def test_bad_tokens_are_refused(model, tokens, message):
    with pytest.raises(ValueError, match=message):
        model.posterior(tokens)


@pytest.mark.parametrize(
    ("chain", "message"),
    [([np.eye(3)], "shape"), ([np.ones((2, 2))], "sum to 1"), ([np.eye(2), [1]], "initial")],
)
def test_a_bad_chain_is_refused(chain, message):
    with pytest.raises(ValueError, match=message):
        MarkovTopicModel(np.eye(2), *chain)
