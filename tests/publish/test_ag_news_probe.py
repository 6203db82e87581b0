"""The linear probe of the chapters on AG News, and its intervals."""

import numpy as np
import pytest
from scipy import sparse, stats

from paperlib.experiments.protocols import paired_gain


@pytest.fixture
def page(defined):
    return defined("ssl/ag_news")


def two_gaussians(rng, n):
    """Only the first feature tells the classes apart, and the best rule is right Φ(1) of the time."""
    labels = np.tile(["a", "b"], n // 2)
    features = rng.normal(size=(n, 5))
    features[:, 0] += np.where(labels == "a", 1, -1)
    return features, labels


@pytest.mark.parametrize("units", [1, 1e-7, [1e-4, 1e3, 1e3, 1, 1]])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_the_probe_nears_the_best_rule_in_any_units(units, form, rng, page):
    (known, labels), (new, truth) = two_gaussians(rng, 300), two_gaussians(rng, 10_000)
    predicted = page.probe(form(known * units), labels, form(new * units)).predicted
    assert np.mean(predicted == truth) == pytest.approx(stats.norm.cdf(1), abs=0.02)


def test_a_new_row_does_not_affect_another(rng, page):
    (known, labels), (new, _) = two_gaussians(rng, 30), two_gaussians(rng, 200)
    alone, among = page.probe(known, labels, new), page.probe(known, labels, np.vstack([new, 1e6 + new]))
    np.testing.assert_array_equal(alone.predicted, among.predicted[:200])


def test_cross_validation_weakens_the_penalty_when_the_signal_is_faint(rng, page):
    features, labels = two_gaussians(rng, 600)
    noise = 30 * features[:, 1]
    hidden = np.column_stack([features[:, 0] + noise, noise])  # the signal is their difference
    chosen = page.probe(hidden, labels, hidden)
    assert chosen.c > 0.01
    assert np.mean(chosen.predicted == labels) > 0.8


@pytest.mark.parametrize("scaling", ["none", "rows", "columns"])
def test_every_scaling_gives_the_same_total_variance(scaling, rng, page):
    features = rng.random((50, 4)) * [1, 10, 100, 0]
    assert page.rescaled(features, features, scaling)[0].var(axis=0).sum() == pytest.approx(
        page.VARIANCE, rel=1e-4
    )


def test_too_few_labels_are_named(page):
    with pytest.raises(ValueError, match="3 labels a class; b has 2"):
        page.probe(np.eye(5), np.array(list("aaabb")), np.eye(5))


def test_intervals_agree_with_scipy(defined):
    binomial_half_width = defined("ssl/ag_news_results").binomial_half_width
    exact = stats.binomtest(6620, 7600).proportion_ci()
    assert binomial_half_width(6620 / 7600, 7600) == pytest.approx((exact.high - exact.low) / 2, rel=0.02)
    wrong, other = np.arange(100), np.arange(70, 125)
    gains = np.isin(np.arange(2000), other) * 1.0 - np.isin(np.arange(2000), wrong)
    interval = stats.ttest_1samp(gains, 0).confidence_interval()
    expected = gains.mean(), (interval.high - interval.low) / 2, 2 * stats.binom.cdf(25, 95, 0.5)
    assert paired_gain(wrong, other, 2000) == pytest.approx(expected, rel=0.002)
    assert paired_gain(wrong, wrong, 2000) == (0, 0, 1)
