"""What a model that was fitted to counts gives away when it is saved."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from paperlib import (
    ContrastiveModel,
    EmpiricalBayes,
    HiddenWordTopics,
    KnownTopicsModel,
    ReconstructionModel,
    load,
)
from paperlib.core import estimators
from paperlib.core.saving import read_archive
from paperlib.selfsupervised.landmarks import draw_landmarks

QUIET = {"random_state": 0, "verbose": False}
TOPICS = np.random.default_rng(0).dirichlet(np.ones(8), 2).T
MODELS = [
    ContrastiveModel(5, width=8, dimension=4, epochs=1, device="cpu", **QUIET),
    ReconstructionModel(n_topics=2, epochs=1, device="cpu", **QUIET),
    KnownTopicsModel(TOPICS, epochs=1, **QUIET),
    EmpiricalBayes(TOPICS, reads=500, random_state=0),
    HiddenWordTopics(2, effort=0.1, device="cpu", **QUIET),
]


@pytest.fixture
def frame(rng):
    frame = pd.DataFrame(rng.poisson(3, (40, 6)), columns=["cat", "dog", "pet", "oak", "elm", "tree"])
    frame["oddsock"], frame["polio"] = 0, 0
    frame.loc[0, ["oddsock", "polio"]] = 3, 1
    return pd.concat([frame, frame[:1]])  # sent twice


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_a_column_that_one_document_has_is_saved_without_its_name(model, frame, tmp_path):
    model.fit(frame).save(tmp_path / "model")
    details = str(read_archive(tmp_path / "model")[1])
    assert "elm" in details and "oddsock" not in details and "polio" not in details
    loaded = load(tmp_path / "model", "cpu")
    np.testing.assert_allclose(loaded.transform(frame), model.transform(frame), rtol=1e-5)
    with pytest.raises(ValueError, match="feature names"):
        loaded.transform(frame[["dog", "cat", *frame.columns[2:]]])


@pytest.mark.parametrize("as_texts", [False, True])
def test_a_topic_model_saves_no_word_of_one_document(frame, as_texts, tmp_path):
    frame = pd.concat([frame, frame[:1]])
    model = HiddenWordTopics(2, max_share=1.0, effort=0.1, device="cpu", **QUIET)
    if as_texts:
        model.fit([" ".join(frame.columns.repeat(row)) for row in frame.to_numpy()])
    else:
        model.fit(frame.to_numpy(), words=list(frame))
    assert "oddsock" in model.words_
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model", "cpu")
    assert {*model.words_} - {*loaded.words_} == {"oddsock", "polio"}
    np.testing.assert_allclose(loaded.transform(["cat dog elm"]), model.transform(["cat dog elm"]))


@pytest.mark.parametrize("seed", range(10))
def test_rare_words_agree_with_enumeration(seed, monkeypatch):
    monkeypatch.setattr(estimators, "ROWS_AT_ONCE", 3)
    rng = np.random.default_rng(seed)
    counts = rng.poisson(0.3, (6, 30))[rng.integers(6, size=rng.integers(1, 25))]
    holders = [counts[column > 0] for column in counts.T]
    rare = [word for word, rows in enumerate(holders) if len({*map(tuple, rows)}) < 2 and len(rows) < 5]
    assert estimators.rare_words(sparse.csr_matrix(counts)).tolist() == rare


@pytest.mark.parametrize("t", [None, 2])
def test_a_landmark_is_part_of_no_document_and_keeps_to_one_subject(t, rng):
    subjects = np.arange(200) % 2
    shared = rng.poisson(0.2, (200, 400)) * (np.arange(400) % 2 == subjects[:, None])
    counts = sparse.csr_matrix(np.hstack([shared, 5 * np.eye(200, dtype=int)]))

    def embed(documents):
        return documents[:, :400] @ np.eye(2)[np.arange(400) % 2]

    landmarks = draw_landmarks(counts, embed, 50, t, rng)
    assert landmarks[:, 400:].nnz == 0
    assert (embed(landmarks).min(axis=1) == 0).all() and embed(landmarks).any(axis=0).all()
    if t:
        assert (landmarks.sum(axis=1) == t).all()
    else:
        in_one_document = (landmarks @ (counts > 0).T).max(axis=1).toarray() / landmarks.sum(axis=1)
        assert in_one_document.max() < 0.8
