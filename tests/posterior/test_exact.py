import numpy as np
import pytest
from scipy import integrate, special, stats

from paperlib.posterior.exact import evidence, moment_tensor, multisets, posterior_moments, sequences
from paperlib.synthetic import CTM, LDA, Pure, TopicModel
from paperlib.theory.examples import tiny_models

TWO = np.array([[0.6, 0.1], [0.3, 0.4], [0.1, 0.5]])
DOCUMENTS = np.array([[0, 0, 0], [1, 0, 0], [3, 1, 2], [0, 0, 7]])


@pytest.mark.parametrize(
    ("prior", "density"),
    [
        (LDA([2, 3.5]), stats.beta(2, 3.5).pdf),
        (
            CTM([0.5, 0], [[1, 0.4], [0.4, 0.8]]).quadrature(80),
            lambda w: stats.norm(0.5, 1).pdf(special.logit(w)) / (w * (1 - w)),
        ),
    ],
)
def test_posteriors_match_quadrature(prior, density):
    def integral(power):
        def integrand(w):
            return w**power * density(w) * np.prod((TWO @ [w, 1 - w]) ** DOCUMENTS, axis=1)

        return integrate.quad_vec(integrand, 0, 1, epsabs=1e-13)[0]

    model = TopicModel(TWO, prior)
    np.testing.assert_allclose(evidence(DOCUMENTS, model), integral(0), rtol=1e-7)
    expected = np.column_stack([integral(1), integral(3)]) / integral(0)[:, None]
    np.testing.assert_allclose(
        posterior_moments(DOCUMENTS, model, np.array([[1, 0], [3, 0]])), expected, rtol=1e-7
    )


def test_disjoint_topics_give_the_conjugate_posterior(rng):
    concentration, counts = rng.uniform(0.1, 2, 4), rng.poisson(1.5, size=(10, 4))
    mean = moment_tensor(counts, TopicModel(np.eye(4), LDA(concentration)))
    np.testing.assert_allclose(mean, [stats.dirichlet(concentration + row).mean() for row in counts])


@pytest.mark.parametrize("model", tiny_models().values())
def test_documents_of_one_length_have_total_probability_one(model):
    assert evidence(sequences(4, 3), model).sum() == pytest.approx(1, abs=1e-12)


def test_long_pure_documents_do_not_underflow():
    np.testing.assert_allclose(
        moment_tensor([[5000, 5001]], TopicModel([[0.9, 0.1], [0.1, 0.9]], Pure(2))), [[0.1, 0.9]]
    )


@pytest.mark.parametrize("prior", [Pure(2), LDA([1, 1])])
@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([[1, 0, 0], [0, 0, 1]], "Document 1 has probability zero.*word 2"),
        ([[1, 0]], r"shape \(documents, 3\)"),
        ([[1, 0, 0], [0.5, 0, 0]], "document 1 has 0.5"),
        ([[-1, 0, 0]], "not negative"),
    ],
)
def test_bad_counts_are_named(prior, counts, message):
    with pytest.raises(ValueError, match=message):
        moment_tensor(counts, TopicModel([[1, 0], [0, 1], [0, 0]], prior))


def test_a_huge_enumeration_is_refused():
    with pytest.raises(ValueError, match="too many to enumerate"):
        multisets(20, 30)
