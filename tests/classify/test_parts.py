import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from paperlib.classify import confidence, rules, sizes, space


def test_positive_pmi_follows_its_definition(rng):
    by_term = (rng.random((6, 30)) < 0.5).astype(np.float32)
    joint = np.array([[by_term[a] @ by_term[b] * (a != b) for b in range(4)] for a in range(6)])
    joint /= joint.sum()
    ratios = joint / np.outer(joint.sum(axis=1), joint.sum(axis=0))
    found = space.positive_pmi(sparse.csr_matrix(by_term), 4)
    np.testing.assert_allclose(found, np.log(np.maximum(ratios, 1)), atol=1e-5)


def test_leading_factors_match_a_full_svd(rng):
    matrix = rng.normal(size=(40, 12)).astype(np.float32)
    left, values, _ = np.linalg.svd(matrix, full_matrices=False)
    factors = space.leading_factors(matrix, rng)
    np.testing.assert_allclose(factors @ factors.T, (left * values) @ left.T, atol=0.02)


def test_vectors_come_from_a_sample_of_a_large_corpus(monkeypatch, rng):
    monkeypatch.setattr(space, "MOST_PAIRS", 1000)
    assert space._affordable(sparse.csr_matrix(np.ones((50, 10))), rng).shape == (10, 10)


def test_the_anchor_is_a_logistic_regression(rng):
    groups = np.repeat([0, 1, 2], 5)
    weights = space.unit(rng.random((15, 8)) + np.eye(8)[groups]).astype(np.float32)
    texts = space.Features(
        sparse.csr_matrix(weights), space.unit(rng.normal(size=(15, 4))).astype(np.float32)
    )
    both = np.hstack([weights * 0.5**0.5, texts.vectors])
    expected = (
        LogisticRegression(C=1 / rules.PENALTY, fit_intercept=False).fit(both, groups).predict_proba(both)
    )
    found = rules.logistic_rule(texts, np.eye(3, dtype=np.float32)[groups]).scores(texts)
    np.testing.assert_allclose(softmax(found, axis=1), expected, atol=0.03)


@pytest.mark.parametrize("shares", [(1 / 3, 1 / 3, 1 / 3), (0.8, 0.15, 0.05)])
@pytest.mark.parametrize("labelled", [(20, 20, 20), (10, 15, 60)])
def test_shares_are_recovered_whatever_the_labels_own(shares, labelled, rng):
    means, groups = rng.normal(size=(3, 100)), np.repeat([0, 1, 2], labelled)
    offsets = means[groups] + rng.normal(size=(len(groups), 100)) - shares @ means
    np.testing.assert_allclose(sizes.estimate_shares(offsets, np.eye(3)[groups]), shares, atol=0.06)


def test_with_many_labels_balancing_meets_the_estimate(rng):
    chances, estimate = softmax(rng.normal(size=(500, 3)), axis=1), np.array([0.7, 0.2, 0.1])
    tilted = chances * sizes.balance(chances, estimate, estimate, 1e6)[0]
    np.testing.assert_allclose((tilted / tilted.sum(axis=1, keepdims=True)).mean(axis=0), estimate, atol=1e-3)


def test_the_weights_that_made_the_labels_are_recovered(rng):
    scores, weights = rng.normal(size=(3, 6000, 4)), np.array([0.3, 1.5, 0.7])
    groups = (np.tensordot(weights, scores, 1) + rng.gumbel(size=(6000, 4))).argmax(axis=1)
    np.testing.assert_allclose(confidence.fit_weights(scores, np.eye(4)[groups]), weights, atol=0.08)
