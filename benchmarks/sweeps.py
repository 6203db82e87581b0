"""A sweep's overhead per run, and two workers against one: python benchmarks/sweeps.py

Each time is that of the whole command, cluster start included, with an empty cache and results folder.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHAPTER = Path(__file__).resolve().parents[1] / "notebooks/kdstm/method.py"
RUNS = 6


def seconds(notebook: Path, workers: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sweep.yml").write_text(f"notebook: {notebook}\ngrid: {{seed: {list(range(RUNS))}}}")
        command = [sys.executable, "-m", "paperlib", "sweep", "sweep.yml", "--workers", str(workers)]
        started = time.perf_counter()
        subprocess.run(
            command, cwd=folder, env=os.environ | {"PAPERLIB_CACHE": folder}, check=True, capture_output=True
        )
        return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        (empty := Path(folder, "empty.py")).write_text('# %% tags=["parameters"]\nseed = 0\n')
        print(f"overhead, from {RUNS} empty runs on one worker: {seconds(empty, 1) / RUNS:.1f} s per run")
    one, two = seconds(CHAPTER, 1), seconds(CHAPTER, 2)
    print(f"{RUNS} seeds of the KDSTM chapter: {one:.0f} s on one worker, {two:.0f} s on two")
    print(f"speed-up: {one / two:.2f}")


if __name__ == "__main__":
    main()
