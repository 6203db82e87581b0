"""How the cost of each public name and command grows: python benchmarks/scaling.py [JOB ...]

Each job runs at a usual size, and then with ten times the documents, length, words or topics, in a process of
its own. Each cell has the processor's seconds for one call on one thread, and the megabytes that it added,
beyond what earlier calls had freed. Imports and compiling are left out. A peer runs on the same documents.
This needs Linux. The jobs are in scaling_methods.py and scaling_helpers.py.
The commands that run notebooks are in sweeps.py.
"""

import contextlib
import io
import multiprocessing
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import scaling_helpers
import scaling_methods
import torch
from scaling_methods import Data
from threadpoolctl import threadpool_limits

JOBS = {job.__name__: job for job in (*scaling_methods.JOBS, *scaling_helpers.JOBS)}
USUAL = {"documents": 1000, "length": 30, "words": 500, "topics": 5}
TIME_LIMIT = 300  # seconds for one job at one size
MOST_GROWTH = 12  # a cost that grows more is marked...
SHORTEST = 0.02  # ...but fewer seconds than this are noise


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def measure(job: str, size: str) -> dict[str, tuple[float, float]]:
    """Return the seconds and megabytes of each call that the job times."""
    costs = {}

    def timed(function: Callable[..., Any], *arguments: Any, row: str = "", **options: Any) -> Any:
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
        before, started = megabytes("VmRSS"), time.process_time()
        result = function(*arguments, **options)
        owner = getattr(function, "__self__", None)
        is_method = owner is not None and not isinstance(owner, type)
        name = f"{type(owner).__name__}.{function.__name__}" if is_method else function.__qualname__
        costs[row or name] = time.process_time() - started, megabytes("VmHWM") - before
        return result

    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        JOBS[job](DATA[size], timed)
    return costs


def apart(job: str, size: str) -> dict[str, tuple[float, float]]:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(measure, (job, size)).get(TIME_LIMIT)
        except multiprocessing.TimeoutError:
            return {}


def cell(cost: tuple[float, float] | None, usual_seconds: float) -> str:
    if cost is None:
        return "not finished"
    steep = cost[0] > MOST_GROWTH * max(usual_seconds, SHORTEST)
    return f"{'!' * steep}{cost[0]:.2f} s {cost[1]:4.0f} MB"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    threadpool_limits(1)
    sizes = {"usual": USUAL} | {f"10 × {name}": USUAL | {name: 10 * n} for name, n in USUAL.items()}
    DATA = {size: Data(**numbers) for size, numbers in sizes.items()} | {"warm-up": Data(300, 10, 100, 3)}
    print(" " * 36, *(f"{size:>17}" for size in sizes))
    for job in sys.argv[1:] or JOBS:
        rows = measure(job, "warm-up")
        found = [apart(job, size) for size in sizes]
        for row in rows:
            cells = (cell(costs.get(row), found[0].get(row, (TIME_LIMIT,))[0]) for costs in found)
            print(f"{row:36}", *(f"{text:>17}" for text in cells), flush=True)
