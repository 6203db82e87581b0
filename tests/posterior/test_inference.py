import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax

from paperlib import infer, posterior_mean
from paperlib.posterior import ConvergenceWarning, chains
from paperlib.posterior.annealing import anneal
from paperlib.posterior.exact import moment_tensor
from paperlib.synthetic import CTM, LDA, PAM, Discrete, Prior, Pure, TopicModel, paper_model
from paperlib.theory.examples import CORRELATED, TOPICS

DOCUMENTS = np.array([[0, 0, 0, 0], [1, 0, 0, 0], [2, 1, 0, 3], [0, 5, 1, 0], [7, 0, 0, 1]])
DENSE = CTM([0.5, -1, 0], [[3, -1, 0.1], [-1, 2, 0.9], [0.1, 0.9, 1]])
PRIORS = {
    "pure": Pure(3),
    "sparse lda": LDA([0.05, 0.05, 0.05]),
    "uneven lda": LDA([2, 0.3, 1]),
    "pam": PAM([[0, 2], [1]], outer=0.1, inner=30),
    "loose pam": PAM([[1], [2, 0]], outer=2, inner=0.4),
    "ctm": CORRELATED,
    "dense ctm": DENSE,
}


class Dirichlet(Prior):
    n_topics = 3

    def sample(self, n, rng):
        return rng.dirichlet([2, 3, 1.5], n)

    def pymc_proportions(self, n):
        import pymc as pm

        return pm.Dirichlet("w", np.array([2, 3, 1.5]), shape=(n, 3))


def enumerated(prior, counts=DOCUMENTS, t=1, topics=TOPICS):
    prior = prior.quadrature(80) if isinstance(prior, CTM) else prior
    return moment_tensor(counts, TopicModel(topics, prior), t)


@pytest.mark.parametrize("name", PRIORS)
def test_auto_agrees_with_enumeration(name):
    result = infer(DOCUMENTS, TOPICS, PRIORS[name], tolerance=0.002, random_state=0)
    np.testing.assert_allclose(result.mean, enumerated(PRIORS[name]), atol=0.008)
    np.testing.assert_allclose(result.second_moment.reshape(-1, 9), enumerated(PRIORS[name], t=2), atol=0.008)


@pytest.mark.parametrize("name", ["sparse lda", "pam", "ctm"])
def test_the_reported_error_is_about_the_true_one(name):
    counts = np.tile(DOCUMENTS[2:], (40, 1))
    result = infer(counts, TOPICS, PRIORS[name], tolerance=0.1, random_state=0)
    actual = np.abs(result.mean - enumerated(PRIORS[name], counts)).sum(axis=1) / 2
    reported, agreed = result.diagnostics["error"], result.diagnostics["r_hat"] <= chains.MAX_R_HAT
    assert actual[agreed].mean() == pytest.approx(reported[agreed].mean(), rel=0.25)
    assert (actual <= reported)[~agreed].all()  # chains that disagree report their whole spread


@pytest.mark.parametrize("name", ["uneven lda", "pam", "ctm"])
def test_zeros_in_the_topics_are_respected(name):
    topics = np.array([[0.5, 0, 0], [0.5, 0.5, 0], [0, 0.5, 0.2], [0, 0, 0.8]])
    mean = posterior_mean(DOCUMENTS, topics, PRIORS[name], tolerance=0.002, random_state=0)
    np.testing.assert_allclose(mean, enumerated(PRIORS[name], topics=topics), atol=0.008)


@pytest.mark.parametrize("name", ["uneven lda", "ctm"])
def test_a_long_document_gives_its_own_proportions(name):
    counts = (TOPICS @ [0.5, 0.3, 0.2] * 3000).round()[None]
    np.testing.assert_allclose(
        posterior_mean(counts, TOPICS, PRIORS[name], random_state=0), [[0.5, 0.3, 0.2]], atol=0.02
    )


@pytest.mark.parametrize("name", ["sparse lda", "uneven lda", "pam", "loose pam", "dense ctm"])
def test_annealing_agrees_with_enumeration(name, rng):
    result = anneal(PRIORS[name], TOPICS[[0, 1, 3]], DOCUMENTS[2, [0, 1, 3]], 0.01, rng)
    assert np.abs(result.mean - enumerated(PRIORS[name])[2]).sum() / 2 < 3 * result.error <= 0.03
    np.testing.assert_allclose(result.second_moment.ravel(), enumerated(PRIORS[name], t=2)[2], atol=0.025)


def test_a_long_document_of_overlapping_topics_is_within_its_reported_error(rng):
    topics = 0.93 * rng.dirichlet(np.ones(50))[:, None] + 0.07 * rng.dirichlet(np.ones(50), 2).T
    counts, grid = rng.multinomial(4000, topics @ [0.85, 0.15]), np.linspace(0, 1, 2001)
    exact = softmax(counts @ np.log(topics @ [grid, 1 - grid])) @ grid
    result = infer(counts[None], topics, LDA([1, 1]), random_state=0)
    assert abs(result.mean[0, 0] - exact) < 3 * result.diagnostics["error"].item() <= 0.015


@pytest.mark.parametrize("prior", [LDA([0.02, 0.02, 3e-4]), PAM([[0, 1], [2]], outer=1e-3, inner=0.05)])
def test_a_mode_that_no_chain_could_reach_gets_its_mass(prior):
    topics, counts = np.array([[1, 0, 0.4], [0, 1, 0.6]]), np.array([[24, 36]])
    result = infer(counts, topics, prior, tolerance=0.015, random_state=0)
    np.testing.assert_allclose(result.mean, enumerated(prior, counts, topics=topics), atol=0.04)


def test_a_discrete_prior_gives_one_answer_in_blocks_of_any_size(monkeypatch, rng):
    prior = Discrete(rng.dirichlet(np.ones(3), 7))
    expected = softmax(DOCUMENTS @ np.log(TOPICS @ prior.points.T), axis=1) @ prior.points
    monkeypatch.setattr("paperlib.posterior.exact.MOST_NUMBERS", 14)
    np.testing.assert_allclose(posterior_mean(DOCUMENTS, TOPICS, prior), expected)


def test_an_empty_document_gets_the_prior_mean():
    np.testing.assert_allclose(posterior_mean([[0, 0, 0, 0]], TOPICS, LDA([2, 1, 1])), [[0.5, 0.25, 0.25]])


def test_no_documents_give_empty_results():
    result = infer(sparse.csr_matrix((0, 4)), TOPICS, CORRELATED)
    assert (result.mean.shape, result.second_moment.shape, len(result.diagnostics)) == ((0, 3), (0, 3, 3), 0)


def test_a_seed_fixes_the_result_whatever_the_threads(monkeypatch):
    import numba

    model = paper_model("pam", n_topics=4, n_words=50, random_state=0)
    counts, results = model.sample(6, 0)[0], []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        results.append(posterior_mean(counts, model.topics, model.prior, random_state=1))
    np.testing.assert_array_equal(*results)


def test_chains_that_run_out_name_their_documents(monkeypatch):
    monkeypatch.setattr(chains, "MAX_SWEEPS", 400)
    with pytest.warns(ConvergenceWarning, match=r"5 of 5 documents \(0, 1, 2, 3, 4\)"):
        infer(DOCUMENTS, TOPICS, PRIORS["pam"], tolerance=1e-6, random_state=0)


@pytest.mark.parametrize("method", ["auto", "nuts", "vi"])
@pytest.mark.parametrize("prior", [Pure(2), LDA([1, 1]), CTM([0, 0], np.eye(2))])
def test_a_word_that_no_topic_produces_is_named(prior, method):
    with pytest.raises(ValueError, match=r"Document 1 .* its word 2"):
        infer([[1, 0, 0], [1, 0, 1]], [[0.5, 0.1], [0.5, 0.9], [0, 0]], prior, method=method)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"counts": [[1, 2, 3]]}, r"shape \(documents, 4\)"),
        ({"counts": [[1, -2, 3, 0]]}, "not negative; document 0 has -2"),
        ({"counts": [[1, 0.5, 3, 0]]}, "whole"),
        ({"counts": [["a", "b", "c", "d"]]}, "must be numbers"),
        ({"topics": TOPICS * 2}, "must sum to 1"),
        ({"prior": LDA([1, 1])}, "3 columns, but the prior has 2"),
        ({"method": "gibbs"}, "one of auto, nuts, vi"),
        ({"prior": LDA([1, 1, 1e-40])}, "too small for the arithmetic"),
        ({"tolerance": 0}, "tolerance must be a positive"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(ValueError, match=message):
        infer(**{"counts": DOCUMENTS, "topics": TOPICS, "prior": CORRELATED} | change)


def test_a_finite_sample_stands_in_for_any_prior(rng):
    mean = posterior_mean(DOCUMENTS, TOPICS, Discrete(Dirichlet().sample(50_000, rng)))
    np.testing.assert_allclose(mean, enumerated(LDA([2, 3, 1.5])), atol=0.005)


@pytest.mark.slow
def test_a_subclass_that_samples_otherwise_is_not_taken_for_its_parent():
    class Flipped(LDA):
        def sample(self, n, rng):
            return super().sample(n, rng)[:, ::-1]

    with pytest.raises(NotImplementedError, match="Flipped has no `pymc_proportions`"):
        infer(DOCUMENTS, TOPICS, Flipped([1, 2, 3]))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sparse lda", "pam", "dense ctm"])
def test_nuts_agrees_with_enumeration(name):
    result = infer(DOCUMENTS, TOPICS, PRIORS[name], method="nuts", draws=4000, random_state=0)
    errors = np.abs(result.mean - enumerated(PRIORS[name])).sum(axis=1) / 2
    assert (errors < 5 * result.diagnostics["error"]).all()
    assert result.diagnostics["error"].max() < 0.015


@pytest.mark.slow
def test_a_users_prior_gets_nuts_and_short_chains_warn():
    with pytest.warns(ConvergenceWarning, match="ESS is under 100"):
        result = infer(np.tile(DOCUMENTS[2], (30, 1)), TOPICS, Dirichlet(), draws=15, random_state=0)
    np.testing.assert_allclose(result.mean.mean(axis=0), enumerated(LDA([2, 3, 1.5]))[2], atol=0.02)


@pytest.mark.slow
def test_vi_is_close_where_the_posterior_is_nearly_gaussian():
    prior = CTM([0.5, 0, -0.5], 0.3 * np.eye(3))
    mean = posterior_mean(DOCUMENTS, TOPICS, prior, method="vi", random_state=0)
    np.testing.assert_allclose(mean, enumerated(prior), atol=0.02)
