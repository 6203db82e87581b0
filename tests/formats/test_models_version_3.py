"""Models of format version 3, and a sample with no note of its draw. Never replace a released file."""

from pathlib import Path

import numpy as np

from paperlib import load
from paperlib.cli import main

HERE = Path(__file__).parent


def letter_counts(texts):
    return [[text.count(letter) for letter in "acdegklmost"] for text in texts]


def test_a_classifier_with_pooled_references_and_a_threshold():
    model = load(HERE / "classifier_v3.npz", encoder=letter_counts)
    assert (model.threshold_, model.keep_rare_words) == (0.8, False)
    np.testing.assert_allclose(
        model.predict_proba(["dog cat elm", "oaks"])[:, 0], [0.8289, 0.5264], atol=1e-4
    )


def test_a_contrastive_model():
    model = load(HERE / "contrastive_v3.npz", device="cpu")
    np.testing.assert_allclose(model.transform([[3, 1, 0, 0]]), [[1.06131, 1.06382, 1.05065]], atol=1e-4)


def test_a_topic_model():
    model = load(HERE / "topics_v3.npz", device="cpu")
    assert model.top_words(3) == [["cat", "dog", "pet"], ["elm", "tree", "oak"]]
    np.testing.assert_allclose(model.transform(["cat elm"]), [[0.52793, 0.47207]], atol=1e-4)
    np.testing.assert_allclose(model.uncertainty(["cat elm"]), 0.22107, atol=1e-4)


def test_an_earlier_model_is_saved_again_with_its_answers(tmp_path):
    model = load(HERE / "classifier_encoder_v2.npz", encoder=letter_counts)
    model.save(tmp_path / "model")
    again = load(tmp_path / "model", encoder=letter_counts)
    np.testing.assert_array_equal(again.predict_proba(["dog elm"]), model.predict_proba(["dog elm"]))


def test_a_sample_with_marks_alone_gives_its_figures(tmp_path, capsys):
    assert main(["classify", str(HERE / "sample_v1.csv"), "-o", str(tmp_path / "out.csv")]) == 0
    assert "on a random sample of 15 rows" in capsys.readouterr().out
