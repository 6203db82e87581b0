import numpy as np
import pytest

from paperlib.experiments import draw_labels
from paperlib.experiments.kdstm import make_model, teacher_chances
from paperlib.experiments.protocols import hidden_accuracy
from paperlib.text import Corpus

SMALL = {"epochs": (1, 1, 1), "hidden": (16,), "embedding_size": 8, "random_state": 0, "verbose": False}


@pytest.fixture
def studies(defined):
    return defined("kdstm/experiments")


@pytest.fixture(scope="module")
def corpus():
    """Two classes whose words overlap, so that no classifier is perfect."""
    rng, truth = np.random.default_rng(0), np.array(["a", "b"] * 60, dtype=object)
    texts = [" ".join(f"w{word + 6 * (name == 'b')}" for word in rng.integers(20, size=5)) for name in truth]
    return Corpus("toy", texts, truth)


@pytest.mark.parametrize("method", ["KDSTM", "EM naive Bayes"])
def test_the_comparison_scores_what_a_user_would_get(corpus, method, studies):
    results = studies.compare_draws(method, make_model(method, **SMALL), corpus, [3, 4], per_class=2)
    shown = draw_labels(corpus.labels, 4, 2)
    predicted = make_model(method, **SMALL).fit(corpus.texts, shown).predict(corpus.texts)
    assert results[f"accuracy/{method}"][1] == hidden_accuracy(corpus.labels, shown, predicted) < 1


def test_the_teacher_is_the_nearest_labelled_text(corpus):
    shown = draw_labels(corpus.labels, 0, 3)
    model, rows = make_model("KDSTM", **SMALL).fit(corpus.texts, shown), np.flatnonzero(shown)
    mu = model.directions(corpus.texts, stage=1).astype(float)
    chances = teacher_chances(model, model.vocabulary_.counts(corpus.texts), shown)
    cosines = [(mu @ mu[rows[shown[rows] == name]].T).max(axis=1) for name in "ab"]
    np.testing.assert_allclose(np.log(chances[:, 0] / chances[:, 1]), cosines[0] - cosines[1], atol=1e-5)


def test_each_change_is_made_alone(corpus, monkeypatch, studies):
    monkeypatch.setattr(studies, "LATER_CHANGES", {"heavy": {"distillation_weight": 500}, "none": {}})
    monkeypatch.setattr(studies, "FIRST_STAGE_CHANGES", {"afresh": {}})
    monkeypatch.setattr(studies, "EXTRA_TOPICS", ())
    monkeypatch.setattr(studies, "LABELS", (1,))
    results = studies.vary_parts(make_model("KDSTM", **SMALL), corpus, 0, 5)
    assert results["AUC/usual"] == results["AUC/none"] == results["AUC/afresh"] != results["AUC/heavy"]
    assert "AUC/random start" in results and "AUC/clusters start" not in results


def test_each_start_is_scored_as_a_fit_of_its_own(corpus, monkeypatch, studies):
    monkeypatch.setattr(studies, "STARTS", {"clusters": [(0, 0, 0)], "random": [(1, 0, 1)]})
    results = studies.vary_start(make_model("KDSTM", **SMALL), corpus, 3, 2)
    shown = draw_labels(corpus.labels, 3, 2)
    model = make_model("KDSTM", **SMALL | {"start": "random", "epochs": (1, 0, 1)}).fit(corpus.texts, shown)
    for name, stage in {"random, 2 epochs": 3, "random, 2 epochs, no distillation": 2}.items():
        predicted = model.predict(corpus.texts, stage=stage)
        assert results[f"accuracy/{name}"] == hidden_accuracy(corpus.labels, shown, predicted)
    assert results["AUC/clusters, 0 epochs"] == results["AUC/clusters, 0 epochs, no distillation"]


def test_timing_uses_no_cache(corpus, tmp_path, studies):
    seconds = studies.time_fit("KDSTM", make_model("KDSTM", **SMALL, cache_dir=tmp_path), corpus, 5)
    assert list(seconds) == ["KDSTM seconds", "KDSTM, stages 2 and 3 seconds"]
    assert not list(tmp_path.iterdir())


def test_a_sample_keeps_texts_with_their_labels(corpus):
    sample = corpus.sample(30, seed=1)
    assert len(sample.texts) == 30
    assert set(zip(sample.texts, sample.labels, strict=True)) < set(
        zip(corpus.texts, corpus.labels, strict=True)
    )
    assert corpus.sample(0, 1) is corpus.sample(1000, 1) is corpus


def test_an_unknown_method_is_named():
    with pytest.raises(ValueError, match=r"one of KDSTM.*'BERT'"):
        make_model("BERT")
