import numpy as np
import pytest
from scipy import sparse

from paperlib import infer, posterior_mean
from paperlib.posterior import ConvergenceWarning, chains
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
    actual = np.abs(result.mean - enumerated(PRIORS[name], counts)).sum(axis=1).mean() / 2
    assert actual == pytest.approx(result.diagnostics["error"].mean(), rel=0.25)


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
    with pytest.warns(ConvergenceWarning, match=r"4 of 5 documents \(1, 2, 3, 4\)"):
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
