"""The interval of a topic's mean share."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from paperlib.cli.mean_shares import groups_summary, mean_interval

GROUPS = 4_000


@pytest.mark.parametrize("n", [5, 20, 200])
@pytest.mark.parametrize(("a", "b"), [(0.01, 0.99), (0.05, 0.95), (0.1, 0.1), (1, 19), (2, 2), (0.9, 0.1)])
def test_it_covers_the_true_mean(rng, a, b, n):
    """A topic's proportion under a Dirichlet prior has a beta distribution."""
    low, high = mean_interval(rng.beta(a, b, (n, GROUPS)))
    assert np.mean((low <= a / (a + b)) & (a / (a + b) <= high)) >= 0.95


@pytest.mark.parametrize("ones", [0, 1, 6, 12])
def test_for_texts_of_one_topic_each_it_is_the_exact_binomial_interval(ones):
    found = mean_interval((np.arange(12) < ones)[:, None] * 1.0)
    assert np.ravel(found) == pytest.approx(tuple(stats.binomtest(ones, 12).proportion_ci()))


def test_in_a_large_group_it_is_hardly_wider_than_students(rng):
    values = rng.beta(0.1, 0.9, 5_000)
    students = stats.ttest_1samp(values, 0).confidence_interval()
    assert np.ptp(mean_interval(values[:, None])) == pytest.approx(np.ptp(students), rel=0.03)


def test_of_many_groups_the_largest_are_printed():
    sizes = {"(all)": 500} | {f"site {n}": n for n in range(5, 25)}
    index = pd.MultiIndex.from_product([sizes, ["1: soup"]], names=["group", "topic"])
    shares = pd.DataFrame({"mean_share": 0.5, "low": 0.4, "high": 0.6, "texts": [*sizes.values()]}, index)
    lines = groups_summary(shares, "site").splitlines()
    assert lines[1] == "These are the 12 largest of 20 groups; --shares writes all."
    assert [int(line.split()[-1]) for line in lines[4:]] == [*range(13, 25)]
