import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAPERLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("PAPERLIB_RESULTS", raising=False)
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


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


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, seconds=240):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.1)
        return result

    return wait
