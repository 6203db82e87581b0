import numpy as np
import pandas as pd
import pytest

NETWORK = {"error": 0.2, "fit seconds": 10, "document seconds": [0.001] * 3}


@pytest.fixture
def contest(defined):
    return defined("beyond/contest")


def rival(errors, fit, seconds):
    return {"errors": errors, "fit seconds": fit, "document seconds": seconds}


def test_the_network_breaks_even_with_its_cheapest_equal(contest):
    # Halfway from 0.3 to 0.1 a chain takes 0.003 s, so the network wins back 8 s in 4,000 documents.
    between = rival([0.4, 0.3, 0.1], 2, [0.0001, 0.001, 0.009])
    dear = rival([0.2, 0.1, 0.1], 9, [0.011, 0.1, 1])
    inaccurate = rival([0.5, 0.4, 0.3], 0, [0, 0, 0])
    instant = rival([0.1] * 3, 50, [0.0005] * 3)
    assert contest.break_even(NETWORK, pd.DataFrame([dear])) == pytest.approx(100)
    assert contest.break_even(NETWORK, pd.DataFrame([inaccurate, between, dear])) == pytest.approx(4000)
    assert contest.break_even(NETWORK, pd.DataFrame([dear, instant])) == np.inf
    assert np.isnan(contest.break_even(NETWORK, pd.DataFrame([inaccurate])))


def test_a_duel_is_with_the_best_rival_and_needs_a_clear_gap(contest):
    metrics = {}
    for size, errors in {10: (0.1, 0.12, 0.5), 20: (0.1, 0.4, 0.2), 30: (0.3, 0.1, 0.2)}.items():
        for learner, error in zip(["network", "mixture", "Gaussian"], errors, strict=True):
            scores = {"errors": [1, error], "gap ±": 0.05, "fit seconds": 1}
            metrics |= {f"known/{size}/{learner}/{name}": value for name, value in scores.items()}
    scores = contest.scores_of(metrics).assign(prior="pam", seed=0, alpha=1)
    duels = contest.duels_of(scores, contest.GENERAL)
    assert duels[["rival", "wins", "loses"]].to_numpy().tolist() == [
        ["mixture", False, False],
        ["Gaussian", True, False],
        ["mixture", False, True],
    ]


def test_training_time_is_compared_with_the_most_accurate_rivals(contest):
    learners = {
        "network": ([0.1, 0.1], [6, 40]),
        "mixture": ([0.2, 0.4], [3, 1]),
        "Gaussian": ([0.3, 0.2], [1, 8]),
    }
    metrics = {}
    for learner, (errors, seconds) in learners.items():
        for size, error, spent in zip([10, 20], errors, seconds, strict=True):
            scores = {"errors": [error], "gap ±": 0.05, "fit seconds": spent}
            metrics |= {f"known/{size}/{learner}/{name}": value for name, value in scores.items()}
    scores = contest.scores_of(metrics).assign(prior="pam", seed=0, alpha=1)
    duels = contest.duels_of(scores, contest.GENERAL)
    assert duels["training"].tolist() == [2, 5]
