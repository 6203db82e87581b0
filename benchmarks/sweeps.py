"""The commands that run notebooks: python benchmarks/sweeps.py

Each time is that of the whole command, cluster start included, with an empty cache. The memory is the peak of
its largest process. Notebooks that do nothing show the overhead, and a chapter two workers against one.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from memory import peak_bytes

CHAPTER = Path(__file__).resolve().parents[1] / "notebooks/kdstm/method.py"
EMPTY = """# %% tags=["parameters"]
seed = 0

# %%
from paperlib.experiments import record

record({"seed": seed})
"""
FEW, SEEDS = 2, 6  # runs of the empty notebook, and of the chapter


def timed(folder: str, name: str, line: str) -> float:
    command, started = [sys.executable, "-m", "paperlib", *line.split()], time.perf_counter()
    environment = os.environ | {"PAPERLIB_CACHE": f"{folder}/cache"}
    child = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(line)
    seconds, peak = time.perf_counter() - started, peak_bytes(usage)
    print(f"{name:40} {seconds:6.1f} s {peak / 1e6:5.0f} MB", flush=True)
    return seconds


def sweep(folder: str, notebook: Path, runs: int, workers: int) -> float:
    Path(folder, "sweep.yml").write_text(f"notebook: {notebook}\ngrid: {{seed: {list(range(runs))}}}")
    name = f"sweep, {runs} of {notebook.stem}, {workers} at once"
    return timed(folder, name, f"sweep sweep.yml --workers {workers}")


def main() -> None:
    for runs in FEW, 10 * FEW:
        with tempfile.TemporaryDirectory() as folder:
            (empty := Path(folder, "empty.py")).write_text(EMPTY)
            sweep(folder, empty, runs, 1)
            timed(folder, f"recheck, {runs} runs", f"recheck --sample {runs}")
            timed(folder, f"run, beside {runs} records", "run empty.py -p seed 99")
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        print(f"speed-up: {sweep(first, CHAPTER, SEEDS, 1) / sweep(second, CHAPTER, SEEDS, 2):.2f}")
        timed(first, "book, from nothing", "book sources")


if __name__ == "__main__":
    main()
