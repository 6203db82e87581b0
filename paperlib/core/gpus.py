"""Finding a machine's GPUs, and giving each run the least busy one."""

import getpass
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from paperlib.core.files import digest

PLACES = 64  # for runs on one GPU: more than its memory would hold
# Allowed for each run that shares a GPU. Table 1's two networks together took about 9,000.
RUN_MEBIBYTES = 16_000
MOST_SHARING = 4  # runs on one GPU by default: enough to keep it busy while some prepare their data


def visible_gpus() -> list[str]:
    """Return the CUDA devices that this process may use, without the cost of importing torch."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu.strip() for gpu in visible.split(",") if gpu.strip() not in ("", "-1")]
    with suppress(OSError, subprocess.SubprocessError):
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        return subprocess.check_output(query, text=True, stderr=subprocess.DEVNULL, timeout=30).split()
    return []


def runs_that_fit(gpus: Sequence[str]) -> int:
    """Return how many runs can share each of `gpus`. That is one if their memory is unknown, as under MIG."""
    query = [
        "nvidia-smi",
        f"--id={','.join(gpus)}",
        "--query-gpu=memory.total",
        "--format=csv,noheader,nounits",
    ]
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        sizes = subprocess.check_output(query, text=True, stderr=subprocess.DEVNULL, timeout=30).split()
        return max(min(min(map(int, sizes)) // RUN_MEBIBYTES, MOST_SHARING), 1)
    return 1


@contextmanager
def least_busy(gpus: Sequence[str]) -> Iterator[dict[str, str]]:
    """Hold a place on one of `gpus`, and yield the environment that selects it.

    A place is a lock on this machine, which the system frees if the worker dies. So it does not matter
    when workers join or restart, or which sweep they serve.
    """
    if not gpus:
        yield {}
        return
    gpu, lock = _free_place(gpus)
    try:
        yield {"CUDA_VISIBLE_DEVICES": gpu}
    finally:
        lock.release()


def _free_place(gpus: Sequence[str]) -> tuple[str, FileLock]:
    folder = Path(tempfile.gettempdir(), f"paperlib-gpus-{getpass.getuser()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    with FileLock(folder / "choosing"):
        free = {gpu: _free_locks(folder, gpu) for gpu in gpus}
        gpu = max(gpus, key=lambda gpu: len(free[gpu]))
        free[gpu][0].acquire()
    return gpu, free[gpu][0]


def _free_locks(folder: Path, gpu: str) -> list[FileLock]:
    free = []
    for place in range(PLACES):
        lock = FileLock(folder / f"{digest(gpu)}-{place}")
        with suppress(Timeout), lock.acquire(blocking=False):
            free.append(lock)
    return free
