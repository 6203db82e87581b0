"""A TopicClassifier stored in format version 1 must open for good. Never replace the file."""

from pathlib import Path

import numpy as np

from paperlib import load


def test_classifier():
    model = load(Path(__file__).parent / "classifier_v1.npz")
    assert model.predict(["cat rabbits", "oak elm", "the comet"]).tolist() == ["animal", "tree", None]
    assert set(model.top_words(3)["tree"]) == {"oak", "elm", "ash"}
    np.testing.assert_allclose(model.predict_proba(["dog cat elm"]), [[0.6821, 0.3179]], atol=1e-4)
    assert model.relabel(["cat", "oak", "dog"], [1, 2, None]).transduction_.tolist() == [1, 2, 1]
