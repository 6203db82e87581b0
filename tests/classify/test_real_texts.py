"""Footers, templates, and the words that stock lists and tokenisers lose."""

import numpy as np
import pytest

from paperlib import TopicClassifier, load
from paperlib.classify import repeats
from paperlib.classify.settings import TUNED
from paperlib.classify.terms import Reading

pytestmark = pytest.mark.filterwarnings("ignore::paperlib.classify.LabelWarning")

DISCLAIMER = "This mail is private and meant only for its addressee, so delete it if it came to you in error"
FOOTERS = {
    "a line": "\n\n" + DISCLAIMER,
    "no break": " " + DISCLAIMER,
    "a short line": "\nSent from my phone",
    "html": "<br>Sent from my phone",
    "a signature": "\nBest wishes\nThe Help Desk\nExtension {}",
    "chinese": "\n本邮件及其附件含有保密信息，仅限于发送给上面地址中列出的个人或群组",
}


def fit(texts, labels):
    return TopicClassifier(random_state=0, verbose=False).fit(texts, labels)


@pytest.mark.parametrize("kind", FOOTERS)
def test_a_footer_changes_next_to_nothing_and_is_named(made_up, kind, tmp_path):
    texts, _, labels = made_up(own=2, common=2)
    rows = np.r_[0:5, 6:180:2]  # every labelled text of the first class, and half of the others
    dirty = [text + FOOTERS[kind].format(row) * int(row in rows) for row, text in enumerate(texts)]
    model = fit(dirty, labels)
    assert np.mean(model.transduction_ == fit(texts, labels).transduction_) > 0.97
    (repeat,) = model.repeats(dirty)
    assert (repeat.kind, repeat.rows.tolist()) == ("passage", rows.tolist())
    assert FOOTERS[kind].format("").strip()[4:-4] in repeat.text

    model.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict_proba(dirty), model.predict_proba(dirty))
    assert b"meant only" not in (tmp_path / "model").read_bytes()


def test_a_word_that_often_stands_before_a_footer_is_no_part_of_it(rng):
    texts = [f"w{n}x {rng.choice(['refund', 'login', 'parcel', 'alarm'])} {DISCLAIMER}" for n in range(80)]
    reading = Reading(texts)
    counts = reading.counts(repeats.find_passages(reading.codes, reading.lines, np.arange(80))[0])
    np.testing.assert_allclose(counts.sum(axis=1), 2 + TUNED.passage_weight, rtol=1e-5)


def test_blocks_change_nothing(made_up, monkeypatch):
    texts = [text + FOOTERS["a line"] * (row % 2) for row, text in enumerate(made_up()[0])] + ["", "\n"]
    reading = Reading(texts)
    passages, _ = repeats.find_passages(reading.codes, reading.lines, np.arange(len(texts)))
    whole = reading.counts(passages).toarray()
    monkeypatch.setattr(repeats, "BLOCK", 7)
    np.testing.assert_array_equal(reading.counts(passages).toarray(), whole)


def test_a_repeated_sentence_that_is_the_class_still_tells_it(rng):
    sentences = {
        "login": "I cannot get into my account since the update last week",
        "refund": "Please send the money for my returned order back to my card",
    }
    truth = np.array([*sentences] * 40, dtype=object)
    fillers = ["hello", "thanks", "urgent", "regards", "cheers", "again", "today", "sorry"]
    texts = [f"{rng.choice(fillers)}\n{sentences[name]}\n{rng.choice(fillers)}" for name in truth]
    assert fit(texts, [*truth[:10]] + [None] * 70).transduction_.tolist() == truth.tolist()


@pytest.mark.parametrize(
    "template",
    ["own0x1 job {} failed at {}:15", "Ticket INC{}00{} was closed", "Disk on host db{1} is full, says {2}"],
)
def test_a_template_takes_over_no_class(made_up, template, rng):
    texts, _, labels = made_up(own=2, common=2)
    names = ["".join(rng.choice(list("aeilmnor"), 7)) for _ in range(400)]
    alerts = [template.format(number, number % 20, name) for number, name in enumerate(names)]
    model = fit(texts + alerts, [*labels] + [None] * 400)
    assert np.mean(model.transduction_[:180] == fit(texts, labels).transduction_) > 0.97
    (repeat,) = model.repeats(texts + alerts)
    assert (repeat.kind, repeat.text, repeat.rows.tolist()) == ("template", alerts[0], list(range(180, 580)))


@pytest.mark.parametrize(
    "words",
    [
        ("C++", "C#", "C"),
        ("4G", "5G"),
        ("2FA", "401k"),
        ("404", "500"),
        ("bill", "fire", "nothing"),
        ("👍", "👎"),
    ],
    ids="/".join,
)
def test_whatever_tells_the_classes_apart_survives(words):
    frames = [
        "trouble with {}",
        "{} again today",
        "question about {} please",
        "is {} working",
        "need {} help",
        "my {}",
    ]
    texts = [frame.format(word) for frame in frames for word in words]
    truth = list(words) * len(frames)
    model = fit(texts, truth[: 3 * len(words)] + [None] * 3 * len(words))
    assert model.transduction_.tolist() == truth
    assert model.predict([f"there is a {word}" for word in words]).tolist() == list(words)


def test_a_stop_word_counts_if_it_marks_a_class():
    texts = [
        "write the will",
        "change a will",
        "the will witness",
        "buy the house",
        "sell a house",
        "house price",
    ]
    model = fit(texts, ["wills"] * 3 + ["homes"] * 3)
    assert model.predict(["my will", "the"]).tolist() == ["wills", None]


def test_forms_of_a_word_are_linked_by_their_spelling():
    texts = ["병원에서 오늘", "병원은 어제", "학교에서 오늘", "학교는 어제", "병원을 오늘", "학교를 오늘"]
    model = fit(texts, ["health", "health", "school", "school", None, None])
    assert model.transduction_[4:].tolist() == ["health", "school"]


@pytest.mark.parametrize(
    ("gap", "first", "second", "expected"),
    [
        ("，", "奥巴马 总统 阿富汗 选举", "篮球 世界杯 冠军 教练", {"奥巴马", "总统", "阿富汗", "选举"}),
        (" ", "병원에서 병원은 의사를 수 있습니다", "학교에서 학생은 선생님을 시험", {"병원", "의사"}),
    ],
)
def test_top_words_are_words(gap, first, second, expected, rng):
    texts = [gap.join(rng.choice(words.split(), 3)) for words in (first, second) for _ in range(40)]
    model = fit(texts, ["a"] * 3 + [None] * 37 + ["b"] * 3 + [None] * 37)
    assert set(model.top_words(len(expected))["a"]) == expected


@pytest.mark.parametrize(
    ("layout", "per_class"),
    [("{0}\n{1}", 2), ("{1}\n{0}", 8), ("{0} {0} {0}\n{1}", 8), ("{0}\n{1}\nSent from my phone", 5)],
    ids=["first", "last", "long", "with a footer"],
)
def test_recurring_subjects_that_tell_the_classes_apart_are_not_set_aside(layout, per_class, rng):
    subjects = ["Card was declined", "Charged me twice", "Box arrived crushed", "Courier never came"]
    fillers = [f"filler{n}x" for n in range(15)]
    texts = [layout.format(subjects[row % 4], " ".join(rng.choice(fillers, 7))) for row in range(160)]
    truth = ["money", "money", "parcel", "parcel"] * 40
    model = fit(texts, truth[: 2 * per_class] + [None] * (160 - 2 * per_class))
    assert model.score(texts, truth) > 0.97
    assert [repeat.text for repeat in model.repeats(texts)] == ["Sent from my phone"] * ("Sent" in layout)
    other = (["odd"] * 4 + ["even"] * 4) * 5 + [None] * 120  # which the subjects say nothing of
    np.testing.assert_array_equal(
        model.relabel(texts, other).label_distributions_, fit(texts, other).label_distributions_
    )


@pytest.mark.parametrize("words", [("refund", "parcel"), ("on", "off", "up"), ("404", "500")], ids="/".join)
def test_a_word_that_alone_tells_the_class_is_found_in_a_few_short_texts(words, rng):
    fillers = [
        "table",
        "window",
        "garden",
        "river",
        "paper",
        "monday",
        "yellow",
        "little",
        "ticket",
        "office",
    ]
    truth = list(words) * 15
    for _ in range(5):
        texts = [" ".join(rng.permutation([word, *rng.choice(fillers, 2, replace=False)])) for word in truth]
        assert fit(texts, truth[:6] + [None] * (len(truth) - 6)).transduction_.tolist() == truth
