"""How the chapter on AG News cuts a corpus, and its full-size sweep."""

import dataclasses
from collections import Counter

import numpy as np
import pytest

from paperlib.experiments.protocols import C_GRID
from paperlib.publish.comparison import printed
from paperlib.runner.sweep_files import read_sweep
from paperlib.text import Corpus


@pytest.fixture
def page(defined):
    return defined("ssl/ag_news")


@pytest.fixture
def corpus():
    """Row i repeats "the" i + 1 times, so that its counts identify it. Rows from 60 on are for testing."""
    labels = np.tile(np.array(["cat", "dog"], dtype=object), 40)
    extras = ["ten nine"] * 9 + ["ten"] + [""] * 50 + ["late nine"] * 20
    texts = [f"{'the ' * (row + 1)} {labels[row]}! {extras[row]}" for row in range(80)]
    return Corpus("pets", texts, labels, np.repeat(["train", "test"], [60, 20]))


def rows(split):
    column = split.vocabulary.words.index("the")
    parts = split.unlabelled, split.labelled, split.test
    return [part[:, column].toarray().ravel() - 1 for part in parts]


def test_the_parts_are_disjoint_and_keep_their_labels(corpus, page):
    split = page.Split(corpus, 0)
    unlabelled, labelled, test = rows(split)
    assert sorted([*unlabelled, *labelled]) == list(range(60))
    assert test.tolist() == list(range(60, 80))
    assert Counter(split.labels) == {"cat": 15, "dog": 15}
    assert split.labels.tolist() == corpus.labels[labelled].tolist()
    assert split.test_labels.tolist() == corpus.labels[test].tolist()
    assert rows(page.Split(corpus, 1))[1].tolist() != labelled.tolist()


def test_the_vocabulary_is_the_words_of_ten_training_rows(corpus, page):
    assert set(page.Split(corpus, 0).vocabulary.words) == {"the", "cat", "dog", "ten"}


def test_a_corpus_without_a_test_set_gives_up_some_rows(corpus, page):
    parts = rows(page.Split(dataclasses.replace(corpus, split=None), 0))
    assert sorted(np.concatenate(parts)) == list(range(80))
    assert 10 < len(parts[2]) < 30


def test_scores_follow_what_the_representation_knows(corpus, page):
    split = page.Split(corpus, 0)
    column = split.vocabulary.words.index("cat")
    assert split.score("told", lambda counts: counts[:, column], [3, 99], 2) == {6: [1, 1], 30: [1]}
    assert split.score("blind", lambda counts: np.ones((counts.shape[0], 2))) == {30: [0.5]}


def test_the_paper_sweep_has_figure_d1s_grid_and_table_d1(root, monkeypatch):
    monkeypatch.chdir(root)
    points = read_sweep("notebooks/sweeps/ag_news_paper.yml").points
    planned = {(point["width"], point["depth"]) for point in points if point["method"] == "paper recipe"}
    assert planned == {(width, depth) for width in (2048, 3000, 4096) for depth in (3, 4, 5)}
    assert planned >= set(printed("D.1")[["width", "depth"]].itertuples(index=False, name=None))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wanted", "metric"),
    [
        ({"method": "paper recipe", "width": 4096, "depth": 4}, "paper recipe, last layer: wrong rows"),
        ({"method": "contrastive"}, "contrastive direct: wrong rows"),
    ],
)
def test_the_paper_sweep_runs_at_full_width(wanted, metric, root, monkeypatch, run_cells, train_briefly):
    monkeypatch.chdir(root)
    # The widths and depths stay, but training takes one step and the probe tries one penalty.
    train_briefly(epochs=1, batch_size=4, checkpoint_dir=None)
    monkeypatch.setattr("paperlib.selfsupervised.feed.Feed.steps", lambda *_: 1)
    monkeypatch.setattr("paperlib.experiments.protocols.C_GRID", C_GRID[:1])
    sweep = read_sweep("notebooks/sweeps/ag_news_paper.yml")
    point = next(point for point in sweep.points if wanted.items() <= point.items())
    metrics = run_cells(sweep.notebook, point | {"corpus": "builtin", "epochs": 1}, only_live=True)
    assert metric in metrics
    assert metrics.get("trained width") == wanted.get("width")
