"""The sums over all landmarks, against a list of them, and the bound against exact probabilities."""

from math import comb, log

import numpy as np
import pytest
from scipy.linalg import eigh, expm, sqrtm
from scipy.stats import binom

from paperlib.posterior.exact import evidence, moment_tensor, multisets, sequences
from paperlib.synthetic import LDA, PAM, Discrete, Pure, TopicModel
from paperlib.theory import leverage
from paperlib.theory.examples import TOPICS
from paperlib.theory.leverage import LandmarkDistribution
from paperlib.theory.objectives import kernel

MODEL = TopicModel(TOPICS, LDA([0.2, 0.5, 1.5]))


def listed(distribution, model):
    """Return every landmark's probability and its row, whitened."""
    landmarks = sequences(len(model.topics), distribution.t)
    rows = distribution.rows(landmarks)
    return evidence(landmarks, model), rows @ np.linalg.inv(sqrtm(distribution.second_moment))


@pytest.mark.parametrize("prior", [MODEL.prior, PAM([[0, 1], [2]], 0.5, 5)])
@pytest.mark.parametrize("t", [1, 2, 3])
def test_rows_give_the_optimal_odds_and_the_sums_are_those_of_a_list(prior, t, monkeypatch):
    monkeypatch.setattr(leverage, "BLOCK", 3)
    model = TopicModel(TOPICS, prior)
    distribution = LandmarkDistribution(model, t)
    documents, landmarks = multisets(4, 3), sequences(4, t)
    bags = np.array([np.bincount(bag, minlength=3) for bag in distribution.bags])
    posterior = moment_tensor(documents, model, t) @ (sequences(3, t)[:, None] == bags).all(axis=2)
    assert posterior @ distribution.rows(landmarks).T == pytest.approx(kernel(documents, landmarks, model))
    p, b = listed(distribution, model)
    assert b.T * p @ b == pytest.approx(np.eye(len(bags)), abs=1e-9)
    assert distribution.coherence == pytest.approx((b**2).sum(axis=1).max())


@pytest.mark.parametrize("t", [1, 2])
@pytest.mark.parametrize("floor", [0.1, 0.5, 0.9])
def test_the_fine_bound_is_that_of_matrix_exponentials(t, floor, rng):
    model = TopicModel(rng.dirichlet(np.ones(7), size=2).T, LDA([0.2, 0.5]))
    distribution = LandmarkDistribution(model, t)
    p, b = listed(distribution, model)
    outer = b[:, :, None] * b[:, None]
    rates = [
        1 - eigh(np.tensordot(p, expm(-s * outer), 1))[0][-1] - s * floor for s in np.geomspace(1e-3, 10, 100)
    ]
    fine = distribution.enough(0.01, floor, fine=True)
    assert fine == pytest.approx(log(b.shape[1] / 0.01) / max(rates), rel=0.01, abs=1)
    assert fine < distribution.enough(0.01, floor)


@pytest.mark.parametrize("fine", [False, True])
def test_the_bound_is_true_and_close_for_the_coupon_collector(fine):
    def miss(m):
        return sum((-1) ** (j + 1) * comb(20, j) * (1 - j / 20) ** m for j in range(1, 21))

    m = LandmarkDistribution(TopicModel(np.eye(20), Pure(20)), 1).enough(0.05, 0, fine=fine)
    assert miss(m) <= 0.05 < miss(m - 4)


def test_the_bound_is_true_for_a_rare_topic():
    distribution = LandmarkDistribution(TopicModel(np.eye(2), Discrete(np.eye(2), [0.99, 0.01])), 1)
    m = distribution.enough()
    assert distribution.coherence == pytest.approx(100)
    assert binom.cdf(0.005 * m, m, 0.01) <= 0.05 < binom.cdf(0.005 * m / 4, m // 4, 0.01)
    assert distribution.floor(np.eye(2)[[0] * 199 + [1]]) == pytest.approx(0.5)
    assert distribution.floor(np.eye(2)[[0, 0]]) == pytest.approx(0)


def test_words_that_are_never_or_hardly_ever_said():
    topics = np.vstack([TOPICS, np.zeros(3), 1e-200 * TOPICS[0]])
    found, plain = (LandmarkDistribution(TopicModel(each, MODEL.prior), 2) for each in (topics, TOPICS))
    assert found.second_moment == pytest.approx(plain.second_moment)
    assert found.coherence == pytest.approx(plain.coherence)
    assert found.rows([[0, 0, 0, 0, 0, 2]]) == pytest.approx(plain.rows([[2, 0, 0, 0]]))
    with pytest.raises(ValueError, match="no topic produces"):
        found.rows([[1, 0, 0, 0, 1, 0]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LandmarkDistribution(TopicModel([[1, 0, 0.5], [0, 1, 0.5]], Pure(3)), 1), "rank below K"),
        (lambda: LandmarkDistribution(TopicModel(TOPICS, Pure(3)), 2), r"topics \[0, 1\]"),
        (lambda: LandmarkDistribution(MODEL, 0), "whole number"),
        (lambda: LandmarkDistribution(MODEL, 8), "too large"),
        (lambda: LandmarkDistribution(MODEL, 1).rows([[1, 1, 0, 0]]), "exactly t = 1"),
        (lambda: LandmarkDistribution(MODEL, 1).floor(np.zeros((0, 4))), "at least one"),
        (lambda: LandmarkDistribution(MODEL, 1).enough(delta=0), "delta must be"),
        (lambda: LandmarkDistribution(MODEL, 1).enough(floor=1), "below 1"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
