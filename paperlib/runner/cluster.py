"""Spreading runs over a Dask cluster, with each machine's cores and GPUs divided among its workers."""

import logging
import math
import os
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from joblib import cpu_count

from paperlib.core.extras import require
from paperlib.runner.gpus import least_busy, visible_gpus
from paperlib.runner.kernels import MOST_WORKERS, thread_limits
from paperlib.runner.runs import Outcome, Run, corpus_fingerprint, execute

if TYPE_CHECKING:
    from distributed import Client

# A worker only waits for a kernel, so its profiler and fast clock would take time from the real work.
_IDLE_WORKERS = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "500ms"}
LAST_WAIT = 60  # seconds past a deadline


class Seat(NamedTuple):
    """Where a worker sits. Workers compete only with those that see the same cores."""

    name: str
    host: str
    cores: tuple[int, ...]  # the affinity mask, empty if the system has none
    slots: int


def share(own: Seat, seats: Sequence[Seat], n_cores: int) -> dict[str, str]:
    """Return the environment that gives `own` its part of the machine's threads."""
    neighbours = {seat for seat in [own, *seats] if (seat.host, seat.cores) == (own.host, own.cores)}
    return thread_limits(max(n_cores // sum(seat.slots for seat in neighbours), 1))


def _seat(dask_worker: Any) -> Seat:
    cores = tuple(sorted(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else ()
    return Seat(str(dask_worker.name), socket.gethostname(), cores, dask_worker.state.nthreads)


def _work(run: Run, seconds: float) -> Outcome:
    from distributed import get_client, get_worker

    deadline = time.time() + seconds  # the machines' clocks need not agree
    if corpus_fingerprint(run.parameters.get("corpus")) != run.corpus_fingerprint:
        return Outcome(error=f"The worker on {socket.gethostname()} has a different copy of the corpus.")
    seats = list(get_client().run(_seat, on_error="ignore").values())
    threads = share(_seat(get_worker()), seats, cpu_count())
    with least_busy(visible_gpus()) as gpu:
        return execute(run, batch=True, environment=threads | gpu, deadline=deadline)


def default_workers() -> int:
    """Return one worker per GPU or, with no GPU, one per core up to eight."""
    return len(visible_gpus()) or min(cpu_count(), MOST_WORKERS)


@contextmanager
def connect(scheduler: str | None, workers: int = 1) -> Iterator["Client"]:
    """Yield a client of `scheduler`, or of a new cluster of `workers` processes on the loopback address."""
    require("cluster", "distributed")
    import dask.config
    from distributed import Client, LocalCluster
    from distributed.comm import CommClosedError

    if scheduler:
        with Client(scheduler, timeout=15) as client:
            try:
                yield client
            except Exception as error:  # Dask reports a lost connection in many ways
                if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                    raise
                raise ConnectionError(f"Lost the scheduler at {scheduler}. Start again to resume.") from error
        return
    with (
        dask.config.set(_IDLE_WORKERS),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=0,  # the work is in a kernel, which Dask cannot see
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def wait_for_workers(client: "Client", deadline: float = math.inf) -> None:
    """Wait, and say so, while the cluster has no worker. A queue such as SLURM's may take hours."""
    for second in range(sys.maxsize):
        if client.nthreads() or time.time() >= deadline:
            return
        if second == 3:
            print(f"Waiting for a worker to join {client.scheduler.address}", file=sys.stderr, flush=True)
        time.sleep(1)


def run_all(
    client: "Client", runs: Sequence[Run], deadline: float = math.inf
) -> Iterator[tuple[Run, Outcome]]:
    """Yield each run's outcome as it ends. Dask gives a dead worker's run to another worker.

    Runs stop by the `deadline`, in seconds since 1970. Once one has stopped for it, no other starts.
    """
    from distributed import KilledWorker, wait

    waiting = list(reversed(runs))
    running: dict[Any, Run] = {}
    while waiting or running:
        wait_for_workers(client, deadline)
        if time.time() >= deadline:
            waiting.clear()
        if time.time() >= deadline + LAST_WAIT:  # their workers are gone
            return
        # One run per free slot, so that no worker queues work while another, perhaps a new one, is idle.
        slots = sum(client.nthreads().values())
        while waiting and len(running) < slots:
            run = waiting.pop()
            running[client.submit(_work, run, deadline - time.time(), pure=False)] = run
        with suppress(TimeoutError):
            wait(list(running), timeout=1, return_when="FIRST_COMPLETED")
        for future in [future for future in running if future.done()]:
            if future.cancelled():
                raise CancelledError
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = Outcome(error="Every worker that tried this run died.")
            except Exception as error:  # raised on the worker, outside the notebook
                outcome = Outcome(error=f"{type(error).__name__}: {error}")
            if outcome.out_of_time:
                waiting.clear()
            yield running.pop(future), outcome
