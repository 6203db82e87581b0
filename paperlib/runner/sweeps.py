"""Running a sweep: skip what is recorded, run the rest, and keep each result as it arrives."""

import math
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from tqdm import tqdm

from paperlib.runner import cluster
from paperlib.runner.runs import Outcome, Run, corpus_fingerprint, describe
from paperlib.runner.store import Store
from paperlib.runner.sweep_files import Sweep


@dataclass
class Tally:
    """What has become of a sweep's runs so far."""

    total: int
    skipped: int = 0
    finished: int = 0
    failures: list[str] = field(default_factory=list)

    @property
    def left(self) -> int:
        return self.total - self.skipped - self.finished - len(self.failures)

    def __str__(self) -> str:
        counts = f"{self.finished} finished, {self.skipped} already recorded, {len(self.failures)} failed"
        return f"{self.total} runs: {counts}" + (f", {self.left} not run" if self.left else "")


def run_sweep(
    sweep: Sweep,
    results: str | Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    dry_run: bool = False,
    minutes: float = math.inf,
) -> Tally:
    """Run the sweep's unrecorded points, or all with `force`, for at most `minutes`.

    The summary is printed however it ends.
    """
    deadline = time.time() + 60 * minutes
    store = Store(results, sweep.notebook)
    tally = Tally(len(sweep.points))
    started = time.monotonic()
    try:
        with ExitStack() as stack:
            client = stack.enter_context(cluster.connect(scheduler)) if scheduler else None
            names = {}
            runs = []
            for name, run in _identify(sweep, _fingerprinter(client, deadline), tally):
                recorded = run in store and not force
                tally.skipped += recorded
                if not recorded:
                    names[run.key] = name
                    runs.append(run)
                if dry_run:
                    print(f"{'recorded' if recorded else 'to run  '}  {name}")
            if runs and not dry_run:
                store.prepare()
                # Not the number of runs left: a resumed run should have the threads, and the cache, it had.
                size = workers or min(cluster.default_workers(), tally.total)
                client = client or stack.enter_context(cluster.connect(None, size))
                bar = stack.enter_context(
                    tqdm(total=len(runs), desc=sweep.notebook.name, unit="run", smoothing=0)
                )
                for run, outcome in cluster.run_all(client, runs, deadline):
                    _keep(store, run, names[run.key], outcome, tally)
                    bar.set_postfix_str(
                        f"{len(tally.failures)} failed" if tally.failures else "", refresh=False
                    )
                    bar.update(not outcome.out_of_time)
    finally:
        for failure in tally.failures:
            print(f"FAILED {failure}", file=sys.stderr)
        print(f"{tally}, in {tqdm.format_interval(time.monotonic() - started)}. Records: {results}")
    if tally.left and not dry_run:
        print("The time is up. Run the same command on the same machines to go on from here.")
    return tally


def _fingerprinter(client: Any, deadline: float) -> Callable[[str | None], str | Exception | None]:
    """Fingerprint each corpus once, on a worker if there is a cluster: this machine need not have it."""

    @cache
    def fingerprint(corpus: str | None) -> str | Exception | None:
        try:
            if client is None or corpus is None:
                return corpus_fingerprint(corpus)
            cluster.wait_for_workers(client, deadline)
            if not client.nthreads():
                return TimeoutError("No worker joined in time.")
            return client.submit(corpus_fingerprint, corpus, pure=False).result()
        except (OSError, ValueError) as error:
            return error

    return fingerprint


def _identify(
    sweep: Sweep, fingerprint: Callable[[str | None], str | Exception | None], tally: Tally
) -> Iterable[tuple[str, Run]]:
    for point in sweep.points:
        name = describe(sweep.notebook.name, point)
        parameters = sweep.notebook.resolved(point)
        corpus = parameters.get("corpus")
        found = fingerprint(corpus if isinstance(corpus, str) else None)
        if isinstance(found, Exception):
            tally.failures.append(f"{name}\n  {found}")
        else:
            yield name, Run(sweep.notebook, parameters, found)


def _keep(store: Store, run: Run, name: str, outcome: Outcome, tally: Tally) -> None:
    """Store an outcome. A disk that cannot take a record ends the sweep, since later runs would be lost."""
    if outcome.record:
        store.keep_record(run, outcome.record)
        tally.finished += 1
    try:
        notebook = f"\n  Notebook: {store.keep_notebook(run, outcome.executed)}" if outcome.executed else ""
    except OSError as error:
        notebook = ""
        tqdm.write(f"The executed notebook of {name} was not kept: {error}", file=sys.stderr)
    if outcome.error:
        tally.failures.append(f"{name}\n  {outcome.error}{notebook}")
