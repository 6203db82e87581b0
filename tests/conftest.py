import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from importlib import metadata
from pathlib import Path

import pytest

if os.environ.get("PYTEST_XDIST_WORKER"):  # the workers already fill the cores; this must precede NumPy
    for library in ("OMP", "MKL", "OPENBLAS", "NUMBA"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")

if metadata.version("torch").endswith("+cpu"):  # which must not be stopped by a GPU that it cannot use
    os.environ["CUDA_VISIBLE_DEVICES"] = ""

import numpy as np

import paperlib


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Start each test run with an empty cache, which its workers share."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if os.environ.get("PYTEST_XDIST_WORKER") else folder
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAPERLIB_CACHE", str(folder / "cache"))
        patch.delenv("PAPERLIB_RESULTS", raising=False)
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def configure_book(root):
    """Give a folder the book's configuration and the files that it names, with no pages and no records."""

    def configure(folder):
        shutil.copytree(root / "book/_static", folder / "book/_static")
        shutil.copy(root / "_config.yml", folder)
        for bibliography in root.glob("book/*.bib"):
            (folder / "book" / bibliography.name).touch()
        (folder / "book/results").mkdir()

    return configure


@pytest.fixture(scope="session")
def paperlib_command():
    """Run the real command in a new process."""

    def run(*arguments, cwd=None, **variables):
        command = [sys.executable, "-m", "paperlib", *map(str, arguments)]
        return subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)

    return run


@pytest.fixture
def write_notebook(tmp_path, monkeypatch):
    """Write notebooks/toy.py in a new working directory, from its parameters and cells."""
    monkeypatch.chdir(tmp_path)

    def write(*cells, parameters='seed = 0\nrate = 0.5\nname = "a"\nfast = False', recorded=None):
        parts = [f'# %% tags=["parameters"]\n{parameters}', "# %%\nfrom paperlib.experiments import record"]
        parts += [f"# %%\n{textwrap.dedent(cell).strip()}" for cell in cells]
        parts += [f'# %% tags=["recorded"]\n{recorded}'] if recorded else []
        path = Path("notebooks/toy.py")
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n\n".join(parts) + "\n")
        return path

    return write


@pytest.fixture
def graphics_cards(tmp_path, monkeypatch):
    """Put on PATH an nvidia-smi that reports cards with these sizes in MiB."""

    def install(*sizes):
        program = tmp_path / "bin" / "nvidia-smi"
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\necho '{' '.join(sizes)}'\n")
        program.chmod(0o700)
        monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(len(sizes)))))

    return install


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, seconds=240):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.1)
        return result

    return wait


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    executable = shutil.which("chromium") or shutil.which("google-chrome")
    assert executable, "These tests need chromium or google-chrome on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-quic"])


@pytest.fixture
def run_cells(monkeypatch):
    """Run a notebook's cells in this process, which saves a kernel its imports. Returns the metrics."""
    import matplotlib.pyplot as plt

    from paperlib.runner.notebooks import has_tag, live_cells

    metrics = {}
    monkeypatch.setattr(
        "paperlib.runner.reporting.tell", lambda **report: metrics.update(report.get("metrics", {}))
    )
    monkeypatch.setattr("paperlib.publish.display._show", lambda html, plain: None)
    monkeypatch.setattr("paperlib.core.progress.tqdm", lambda items, **_: items)

    def run(notebook, parameters, only_live=False):
        content, names = json.loads(notebook.content), {}
        for cell in live_cells(content) if only_live else content["cells"]:
            if cell["cell_type"] != "code":
                continue
            source = "".join(cell["source"])
            if has_tag(cell, "parameters"):
                source += f"\n{notebook.assignments(notebook.resolved(parameters))}"
            if has_tag(cell, "explore"):  # its last line is a figure, which a kernel would draw
                source += ".html()"
            exec(source, names)
        return metrics

    with plt.rc_context():
        yield run
    plt.close("all")


@pytest.fixture
def save_every_epoch(monkeypatch):
    monkeypatch.setattr("paperlib.core.checkpoints.SHORTEST_GAP", 0)
    monkeypatch.setattr("paperlib.core.checkpoints.TIME_SHARE", 1)


@pytest.fixture
def train_briefly(monkeypatch):
    """Give every network that a chapter makes these settings, whatever the chapter asks for."""

    def shorten(**brief):
        for name in ("ReconstructionModel", "ContrastiveModel"):
            model = getattr(paperlib, name)
            monkeypatch.setitem(vars(paperlib), name, lambda *a, model=model, **k: model(*a, **k | brief))

    return shorten
