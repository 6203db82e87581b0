import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import dirichlet_multinomial

from paperlib.posterior.empirical_bayes import FAMILIES, EmpiricalBayes, chain_means, guess_topics
from paperlib.posterior.exact import likelihood_polynomials
from paperlib.posterior.families import DirichletMixture
from paperlib.synthetic import CTM, LDA, PAM, Discrete, TopicModel, paper_model

TOPICS = np.random.default_rng(0).dirichlet(np.full(40, 0.1), size=4).T
MIXTURE = DirichletMixture([[4, 4, 0.2, 0.2], [0.3, 0.3, 1, 3]], [0.7, 0.3])
PAIRS = PAM([[0, 2], [1, 3]], outer=0.3, inner=8)
GAUSSIAN = CTM(np.zeros(4), 3 * np.kron([[1, 0.8], [0.8, 1]], np.eye(2)))


def documents(prior, n=3000, length=20):
    return TopicModel(TOPICS, prior).sample(n, 1, length=length)[0]


def exact_means(counts, prior):
    prior = prior.quadrature(14) if isinstance(prior, CTM) else prior
    coefficients, exponents = likelihood_polynomials(counts, TOPICS)
    means = coefficients @ np.transpose([prior.moments(exponents + one) for one in np.eye(4, dtype=int)])
    return means / means.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("prior", [LDA([0.2, 0.5, 1, 2]), MIXTURE, PAIRS, GAUSSIAN, Discrete(np.eye(4))])
def test_a_long_chain_gives_the_exact_posterior_mean(prior):
    counts = documents(prior, 5, 4).toarray()
    counts[0] = 0
    assert chain_means(counts, TOPICS, prior, 20_000, 0) == pytest.approx(
        exact_means(counts, prior), abs=0.025
    )


def test_the_dirichlet_is_the_maximum_of_scipys_likelihood():
    counts = TopicModel(np.eye(4), MIXTURE).sample(400, 0, length=12)[0].toarray()
    best = minimize(lambda logs: -dirichlet_multinomial.logpmf(counts, np.exp(logs), 12).mean(), np.zeros(4))
    fitted = EmpiricalBayes(np.eye(4), reads=16_000, random_state=0).fit(counts)
    assert fitted.prior_.concentration == pytest.approx(np.exp(best.x), rel=0.01)


@pytest.mark.parametrize(
    ("family", "prior"),
    [
        ("mixture", MIXTURE),
        ("pam", PAIRS),
        ("ctm", GAUSSIAN),
        ("normal", CTM([1, 0, 0, -1], GAUSSIAN.covariance)),
        ("pure", Discrete(np.eye(4), [1, 2, 3, 4])),
    ],
)
def test_the_right_family_finds_the_priors_moments(family, prior):
    fitted = EmpiricalBayes(TOPICS, family, n_components=6, reads=15_000, random_state=0).fit(
        documents(prior)
    )
    true, found = (one.sample(50_000, np.random.default_rng(0)) for one in (prior, fitted.prior_))
    assert found.mean(axis=0) == pytest.approx(true.mean(axis=0), abs=0.02)
    assert np.cov(found.T) == pytest.approx(np.cov(true.T), abs=0.008)


def test_learning_improves_a_guess_at_the_topics():
    def distance(topics):
        return np.abs(topics.T[:, None] - TOPICS.T).sum(axis=2).min(axis=0).max() / 2

    counts = documents(LDA(np.full(4, 0.2)))
    blurred = 0.7 * guess_topics(counts, 4, 0) + 0.3 / 40
    fitted = EmpiricalBayes(blurred, learn_topics=True, reads=30_000, random_state=0).fit(counts)
    assert distance(fitted.topics_) < 0.04 < 0.15 < distance(blurred)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_tiny_corpus_with_an_empty_document_fits_the_same_twice(family):
    counts = documents(PAIRS, 3).toarray()
    counts[0] = 0
    model = EmpiricalBayes(TOPICS, family, learn_topics=True, reads=30, sweeps=8, random_state=0)
    first, second = (model.fit(counts).predict_words(counts) for _ in range(2))
    assert first.sum(axis=1) == pytest.approx(1)
    assert (first == second).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: EmpiricalBayes(TOPICS, "lda").fit(np.ones((2, 40))), "family"),
        (lambda: EmpiricalBayes(TOPICS).fit(np.zeros((2, 40))), "no words"),
        (lambda: EmpiricalBayes(np.eye(3), "pam").fit(np.ones((2, 3))), "in pairs"),
        (lambda: EmpiricalBayes(np.eye(3)[:, :2]).fit(np.ones((2, 3))), "no topic produces"),
        (lambda: chain_means(np.ones((2, 40)), TOPICS, PAM([[0, 1, 2], [3]]), 5), "posterior_mean"),
        (lambda: chain_means(np.ones((2, 40)), TOPICS, PAIRS, 0), "sweeps"),
        (lambda: DirichletMixture([[1, 1]], [0.5, 0.5]), "1 components but 2 weights"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_small_concentration_is_found_where_topics_overlap(rng):
    topics = 0.25 * rng.dirichlet(np.full(200, 0.1), 3).T + 0.75 * rng.dirichlet(np.full(200, 0.1))[:, None]
    documents = TopicModel(topics, LDA([0.06] * 3), 40).sample(2000, rng)[0]
    fitted = EmpiricalBayes(topics, reads=50_000, random_state=0).fit(documents)
    assert fitted.prior_.concentration.mean() == pytest.approx(0.06, rel=0.3)


def test_a_mixture_reads_a_document_longer_than_its_tables():
    topics = np.array([[0.9, 0.1], [0.1, 0.9]])
    prior = DirichletMixture([[9000, 1000], [1000, 9000]], [0.5, 0.5])
    np.testing.assert_allclose(chain_means([[540, 2460]], topics, prior, 40, 0), [[0.1, 0.9]], atol=0.01)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_chains_that_agree_count_as_mixed_though_their_draws_hardly_differ():
    model = paper_model("pure", 3, n_topics=8, n_words=200, random_state=1)
    counts, _ = model.sample(10_000, 1)
    fitted = EmpiricalBayes(model.topics, "mixture", n_components=16, reads=40_000, random_state=0).fit(
        counts
    )
    exact = chain_means(counts[:100], model.topics, model.prior, 1)
    assert np.abs(chain_means(counts[:100], model.topics, fitted.prior_, 1000, 0) - exact).sum() / 200 < 0.03
