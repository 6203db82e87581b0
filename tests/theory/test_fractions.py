import numpy as np
import pytest
import sympy as sp
from scipy.integrate import quad
from scipy.stats import beta

from paperlib.theory.fractions import ExactModel, exact_residual

COUNTS = {"a": [3, 1], "b": [1, 2]}  # so P(a) is 3/4 in one topic and 1/3 in the other


def likelihood(w):
    """Return the probability of "a a b" when the first topic's share is w."""
    a = w * 3 / 4 + (1 - w) / 3
    return a**2 * (1 - a)


@pytest.mark.parametrize("concentration", [1, 3])
def test_a_dirichlet_posterior_agrees_with_quadrature(concentration):
    def mean(function):
        return quad(lambda w: function(w) * beta.pdf(w, concentration, concentration), 0, 1)[0]

    model = ExactModel(COUNTS, concentration)
    assert float(model.probability("a a b")) == pytest.approx(mean(likelihood))
    wanted = mean(lambda w: w * (1 - w) * likelihood(w)) / mean(likelihood)
    assert float(model.moments(["a a b"], t=2)[1]) == pytest.approx(wanted)


def test_the_pure_posterior_is_the_normalised_likelihood_of_each_topic():
    chances = np.array([likelihood(1), likelihood(0)])
    assert list(map(float, ExactModel(COUNTS).moments(["a a b"]))) == pytest.approx(chances / chances.sum())


def test_a_residual_is_zero_only_in_the_span_even_of_repeated_features():
    features = sp.Matrix([[1, 1], [1, 1]])
    assert exact_residual(features, sp.Matrix([2, 2])) == 0
    assert exact_residual(features, sp.Matrix([0, 1])) == sp.Rational(1, 2)
