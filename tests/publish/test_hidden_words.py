"""The figure that hides words, against a sum over every assignment of topics to the shown words."""

from itertools import compress, product

import numpy as np
import plotly.graph_objects as go
import pytest

from paperlib.theory.examples import tiny_models
from paperlib.theory.pocket import WORDS, topic_matrix

SENTENCE = [WORDS.index(word) for word in ("rain", "field", "goal", "cup")]


@pytest.fixture(scope="module")
def figure(defined):
    return defined("ssl/reconstruction").hidden_words()


def enumerated(prior, shown):
    """Return P(next word, its topic | shown words), of shape (words, topics)."""
    topics = topic_matrix()
    assignments = np.array(list(product(range(3), repeat=len(shown) + 1)))
    moments = prior.moments(np.eye(3, dtype=int)[assignments].sum(axis=1))
    joint = np.zeros(topics.shape)
    for (last, *others), moment in zip(assignments, moments, strict=True):
        joint[:, last] += moment * topics[shown, others].prod() * topics[:, last]
    return joint / joint.sum()


@pytest.mark.parametrize("name", ["LDA", "CTM", "PAM"])
def test_every_view_matches_enumeration(figure, name):
    prior = tiny_models()[name].prior
    for states in product(["shown", "hidden"], repeat=len(SENTENCE)):
        joint = enumerated(prior, list(compress(SENTENCE, [state == "shown" for state in states])))
        *bars, diamonds = figure.view(name, *states).data
        assert np.column_stack([bar["y"] for bar in bars[::2]]) == pytest.approx(joint)
        assert [bar["y"][0] for bar in bars[1::2]] == pytest.approx(joint.sum(axis=0))
        assert diamonds["y"] == pytest.approx(joint.sum(axis=0))
        assert joint.sum(axis=0).max() < figure.view(name, *states).layout["yaxis"]["range"][1]


def test_the_reading_blanks_the_hidden_words(figure):
    view = figure.view("LDA", "hidden", "hidden", "hidden", "shown")
    go.Figure(view.data, view.layout)
    assert view.reading == (
        "“____ soaked the ____, but one ____ settled the cup.” "
        "The read-out is sport 0.44, cooking 0.36, weather 0.20."
    )
