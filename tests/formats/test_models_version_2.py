"""Models stored in format version 2 must open for good. Never replace the files."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from paperlib import load
from paperlib.cli import main

HERE = Path(__file__).parent


class MeanOfWords(torch.nn.Module):
    def __init__(self, n_words):
        super().__init__()
        self.vectors = torch.nn.Embedding(n_words, 3)

    def forward(self, bags):
        shares = bags.counts / (bags.counts.sum(dim=1, keepdim=True) + 1)
        return (shares[:, :, None] * self.vectors(bags.words)).sum(dim=1)


class LastWord(torch.nn.Embedding):
    def __init__(self, n_words):
        super().__init__(n_words, 3)


def letter_counts(texts):
    return [[text.count(letter) for letter in "acdegklmost"] for text in texts]


def test_a_classifier_that_the_command_saved_knows_its_columns(tmp_path):
    model = load(path := HERE / "classifier_v2.npz")
    assert model.text_columns_ == ["Subject", "Story"]
    found = model.predict_proba(["dog cat elm", "c++ 5G oaks\nSent from afar"])
    np.testing.assert_allclose(found[:, 0], [0.8174, 0.3832], atol=1e-4)
    assert model.predict(["c++", "c"]).tolist() == ["animal", None]
    (tmp_path / "in.csv").write_text("text,Subject,Story\noak,cat,\ncat,,oak elm\ncat,comet,\n")
    assert main(["predict", str(path), str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.csv")]) == 0
    assert pd.read_csv(tmp_path / "out.csv")["predicted"].fillna("").tolist() == ["animal", "tree", ""]


def test_a_reconstruction_model_with_a_users_network():
    model = load(HERE / "own_network_v2.npz", device="cpu", architecture=MeanOfWords)
    np.testing.assert_allclose(
        model.predict_words([[3, 1, 0, 0]])[0], [0.60007, 0.31761, 0.03867, 0.04365], atol=1e-4
    )


def test_a_classifier_with_keywords_and_an_encoder():
    model = load(HERE / "classifier_encoder_v2.npz", encoder=letter_counts)
    texts = ["dog cat elm", "dogs", "oaks"]
    np.testing.assert_allclose(model.predict_proba(texts)[:, 0], [0.8308, 0.6173, 0.4392], atol=1e-4)
    assert model.explain(["the dog"])["words"].tolist() == [["dog"]]


def test_a_next_word_model():
    model = load(HERE / "next_word_v2.npz", device="cpu", architecture=LastWord)
    np.testing.assert_allclose(model.predict_words([[0, 1], [1, 0]])[:, 0], [0.5768, 0.708], atol=1e-4)


def test_a_mixture_with_a_correction_for_each_topic():
    model = load(HERE / "mixture_v2.npz", device="cpu")
    assert model.shape_["topic_width"] == 16
    found = model.predict_words([[3, 1, 0, 0], [1, 0, 1, 0]])
    np.testing.assert_allclose(found[:, 0], [0.57423, 0.44446], atol=1e-4)
