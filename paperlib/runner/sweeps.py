"""Running a sweep: skip what today's code has recorded, run the rest, and keep each result as it arrives."""

import math
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from paperlib.core.changes.inputs import states
from paperlib.core.imports import require
from paperlib.runner.limits import Limits, catching_sigterm
from paperlib.runner.records import correction
from paperlib.runner.runs import Outcome, Run, corpus_fingerprint, describe
from paperlib.runner.store import Logs, Store, changes
from paperlib.runner.sweep_files import Sweep
from paperlib.runner.workers import Local, Workers, default_workers, run_all

OUT_OF_MEMORY = re.compile("CUDA.* out of memory|STATUS_ALLOC_FAILED")


@dataclass
class Tally:
    """What has become of a sweep's runs so far."""

    total: int
    skipped: int = 0
    finished: int = 0
    failures: list[str] = field(default_factory=list)
    stopped: list[str] = field(default_factory=list)

    @property
    def left(self) -> int:
        return self.total - self.skipped - self.finished - len(self.failures)

    def __str__(self) -> str:
        counts = f"{self.finished} finished, {self.skipped} already recorded, {len(self.failures)} failed"
        return f"{self.total} runs: {counts}" + (f", {self.left} not run" if self.left else "")


class Point(NamedTuple):
    """A run, whether it has a record, and what has changed since that."""

    name: str
    run: Run
    recorded: bool
    changes: str | None
    corrected: bool  # its record is of an experiment that was wrong


def run_sweep(
    sweep: Sweep,
    results: str | Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    tls: Path | None = None,
    force: bool = False,
    keep_outdated: bool = False,
    dry_run: bool = False,
    minutes: float = math.inf,
    timeout: float = math.inf,
) -> Tally:
    """Run the points that are not recorded or are outdated, or all with `force`, for at most `minutes`.

    One run may take `timeout` minutes. The summary is printed however the sweep ends.
    """
    if tls and not scheduler:
        raise ValueError("--tls is for a cluster, so it needs --scheduler.")
    started = time.time()
    store, tally = Store(results, sweep.notebook), Tally(len(sweep.points))
    with ExitStack() as stack:
        stack.callback(lambda: _summarise(tally, time.time() - started, results))
        limits = Limits(started + 60 * minutes, 60 * timeout, stack.enter_context(catching_sigterm()))
        pool: Workers = Local()
        if scheduler:
            require("cluster", "distributed")
            from paperlib.runner.cluster import connect

            pool = stack.enter_context(connect(scheduler, tls, limits))
        points = list(_points(sweep, store, pool, tally))
        due = []
        for point in points:
            is_done = point.recorded and (not point.changes or (keep_outdated and not point.corrected))
            if is_done and not force:
                tally.skipped += 1
            else:
                due.append(point)
            if dry_run:
                print(_status(point, is_done and not force, store))
        for reason, count in Counter(point.changes for point in due if point.changes and not dry_run).items():
            print(f"Running {count} outdated {'run' if count == 1 else 'runs'} again ({reason}).", flush=True)
        if due and not dry_run:
            if scheduler:
                _run(due, pool, store, limits, tally)
            else:
                sizes = [workers] if workers else default_workers([point.run for point in due])
                _run_here(due, sizes, store, limits, tally)
    if tally.left and not dry_run:
        cause = "SIGTERM stopped the sweep" if limits.terminated() else "The time is up"
        print(f"{cause}. Run the same command on the same machines to go on from here.")
    return tally


def _points(sweep: Sweep, store: Store, pool: Workers, tally: Tally) -> Iterator[Point]:
    """Compare each point with its record. The files are the workers': this machine need not have them."""

    @cache
    def ask(function: Any, argument: Any) -> Any:
        try:
            return pool.ask(function, argument) if argument else function(argument)
        except (OSError, ValueError) as error:
            return error

    def answer(function: Any, argument: Any) -> Any:
        if isinstance(found := ask(function, argument), Exception):
            raise found
        return found

    notebook = store.notebook
    assert notebook.code  # it is read now, so that every run is held to the same
    for point in sweep.points:
        name, parameters = describe(notebook.name, point), notebook.resolved(point)
        try:
            run = Run(notebook, parameters, answer(corpus_fingerprint, notebook.corpus(parameters)))
            record = store.latest(run)
            corrected = record and correction(record)
            found = record and changes(record, run, lambda names: answer(states, names))
        except (OSError, ValueError) as error:
            tally.failures.append(f"{name}\n  {error}")
        else:
            yield Point(name, run, bool(record), corrected or found or None, bool(corrected))


def _status(point: Point, is_done: bool, store: Store) -> str:
    failure = None if is_done else store.failure(point.run)
    word = "recorded" if is_done else "failed" if failure else "outdated" if point.changes else "to run"
    notes = [note.splitlines()[0] for note in (failure, point.changes) if note]
    return f"{word:8}  {point.name}" + "".join(f"  ({note})" for note in notes)


def _run_here(points: list[Point], sizes: list[int], store: Store, limits: Limits, tally: Tally) -> None:
    """Run on the first number of workers, and on the next whatever runs out of a shared GPU's memory."""
    for size in sizes:
        # Not the number of runs left: a resumed run should have the threads, and the cache, it had.
        with Local(min(size, tally.total)) as pool:
            points = _run(points, pool, store, limits, tally, shared=pool.slots() > sizes[-1])
        if not points or tally.stopped:
            return
        print(f"Giving a whole GPU to each run that lacked memory ({len(points)}).", flush=True)


def _run(
    points: list[Point], pool: Workers, store: Store, limits: Limits, tally: Tally, shared: bool = False
) -> list[Point]:
    """Run `points` and keep their outcomes. Return those that lacked memory on a `shared` GPU."""
    store.prepare()
    by_key = {point.run.key: point for point in points}
    crowded = []
    logs = Logs(store)
    print(f"Each run has a log in {store.file(points[0].run, '.log').parent}", flush=True)
    announce = cache(lambda machine: tqdm.write(machine, file=sys.stderr))

    def hear(run: Run, kind: str, content: Any) -> None:
        logs.add(run, kind, content)
        if kind == "machine":
            announce(content)

    with tqdm(total=len(points), desc=store.notebook.name, unit="run", smoothing=0) as bar:
        for run, outcome in run_all(pool, [point.run for point in points], limits, hear):
            if shared and OUT_OF_MEMORY.search(outcome.error or ""):
                crowded.append(by_key[run.key])
            else:
                _keep(store, run, by_key[run.key].name, outcome, tally)
            logs.end(run, outcome)
            bar.set_postfix_str(f"{len(tally.failures)} failed" if tally.failures else "", refresh=False)
            bar.update(not outcome.stopped)
    return crowded


def _keep(store: Store, run: Run, name: str, outcome: Outcome, tally: Tally) -> None:
    """Store an outcome. A disk that cannot take a record ends the sweep, since later runs would be lost."""
    if outcome.record:
        store.keep_record(outcome.record)
        tally.finished += 1
    files = f"\n  Notebook: {store.file(run, '.ipynb')}" if outcome.executed else ""
    try:
        store.keep_rest(run, outcome)
    except OSError as error:
        files = ""
        tqdm.write(f"The executed notebook of {name} was not kept: {error}", file=sys.stderr)
    if outcome.error:
        tally.failures.append(f"{name}\n  {outcome.error}{files}\n  Log: {store.file(run, '.log')}")
    elif outcome.stopped:
        tally.stopped.append(name)


def _summarise(tally: Tally, seconds: float, results: str | Path) -> None:
    for failure in tally.failures:
        print(f"FAILED {failure}", file=sys.stderr)
    for name in tally.stopped:
        print(f"Stopped: {name}")
    print(f"{tally}, in {tqdm.format_interval(seconds)}. Records: {results}")
