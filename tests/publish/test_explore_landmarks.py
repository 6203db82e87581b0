"""The figure on Theorem 5, against quadrature over the simplex."""

from itertools import combinations, product

import numpy as np
import plotly.graph_objects as go
import pytest

from paperlib.synthetic import LDA, TopicModel
from paperlib.theory.pocket import TOPIC_NAMES, WORDS, topic_matrix


@pytest.fixture(scope="module")
def figure(defined):
    return defined("ssl/contrastive").pick_landmarks(TopicModel(topic_matrix(), LDA([1, 1, 1])))


def view_of(figure, t, words):
    return figure.view(t, *("in" if word in words else "out" for word in WORDS))


def uniform_rule():
    """Return points of the simplex and their weights, which integrate low degrees exactly."""
    nodes, weights = np.polynomial.legendre.leggauss(6)
    a, b = (grid.ravel() for grid in np.meshgrid((nodes + 1) / 2, (nodes + 1) / 2))
    mass = np.outer(weights, weights).ravel() * (1 - a)
    return np.column_stack([a, (1 - a) * b, (1 - a) * (1 - b)]), mass / mass.sum()


@pytest.mark.parametrize("t", [1, 2])
@pytest.mark.parametrize("words", ["goal cup soup", "cup hot field", "hot rain", " ".join(WORDS)])
def test_the_marks_are_the_posterior_means_and_their_best_read_out(figure, t, words):
    view = view_of(figure, t, words.split())
    go.Figure(view.data, view.layout)
    traces = [next(trace for trace in view.data if trace["name"] == name) for name in TOPIC_NAMES]
    w, prior = uniform_rule()
    probability = dict(zip(WORDS, topic_matrix() @ w.T, strict=True))

    def likelihoods(documents):
        return np.array([np.prod([probability[word] for word in x], axis=0) for x in documents])

    posterior = likelihoods(text.split() for text in traces[0]["text"]) * prior
    posterior /= posterior.sum(axis=1, keepdims=True)
    landmarks = likelihoods(product(words.split(), repeat=t))
    g = posterior @ landmarks.T / (landmarks @ prior)
    read_out = g @ np.linalg.pinv(g, rtol=1e-10) @ posterior @ w
    assert np.transpose([trace["x"] for trace in traces]) == pytest.approx(posterior @ w)
    assert np.transpose([trace["y"] for trace in traces]) == pytest.approx(read_out, abs=1e-3)
    assert f"Landmarks: {len(landmarks)}," in view.reading
    assert f"span {np.linalg.matrix_rank(landmarks, rtol=1e-10)} of" in view.reading


@pytest.mark.parametrize("t", [1, 2])
def test_three_or_four_words_fail_only_when_a_topic_says_none_of_them(figure, t):
    for rows in [*combinations(range(6), 3), *combinations(range(6), 4)]:
        reading = view_of(figure, t, [WORDS[row] for row in rows]).reading
        assert reading.endswith("is exact.") == topic_matrix()[list(rows)].any(axis=0).all()


def test_every_view_fits_the_axes(figure):
    for options in product(*(control.options for control in figure.controls)):
        view = figure.view(*options)
        for name in "xy":
            low, high = view.layout[f"{name}axis"]["range"]
            values = np.concatenate([trace[name] for trace in view.data])
            assert low <= values.min() <= values.max() <= high
