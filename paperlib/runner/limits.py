"""How long a run may take, and how many threads."""

import math
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

MOST_WORKERS = 8  # each kernel takes about a gigabyte
THREAD_VARIABLES = tuple(f"{library}_NUM_THREADS" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA"))


@dataclass(frozen=True)
class Limits:
    """When a run must end. Training saves its state for a `deadline`, and when it is `terminated`."""

    deadline: float = math.inf  # in seconds since 1970
    timeout: float = math.inf  # seconds, after which the run has failed
    terminated: Callable[[], bool] = lambda: False
    aborted: Callable[[], bool] = lambda: False


@contextmanager
def catching_sigterm() -> Iterator[Callable[[], bool]]:
    """Yield a function that says whether SIGTERM has arrived, which then does not end this process."""
    arrived: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield lambda: False
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: arrived.append(number))
    try:
        yield lambda: bool(arrived)
    finally:
        signal.signal(signal.SIGTERM, before)


def thread_limits(threads: int, *environments: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that hold torch, BLAS and numba to `threads`, or to fewer if the user asks so.

    The user's are those of the `environments`, or of this process. OMP_NUM_THREADS limits all the others.
    """

    def limit(variable: str) -> int:
        values = (
            each.get(variable) or each.get("OMP_NUM_THREADS", "") for each in environments or [os.environ]
        )
        numbers = (re.match(r"\s*([1-9]\d*)", value) for value in values)
        return min([threads, *(int(number[1]) for number in numbers if number)])

    return {variable: str(limit(variable)) for variable in THREAD_VARIABLES}
