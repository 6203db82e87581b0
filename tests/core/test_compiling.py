"""One seed must give one result, whichever process compiled a kernel and whatever a cache holds."""

import subprocess
import sys
from unittest.mock import Mock

import numba
import pytest

from paperlib.core.compiling import compiled

PROGRAM = """
import numpy as np
from paperlib import KDSTM, HiddenWordTopics, posterior_mean
from paperlib.core.files import digest
from paperlib.experiments import draw_labels
from paperlib.baselines.proportions import sampled_mean
from paperlib.synthetic import CTM, LDA, PAM
from paperlib.text import load_corpus

data = load_corpus("builtin").sample(400, 0)
model = KDSTM(epochs=(1, 1, 1), device="cpu", random_state=0).fit(data.texts, draw_labels(data.labels, 0))
print(digest(model.predict_proba(data.texts)))
fitted = HiddenWordTopics(37, effort=0.1, device="cpu", random_state=0).fit(data.texts)
print(digest(fitted.components_, fitted.transform(data.texts), fitted.uncertainty(data.texts)))
print(digest(sampled_mean(fitted.counts(data.texts), fitted.components_, np.full(37, 0.1))))
rng = np.random.default_rng(0)
counts, topics = rng.poisson(2, (3, 30)), rng.dirichlet(np.ones(30), 8).T
for prior in (LDA(np.ones(8)), PAM([range(3), range(3, 8)]), CTM(np.zeros(8), np.eye(8))):
    print(digest(posterior_mean(counts, topics, prior, random_state=0)))
"""


@pytest.mark.slow
def test_a_seed_gives_one_result_in_the_process_that_compiles_and_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    results = set()
    for hash_seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        results.add(subprocess.check_output([sys.executable, "-c", PROGRAM]))
        assert list(tmp_path.rglob("*.nbc"))
    assert len(results) == 1


def test_only_kernels_that_the_program_above_runs_let_the_compiler_reorder_their_arithmetic(root):
    files = [path for path in root.glob("paperlib/**/*.py") if "fastmath=" in path.read_text("utf-8")]
    assert {path.name for path in files} <= {"counting.py", "proportions.py"}


def test_a_kernel_compiles_where_nothing_can_be_written(monkeypatch):
    monkeypatch.setattr(
        "numba.core.caching._CacheLocator.ensure_cache_path", Mock(side_effect=PermissionError)
    )

    def double(x):
        return 2 * x

    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(double)
    assert compiled(nogil=True)(double)(4) == 8
