"""Whole chapters, exercises included, with other documented parameters and only some of the records."""

import json
import re
import shutil

import pytest

from paperlib.runner.notebooks import read_notebook

pytestmark = pytest.mark.slow

BASELINES = ["WeSTClass", "TAM", "word2vec centroid", "Labeled LDA, labels only"]
EDITS = [
    ("start/first_look", {"seed": 1}),
    ("ssl/topic_models", {"alpha": 9, "profile": "paper"}),
    ("ssl/reconstruction", {"max_length": 4, "seed": 1}),
    ("ssl/robustness", {"seed": 1}),
    ("ssl/counterexamples", {"seed": 1}),
    ("kdstm/transport", {"seed": 1}),
    ("ssl/contrastive", {"alpha": 0.1, "noise": 0}),
    ("ssl/posteriors", {"prior": "ctm"}),
    ("ssl/synthetic", {"prior": "pure", "architecture": "residual", "documents": 20_000}),
    ("ssl/ablations", {"prior": "ctm", "layers": "plain", "depth": 12}),
    ("ssl/ag_news", {"method": "paper recipe", "width": 2048, "epochs": 1}),
    ("ssl/representations", {"prior": "ctm"}),
    ("kdstm/building_blocks", {"seed": 1, "device": "cpu"}),
    ("kdstm/method", {"labels_per_class": 1, "extra_topics": 2}),
    ("kdstm/experiments", {"study": "times", "methods": BASELINES, "most_texts": 400}),
    ("beyond/trust", {"sample_size": 20, "most_texts": 250, "audits": 0}),
    ("beyond/no_labels", {"most_texts": 250, "keywords": {"linalg": ["matrix"]}, "studies": ["deletion"]}),
    ("beyond/real_text", {"n_topics": 4, "studies": ["stability", "generated"]}),
    ("beyond/both_papers", {"labels_per_class": 1, "studies": ["stage 1"]}),
    ("beyond/word_order", {"seed": 1, "stay": 1.0, "documents": 1000, "learners": ["bag", "Baum-Welch"]}),
    ("beyond/fitted_priors", {"prior": "ring", "documents": [500]}),
    ("beyond/your_corpus", {"labels_per_class": 1, "most_texts": 250}),
    ("beyond/random_landmarks", {"t": 1, "alpha": 9, "c": 0.1}),
]
FROM_RECORDS = ["ssl/table_1", "ssl/wrong_priors", "ssl/ag_news_results", "kdstm/comparison", "kdstm/parts"]
FROM_RECORDS += ["beyond/twelve_corpora", "beyond/contest", "beyond/landmark_results"]


def copy_records(root, folder, chosen):
    results = root / "book/results"
    for path in sorted(results.rglob("*.json"))[chosen]:
        (copy := folder / path.relative_to(results)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    return folder


@pytest.fixture(scope="module")
def some_records(root, tmp_path_factory):
    return copy_records(root, tmp_path_factory.mktemp("some"), slice(0, None, 3))


@pytest.mark.parametrize(("chapter", "edit"), EDITS, ids=[chapter for chapter, _ in EDITS])
@pytest.mark.filterwarnings("error", "ignore::DeprecationWarning", "ignore::PendingDeprecationWarning")
def test_an_edited_chapter_runs_without_a_warning(
    chapter, edit, root, some_records, run_cells, train_briefly, monkeypatch, capfd
):
    monkeypatch.setenv("PAPERLIB_RESULTS", str(some_records))
    train_briefly(epoch_size=3000)
    notebook = read_notebook(root / f"notebooks/{chapter}.py")
    typed = {name: value if isinstance(value, str) else json.dumps(value) for name, value in edit.items()}
    assert {name: notebook.parsed(name, text) for name, text in typed.items()} == edit
    assert run_cells(notebook, edit)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("chapter", FROM_RECORDS)
@pytest.mark.parametrize("third", [0, 1, 2, None])
@pytest.mark.filterwarnings("error", "ignore::DeprecationWarning", "ignore::PendingDeprecationWarning")
def test_a_chapter_of_records_runs_when_runs_are_missing(
    chapter, third, root, run_cells, tmp_path, monkeypatch
):
    if third is not None:
        copy_records(root, tmp_path, slice(third, None, 3))
    monkeypatch.setenv("PAPERLIB_RESULTS", str(tmp_path))
    shown = []
    monkeypatch.setattr("paperlib.publish.display._show", lambda html, plain: shown.append(plain))
    run_cells(read_notebook(root / f"notebooks/{chapter}.py"), {})
    assert third is not None or any(text.startswith("Not recorded.") for text in shown)
    assert [text for text in shown if re.search(r"\bnan\b", text)] == []
