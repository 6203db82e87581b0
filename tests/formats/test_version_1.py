"""Files stored in each format version must open for good. Add new files here; never replace one."""

from pathlib import Path

import numpy as np

from paperlib import load
from paperlib.experiments import load_records
from paperlib.experiments.sweep_files import read_sweep

HERE = Path(__file__).parent


def test_model():
    model, texts = load(HERE / "kdstm_v1.npz", device="cpu"), ["cat dog", "oak elm", "comet"]
    assert model.predict(texts).tolist() == ["animal", "tree", None]
    assert set(model.top_words(3)["tree"]) == {"oak", "elm", "ash"}
    np.testing.assert_allclose(model.directions(texts[:1]), [[-0.70816, 0.70605]], atol=1e-4)


def test_record():
    row = load_records(HERE).set_index("metric").loc["score"]
    assert row[["notebook", "seed", "rate", "value"]].tolist() == ["toy", 3, 0.5, 1.5]


def test_sweep_file(write_notebook):
    write_notebook()
    expected = [{"name": "no", "seed": 0}, {"name": "no", "seed": 1}, {"name": "no", "rate": 0.001}]
    assert read_sweep(HERE / "sweep_v1.yml").points == expected
