"""The classifier with a pretrained encoder. Here that is a function, and in the slow test MiniLM."""

import re
import zlib

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_auc_score

from paperlib import TopicClassifier, load
from paperlib.classify import audit, em, suggest_rows
from paperlib.classify.confidence import _left_out_cosines
from paperlib.classify.settings import Tuning
from paperlib.classify.views import Features, unit

pytestmark = pytest.mark.filterwarnings("ignore::paperlib.classify.LabelWarning")


def noise(texts):
    return np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(size=32) for text in texts])


def knowing(texts):
    """It knows that "own2x7", "rare2x900" and "class 2" are about one thing."""
    found = [re.findall(r"(?:own|rare\D*|class )(\d)", text) for text in texts]
    counts = np.array([np.bincount(np.array(digits, dtype=int), minlength=32) for digits in found])
    return 0.1 + unit(counts.astype(float)) + 0.05 * noise(texts)


@pytest.fixture(scope="module")
def rare(made_up):
    """Texts whose only telling words each occur once, so that only an encoder can sort them."""
    texts, truth, labels = made_up(own=0)
    texts = [
        f"{text} rarely{name[-1]}x{row}" for row, (text, name) in enumerate(zip(texts, truth, strict=True))
    ]
    return texts, truth, labels


@pytest.fixture(scope="module")
def model(rare):
    return TopicClassifier(encoder=knowing, random_state=0).fit(rare[0], rare[2])


def test_an_encoder_sorts_what_the_corpus_cannot_teach(rare, model):
    texts, truth, labels = rare
    assert TopicClassifier(random_state=0).fit(texts, labels).score(texts, truth) < 0.8
    assert model.score(texts, truth) > 0.97
    assert model.predict(["rare1x9999", " "]).tolist() == ["class 1", None]


def test_a_texts_answer_does_not_depend_on_its_batch(rare, model):
    np.testing.assert_allclose(model.predict_proba(rare[0][3:9]), model.label_distributions_[3:9], atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_an_encoder_that_knows_nothing_does_no_harm(made_up, seed):
    texts, truth, labels = made_up((150, 150, 150), own=2, seed=seed)
    alone, joined = (
        TopicClassifier(encoder=encoder, random_state=0).fit(texts, labels).score(texts, truth)
        for encoder in (None, noise)
    )
    assert joined > alone - 0.02


def test_names_alone_are_enough(rare):
    texts, truth, _ = rare
    model = TopicClassifier(encoder=knowing, random_state=0).fit(texts, None, dict.fromkeys(truth, ()))
    assert model.score(texts, truth) > 0.97
    assert model.label_distributions_.max() < 0.95


def test_labels_overrule_misleading_names(rare):
    texts, truth, labels = rare
    other = {"class 0": "class 1", "class 1": "class 2", "class 2": "class 0"}
    model = TopicClassifier(encoder=knowing, random_state=0).fit(texts, [other.get(name) for name in labels])
    assert model.score(texts, [other[name] for name in truth]) > 0.97


def test_novelty_finds_a_subject_with_no_class(model):
    new = [f"c1 c{number} rare{number % 6}x{1000 + number}" for number in range(48)]
    assert roc_auc_score(np.arange(48) % 6 > 2, model.novelty(new)) > 0.98
    assert model.novelty([""]).tolist() == [1]


def test_the_texts_are_encoded_once_for_suggest_and_audit(rare):
    texts, truth, labels = rare
    seen = []

    def counting(batch):
        seen.extend(batch)
        return knowing(batch)

    model = TopicClassifier(encoder=counting, random_state=0).fit(texts, labels)
    assert len(suggest_rows(texts, labels, 5, model=model)) == 5
    sample = np.arange(0, len(texts), 4)
    labels = labels.copy()
    labels[sample] = truth[sample]
    assert audit(model, texts, labels, sample).accuracy.value > 0.95
    assert seen.count(texts[0]) == 1


def test_first_suggestions_cover_the_encoders_subjects(rare):
    texts, truth, _ = rare
    assert len(set(truth[suggest_rows(texts, [None] * len(texts), 3, 0, encoder=knowing)])) == 3


def test_a_saved_model_takes_its_encoder_and_no_other(rare, model, tmp_path):
    model.save(path := tmp_path / "model")
    found = load(path, encoder=knowing).predict_proba(rare[0])
    np.testing.assert_allclose(found, model.label_distributions_, atol=1e-4)
    with pytest.raises(ValueError, match=r"load\(path, encoder=function\)"):
        load(path)
    with pytest.raises(ValueError, match="another encoder than 'noise'"):
        load(path, encoder=noise)
    for other in (noise, None):
        with pytest.raises(ValueError, match="another encoder"):
            load(path, encoder=knowing).set_params(encoder=other).predict(rare[0])
    clone(model).set_params(encoder=None).fit(rare[0], rare[2]).save(path)
    with pytest.raises(ValueError, match="fitted with no encoder"):
        load(path, encoder=knowing)


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (lambda texts: np.ones((3, 4)), "a row for each"),
        (lambda texts: np.ones(len(texts)), "a row for each"),
        (lambda texts: np.full((len(texts), 4), np.nan), "not finite"),
        (lambda texts: texts, "array of numbers"),
        (3, "name, a folder or a function"),
        ("", "name, a folder or a function"),
    ],
)
def test_a_bad_encoder_is_named(rare, encoder, message):
    with pytest.raises(ValueError, match=message):
        TopicClassifier(encoder=encoder).fit(rare[0], rare[2])


def test_an_encoder_that_gives_one_vector_changes_little(made_up):
    texts, truth, labels = made_up()
    model = TopicClassifier(encoder=lambda texts: np.ones((len(texts), 4)), random_state=0).fit(texts, labels)
    assert model.score(texts, truth) > 0.97


def test_discriminants_are_scikit_learns(rng, monkeypatch):
    monkeypatch.setattr(em, "TUNED", Tuning(shrinkage=0))
    classes = np.arange(300) % 3
    vectors = rng.normal(size=(300, 5)) @ rng.normal(size=(5, 5)) + 2 * np.eye(5)[classes]
    found = em.discriminants(Features(None, vectors, None, None), np.eye(3)[classes], vectors.T @ vectors)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(vectors, classes).coef_
    np.testing.assert_allclose(unit(found.T), unit(expected), atol=1e-4)


def test_left_out_cosines_are_those_of_a_refit(rng):
    vectors, given = unit(rng.normal(size=(9, 4))), np.eye(3)[np.arange(9) % 3]
    expected = [unit(np.delete(given, i, 0).T @ np.delete(vectors, i, 0)) @ vectors[i] for i in range(9)]
    np.testing.assert_allclose(_left_out_cosines(vectors, given), expected)
