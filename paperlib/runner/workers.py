"""Workers on this machine, and handing runs to workers of any kind."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any, Protocol, Self

from joblib import cpu_count

from paperlib.core.gpus import least_busy, runs_that_fit, visible_gpus
from paperlib.runner.limits import MOST_WORKERS, Limits, thread_limits
from paperlib.runner.runs import Outcome, Run, execute

LAST_WAIT = 60  # seconds past a deadline, after which a run's worker must be gone
MOST_STARTS = 4  # of one run, without a checkpoint that is further on than the last

News = tuple[str, str, Any]  # a run's key, the kind of news and its content


class Workers(Protocol):
    """Each has one run at a time."""

    news: SimpleQueue[News | None]

    def slots(self) -> int:
        """Return how many runs can be under way now."""

    def submit(self, run: Run, limits: Limits) -> Any:
        """Start `run`, and return the future of its `Outcome`."""

    def outcome(self, future: Any) -> Outcome:
        """Return the outcome of a future that is done."""

    def ask(self, function: Callable[[Any], Any], argument: Any) -> Any:
        """Return `function(argument)` where the runs take place."""


class Local:
    """`size` kernels at a time on this machine. Threads watch them, so no port takes work from others."""

    def __init__(self, size: int = 1, environment: Mapping[str, str] | None = None) -> None:
        self.news: SimpleQueue[News | None] = SimpleQueue()
        self._size, self._pool, self._aborted = size, ThreadPoolExecutor(size), threading.Event()
        self._environment = {**thread_limits(max(cpu_count() // size, 1)), **(environment or {})}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._aborted.set()
        self._pool.shutdown()

    def slots(self) -> int:
        return self._size

    def submit(self, run: Run, limits: Limits) -> Any:
        limits = replace(limits, aborted=self._aborted.is_set)
        return self._pool.submit(work, run, self._environment, limits, self.news.put)

    def outcome(self, future: Any) -> Outcome:
        return future.result()

    def ask(self, function: Callable[[Any], Any], argument: Any) -> Any:
        return function(argument)


def default_workers(runs: Sequence[Run]) -> list[int]:
    """Return the number of workers and, if they share GPUs, the number for runs that then lack memory."""
    cores = min(cpu_count(), MOST_WORKERS)
    gpus = visible_gpus() if any(run.notebook.may_use_gpu(run.parameters) for run in runs) else []
    if not gpus:
        return [cores]
    sharing = min(len(gpus) * runs_that_fit(gpus), cores)
    return [sharing, len(gpus)] if sharing > len(gpus) else [len(gpus)]


def work(run: Run, environment: Mapping[str, str], limits: Limits, send: Callable[[News], None]) -> Outcome:
    """Execute `run` here. One of a batch gets the least busy GPU, if it may use one."""
    send((run.key, "started", None))
    chooses = (
        run.batch and "CUDA_VISIBLE_DEVICES" not in environment and run.notebook.may_use_gpu(run.parameters)
    )
    try:
        with least_busy(visible_gpus() if chooses else []) as gpu:
            return execute(
                run, {**environment, **gpu}, limits, lambda kind, news: send((run.key, kind, news))
            )
    except Exception as error:  # outside the notebook: the other runs go on
        return Outcome(error=f"{type(error).__name__}: {error}")


def run_all(
    workers: Workers, runs: Sequence[Run], limits: Limits, hear: Callable[[Run, str, Any], None]
) -> Iterator[tuple[Run, Outcome]]:
    """Yield each run's outcome as it ends. A run whose worker is lost goes to another.

    Once one has stopped for the deadline, no other starts.
    """
    by_key = {run.key: run for run in runs}
    waiting = list(reversed(runs))
    running: dict[Any, Run] = {}
    starts: Counter[str] = Counter()
    furthest: Counter[tuple[str, str]] = Counter()  # the epochs in each of a run's checkpoints
    given_up = limits.deadline + LAST_WAIT
    while (waiting or running) and time.time() < given_up:
        if limits.terminated() or time.time() >= limits.deadline:
            waiting.clear()
            given_up = min(given_up, time.time() + LAST_WAIT)
        # One run per free slot, so that no worker queues work while another, perhaps a new one, is idle.
        slots = workers.slots()
        while waiting and len(running) < slots:
            future = workers.submit(waiting[-1], limits)
            future.add_done_callback(lambda _: workers.news.put(None))
            running[future] = waiting.pop()
        done = [future for future in running if future.done()]
        for key, kind, content in _news(workers.news, wait=not done):
            starts[key] += kind == "started"
            if kind == "saved" and content[1] > furthest[key, content[0]]:
                furthest[key, content[0]], starts[key] = content[1], 0
            if key in by_key:
                hear(by_key[key], kind, content)
        for future, run in list(running.items()):
            outcome = workers.outcome(future) if future in done else None
            # A queue signals all of a job's processes, and the kernel may have been the first to hear.
            lost = outcome is not None and outcome.stopped == "signal" and not limits.terminated()
            if starts[run.key] + lost > MOST_STARTS and (lost or not outcome):
                future.cancel()
                outcome, lost = (
                    Outcome(error=_NEVER_ENDS, executed=outcome.executed if outcome else None),
                    False,
                )
            if outcome:
                del running[future]
                if lost:
                    waiting.append(run)
                    continue
                if outcome.stopped:
                    waiting.clear()
                yield run, outcome


_NEVER_ENDS = (
    f"It lost its worker {MOST_STARTS} times, and got no further. Give the workers more time or memory or, "
    "for training, a PAPERLIB_CACHE that they share."
)


def _news(queue: SimpleQueue[News | None], wait: bool) -> Iterator[News]:
    with suppress(Empty):
        for count in range(queue.qsize() + 1):
            if news := queue.get(block=wait and not count, timeout=0.5):
                yield news
