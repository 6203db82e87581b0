"""A kept network is reused only if all that trained it is unchanged."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from scipy import sparse

from paperlib import ReconstructionModel
from paperlib.core.changes.objects import identity
from paperlib.core.deadline import DEADLINE_VARIABLE
from paperlib.core.reports import AFRESH_VARIABLE

OWN = """
import functools, numpy as np, torch
from torch import nn

RATE = 0.1
WEIGHTS = np.array([1, 2])

def scale(x, by=3):
    return x * by * {"a", "b"}.__len__()

@functools.cache
def width():
    return 4

class Net(nn.Module):
    def __init__(self, n_words, bias):
        super().__init__()
        self.vectors = nn.Embedding(n_words, width())
        self.bias = bias

    @torch.no_grad()
    def gain(self):
        return 5

    def forward(self, bags):
        hidden = torch.relu(self.vectors(bags.words)).mean(dim=1) * self.gain()
        return nn.functional.dropout(scale(hidden) + self.bias, RATE, self.training) * WEIGHTS.sum()

make = functools.partial(Net, bias=6)
"""


def defined(text):
    exec(text, names := {"__name__": "__main__"})
    return names["make"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("0.1", "0.9"), ("1, 2", "1, 3"), ("by=3", "by=2"), ("n 4", "n 8"), ("n 5", "n 7"), ("=6", "=7"),
     ("relu", "tanh"), ("dim=1", "axis=1"), ("+ self", "- self"), ('"b"', '"a"')],
)  # fmt: skip
def test_an_edit_to_anything_that_a_network_uses_changes_its_identity(old, new):
    assert old in OWN
    assert identity(defined(OWN.replace(old, new))) != identity(defined(OWN))


def test_comments_docstrings_layout_and_unused_code_do_not():
    edited = OWN.replace("(x, by=3):", '(\n  x,\n  by=3,\n):\n    """Scale."""\n    # a remark\n    pass')
    assert identity(defined(f"\n\n{edited}\nOTHER = 1\ndef other(): return 2")) == identity(defined(OWN))


def test_identities_are_the_same_in_every_process_and_after_use():
    program = OWN + textwrap.dedent("""
        from paperlib import KDSTM, ReconstructionModel, posterior_mean
        from paperlib.baselines.tam import TAM
        from paperlib.core.changes.objects import identity
        from paperlib.synthetic import paper_model

        model = paper_model("ctm", n_topics=4, n_words=20, random_state=0)
        things = [make, KDSTM, TAM, ReconstructionModel, posterior_mean, model]
        print(*map(identity, things))
        ReconstructionModel(2, epochs=1, device="cpu").fit(model.sample(50, 0)[0])
        print(*map(identity, things))
    """)
    runs = (os.environ | {"PYTHONHASHSEED": seed} for seed in "12")
    lines = [
        line
        for run in runs
        for line in subprocess.check_output([sys.executable, "-c", program], env=run).splitlines()
    ]
    assert len(lines) == 4 and len(set(lines)) == 1


def test_a_constant_that_is_changed_in_memory_counts(monkeypatch):
    before = identity(ReconstructionModel)
    monkeypatch.setattr("paperlib.selfsupervised.recipes.TOPIC_RATE", 4)
    assert identity(ReconstructionModel) != before


@pytest.fixture
def trained_epochs(tmp_path, monkeypatch):
    """Fit under a far deadline, which keeps the network. Returns how many epochs that took."""
    monkeypatch.setenv(DEADLINE_VARIABLE, "1e12")

    def fit(data, architecture="residual"):
        epochs = []
        settings = {"epochs": 3, "epoch_size": 20, "width": 4, "random_state": 0, "device": "cpu"}
        model = ReconstructionModel(architecture=architecture, checkpoint_dir=tmp_path / "kept", **settings)
        model.fit(data, on_epoch=lambda epoch, _: epochs.append(epoch))
        return len(epochs)

    return fit


def test_a_users_network_is_trained_again_after_an_edit_that_only_training_sees(trained_epochs, rng):
    counts = rng.poisson(2, (20, 5))
    assert [trained_epochs(counts, defined(text)) for text in (OWN, OWN, OWN.replace("0.1", "0.9"))] == [
        3,
        0,
        3,
    ]


def test_a_data_function_is_known_by_more_than_its_first_answer(trained_epochs, tmp_path):
    def source(later):
        calls = []

        def draw(n):
            calls.append(n)
            return sparse.csr_matrix(
                np.full((n, 5), later if calls[1:] else 1) * np.load(tmp_path / f"{len(calls)}.npy")
            )

        return draw

    for shard in range(1, 4):
        np.save(tmp_path / f"{shard}.npy", 1)
    assert [trained_epochs(source(later)) for later in (2, 2, 3)] == [3, 0, 3]
    np.save(tmp_path / "3.npy", 2)
    assert [trained_epochs(source(2)) for _ in range(2)] == [3, 0]


def test_a_function_whose_state_is_hidden_gets_no_checkpoint(trained_epochs):
    view = memoryview(b"\2")
    for _ in range(2):
        with pytest.warns(UserWarning, match="no checkpoints, since a memoryview"):
            assert trained_epochs(lambda n: np.full((n, 5), view[0])) == 3


def test_a_recheck_uses_no_kept_network_and_replaces_none(trained_epochs, rng, tmp_path, monkeypatch):
    counts = rng.poisson(2, (20, 5))
    trained_epochs(counts)
    kept = {path: path.stat().st_mtime_ns for path in (tmp_path / "kept").iterdir()}
    monkeypatch.setenv(AFRESH_VARIABLE, str(tmp_path / "empty"))
    assert trained_epochs(counts) == 3
    assert kept == {path: path.stat().st_mtime_ns for path in (tmp_path / "kept").iterdir()}
