"""The workers of a Dask cluster, with each machine's cores divided among those on it."""

import os
import socket
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

import psutil
from distributed import Client, KilledWorker, Security, Status, get_worker
from distributed.comm import CommClosedError
from joblib import cpu_count

from paperlib.runner.limits import THREAD_VARIABLES, Limits, thread_limits
from paperlib.runner.runs import Outcome, Run, corpus_fingerprint
from paperlib.runner.workers import News, work

PATIENCE = 3  # seconds with no worker before the sweep says so


class Seat(NamedTuple):
    """Where a worker sits. Workers compete only with those that see the same cores."""

    name: str
    host: str
    cores: tuple[int, ...]  # the affinity mask, empty if the system has none
    slots: int


def share(own: Seat, seats: Sequence[Seat], n_cores: int) -> int:
    """Return the number of threads that is `own`'s part of its machine."""
    neighbours = {seat for seat in [own, *seats] if (seat.host, seat.cores) == (own.host, own.cores)}
    return max(n_cores // sum(seat.slots for seat in neighbours), 1)


@contextmanager
def connect(scheduler: str, tls: Path | None, limits: Limits) -> Iterator["Cluster"]:
    """Yield the workers of `scheduler`. The file `tls` has the key and certificate that they all share."""
    security = None
    if tls:
        if not tls.is_file():
            raise FileNotFoundError(f"There is no key and certificate at {tls}.")
        security = Security(require_encryption=True, tls_ca_file=str(tls), tls_client_cert=str(tls))
    try:
        client = Client(scheduler, timeout=15, security=security)
    except (OSError, RuntimeError, TypeError) as error:
        hint = "" if tls or not scheduler.startswith("tls:") else " It needs --tls FILE."
        raise ConnectionError(f"Could not connect to the scheduler at {scheduler}.{hint} {error}") from error
    with client:
        try:
            yield Cluster(client, limits)
        except Exception as error:  # Dask reports a lost connection in many ways
            if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise ConnectionError(f"Lost the scheduler at {scheduler}. Start again to resume.") from error


class Cluster:
    """`Workers` that come and go. Dask gives the run of one that is lost to another."""

    def __init__(self, client: Client, limits: Limits) -> None:
        self.news: SimpleQueue[News | None] = SimpleQueue()
        self._client, self._limits = client, limits
        self._topic = f"paperlib-{uuid.uuid4().hex}"
        self._seats: dict[str, Seat] = {}
        self._futures: list[Any] = []
        self._empty_since: float | None = None
        client.subscribe_topic(self._topic, lambda event: self.news.put(tuple(event[1])))

    def slots(self) -> int:
        threads = self._client.nthreads()
        if new := [address for address in threads if address not in self._seats]:
            with suppress(KeyError, OSError):  # one has left again
                self._seats |= self._client.run(_seat, workers=new, on_error="ignore")
        self._seats = {address: seat for address, seat in self._seats.items() if address in threads}
        self._futures = [future for future in self._futures if not future.done()]
        if self._limits.terminated():  # which the workers notice, and stop their runs
            self._client.cancel(self._futures)
        self._empty_since = None if threads else self._empty_since or time.time()
        if self._empty_since and time.time() > self._empty_since + PATIENCE:  # a queue may take hours
            print(
                f"Waiting for a worker to join {self._client.scheduler.address}", file=sys.stderr, flush=True
            )
            self._empty_since = float("inf")
        return sum(threads.values())

    def submit(self, run: Run, limits: Limits) -> Any:
        threads = {name: os.environ[name] for name in THREAD_VARIABLES if name in os.environ}
        seconds = limits.deadline - time.time()  # the machines' clocks need not agree
        job = _Job(run, seconds, limits.timeout, list(self._seats.values()), threads, self._topic)
        self._futures.append(self._client.submit(job, key=f"run-{uuid.uuid4().hex}"))
        return self._futures[-1]

    def outcome(self, future: Any) -> Outcome:
        if future.cancelled() and not self._limits.terminated():
            raise CancelledError
        try:
            return Outcome(stopped="signal") if future.cancelled() else future.result()
        except KilledWorker:
            return Outcome(stopped="signal")
        except Exception as error:  # raised on the worker, outside the notebook
            return Outcome(error=f"{type(error).__name__}: {error}")

    def ask(self, function: Callable[[Any], Any], argument: Any) -> Any:
        future = self._client.submit(function, argument, pure=False)
        while not (self._limits.terminated() or time.time() >= self._limits.deadline):
            self.slots()
            with suppress(TimeoutError):
                return future.result(timeout=1)
        raise TimeoutError("No worker joined in time.")


class _Job:
    """A run on its way to a worker."""

    def __init__(
        self,
        run: Run,
        seconds: float,
        timeout: float,
        seats: list[Seat],
        threads: Mapping[str, str],
        topic: str,
    ) -> None:
        self.run, self.seconds, self.timeout = run, seconds, timeout
        self.seats, self.threads, self.topic = seats, threads, topic

    def __call__(self) -> Outcome:
        worker, run = get_worker(), self.run
        task = worker.state.tasks[worker.get_current_task()]
        if corpus_fingerprint(run.notebook.corpus(run.parameters)) != run.corpus_fingerprint:
            return Outcome(error=f"The worker on {socket.gethostname()} has a different copy of the corpus.")

        def is_unwanted() -> bool:
            return task.state == "cancelled" or worker.status in (Status.closing, Status.closed)

        # Dask's nanny sets its workers' limits to 1. The user's are those that the nanny started with.
        own = psutil.Process(os.getppid()).environ() if worker.nanny else os.environ
        threads = thread_limits(share(_seat(worker), self.seats, cpu_count()), own, self.threads)
        limits = Limits(time.time() + self.seconds, self.timeout, is_unwanted)
        return work(run, threads, limits, lambda news: worker.log_event(self.topic, news))


def _seat(dask_worker: Any) -> Seat:
    cores = tuple(sorted(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else ()
    return Seat(str(dask_worker.name), socket.gethostname(), cores, dask_worker.state.nthreads)
