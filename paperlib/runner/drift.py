"""Rerunning recorded runs, to find out whether today's code still gives their results."""

import math
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from joblib import cpu_count

from paperlib.runner.inputs import PACKAGE, state
from paperlib.runner.kernels import thread_limits
from paperlib.runner.notebooks import Notebook, read_notebook
from paperlib.runner.records import Record, as_list
from paperlib.runner.runs import Run, corpus_fingerprint, execute
from paperlib.runner.superseded import superseded


def find_notebook(name: str, root: Path) -> Notebook:
    """Return the notebook under `root` that a record names."""
    places = [
        root / folder / f"{name}{suffix}" for folder in ("notebooks", "") for suffix in (".py", ".ipynb")
    ]
    return read_notebook(next((place for place in places if place.exists()), places[0]))


def find_notebooks(records: Iterable[Record], root: Path) -> dict[str, Notebook]:
    """Return the records' notebooks by name, without those that `root` lacks or that cannot be read."""
    notebooks = {}
    for name in {record.notebook for record in records}:
        with suppress(OSError, ValueError):
            notebooks[name] = find_notebook(name, root)
    return notebooks


def changed_code(record: Record, notebook: Notebook) -> list[str]:
    """Name the files that the record's run executed and that have changed since."""

    def today(name: str) -> str | None:
        if name == "notebook":
            return notebook.code_digest
        return state((notebook.folder if name.startswith("./") else PACKAGE.parent) / name)

    return [name for name, recorded in record.code.items() if today(name) != recorded]


def recheck(record: Record, root: Path = Path()) -> list[str]:
    """Rerun `record` with the notebooks under `root`, and return what disagrees: nothing if it holds."""
    if reason := superseded(record):
        return [f"It cannot be rerun, since it is superseded: {reason}."]
    try:
        notebook = find_notebook(record.notebook, root)
        parameters = notebook.resolved(record.parameters)
        fingerprint = corpus_fingerprint(parameters.get("corpus"))
    except (OSError, ValueError) as error:
        return [f"It cannot be rerun: {error}"]
    if fingerprint != record.corpus_fingerprint:
        return [f"It cannot be rerun: it used another copy of the corpus {parameters.get('corpus')}."]
    threads = thread_limits(min(record.hardware.get("threads", 1), cpu_count()))
    outcome = execute(Run(notebook, parameters, fingerprint), batch=True, environment=threads)
    return differences(record, outcome.record) if outcome.record else [f"The rerun failed: {outcome.error}"]


def differences(recorded: Record, rerun: Record) -> list[str]:
    """Name each metric that is missing or whose mean moved too far. Timings and word lists may differ."""
    problems = []
    for name in recorded.metrics:
        if name.startswith("word/"):
            continue
        if name not in rerun.metrics:
            problems.append(f"{name}: no longer measured")
        elif not name.endswith("seconds"):
            old = _mean(recorded.metrics[name])
            new = _mean(rerun.metrics[name])
            is_old_check = name in rerun.limits and name not in recorded.limits  # stored with its limit only
            tolerance = (rerun if is_old_check else recorded).tolerances[name]
            if not (abs(new - old) <= tolerance * max(1, abs(old)) or (math.isnan(old) and math.isnan(new))):
                problems.append(f"{name}: recorded {old:.6g}, now {new:.6g} (tolerance {tolerance:g})")
    return problems


def _mean(values: Any) -> float:
    return fmean([math.nan if value is None else value for value in as_list(values)] or [math.nan])
