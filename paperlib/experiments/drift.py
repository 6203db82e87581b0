"""Rerunning recorded runs, to find out whether today's code still gives their results."""

import math
from pathlib import Path
from statistics import fmean
from typing import Any

from paperlib.experiments.notebooks import read_notebook
from paperlib.experiments.records import Record, as_list
from paperlib.experiments.reporting import usable_cores
from paperlib.experiments.runs import Run, corpus_fingerprint, execute, thread_limits


def recheck(record: Record, root: Path = Path()) -> list[str]:
    """Rerun `record` with the notebooks under `root`, and return what disagrees: nothing if it holds."""
    places = [
        root / folder / f"{record.notebook}{suffix}"
        for folder in ("notebooks", "")
        for suffix in (".py", ".ipynb")
    ]
    try:
        notebook = read_notebook(next((place for place in places if place.exists()), places[0]))
        parameters = notebook.resolved(record.parameters)
        fingerprint = corpus_fingerprint(parameters.get("corpus"))
    except (OSError, ValueError) as error:
        return [f"It cannot be rerun: {error}"]
    if fingerprint != record.corpus_fingerprint:
        return [f"It cannot be rerun: it used another copy of the corpus {parameters.get('corpus')}."]
    threads = thread_limits(min(record.hardware.get("threads", 1), usable_cores()))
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
            old, new = _mean(recorded.metrics[name]), _mean(rerun.metrics[name])
            tolerance = recorded.tolerances[name]
            if not (abs(new - old) <= tolerance * max(1, abs(old)) or (math.isnan(old) and math.isnan(new))):
                problems.append(f"{name}: recorded {old:.6g}, now {new:.6g} (tolerance {tolerance:g})")
    return problems


def _mean(values: Any) -> float:
    return fmean([math.nan if value is None else value for value in as_list(values)] or [math.nan])
