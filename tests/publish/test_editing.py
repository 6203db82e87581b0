"""Whole chapters, exercises included, with other documented parameters and only some of the records."""

import json
import shutil

import pytest

pytestmark = pytest.mark.slow

BASELINES = ["WeSTClass", "TAM", "word2vec centroid", "Labeled LDA, labels only"]
EDITS = [
    ("ssl/topic_models", {"alpha": 9, "profile": "paper"}),
    ("ssl/reconstruction", {"max_length": 4, "seed": 1}),
    ("ssl/contrastive", {"alpha": 0.1, "noise": 0}),
    ("ssl/posteriors", {"prior": "ctm"}),
    ("ssl/synthetic", {"prior": "pure", "architecture": "residual", "documents": 20_000}),
    ("ssl/ablations", {"prior": "ctm", "layers": "plain", "depth": 12}),
    ("ssl/ag_news", {"method": "paper recipe", "width": 2048, "epochs": 1}),
    ("ssl/representations", {"prior": "ctm"}),
    ("kdstm/building_blocks", {"seed": 1, "device": "cpu"}),
    ("kdstm/method", {"labels_per_class": 1, "extra_topics": 2}),
    ("kdstm/experiments", {"study": "times", "methods": BASELINES, "most_texts": 400}),
    ("beyond/your_corpus", {"labels_per_class": 1, "most_texts": 500}),
]


@pytest.fixture(scope="module")
def some_records(root, tmp_path_factory):
    folder, results = tmp_path_factory.mktemp("some"), root / "book/results"
    for path in sorted(results.rglob("*.json"))[::3]:
        (copy := folder / path.relative_to(results)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    return folder


@pytest.mark.parametrize(("chapter", "edit"), EDITS, ids=[chapter for chapter, _ in EDITS])
def test_an_edited_chapter_runs_without_a_warning(
    chapter, edit, root, some_records, paperlib_command, tmp_path
):
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in edit.items()}
    options = [part for pair in texts.items() for part in ("-p", *pair)]
    done = paperlib_command(
        *("run", root / f"notebooks/{chapter}.py", *options, "-o", "done.ipynb"),
        cwd=tmp_path,
        PAPERLIB_RESULTS=str(some_records),
        TQDM_DISABLE="1",
    )
    assert done.returncode == 0, done.stderr
    cells = json.loads((tmp_path / "done.ipynb").read_text())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert [output["text"] for output in outputs if output.get("name") == "stderr"] == []
    (record,) = (tmp_path / "runs").rglob("*.json")
    assert edit.items() <= json.loads(record.read_text())["parameters"].items()
