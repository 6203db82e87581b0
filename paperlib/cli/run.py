"""paperlib run: execute one notebook and record the run."""

import sys
from pathlib import Path
from typing import Any

from paperlib.runner.limits import Limits, catching_sigterm
from paperlib.runner.notebooks import read_notebook
from paperlib.runner.runs import Run, corpus_fingerprint
from paperlib.runner.store import Logs, Store
from paperlib.runner.workers import Local, run_all

TERMINATED = 143  # as a shell reports SIGTERM


def main(notebook: Path, parameters: list[list[str]], output: Path | None, results: Path) -> int:
    source = read_notebook(notebook)
    if output and (output.suffix != ".ipynb" or output.is_dir() or output.resolve() == notebook.resolve()):
        raise ValueError(f"-o needs an .ipynb file other than the notebook itself, not {output}.")
    values = source.resolved({name: source.parsed(name, text) for name, text in parameters})
    store = Store(results, source)
    run = Run(store.notebook, values, corpus_fingerprint(source.corpus(values)), batch=False)
    store.prepare()
    logs = Logs(store)
    print(f"Running {run}\nLog: {store.file(run, '.log')}", flush=True)

    def hear(run: Run, kind: str, content: Any) -> None:
        logs.add(run, kind, content)
        if kind in ("stdout", "stderr"):
            print(content, end="", file=getattr(sys, kind), flush=True)
        elif kind == "machine":
            print(content, file=sys.stderr, flush=True)

    with catching_sigterm() as terminated, Local() as worker:
        outcome = next(run_all(worker, [run], Limits(terminated=terminated), hear), (run, None))[1]
    if outcome:
        if outcome.record:
            print(f"Record: {store.keep_record(outcome.record)}")
        store.keep_rest(run, outcome, output)
        logs.end(run, outcome)
        if outcome.executed:
            print(f"Notebook: {output or store.file(run, '.ipynb')}")
    if not outcome or outcome.stopped:
        print(
            "paperlib: stopped. The same command resumes any training that has a checkpoint.", file=sys.stderr
        )
        return TERMINATED
    if outcome.error:
        print(f"paperlib: the run failed. {outcome.error}", file=sys.stderr)
    return 1 if outcome.error else 0
