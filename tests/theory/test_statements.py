from functools import reduce
from itertools import product

import numpy as np
import pytest
from scipy import stats

from paperlib.posterior.exact import as_counts, likelihood_polynomials, moment_tensor, sequences
from paperlib.synthetic import Discrete, Pure, TopicModel
from paperlib.theory import bounds, landmarks, objectives, polynomials


def random_model(rng, n_words=4, n_topics=3):
    prior = Discrete(rng.dirichlet(np.ones(n_topics), size=12), rng.uniform(0.5, 1, 12))
    return TopicModel(rng.dirichlet(np.ones(n_words), size=n_topics).T, prior)


def test_word_posterior_and_kernel_match_bayes_rule_written_out(rng):
    model, x = random_model(rng), [0, 2, 2]
    words, weights = model.prior.points @ model.topics.T, model.prior.weights
    posterior = weights * words[:, x].prod(axis=1)
    pairs = np.array([words[:, i] * words[:, j] for i, j in product(range(4), repeat=2)])
    expected, counts = pairs @ posterior / posterior.sum(), as_counts([x], 4)
    np.testing.assert_allclose(objectives.word_posterior(counts, model, 2)[0], expected)
    np.testing.assert_allclose(
        objectives.kernel(counts, sequences(4, 2), model)[0], expected / (pairs @ weights)
    )


def test_document_chances_are_multinomial():
    model = TopicModel([[0.2], [0.3], [0.5]], Pure(1))
    documents = objectives.all_documents(model, 3)
    expected = [stats.multinomial(row.sum(), [0.2, 0.3, 0.5]).pmf(row) / 3 for row in documents]
    np.testing.assert_allclose(objectives.document_chances(documents, model), expected)


def test_minimisers_reach_the_closed_forms(rng):
    positive, negative = rng.dirichlet(np.ones(30), size=2).reshape(2, 5, 6)
    conditional = positive / positive.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(objectives.minimise_reconstruction(positive), conditional, atol=1e-9)
    for loss in ("square", "logistic"):
        found = objectives.minimise_contrastive(positive, negative, loss)
        np.testing.assert_allclose(found, positive / (positive + negative), atol=1e-9)


@pytest.mark.parametrize(("degree", "t"), [(0, 1), (1, 1), (1, 3), (2, 3), (3, 3)])
def test_tensor_coefficients_are_symmetric_and_evaluate_the_polynomial(degree, t, rng):
    polynomial, w = polynomials.random_polynomial(3, degree, rng), rng.dirichlet(np.ones(3))
    beta = polynomials.tensor_coefficients(polynomial, t)
    value = sum(coefficient * np.prod(w**exponent) for exponent, coefficient in polynomial.items())
    assert beta @ reduce(np.kron, [w] * t) == pytest.approx(value)
    np.testing.assert_allclose(beta.reshape([3] * t), beta.reshape([3] * t).T)


def spans(landmarks, topics):
    """Say whether the landmarks' likelihoods span every polynomial of their degree in w."""
    coefficients, exponents = likelihood_polynomials(landmarks, topics)
    return bool(np.linalg.matrix_rank(coefficients, rtol=1e-12) == len(exponents))


@pytest.mark.parametrize(("seed", "t"), list(product(range(3), (1, 2, 3))))
def test_theorems_3_and_5_on_random_models(seed, t):
    rng = np.random.default_rng(seed)
    model, polynomial = random_model(rng, n_words=5), polynomials.random_polynomial(3, t, rng)
    documents, chosen = objectives.all_documents(model, 4), landmarks.spanning_landmarks(model.topics, t)
    target = polynomials.expected_value(polynomial, documents, model)
    theta = polynomials.read_out(model.topics, polynomials.tensor_coefficients(polynomial, t), t)
    np.testing.assert_allclose(objectives.word_posterior(documents, model, t) @ theta, target, atol=1e-10)
    assert spans(chosen, model.topics)
    assert polynomials.linear_residual(objectives.kernel(documents, chosen, model), target) < 1e-10
    assert not spans(chosen[1:], model.topics)
    assert (
        polynomials.linear_residual(
            objectives.kernel(documents, chosen[1:], model), moment_tensor(documents, model, t)
        )
        > 1e-6
    )


def test_bounds_on_a_case_worked_by_hand():
    # A is the identity, so θ = β = (1, -1) and κ = 1.
    found = bounds.robustness_bounds(
        np.eye(2), np.array([1.0, -1]), np.array([[0.9, 0.1]]), np.array([[0.5, 0.5]])
    )
    excess = 0.9 * np.log(1.8) + 0.1 * np.log(0.2)
    assert tuple(found) == pytest.approx((excess, 0.64, 2 * excess, 4 * excess))
    assert bounds.l1_condition_number(np.array([[1, -3], [1, 2]])) == 5
