import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from paperlib.classify import anchor, confidence, em, views
from paperlib.classify.anchor import Labels
from paperlib.classify.settings import TUNED
from paperlib.classify.terms import character_grams


def test_positive_pmi_follows_its_definition(rng):
    by_term = (rng.random((6, 30)) < 0.5).astype(np.float32)
    joint = np.array([[by_term[a] @ by_term[b] * (a != b) for b in range(4)] for a in range(6)])
    joint /= joint.sum()
    ratios = joint / np.outer(joint.sum(axis=1), joint.sum(axis=0))
    found = views.positive_pmi(sparse.csr_matrix(by_term), 4)
    np.testing.assert_allclose(found, np.log(np.maximum(ratios, 1)), atol=1e-5)


def test_leading_factors_match_a_full_svd(rng):
    matrix = rng.normal(size=(40, 12)).astype(np.float32)
    left, values, _ = np.linalg.svd(matrix, full_matrices=False)
    factors = views.leading_factors(matrix, rng)
    np.testing.assert_allclose(factors @ factors.T, (left * values) @ left.T, atol=0.02)


def test_vectors_come_from_a_sample_of_a_large_corpus(monkeypatch, rng):
    monkeypatch.setattr(views, "MOST_PAIRS", 1000)
    assert views._affordable(sparse.csr_matrix(np.ones((50, 10))), rng).shape == (10, 10)


def test_hashed_grams_match_scikit_learns():
    words = ["a", "banana", "bandana", "병원에서", "c++"]
    exact = CountVectorizer(analyzer=lambda word: _grams(f" {word} ")).fit_transform(words)
    hashed = character_grams(words, 2**16)
    np.testing.assert_array_equal((hashed @ hashed.T).toarray(), (exact @ exact.T).toarray())
    assert character_grams(["20481"], 64).nnz == 0


def _grams(text):
    return [text[start : start + n] for n in (2, 3, 4) for start in range(len(text) - n + 1)]


@pytest.mark.parametrize("counts", [(5, 5, 5), (2, 10, 3)])
def test_the_anchor_is_a_balanced_logistic_regression(rng, counts):
    groups = np.repeat([0, 1, 2], counts)
    weights, vectors, words, grams = (
        views.unit(values).astype(np.float32)
        for values in (
            rng.random((15, 8)) + np.eye(8)[groups],
            rng.normal(size=(15, 4)),
            rng.random((15, 6)),
            rng.random((6, 9)),
        )
    )
    texts = views.Features(sparse.csr_matrix(weights), vectors, *map(sparse.csr_matrix, (words, grams)))
    features = np.hstack([weights * TUNED.term_weight**0.5, vectors, words @ grams * TUNED.gram_weight**0.5])
    reference = LogisticRegression(
        C=1 / TUNED.penalty, fit_intercept=False, class_weight="balanced", tol=1e-8
    )
    found = anchor.fit_anchor(texts, np.eye(3, dtype=np.float32)[groups]).rule().scores(texts)
    expected = reference.fit(features, groups).predict_proba(features)
    np.testing.assert_allclose(softmax(found, axis=1), expected, atol=0.02)


def gaussian_classes(rng, groups):
    """Return the exact log-likelihoods of draws from three overlapping Gaussians."""
    return 2 * (2 * np.eye(3)[groups] + rng.normal(size=(len(groups), 3)))


@pytest.mark.parametrize("shares", [(1 / 3, 1 / 3, 1 / 3), (0.8, 0.15, 0.05)])
def test_shares_are_recovered_from_equally_many_labels_of_each_class(shares, rng):
    groups = np.repeat([0, 1, 2], 30)
    unlabelled = gaussian_classes(rng, rng.choice(3, 5000, p=shares))
    found = em.estimate_shares(unlabelled, gaussian_classes(rng, groups), Labels.from_groups(groups))
    np.testing.assert_allclose(found, shares, atol=0.04)


@pytest.mark.parametrize("chosen", ["at random", "the least sure", "the surest"])
def test_labels_chosen_by_their_texts_do_not_inflate_the_largest_class(chosen, rng):
    shares = np.array([0.6, 0.3, 0.1])
    groups = rng.choice(3, 5000, p=shares)
    scores = gaussian_classes(rng, groups)
    by_confidence = softmax(scores + np.log(shares), axis=1).max(axis=1).argsort()
    rows = {
        "at random": np.arange(300),
        "the least sure": by_confidence[:1500:5],
        "the surest": by_confidence[-3000::10],
    }[chosen]
    found = em.estimate_shares(
        np.delete(scores, rows, axis=0), scores[rows], Labels.from_groups(groups[rows])
    )
    np.testing.assert_allclose(found, shares, atol=0.07)


def test_with_many_labels_balancing_meets_the_estimate(rng):
    chances, estimate = softmax(rng.normal(size=(500, 3)), axis=1), np.array([0.7, 0.2, 0.1])
    tilted = chances * em.balance(chances, estimate, estimate, 1e6)[0]
    np.testing.assert_allclose((tilted / tilted.sum(axis=1, keepdims=True)).mean(axis=0), estimate, atol=1e-3)


@pytest.mark.parametrize("tail", [np.inf, 6])
def test_the_weights_that_made_the_labels_are_recovered(rng, tail):
    scores = rng.normal(size=(3, 8000, 4))
    weights = np.array([0.3, 1.5, 0.7])
    total = np.tensordot(weights, scores, 1)
    gaps = total.max(axis=1, keepdims=True) - total
    log_odds = -gaps if np.isinf(tail) else np.log((1 + gaps / tail) ** -tail)
    labels = Labels.from_groups((log_odds + rng.gumbel(size=gaps.shape)).argmax(axis=1))
    np.testing.assert_allclose(confidence.fit_weights(scores, labels, [0.25] * 3, tail), weights, atol=0.08)


def test_every_label_is_scored_once_and_hidden_unless_it_is_its_classs_only_one():
    labels = Labels.from_groups(np.array([0, 1, -1, 1, 2, 2, 2, 2, 2, 2, 2]))
    scored, shown = map(np.array, zip(*labels.folds(), strict=True))
    assert scored.sum(axis=0).tolist() == [1] * 10
    assert (scored & shown).any(axis=0).tolist() == [True] + [False] * 9
    assert (shown @ labels.given).all()


def test_doubt_caps_the_confidence_and_keeps_every_order(rng):
    before = softmax(rng.normal(size=(2000, 3)) * rng.uniform(0, 15, (2000, 1)), axis=1).clip(1e-12)
    before /= before.sum(axis=1, keepdims=True)
    least = np.array([TUNED.most_doubt, 0.03, 0])
    after = confidence.with_doubt(before, least)
    np.testing.assert_allclose(after.sum(axis=1), 1)
    np.testing.assert_allclose(after.max(axis=0), 1 - least, atol=1e-4)
    np.testing.assert_array_equal(after.argmax(axis=1), before.argmax(axis=1))
    first = before[:, 0] > 0.5
    assert np.diff(after[first, 0][before[first, 0].argsort()]).min() > -1e-12
