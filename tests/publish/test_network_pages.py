"""The geometry and the tables behind the first paper's experiment chapters."""

from dataclasses import replace

import numpy as np
import pytest

from paperlib.experiments.runner.records import read_records, write_record
from paperlib.publish.chapter import Chapter
from paperlib.publish.pages import ablations, own_prior, representations, synthetic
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


@pytest.fixture
def short_run(root, tmp_path, monkeypatch):
    """The 25 epochs of Table 1's network, alone in the shown results."""
    records = read_records(root / "book/results", "ssl/ablations").values()
    (run,) = (run for run in records if run.parameters.get("epochs") == 25)
    write_record(run, tmp_path / "ssl/ablations/short.json")
    monkeypatch.setenv("PAPERLIB_RESULTS", str(tmp_path))
    return run


def test_a_run_that_stopped_early_is_no_cell_of_the_ablation_tables(short_run):
    assert ablations.recorded_errors() == {}


@pytest.mark.parametrize(("longest", "papers"), [(25, "0.124"), (200, "0.071")])
def test_a_networks_longest_run_stands_beside_the_papers_error_after_as_long(
    short_run, tmp_path, monkeypatch, longest, papers
):
    shown, error = [], short_run.metrics["error"]
    monkeypatch.setattr(ablations, "table", lambda frame, caption: shown.append(frame))
    if longest == 200:  # as the first release recorded it, with no length and no precision
        error = 0.5
        parameters = {name: value for name, value in short_run.parameters.items() if name != "epochs"}
        whole = replace(short_run, parameters=parameters, metrics={"error": error, "error ±": 0.1})
        write_record(whole, tmp_path / "ssl/ablations/whole.json")
    ablations.full_size_table(Results(tmp_path))
    assert list(shown[0].index) == ["residual 4096×6"]
    row = shown[0].iloc[0]
    assert (row["epochs"], row["paper"], row["ours"][:5]) == (str(longest), papers, f"{error:.3f}")
