import os
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import classification_report
from sklearn.model_selection import cross_val_score

from paperlib import TopicClassifier, load
from paperlib.classify import LabelWarning, given
from paperlib.experiments import draw_labels
from paperlib.experiments.measures import calibration_error
from paperlib.text import load_corpus
from paperlib.text.doubts import RowError

TEN = [
    "the cat chased a mouse",
    "a dog and a cat played",
    "my dog barked at the cat",
    "puppies grow into a dog",
    "the mouse hid from the dog",
    "stocks fell as the market closed",
    "the bank raised its rates",
    "investors bought stocks and bonds",
    "the market rallied on bank earnings",
    "bonds and rates rose",
]
TWO_LABELS = ["pet", None, None, None, None, "money", None, None, None, None]


def fit(texts, labels):
    return TopicClassifier(random_state=0, verbose=False).fit(texts, labels)


@pytest.fixture(autouse=True)
def no_stray_warning():
    with warnings.catch_warnings(action="error"):
        yield


@pytest.fixture(scope="module")
def model(made_up):
    texts, _, labels = made_up()
    return fit(texts, labels)


def test_it_sorts_its_own_texts_and_new_ones(model, made_up):
    texts, truth, _ = made_up()
    assert model.transduction_.tolist() == model.predict(texts).tolist() == truth.tolist()
    np.testing.assert_allclose(model.label_distributions_, model.predict_proba(texts), atol=1e-5)
    assert model.score(*made_up(seed=1)[:2]) == 1
    assert model.doubtful_rows_.size == 0


def test_top_words_are_whole_words_of_the_class(model):
    for name, words in model.top_words(15).items():
        assert len(set(words)) == 15
        assert set(words) < {f"own{name[-1]}x{i}" for i in range(25)}


def test_a_new_word_counts_for_its_stem(model):
    assert model.predict(["own1xyz"]).tolist() == ["class 1"]


def test_a_text_with_no_known_word_gets_no_class(model):
    texts = [None, np.nan, pd.NA, "", "  ", "the of and", "?! 42", "zebra"]
    assert model.predict(texts).tolist() == [None] * 8
    np.testing.assert_array_equal(model.predict_proba(texts), np.full((8, 3), 1 / 3))
    assert model.predict_proba([]).shape == (0, 3)
    assert model.score(["zebra", "own0x1"], ["class 0", "class 0"]) == 0.5


def test_such_texts_may_be_among_those_fitted():
    model = fit([*TEN, None, np.nan, "", "the of", "zebra"], TWO_LABELS + [None] * 5)
    assert model.transduction_.tolist() == ["pet"] * 5 + ["money"] * 5 + [None] * 5
    assert model.predict(["puppies"]).tolist() == ["pet"]


def test_a_label_on_an_empty_text_is_named():
    with pytest.warns(LabelWarning, match="no known word") as caught:
        fit([*TEN, "the"], [*TWO_LABELS, "pet"])
    assert caught[0].message.rows == [10]


def test_a_class_with_no_usable_label_is_named_and_the_rest_are_sorted():
    with pytest.warns(LabelWarning, match=r"class 'fish'.*: 10\."):
        model = fit([*TEN, "???"], [*TWO_LABELS, "fish"])
    assert model.transduction_.tolist() == ["pet"] * 5 + ["money"] * 5 + [None]
    with pytest.raises(RowError, match=r"class 'fish'.*: 10\.") as error:
        fit([*TEN, ""], ["pet"] + [None] * 9 + ["fish"])
    assert pickle.loads(pickle.dumps(error.value)).rows == [10]


@pytest.mark.parametrize("names", [["a", "b", "c"], [7, 3, 5]])
def test_without_abstaining_scikit_learns_tools_work(made_up, names):
    texts, truth, _ = made_up((90, 30, 30))
    truth = [names[int(name[-1])] for name in truth]
    texts[::15] = ["", "???", "the", "zebra", "yak"] + [f"unique{n}" * 2 for n in "abcde"]
    model = TopicClassifier(abstain=False, random_state=0, verbose=False)
    with warnings.catch_warnings(action="ignore", category=LabelWarning):
        assert (
            cross_val_score(model, texts, truth, cv=2, scoring="f1_macro", error_score="raise").min() > 0.85
        )
        assert (
            cross_val_score(model, texts, truth, cv=2, scoring="neg_log_loss", error_score="raise").min()
            > -0.5
        )
        model.fit(texts, truth)
    assert classification_report(truth, model.predict(texts), output_dict=True)["accuracy"] > 0.95
    assert model.predict(["", "okapi"]).tolist() == [names[0]] * 2
    np.testing.assert_allclose(model.predict_proba([""]).max(), 0.6, atol=0.05)
    assert model.set_params(abstain=True).predict([""]).tolist() == [None]


def test_labels_that_were_probably_not_meant_get_a_warning(made_up):
    texts, _, labels = made_up()
    with pytest.warns(LabelWarning) as caught:
        fit(texts, [-1 if label is None else int(label[-1]) for label in labels])
    assert "Most labels are -1" in str(caught[0].message)
    fit(texts, [{"class 0": -1, "class 1": 0, "class 2": 1}.get(label) for label in labels])  # a true class
    labels[:5] = [3, 3, 3, "3", 3]
    with pytest.warns(LabelWarning) as caught:
        fit(texts, labels)
    assert "number 3 and the text '3'" in str(caught[0].message)
    assert caught[0].message.rows == [3]


def test_resemblance_tells_more_of_the_same_from_other_texts(model, made_up, rng):
    texts, _, _ = made_up(seed=1)
    assert model.resemblance(texts) > 0.9
    assert model.resemblance(texts[:20]) > 0.9  # one class alone
    assert model.resemblance(TEN) == 0
    few_known_words = [" ".join(rng.choice(["c1", "c2", "own0x1", "own1x1"], 3)) for _ in range(40)]
    assert model.resemblance(few_known_words) < 0.3


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (TEN, [None] * 10, "found none"),
        (TEN, ["pet"] * 10, "only 'pet'"),
        (TEN, ["pet", "money"], "10 texts but 2 labels"),
        ([], [], "found none"),
        (["the", ""], [1, 2], "No word is left"),
        (["cat", 3], [1, 2], "row 1"),
        ("cat", [1, 2, 3], "one item per text"),
    ],
)
def test_errors_name_their_cause(texts, labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(texts, labels)


def test_limits_are_refused_before_any_text_is_tokenised(monkeypatch):
    monkeypatch.setattr("paperlib.classify.terms.read_all", None)
    with pytest.raises(ValueError, match="10,000,001 texts"):
        fit(range(given.MOST_TEXTS + 1), [])
    with pytest.raises(ValueError, match="characters"):
        fit(["x" * 1_000_000] * 2001, [])
    with pytest.raises(ValueError, match="1,001 different labels"):
        fit(["cat"] * 1001, range(1001))
    with pytest.raises(ValueError, match="texts times classes"):
        fit(["cat"] * 201_000, [*range(1000)] * 201)


@pytest.mark.parametrize(
    ("sizes", "labelled"),
    [((60, 60, 60), 1), ((60, 60, 60), (1, 30, 3)), ((950, 50), 5), ((500, 60, 30, 15), 5)],
)
def test_uneven_classes_and_labels(made_up, sizes, labelled):
    texts, truth, labels = made_up(sizes, labelled)
    assert np.mean(fit(texts, labels).transduction_ == truth) > 0.98


def test_the_names_and_order_of_the_classes_change_nothing(made_up):
    texts, _, labels = made_up(own=1)
    with warnings.catch_warnings(action="ignore", category=LabelWarning):
        first = fit(texts, labels)
        second = fit(texts, [{"class 0": 7, "class 1": 9, "class 2": 3}.get(label) for label in labels])
    np.testing.assert_allclose(
        first.label_distributions_, second.label_distributions_[:, [1, 2, 0]], atol=1e-5
    )
    assert second.predict(texts).dtype.kind == "i"


def test_copies_of_a_text_count_once(model, made_up):
    texts, _, labels = made_up()
    copied = fit(texts + texts[:10] * 100, [*labels] + [None] * 1000)
    np.testing.assert_array_equal(copied.label_distributions_[:180], model.label_distributions_)


def test_a_wrong_label_is_named_with_its_copies(made_up):
    texts, _, labels = made_up()
    labels[100] = "class 0"
    with pytest.warns(LabelWarning, match="disagree.*: 100, 180") as caught:
        model = fit([*texts, texts[100]], [*labels, "class 0"])
    assert caught[0].message.rows == model.doubtful_rows_.tolist() == [100, 180]


def test_two_labels_on_one_text_are_named():
    with pytest.warns(LabelWarning) as caught:
        fit([*TEN, TEN[0]], [*TWO_LABELS, "money"])
    assert {0, 10} <= set(caught[0].message.rows)


def test_labels_that_mean_nothing_give_a_warning_and_low_confidence(made_up, rng):
    texts, _, labels = made_up(labelled=10)
    labels[pd.notna(labels)] = rng.permutation(labels[pd.notna(labels)])
    with pytest.warns(LabelWarning, match="disagree"):
        assert fit(texts, labels).label_distributions_.max(axis=1).mean() < 0.6


@pytest.mark.parametrize(
    ("gap", "first", "second"),
    [
        (" ", "क्रिकेट मैच खिलाड़ी टीम जीत", "बाज़ार शेयर बैंक रुपया निवेश"),
        ("", "ฟุตบอล นักกีฬา ประตู ทีม แข่งขัน", "ธนาคาร หุ้น ตลาด เงิน ลงทุน"),
        ("", "野球 選手 試合 サッカー 優勝", "銀行 株価 市場 ドル 投資"),
        (" ", "كرة مباراة لاعب فريق هدف", "بنك أسهم سوق نفط استثمار"),
    ],
    ids=["Hindi", "Thai", "Japanese", "Arabic"],
)
def test_other_scripts(gap, first, second, rng):
    texts = [gap.join(rng.choice(words.split(), 3)) for words in (first, second) for _ in range(30)]
    model = fit(texts, ["sport"] * 2 + [None] * 28 + ["money"] * 2 + [None] * 28)
    assert model.transduction_.tolist() == ["sport"] * 30 + ["money"] * 30


def test_relabel_equals_a_fresh_fit(model, made_up):
    texts, _, labels = made_up()
    other = fit(texts, [None if label == "class 2" else label for label in labels])
    np.testing.assert_array_equal(
        other.relabel(texts, labels).label_distributions_, model.label_distributions_
    )
    with pytest.raises(ValueError, match="found none"):
        other.relabel(texts, [None] * 180)
    assert other.classes_.tolist() == ["class 0", "class 1", "class 2"]


def test_a_saved_model_predicts_and_relabels_alike(model, made_up, tmp_path):
    model.save(tmp_path / "model")
    loaded, (texts, _, labels) = load(tmp_path / "model"), made_up()
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
    assert (loaded.top_words(), loaded.get_params()) == (model.top_words(), model.get_params())
    np.testing.assert_array_equal(
        loaded.relabel(texts, labels).label_distributions_, model.label_distributions_
    )
    with pytest.raises(NotFittedError):
        clone(model).predict(texts)


def test_another_hash_seed_gives_the_same_chances_without_torch():
    code = (
        "import sys, paperlib\n"
        f"model = paperlib.TopicClassifier(random_state=0).fit({TEN}, {TWO_LABELS})\n"
        "print(model.label_distributions_.tolist(), 'torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert output.decode().strip() == f"{fit(TEN, TWO_LABELS).label_distributions_.tolist()} False"


def test_on_real_text_it_is_calibrated_and_gains_from_labels():
    warnings.simplefilter("ignore")
    corpus = load_corpus("builtin")
    model, accuracies = fit(corpus.texts, draw_labels(corpus.labels, 100, 1)), []
    for per_class in (1, 5, 30):
        labels = draw_labels(corpus.labels, 100, per_class)
        right = (model.relabel(corpus.texts, labels).transduction_ == corpus.labels)[pd.isna(labels)]
        accuracies.append(right.mean())
    assert accuracies == sorted(accuracies)
    assert accuracies[1] > 0.85
    assert calibration_error(model.label_distributions_.max(axis=1)[pd.isna(labels)], right) < 0.08


@pytest.mark.parametrize("per_class", [5, 30])
def test_no_class_of_the_example_is_confidently_wrong(per_class):
    warnings.simplefilter("ignore")
    corpus = load_corpus("builtin")
    model = fit(corpus.texts, draw_labels(corpus.labels, 0, per_class))
    confidence = model.label_distributions_.max(axis=1)
    assert (np.mean(confidence >= 0.95) > 0.3) if per_class == 30 else confidence.max() < 0.95
    sure = confidence >= min(0.95, np.quantile(confidence, 0.75))
    right = pd.Series((model.transduction_ == corpus.labels)[sure]).groupby(model.transduction_[sure])
    assert right.mean().min() > 0.8


def test_classes_that_cut_across_the_topics_are_learned_from_the_labels(made_up, rng):
    texts, _, _ = made_up((200, 200, 200))
    truth = rng.choice(["praise", "complaint"], 600).astype(object)
    tones = {"praise": ["lovely", "superb", "kind"], "complaint": ["awful", "rude", "dirty"]}
    texts = [f"{text} {rng.choice(tones[name])}" for text, name in zip(texts, truth, strict=True)]
    with warnings.catch_warnings(action="ignore", category=LabelWarning):
        model = fit(texts, np.where(rng.random(600) < 0.2, truth, None))
    assert np.mean(model.transduction_ == truth) > 0.95
