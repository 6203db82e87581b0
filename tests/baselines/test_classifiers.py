"""What every baseline that learns from a whole corpus must do, on texts whose classes are known."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from paperlib.baselines.labeled_lda import LabeledLDA
from paperlib.baselines.tam import TAM
from paperlib.baselines.westclass import WeSTClass
from paperlib.baselines.word2vec import Word2VecCentroid
from paperlib.core.deadline import DEADLINE_VARIABLE, OutOfTime

NAMES = np.array(["pear", "apple", "fig"], dtype=object)  # not in sorted order
TRUTH = np.tile(NAMES, 200)
RNG = np.random.default_rng(0)
TEXTS = [" ".join(f"{name}{word}" for word in RNG.integers(60, size=RNG.integers(8, 16))) for name in TRUTH]
LABELS = [*TRUTH[:9], *[None] * (len(TRUTH) - 9)]
TORCH = {"device": "cpu", "verbose": False, "random_state": 0}
MODELS = [
    LabeledLDA(iterations=20, anchoring=0.5, random_state=0),
    Word2VecCentroid(random_state=0),
    TAM(gru_size=8, learning_rate=0.01, max_steps=25, **TORCH),
    WeSTClass(pseudo_documents=50, pretraining_epochs=60, max_steps=5, **TORCH),
]


@pytest.fixture(scope="module", params=MODELS, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param).fit(TEXTS, LABELS)


def test_nine_labels_sort_texts_that_share_no_word_across_classes(model):
    assert model.classes_.tolist() == sorted(NAMES)
    assert model.score(TEXTS[9:], TRUTH[9:]) > 0.9


def test_a_seed_gives_one_result(model):
    again = clone(model).fit(TEXTS, LABELS)
    np.testing.assert_array_equal(again.predict_proba(TEXTS), model.predict_proba(TEXTS))


def test_a_text_gets_one_answer_whatever_its_company(model):
    together = model.predict_proba([*TEXTS[:5], "fig1 " * 300])[:5]
    np.testing.assert_allclose([model.predict_proba([text])[0] for text in TEXTS[:5]], together, atol=1e-5)
    np.testing.assert_allclose(together.sum(axis=1), 1)


def test_no_known_word_gives_no_class(model):
    assert model.predict([TEXTS[0], None, "zebra"]).tolist() == ["pear", None, None]
    np.testing.assert_allclose(model.predict_proba(["zebra"]), 1 / 3)
    assert model.predict_proba([]).shape == (0, 3)


def test_misuse_is_named(model):
    with pytest.raises(NotFittedError):
        clone(model).predict(TEXTS)
    with pytest.raises(ValueError, match="2 or more classes"):
        clone(model).fit(TEXTS, [None] * len(TEXTS))


@pytest.mark.parametrize(
    ("kind", "name"), [(LabeledLDA, "eta"), (TAM, "max_steps"), (TAM, "gru_size"), (WeSTClass, "max_steps")]
)
def test_a_bad_setting_is_named(kind, name):
    with pytest.raises(ValueError, match=name):
        kind(**{name: -1}).fit(TEXTS, LABELS)


def test_westclass_stage_1_is_the_model_without_self_training():
    both = clone(MODELS[-1]).set_params(pretraining_epochs=3)
    alone = clone(both).set_params(max_steps=0).fit(TEXTS, LABELS).predict_proba(TEXTS)
    np.testing.assert_array_equal(both.fit(TEXTS, LABELS).predict_proba(TEXTS, stage=1), alone)
    assert not np.array_equal(both.predict_proba(TEXTS), alone)
    assert all(word.startswith(name) for name, words in both.keywords_.items() for word in words)
    with pytest.raises(ValueError, match="stage"):
        both.predict(TEXTS, stage=0)


@pytest.mark.parametrize("change", [{}, {"labels": LABELS[:6] + [None] * 594}, {"learning_rate": 0.02}])
def test_tam_resumes_its_own_stopped_fit_and_no_other(tmp_path, monkeypatch, change):
    stopped = TAM(gru_size=8, max_steps=12, cache_dir=tmp_path, **TORCH)  # four parts of three steps
    with monkeypatch.context() as late:
        late.setenv(DEADLINE_VARIABLE, "0")
        for part in (1, 2):
            with pytest.raises(OutOfTime, match=f"epoch {part}"):
                stopped.fit(TEXTS, LABELS)
    settings = dict(change)
    labels = settings.pop("labels", LABELS)
    resumed = clone(stopped).set_params(**settings).fit(TEXTS, labels)
    unbroken = clone(resumed).set_params(cache_dir=None).fit(TEXTS, labels)
    np.testing.assert_array_equal(resumed.predict_proba(TEXTS), unbroken.predict_proba(TEXTS))
