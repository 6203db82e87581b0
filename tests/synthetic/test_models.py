import numpy as np
import pytest
from scipy import sparse, stats

from paperlib.posterior.exact import multisets
from paperlib.synthetic import CTM, LDA, PAM, Discrete, Prior, Pure, TopicModel, paper_model
from paperlib.theory.examples import CORRELATED, TOPICS


@pytest.mark.parametrize(
    "prior",
    [Pure(3), LDA([0.05, 1, 2]), PAM([[2, 0], [1]], 0.3, 4), CORRELATED, Discrete(np.eye(3)[:2], [1, 3])],
)
def test_moments_match_samples(prior, rng):
    exponents = np.vstack([multisets(3, degree) for degree in (1, 2, 3)])
    values = np.prod(prior.sample(50_000, rng)[:, None] ** exponents, axis=2)
    exact = (prior.quadrature() if isinstance(prior, CTM) else prior).moments(exponents)
    assert (np.abs(values.mean(axis=0) - exact) <= 5 * stats.sem(values)).all()


def test_words_follow_the_mixture_and_lengths_are_poisson():
    topics = np.array([[0, 0.5, 0, 0.001, 0.499, 0], [0, 0, 0, 0.9, 0.1, 0]]).T
    counts, _ = TopicModel(topics, Discrete([[0.3, 0.7]]), mean_length=7).sample(20_000, 0)
    totals, chances = counts.toarray().sum(axis=0), topics @ [0.3, 0.7]
    assert isinstance(counts, sparse.csr_matrix)
    assert not totals[chances == 0].any()
    assert stats.chisquare(totals[chances > 0], totals.sum() * chances[chances > 0]).pvalue > 1e-3
    lengths = counts.toarray().sum(axis=1)
    assert (lengths.mean(), lengths.var()) == pytest.approx((7, 7), rel=0.03)


def test_each_document_uses_its_own_proportions():
    counts, proportions = TopicModel(np.eye(3), Pure(3)).sample(50, 0, length=4)
    np.testing.assert_array_equal(counts.toarray(), 4 * proportions)


def test_a_seed_fixes_the_documents():
    model = TopicModel(TOPICS, LDA([1, 1, 1]))
    first, again, other = (model.sample(20, seed)[0].toarray() for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_the_papers_models():
    pure, lda, ctm, pam = (paper_model(name, 3, random_state=0) for name in ("pure", "lda", "ctm", "pam"))
    assert [model.mean_length for model in (pure, lda, ctm, pam)] == [30, 60, 30, 60]
    np.testing.assert_array_equal(pure.topics, lda.topics)
    assert lda.topics.var() == pytest.approx(stats.beta(0.15, 0.15 * 4999).var(), rel=0.05)
    np.testing.assert_allclose(lda.prior.concentration, np.full(20, 0.05))

    np.testing.assert_allclose(ctm.topics[:, 6:8], lda.topics[:, 6:8])
    np.testing.assert_allclose(np.diff(ctm.topics[:, 4:6]), np.diff(lda.topics[:, 4:6]) / 2, atol=1e-15)
    np.testing.assert_allclose(ctm.prior.covariance[5, 3:9], [0, 0, 15, 0, 14.85, 0])
    np.testing.assert_allclose(pam.topics[:, 4:8], ctm.topics[:, [4, 6, 5, 7]])
    assert (pam.prior.groups[2:4], pam.prior.outer, pam.prior.inner) == ([[4, 5], [6, 7]], 0.1, 30)


def test_the_open_settings_can_be_chosen():
    usual, longer = (paper_model("ctm", mean_length=length, random_state=0) for length in (None, 60))
    np.testing.assert_array_equal(usual.topics, longer.topics)
    assert longer.sample(2000, 0)[0].sum() / 2000 == pytest.approx(60, abs=1)
    unshared = paper_model("ctm", sharing=0, random_state=0)
    np.testing.assert_array_equal(unshared.topics, paper_model("lda", random_state=0).topics)


class Unnormalised(Prior):
    n_topics = 3

    def sample(self, n, rng):
        return np.ones((n, 3))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: LDA(0.1), "list of positive numbers"),
        (lambda: LDA([1, 0]), "list of positive numbers"),
        (lambda: Pure(2.5), "n_topics must be a whole number"),
        (lambda: CTM([0, 0], [[1, 2], [2, 1]]), "positive definite"),
        (lambda: CTM([0, 0], [[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: CTM([0, 0, 0], np.eye(2)), "shape"),
        (lambda: PAM([[0, 1], [1, 2]]), "each of the topics"),
        (lambda: TopicModel(TOPICS.T, Pure(4)), "column . sums to"),
        (lambda: TopicModel(TOPICS, Pure(2)), "3 columns.*2 topics"),
        (lambda: TopicModel(TOPICS, Unnormalised()).sample(2), "Unnormalised.sample.*sum to 1"),
        (lambda: paper_model("ctm", sharing=1), "sharing must be below 1"),
        (lambda: paper_model("ctm", mean_length=0), "mean_length"),
        (lambda: paper_model("hdp"), "pure, lda, ctm, pam"),
        (lambda: paper_model("ctm", n_topics=6), "groups of four"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
