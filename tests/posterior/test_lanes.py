import numba
import numpy as np
import pytest
from scipy import stats

from paperlib import infer
from paperlib.posterior import lanes, short_chains
from paperlib.posterior.empirical_bayes import chain_means
from paperlib.posterior.exact import moment_tensor
from paperlib.posterior.families import DirichletMixture
from paperlib.posterior.lanes import LANES, exp, in_all_lanes, load, log, store, uniform, where, zeros
from paperlib.synthetic import CTM, LDA, PAM, TopicModel


def formula(rows, shared, out):
    total = in_all_lanes(0.5)
    for row in range(len(rows)):
        x, c = load(rows, row), load(shared, row)
        total += where((x > c) & (x <= 1), x * c - 2, 3 / (1 + x * x)) + where(x == c, x, 0)
        store(out, row, where(total < x, total, 1 - x))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_compiled_lanes_agree_with_numpy(dtype, rng):
    rows, shared = (rng.integers(-8, 8, shape).astype(dtype) / 4 for shape in [(9, LANES), 9])
    found, expected = np.empty_like(rows), np.empty_like(rows)
    numba.njit(formula)(rows, shared, found)
    formula(rows, shared, expected)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@numba.njit
def exponentials(values):
    for row in range(len(values)):
        store(values, row, exp(load(values, row)))
    return values


def test_exp_is_accurate_and_levels_off():
    values = np.linspace(-20, 20, 50 * LANES).reshape(-1, LANES)
    np.testing.assert_allclose(exponentials(values.copy()), np.exp(values), rtol=1e-10)
    far = exponentials(np.tile([-np.inf, -1e9, 1e9, np.inf], (1, LANES // 4)))[0]
    assert (far[:2] > 0).all() and (far[:2] < 1e-100).all() and (far[2:4] > 1e100).all()


@numba.njit
def logarithms(values):
    for row in range(len(values)):
        store(values, row, log(load(values, row)))
    return values


def test_log_is_accurate_and_nan_outside_its_domain():
    values = np.geomspace(1e-300, 1e300, 50 * LANES).reshape(-1, LANES)
    np.testing.assert_allclose(logarithms(values.copy()), np.log(values), atol=1e-10, rtol=0)
    assert np.isnan(logarithms(np.tile([0, -1, np.inf, np.nan], (1, LANES // 4)))).all()


@numba.njit
def uniforms(states, n):
    drawn, scratch = zeros(n, np.float32), zeros(1, np.float32)
    for row in range(n):
        store(drawn, row, uniform(states, scratch))
    return drawn


def test_uniform_draws_are_uniform_and_uncorrelated(rng):
    drawn = uniforms(lanes.random_states(rng), 5000)
    assert drawn.ctypes.data % lanes.CACHE_LINE == 0
    assert drawn.min() >= 0 and drawn.max() < 1
    assert stats.kstest(drawn.ravel(), "uniform").pvalue > 0.001
    assert np.abs(np.corrcoef(np.hstack([drawn[1:], drawn[:-1]]).T) - np.eye(2 * LANES)).max() < 0.07


TOPICS = np.random.default_rng(1).dirichlet(np.full(5, 0.7), 4).T
PRIORS = {
    "lda": LDA([0.3, 1, 0.5, 2]),
    "pam": PAM([[3, 0], [1, 2]], 0.5, 2),
    "mixture": DirichletMixture(
        np.random.default_rng(2).gamma(0.7, 2, (70, 4)) + 0.2, np.arange(70, 0, -1) / 2485
    ),
    "ctm": CTM([0.5, 0, -1, 0], [[2, 0, 1.5, 0], [0, 1, 0, -0.5], [1.5, 0, 2, 0], [0, -0.5, 0, 1]]),
}


@pytest.mark.parametrize("alone", [False, True], ids=["side by side", "long ones alone"])
@pytest.mark.parametrize("name", PRIORS)
def test_documents_of_unequal_length_each_get_their_own_posterior(name, alone, monkeypatch, rng):
    if alone:
        monkeypatch.setattr(short_chains, "MOST_NUMBERS", 20)
    prior = PRIORS[name]
    counts = rng.multinomial(rng.integers(7, size=LANES + 5), np.full(5, 0.2))
    exact = TopicModel(TOPICS, prior.quadrature(20) if name == "ctm" else prior)
    found = chain_means(counts, TOPICS, prior, 8000, 0)
    np.testing.assert_allclose(found, moment_tensor(counts, exact), atol=0.02)


def test_ctm_is_right_on_a_long_document():
    prior, topics = CTM([0, 0], 9 * np.eye(2)), np.array([[0.9, 0.1], [0.1, 0.9]])
    counts = [[6000, 14_000]]
    np.testing.assert_allclose(infer(counts, topics, prior, random_state=0).mean, [[0.25, 0.75]], atol=0.003)
    np.testing.assert_allclose(chain_means(counts, topics, prior, 100, 0), [[0.25, 0.75]], atol=0.01)
