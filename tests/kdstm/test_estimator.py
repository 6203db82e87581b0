import copy
import os
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from paperlib import KDSTM, load
from paperlib.core import training
from paperlib.experiments import draw_labels
from paperlib.experiments.protocols import hidden_accuracy
from paperlib.kdstm import losses, stages
from paperlib.kdstm.network import TopicNetwork
from paperlib.text import load_corpus

SMALL = {
    "epochs": (2, 1, 1),
    "hidden": (32, 16),
    "embedding_size": 10,
    "batch_size": 64,
    "random_state": 0,
    "device": "cpu",
}
NAMES = np.array(["bird", "fish", "tree"], dtype=object)


@pytest.fixture(scope="module")
def corpus():
    """Texts whose words are named after their class, mixed with words common to all."""
    rng = np.random.default_rng(0)
    truth = NAMES[np.arange(300) % 3]
    texts = [
        " ".join(f"{rng.choice([name, name, 'any'])}{rng.integers(30)}" for _ in range(20)) for name in truth
    ]
    return texts, truth, draw_labels(truth, 0, 3)


@pytest.fixture(scope="module")
def fitted(corpus):
    return KDSTM(**SMALL).fit(corpus[0], corpus[2])


def test_the_defaults_are_the_papers():
    paper = {
        "hidden": (256, 64),
        "dropout": 0.5,
        "batch_size": 256,
        "learning_rate": 0.002,
        "peak_rate": 0.01,
    }
    paper |= {
        "sharpness": 50,
        "transport_weight": 10,
        "distillation_weight": 10,
        "threshold": 0,
        "temperature": 1,
    }
    assert clone(KDSTM()).get_params().items() >= paper.items()


def test_it_recovers_planted_classes_and_their_words(fitted, corpus):
    texts, truth, labels = corpus
    for stage in (1, 2, 3):
        assert hidden_accuracy(truth, labels, fitted.predict(texts, stage=stage)) > 0.97
    assert all(word.startswith(name) for name, words in fitted.top_words(5).items() for word in words)
    chances = fitted.predict_proba(texts)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(fitted.classes_[chances.argmax(axis=1)], fitted.predict(texts))


def test_a_text_with_no_known_word_gets_no_class(fitted):
    texts = ["fish1 fish2 fish3", "", None, np.nan, "the unheard"]
    assert fitted.predict(texts).tolist() == ["fish", None, None, None, None]
    np.testing.assert_allclose(fitted.predict_proba(texts)[1:], 1 / 3)
    assert fitted.predict_proba([]).shape == (0, 3)
    assert fitted.score(texts, ["fish", "fish", None, None, None]) == 0.5


def test_training_works_in_bfloat16(corpus, monkeypatch):
    """The CPU's autocast stands in for CUDA's."""
    texts, truth, labels = corpus
    monkeypatch.setattr(training, "mixed_precision", lambda *_: torch.autocast("cpu", dtype=torch.bfloat16))
    assert KDSTM(**SMALL).fit(texts, labels).score(texts, truth) > 0.97


def test_relabel_reuses_stage_one_and_forgets_old_labels(fitted, corpus, monkeypatch):
    texts, truth, labels = corpus
    model = KDSTM(3, **SMALL).fit_topics(texts)
    with pytest.raises(NotFittedError, match="relabel"):
        model.predict(texts)
    monkeypatch.setattr(stages, "train_embeddings", None)
    numbers = {"bird": 7, "fish": -1, "tree": 3, None: np.nan}
    model.relabel(pd.Series(texts, index=range(300, 0, -1)), [numbers[label] for label in labels])
    assert model.score(texts, [numbers[name] for name in truth]) > 0.97
    np.testing.assert_array_equal(
        model.relabel(texts, labels).predict_proba(texts), fitted.predict_proba(texts)
    )


def test_each_label_loss_does_its_job(fitted, corpus):
    texts, _, labels = corpus

    def relabelled(labels, **settings):
        return copy.deepcopy(fitted).set_params(**settings).relabel(texts, labels)

    # Transport pulls a labelled text to its class's topic, even against its words.
    contrary = labels.copy()
    row = np.flatnonzero(labels == "fish")[0]
    contrary[row] = "bird"
    shares = [
        relabelled(contrary, transport_weight=weight, epochs=(2, 3, 0)).predict_proba([texts[row]])[0, 0]
        for weight in (0, 1000)
    ]
    assert shares[0] < 0.1 < 0.5 < shares[1]

    # Distillation makes every text's distribution over topics more like the teacher's.
    first = fitted.directions(texts, stage=1)
    similarity = np.column_stack([(first @ first[labels == name].T).max(axis=1) for name in NAMES])
    teacher = torch.tensor(similarity).softmax(dim=1)
    losses = []
    for weight in (0, 1000):
        model = relabelled(labels, distillation_weight=weight, threshold=-1)
        student = torch.tensor(model.directions(texts)[:, model.class_topics_])
        losses.append(torch.nn.functional.cross_entropy(student, teacher))
    assert losses[1] < losses[0]


def test_a_teacher_of_ones_own_overrules_stage_one(fitted, corpus):
    texts, _, labels = corpus
    model = copy.deepcopy(fitted).set_params(distillation_weight=1e4, epochs=(2, 1, 4), learning_rate=0.02)
    all_birds = np.tile([3.0, 0, 0], (len(texts), 1))
    assert set(model.relabel(texts, labels, teacher=all_birds).predict(texts)) == {"bird"}
    with pytest.raises(ValueError, match="texts by classes"):
        model.relabel(texts, labels, teacher=all_birds[:, :2])


def test_a_large_class_with_several_subjects_is_not_split():
    rng = np.random.default_rng(0)
    truth = NAMES[np.repeat([0, 1, 2], [900, 50, 50])]
    texts = [
        " ".join(f"{rng.choice(kinds)}{rng.integers(30)}" for _ in range(20))
        for row, name in enumerate(truth)
        for kinds in [["bird", *[f"bird{'abc'[row % 3]}"] * 2] if name == "bird" else [name, "bird"]]
    ]
    labels = draw_labels(truth, 0, 5)
    model = KDSTM(**SMALL).fit(texts, labels)
    predicted = model.predict(texts)
    assert min(np.mean(predicted[truth == name] == name) for name in NAMES) > 0.8
    model.set_params(class_sizes="equal").relabel(texts, labels)
    assert hidden_accuracy(truth, labels, model.predict(texts)) < 0.7


def test_spare_topics_are_left_out_of_predictions(corpus):
    texts, truth, labels = corpus
    model = KDSTM(3, **SMALL).fit(texts, np.where(labels == "tree", None, labels))
    assert model.plans_.shape == (3, 2, 3)
    assert (model.predict(texts) == truth)[truth != "tree"].mean() > 0.97


@pytest.mark.parametrize(
    "change", [{"latent": "gaussian", "scale": 3}, {"embeddings": "word2vec"}, {"start": "random"}]
)
def test_each_alternative_part_learns_something_else_and_saves(fitted, corpus, change, tmp_path):
    texts, truth, labels = corpus
    model = KDSTM(**SMALL | change).fit(texts, labels)
    assert hidden_accuracy(truth, labels, model.predict(texts)) > (0.6 if "start" in change else 0.95)
    assert not np.allclose(model.directions(texts), fitted.directions(texts), atol=0.01)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model", "cpu").directions(texts), model.directions(texts))


def test_counts_stand_for_texts(fitted, corpus):
    counts = fitted.vocabulary_.counts(corpus[0])
    np.testing.assert_array_equal(fitted.predict_proba(counts), fitted.predict_proba(corpus[0]))
    with pytest.raises(ValueError, match="shape"):
        fitted.predict(counts[:, 1:])


def test_a_saved_model_predicts_and_relabels_alike(fitted, corpus, tmp_path):
    texts, _, labels = corpus
    fitted.save(tmp_path / "model.paperlib")
    loaded = load(tmp_path / "model.paperlib", device="cpu")
    assert loaded.get_params() == fitted.get_params()
    assert loaded.top_words() == fitted.top_words()
    np.testing.assert_array_equal(loaded.predict_proba(texts), fitted.predict_proba(texts))
    np.testing.assert_array_equal(
        loaded.relabel(texts, labels).predict_proba(texts), fitted.predict_proba(texts)
    )


def test_the_cache_resumes_shares_and_changes_no_result(
    fitted, corpus, tmp_path, monkeypatch, save_every_epoch
):
    texts, _, labels = corpus
    real, epochs, crash = torch.nn.Module.train, [], [2]

    def counted(network, mode=True):  # torch's code is known by its version, so this changes no key
        if (
            mode
            and isinstance(network, TopicNetwork)
            and sys._getframe(1).f_locals.get("description", "")[:5] == "Stage"
        ):
            epochs.append(1)
            if len(epochs) in crash:
                raise KeyboardInterrupt
        return real(network, mode)

    def epochs_of(texts=texts, **settings):
        epochs.clear()
        model = KDSTM(**SMALL | settings, cache_dir=tmp_path).fit(texts, labels)
        return len(epochs), model

    monkeypatch.setattr(torch.nn.Module, "train", counted)
    with pytest.raises(KeyboardInterrupt):
        epochs_of()
    crash.clear()
    for expected in (3, 2):  # the rest of stage 1, and then none of it
        count, model = epochs_of()
        assert count == expected
        np.testing.assert_array_equal(model.predict_proba(texts), fitted.predict_proba(texts))

    assert epochs_of(temperature=2, epochs=(2, 0, 0))[0] == 0
    assert epochs_of(scale=5, epochs=(2, 0, 0))[0] == 2
    assert len(list(tmp_path.glob("*embeddings*.npz"))) == 1
    assert epochs_of(random_state=1, epochs=(2, 0, 0))[0] == 2
    assert epochs_of([*texts[1:], texts[0]], epochs=(2, 0, 0))[0] == 2


def test_the_start_alone_gives_each_planted_class_its_own_topic(corpus):
    texts, truth, labels = corpus
    model = KDSTM(**SMALL | {"epochs": (0, 0, 0)}).fit(texts, labels)
    assert model.score(texts, truth) > 0.97
    assert all(words[0].startswith(name) for name, words in model.top_words(1).items())


def test_fitting_leaves_torchs_global_generator_alone(corpus):
    before = torch.get_rng_state()
    KDSTM(3, **SMALL | {"epochs": (1, 0, 0)}).fit_topics(corpus[0])
    assert torch.equal(torch.get_rng_state(), before)


def test_ten_texts_in_an_unspaced_script():
    cats = ["小猫喜欢吃鱼", "小猫在睡觉", "我的小猫吃鱼", "小猫喜欢睡觉", "吃鱼的小猫"]
    stocks = ["股票市场上涨", "股票价格下跌", "市场价格上涨", "股票市场下跌", "股票价格上涨"]
    model = KDSTM(**SMALL).fit(cats + stocks, ["猫", *[None] * 8, "股"])
    assert model.predict(cats + stocks).tolist() == ["猫"] * 5 + ["股"] * 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epochs": 5}, "three stages"),
        ({"n_topics": 2}, "3 classes and 2 topics"),
        ({"sharpness": 0}, "sharpness must be a positive number"),
        ({"dropout": 1}, "dropout must be below 1"),
        ({"min_count": 10**6}, "No word is left"),
        ({"min_count": "many"}, "min_count must be a whole number"),
        ({"device": "tpu"}, "device must be one of"),
    ],
)
def test_bad_settings_are_named_and_the_old_model_stays(fitted, corpus, settings, message):
    model = copy.deepcopy(fitted).set_params(**settings)
    with pytest.raises(ValueError, match=message):
        model.fit(corpus[0], corpus[2])
    np.testing.assert_array_equal(model.predict(corpus[0]), fitted.predict(corpus[0]))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_a_model_trained_on_cuda_loads_on_the_cpu(corpus, tmp_path):
    texts, truth, labels = corpus
    model = KDSTM(**SMALL | {"device": "cuda"}).fit(texts, labels)
    assert hidden_accuracy(truth, labels, model.predict(texts)) > 0.97
    model.save(tmp_path / "model")
    np.testing.assert_allclose(
        load(tmp_path / "model", "cpu").directions(texts), model.directions(texts), atol=1e-4
    )


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("PAPERLIB_DATA"), reason="needs ag_news in PAPERLIB_DATA")
def test_five_labels_classify_ag_news():
    news = load_corpus("ag_news").sample(20_000, 0)
    labels = draw_labels(news.labels, 0)
    model = KDSTM(random_state=0).fit(news.texts, labels)
    assert hidden_accuracy(news.labels, labels, model.predict(news.texts)) >= 0.8


@pytest.mark.parametrize("part", ["transport", "distillation"])
def test_a_users_loss_takes_the_place_of_the_papers(fitted, corpus, part, tmp_path):
    texts, _, labels = corpus
    name, paper_loss = f"{part}_loss", getattr(losses, f"{part}_loss")

    def doubled(*arguments):
        return 2 * paper_loss(*arguments)

    mine = copy.copy(fitted).set_params(**{name: doubled}).relabel(texts, labels)
    weighted = copy.copy(fitted).set_params(**{f"{part}_weight": 20}).relabel(texts, labels)
    np.testing.assert_allclose(mine.directions(texts), weighted.directions(texts), atol=1e-5)
    assert np.abs(mine.directions(texts) - fitted.directions(texts)).max() > 1e-3

    mine.save(path := tmp_path / "mine")
    np.testing.assert_array_equal(load(path, "cpu").directions(texts), mine.directions(texts))
    again = load(path, "cpu", **{name: doubled}).relabel(texts, labels)
    np.testing.assert_array_equal(again.directions(texts), mine.directions(texts))
    with pytest.raises(ValueError, match=f"load.path, {name}="):
        load(path).relabel(texts, labels)
    for loss, message in [("kl", "must be a function"), (lambda first, *_: first, "must return one number")]:
        with pytest.raises(ValueError, match=f"{name} {message}"):
            mine.set_params(**{name: loss}).relabel(texts, labels)
