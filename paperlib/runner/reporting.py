"""What a running notebook tells its runner: metrics, and the machine that it ran on."""

import json
import math
import os
import platform
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

import paperlib
from paperlib.core.arrays import check_positive
from paperlib.core.code import LIBRARIES
from paperlib.runner.inputs import INPUTS

MIME_TYPE = "application/vnd.paperlib.record+json"
LISTENING = "PAPERLIB_RECORDING"


def record(metrics: Mapping[str, Any], *, tolerance: float = 1e-6) -> None:
    """Add `metrics`, each a number or a list of numbers, to the record of the running notebook.

    `paperlib recheck` accepts a rerun in which each metric's mean is within `tolerance`: absolute below 1,
    relative above. It leaves out metrics whose name ends in "seconds" or starts with "word/".
    """
    values = {name: _numbers(name, value) for name, value in metrics.items()}
    allowed = check_positive("tolerance", tolerance, or_zero=True)
    _send({"metrics": values, "tolerances": dict.fromkeys(values, allowed)})


def record_check(name: str, error: float, limit: float, tolerance: float) -> None:
    """Record a check's `error`, the `limit` that it is judged by, and how far a rerun may move it."""
    record({name: error}, tolerance=tolerance)
    _send({"limits": {name: float(limit)}})


def _numbers(name: str, value: Any) -> Any:
    array = np.asarray(value)
    if not isinstance(name, str) or array.ndim > 1 or array.dtype.kind not in "biuf":
        raise ValueError(f"The metric {name!r} must have a text name and be a number or a list of numbers.")
    numbers = [number if math.isfinite(number) else None for number in array.astype(float).ravel().tolist()]
    return numbers if array.ndim else numbers[0]


def _send(payload: dict[str, Any]) -> None:
    if os.environ.get(LISTENING):  # in JupyterLab, nobody is
        from IPython.display import display

        display({MIME_TYPE: payload, "text/plain": ""}, raw=True)


def report_machine() -> None:
    """Send the hardware, versions, commit and inputs. The runner calls this in a last cell of its own."""
    from joblib import cpu_count

    inputs = INPUTS.used()
    torch = sys.modules.get("torch")
    gpu = None
    if torch and torch.cuda.is_initialized():
        gpu = torch.cuda.get_device_name()
    elif torch and torch.backends.mps.is_available() and torch.mps.driver_allocated_memory():
        gpu = "Apple MPS"
    threads = torch.get_num_threads() if torch else int(os.environ.get("OMP_NUM_THREADS") or cpu_count())
    versions = {name: metadata.version(name) for module, name in LIBRARIES.items() if module in sys.modules}
    _send(
        {
            "hardware": {"cpu": _processor(), "threads": threads, "gpu": gpu, "system": platform.system()},
            "versions": {"paperlib": paperlib.__version__, "python": platform.python_version(), **versions},
            "commit": _commit(),
            "inputs": inputs,
        }
    )


def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _commit() -> str | None:
    root = Path(paperlib.__file__).parents[1]

    def git(*arguments: str) -> str:
        return subprocess.check_output(
            ["git", *arguments], cwd=root, text=True, stderr=subprocess.DEVNULL
        ).strip()

    with suppress(OSError, subprocess.CalledProcessError, metadata.PackageNotFoundError):
        if (root / ".git").exists():
            edited = git("--no-optional-locks", "status", "--porcelain", "--", "paperlib", "notebooks")
            return git("rev-parse", "HEAD") + ("+edits" if edited else "")
        origin = json.loads(metadata.distribution("paperlib").read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id")
    return None
