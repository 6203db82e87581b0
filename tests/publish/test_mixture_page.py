"""The inputs and scores of the EM that the classifier's chapter builds."""

import jupytext
import numpy as np
import pytest

from paperlib import TopicClassifier
from paperlib.experiments import excerpt
from paperlib.theory import pocket

pytestmark = pytest.mark.filterwarnings("ignore::paperlib.classify.LabelWarning")

SENTENCES = [sentence for topic in pocket.SENTENCES.values() for sentence in topic]
TEXTS = ["", *SENTENCES, *SENTENCES]
TRUTH = np.array(["sport", *np.tile(np.repeat(pocket.TOPIC_NAMES, 5), 2).tolist()], dtype=object)
SHOWN = [0, 1, 2, 3, 4, 5, 16, 17, 6, 11, 12]  # an empty text, then 7 on sport, 1 on cooking and 2 on weather
LABELS = np.where(np.isin(np.arange(len(TEXTS)), SHOWN), TRUTH, None)


@pytest.fixture(scope="module")
def model():
    return TopicClassifier(random_state=0, verbose=False).fit(TEXTS, LABELS)


def test_an_excerpt_keeps_every_class_within_its_limits(model, monkeypatch):
    monkeypatch.setattr(excerpt, "MOST_UNLABELLED", 9)
    part = excerpt.Excerpt(model, TEXTS, LABELS, 0)
    labelled = part.rows[part.labelled]
    assert dict(zip(model.classes_, part.given.sum(axis=0), strict=True)) == {
        "cooking": 1,
        "sport": 5,
        "weather": 2,
    }
    assert list(model.classes_[part.given.argmax(axis=1)]) == list(LABELS[labelled])
    assert list(LABELS[np.setdiff1d(part.rows, labelled)]) == [None] * 9
    assert 0 not in part.rows


def test_an_excerpts_features_belong_to_its_rows(model):
    part = excerpt.Excerpt(model, TEXTS, LABELS, 0)
    texts = np.array(TEXTS)[part.rows]
    cosines = (part.terms @ part.terms.T).toarray()
    assert np.array_equal(cosines > 0.999, texts[:, None] == texts)


def test_only_unlabelled_texts_are_scored(model, defined):
    compare = defined("beyond/your_corpus").compare_built
    part = excerpt.Excerpt(model, TEXTS, LABELS, 0)
    always_cooking = np.tile(model.classes_ == "cooking", (len(part.rows), 1))
    accuracies = compare({"cooking": always_cooking}, part, model, TRUTH)
    assert accuracies["cooking"] == pytest.approx(100 * 9 / 20)
    assert compare({"cooking": always_cooking}, part, model, LABELS).isna().all()


def test_the_mistakes_are_counted_on_unlabelled_texts(model, root, defined, monkeypatch):
    shown = []
    monkeypatch.setattr("paperlib.publish.display._show", lambda html, plain: shown.append(plain))
    cells = jupytext.read(root / "notebooks/beyond/your_corpus.py").cells
    (source,) = (cell.source for cell in cells if "\nwrong = " in cell.source)
    truth = model.transduction_.copy()
    truth[[0, 1, 7, 8]] = "other"  # only the last two had no label
    given = {"model": model, "labels": LABELS, "truth": truth, "scored": True, "file": "", "corpus": "toy"}
    exec(source, names := vars(defined("beyond/your_corpus")) | given | {"caught": []})
    assert (len(names["confidence"]), names["wrong"].sum()) == (20, 2)
    assert "It sorts 90% of the unlabelled texts rightly" in " ".join(shown)
