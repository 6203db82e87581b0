"""The geometry and the tables behind the first paper's experiment chapters."""

import numpy as np
import pytest

from paperlib.experiments.runner.records import read_records
from paperlib.publish.chapter import Chapter
from paperlib.publish.pages import own_prior, representations, synthetic
from paperlib.publish.results import Results
from paperlib.theory import pocket


def test_a_mixture_of_topics_is_drawn_at_the_same_mixture_of_corners(rng):
    topics = pocket.topic_matrix()
    proportions = rng.dirichlet(np.ones(3), size=10)
    assert own_prior.on_paper(topics @ proportions.T, topics) == pytest.approx(
        proportions @ own_prior.CORNERS
    )


@pytest.mark.parametrize("row", pocket.topic_matrix(), ids=pocket.WORDS)
def test_a_word_has_no_probability_on_its_line(row):
    points = own_prior.zero_line(row)
    proportions = np.linalg.solve(np.c_[own_prior.CORNERS, np.ones(3)].T, np.c_[points, np.ones(2)].T)
    assert row @ proportions == pytest.approx([0, 0])
    assert np.linalg.norm(points[0] - points[1]) > 0.1


def test_table_1_puts_the_papers_networks_before_ours_with_their_recorded_errors(root, monkeypatch):
    shown = []
    monkeypatch.setattr(synthetic, "table", lambda frame, caption: shown.append(frame))
    synthetic.table_1_error(Results(root / "book/results").runs("ssl/synthetic", profile="cpu"))
    setting = {"profile": "cpu", "prior": "lda", "alpha": 1, "documents": 0}
    errors = {
        run.parameters["architecture"]: run.metrics["network error"]
        for run in read_records(root / "book/results", "ssl/synthetic").values()
        if setting.items() <= run.parameters.items()
    }
    column = [float(text.split()[0]) for text in shown[0].loc["1", "LDA"] if text]
    assert column[:3] == pytest.approx([0.0757, errors["residual"], errors["mixture"]], abs=5e-4)


def test_the_table_of_probes_has_no_row_for_a_check(root, monkeypatch):
    shown = []
    monkeypatch.setattr(representations, "table", lambda frame, *_: shown.append(frame))
    runs = Results(root / "book/results").runs("ssl/representations", profile="cpu")
    assert runs["metric"].str.startswith("Control: ").any()
    representations._recorded_probes(Chapter("quick", "cpu"), runs, [10, 30, 100, 300, 1000])
    assert shown[0].index.unique("label").tolist() == ["linear", "quadratic"]
