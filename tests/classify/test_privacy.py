"""What a saved model gives away of single texts."""

import zlib

import numpy as np
import pytest

from paperlib import KDSTM, TopicClassifier, load
from paperlib.classify.terms import Reading, character_grams, learn_terms, shared_grams
from paperlib.classify.views import unit
from paperlib.core.saving import read_archive

pytestmark = pytest.mark.filterwarnings("ignore::paperlib.classify.LabelWarning")


def saved(model, path, **options):
    model.save(path, **options)
    return read_archive(path)[1:]


@pytest.mark.parametrize("size", [15, 60], ids=["tiny", "usual"])
def test_a_saved_classifier_is_the_same_whatever_a_labelled_texts_own_words_are(made_up, tmp_path, size):
    texts, _, labels = made_up((size,) * 3)
    found = []
    for secret in ("Quentin Oddsock 0123456789 polio", "Philippa Marsh 9876501234 mumps"):
        told = [f"{texts[0]} {secret}", *texts[1:]]
        model = TopicClassifier(random_state=0).fit([*told, told[0]], [*labels, None])  # sent twice
        found.append(saved(model, tmp_path / "model"))
    (details, arrays), (other_details, other_arrays) = found
    assert details["terms"] == other_details["terms"]
    for name, array in arrays.items():
        np.testing.assert_allclose(array, other_arrays[name], atol=1e-5)


def test_a_rare_word_teaches_only_through_the_start_that_another_text_has():
    texts = [
        "축구장에 정치인 바다 walking quentin мосты",
        "축구장은 축구 정부 산 walkie queue мостик",
        "same",
        "same",
    ]
    reading = Reading(texts)
    terms, counted = learn_terms(reading, np.zeros(0, dtype=np.uint64), np.zeros(4, dtype=bool), True)
    found = shared_grams(counted, reading.words, terms).toarray()
    starts = {"축구장에": "축구장", "정치인": "정", "walking": "walki", "мосты": "мост", "same": "same"}
    for word, start in starts.items():
        expected = character_grams([start], terms.n_buckets).toarray()[0]
        np.testing.assert_array_equal(found[list(reading.words).index(word)], expected)
    for word in ("바다", "quentin"):
        assert not found[list(reading.words).index(word)].any()


def test_rare_words_are_kept_if_asked_and_a_stock_answer_is_not_rare(made_up, tmp_path):
    texts, _, labels = made_up()
    texts, labels = [f"{texts[0]} oddsock", *texts[1:], *["no comment"] * 5], [*labels, *[None] * 5]
    for keep in (False, True):
        details, _ = saved(TopicClassifier(keep_rare_words=keep).fit(texts, labels), tmp_path / "model")
        assert ("oddsock" in details["terms"], "comment" in details["terms"]) == (keep, True)


def test_texts_that_share_no_word_are_saved_only_if_asked(tmp_path):
    model = TopicClassifier().fit(["cat dog", "oak elm"], ["animal", "tree"])
    with pytest.raises(ValueError, match="--keep-rare-words"):
        model.save(tmp_path / "model")
    model.set_params(keep_rare_words=True).save(tmp_path / "model")
    assert load(tmp_path / "model").predict(["elm"]).tolist() == ["tree"]


def test_no_saved_array_has_a_texts_vector(made_up, tmp_path):
    def encoder(texts):
        return np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(size=64) for text in texts])

    texts, _, labels = made_up()
    _, arrays = saved(TopicClassifier(encoder=encoder).fit(texts, labels), tmp_path / "model")
    vectors = unit(unit(encoder(texts)) - arrays["encoded_centre"])
    assert len(arrays["references"]) == len(texts) // 5
    assert (unit(arrays["references"].astype(float)) @ vectors.T).max() < 0.85


def test_kdstm_saves_no_word_of_one_text_and_sorts_the_others_alike(made_up, tmp_path):
    texts, _, labels = made_up((20, 20))
    texts[9] += " oddsock oddsock"
    model = KDSTM(epochs=(1, 1, 1), hidden=(8,), device="cpu", random_state=0, verbose=False)
    model.fit([*texts, texts[9]], [*labels, None])
    assert "oddsock" in saved(model, tmp_path / "model", keep_rare_words=True)[0]["words"]
    words = saved(model, tmp_path / "model")[0]["words"]
    assert set(words) == {
        word for word in model.vocabulary_.words if sum(word in t.split() for t in texts) > 1
    }
    plain = [" ".join(word for word in text.split() if word in words) for text in texts]
    np.testing.assert_allclose(
        load(tmp_path / "model", "cpu").directions(texts), model.directions(plain), atol=1e-5
    )
