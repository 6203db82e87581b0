"""paperlib run: execute one notebook and record the run."""

import json
import sys
from pathlib import Path

from paperlib.core.files import atomic_write
from paperlib.runner.notebooks import live_outputs, read_notebook
from paperlib.runner.runs import Run, corpus_fingerprint, execute
from paperlib.runner.store import Store


def main(notebook: Path, parameters: list[list[str]], output: Path | None, results: Path) -> int:
    source = read_notebook(notebook)
    if output and (output.suffix != ".ipynb" or output.is_dir() or output.resolve() == notebook.resolve()):
        raise ValueError(f"-o needs an .ipynb file other than the notebook itself, not {output}.")
    values = source.resolved({name: source.parsed(name, text) for name, text in parameters})
    store = Store(results, source)
    run = Run(source, values, corpus_fingerprint(values.get("corpus")))
    store.prepare()
    print(f"Running {run}", flush=True)
    outcome = execute(run, batch=False)
    if outcome.executed:
        print(_summary(outcome.executed))
    if outcome.record:
        print(f"Record: {store.keep_record(run, outcome.record)}")
    if outcome.executed and output:
        with atomic_write(output) as file:
            file.write(outcome.executed.encode())
    if outcome.executed:
        print(f"Notebook: {output or store.keep_notebook(run, outcome.executed)}")
    if outcome.error:
        print(f"paperlib: the run failed. {outcome.error}", file=sys.stderr)
    return 1 if outcome.error else 0


def _summary(executed: str) -> str:
    """Return the printed text, tables, checks and captions of the cells that ran live."""
    shown = (
        output["text"] if output.get("name") == "stdout" else output.get("data", {}).get("text/plain", "")
        for output in live_outputs(json.loads(executed))
    )
    return "".join(f"\n{text}\n" for parts in shown if (text := "".join(parts).rstrip()))
