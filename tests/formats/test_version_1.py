"""Files stored in each format version must open for good. Add new files here; never replace one."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from paperlib import load
from paperlib.experiments import load_records
from paperlib.runner.sweep_files import read_sweep

HERE = Path(__file__).parent


def test_model():
    model, texts = load(HERE / "kdstm_v1.npz", device="cpu"), ["cat dog", "oak elm", "comet"]
    assert model.predict(texts).tolist() == ["animal", "tree", None]
    assert set(model.top_words(3)["tree"]) == {"oak", "elm", "ash"}
    np.testing.assert_allclose(model.directions(texts[:1]), [[-0.70816, 0.70605]], atol=1e-4)


def test_record(tmp_path):
    shutil.copy(HERE / "record_v1.json", tmp_path)
    row = load_records(tmp_path).set_index("metric").loc["score"]
    assert row[["notebook", "seed", "rate", "value"]].tolist() == ["toy", 3, 0.5, 1.5]


def test_sweep_file(write_notebook):
    write_notebook()
    expected = [{"name": "no", "seed": 0}, {"name": "no", "seed": 1}, {"name": "no", "rate": 0.001}]
    assert read_sweep(HERE / "sweep_v1.yml").points == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mixture", [0.47979, 0.31331, 0.14231, 0.0646]),
        ("residual", [0.30043, 0.27281, 0.201, 0.22576]),
        ("attention", [0.50644, 0.20457, 0.12912, 0.15987]),
    ],
)
def test_reconstruction_model(name, expected):
    model = load(HERE / f"{name}_v1.npz", device="cpu")
    np.testing.assert_allclose(model.predict_words([[3, 1, 0, 0]])[0], expected, atol=1e-4)


def test_contrastive_model():
    model = load(HERE / "contrastive_v1.npz", device="cpu")
    np.testing.assert_allclose(
        model.transform([[3, 1, 0, 0]]), [[1.03313, 1.03313, 1.03313, 1.02776]], atol=1e-4
    )
