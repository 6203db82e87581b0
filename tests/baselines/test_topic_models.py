"""The peers of the topic model, and what scores them alike."""

import shutil

import numpy as np
import pytest
from scipy import sparse

from paperlib import posterior_mean
from paperlib.baselines.proportions import sampled_mean
from paperlib.baselines.topic_models import PEERS, fit_peer, topic_distance
from paperlib.selfsupervised.halves import halves
from paperlib.synthetic import LDA, PAM, TopicModel


def test_halves_lose_no_word_and_hide_each_equally_often(rng):
    counts = sparse.csr_matrix(np.tile([3, 1, 0, 1], (4000, 1)))
    shown, hidden = halves(counts, rng)
    assert (shown + hidden != counts).nnz == 0
    assert set(hidden.sum(axis=1).A1) == {2}
    np.testing.assert_allclose(hidden.mean(axis=0).A1, [1.2, 0.4, 0, 0.4], atol=0.04)


def test_topics_are_matched_before_they_are_compared():
    topics = np.array([[1, 0, 0], [0, 0.5, 0.5]])
    assert topic_distance(topics, np.array([[0, 0.7, 0.3], [1, 0, 0]])) == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("prior", "parameters"),
    [
        (LDA([0.2, 0.5, 1, 1]), [np.array([0.2, 0.5, 1, 1])]),
        (PAM([[0, 1], [2, 3]], 0.5, 2), [np.kron(np.eye(2), [2, 2]) + 1e-9, np.full(2, 0.5)]),
    ],
)
def test_the_sampled_mean_is_the_posteriors(prior, parameters, rng):
    world = TopicModel(rng.dirichlet(np.full(30, 0.3), 4).T, prior, 8)
    counts = world.sample(100, 0)[0]
    exact = posterior_mean(counts, world.topics, prior, random_state=0)
    assert np.abs(sampled_mean(counts, world.topics.T, *parameters) - exact).mean() < 0.015


@pytest.mark.parametrize("name", PEERS)
def test_each_peer_finds_planted_topics_in_our_order_of_words(name, rng):
    if name == "MALLET" and not shutil.which("mallet"):
        pytest.skip("needs mallet")
    if name.startswith("tomotopy"):
        pytest.importorskip("tomotopy")
    world = TopicModel(np.eye(2)[rng.permutation(20) % 2] / 10, LDA([0.2, 0.2]), 20)
    counts = world.sample(400, 0)[0]
    peer = fit_peer(name, counts, counts[:5], 2, sweeps=500)
    assert topic_distance(peer.topics, world.topics.T) < 0.15
