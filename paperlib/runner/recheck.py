"""Rerunning recorded runs from nothing, to find out whether today's code still gives their results."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from joblib import cpu_count

from paperlib.core.gpus import visible_gpus
from paperlib.core.reports import AFRESH_VARIABLE
from paperlib.runner.limits import Limits, thread_limits
from paperlib.runner.notebooks import Notebook, find_notebook
from paperlib.runner.records import Record, correction, elements
from paperlib.runner.runs import Run, corpus_fingerprint
from paperlib.runner.workers import Local, run_all

SPREAD_RUNS = 3  # further runs that measure the spread, if the first rerun differs
SPREADS = (
    5  # standard deviations that a value may move; they come from few runs, and a record has many values
)
ROUNDING = 1e-6  # relative; and absolute for a check, whose error may be nothing but rounding
GRAIN = 0.02  # relative: a count or an accuracy can be the same for a few seeds, and still move a little
LARGEST_SHIFT = 1 / 3  # of a metric's size. However wide the spread, more than this is no agreement.


def recheck(
    record: Record, results: Path = Path(), say: Callable[[str], None] = lambda text: None
) -> list[str]:
    """Rerun a `record` of the folder `results`, and return what disagrees: nothing if it holds."""
    if reason := correction(record):
        return [f"It cannot be rerun, since it is superseded: {reason}."]
    try:
        notebook = find_notebook(record, Path(), results)
        if lacking := sorted(notebook.defaults.keys() - record.parameters.keys()):
            say(f"It has no value for {', '.join(lacking)}, so the rerun takes today's default.")
        run, environment = _like(record, notebook)
        rerun = _rerun(run, environment)
        others: list[Record] = []
        # Rounding differs between machines, and training can enlarge that until it is like another seed.
        reseeds = not same_arithmetic(record, rerun) and type(run.parameters.get("seed")) is int
        while len(others) < SPREAD_RUNS and _unexplained(record, rerun, others):
            if not others:
                say(f"It differs. Measuring the spread between {'seeds' if reseeds else 'reruns'}.")
            seed = {"seed": run.parameters["seed"] + len(others) + 1} if reseeds else {}
            others.append(_rerun(replace(run, parameters=run.parameters | seed), environment))
            if not reseeds and not differences(rerun, others[-1]):  # there is none
                break
    except (OSError, ValueError) as error:
        return [f"It cannot be rerun: {error}"]
    return differences(record, rerun, others)


def same_arithmetic(first: Record, second: Record) -> bool:
    """Say whether two runs had the same processor, device, threads and libraries, and so round alike."""
    libraries = (first.versions.keys() & second.versions.keys()) - {"paperlib"}
    return first.hardware == second.hardware and all(
        first.versions[n] == second.versions[n] for n in libraries
    )


def _like(record: Record, notebook: Notebook) -> tuple[Run, dict[str, str]]:
    """Return the run and the environment that repeat `record`, on its kind of device and its threads."""
    parameters = notebook.resolved(record.parameters)
    fingerprint = corpus_fingerprint(notebook.corpus(parameters))
    if fingerprint and fingerprint != record.corpus_fingerprint:
        raise ValueError(f"it used another copy of the corpus {parameters.get('corpus')}.")
    environment = thread_limits(min(record.hardware.get("threads", 1), cpu_count()))
    gpu = None if parameters.get("device") == "cpu" else record.hardware.get("gpu")
    if not gpu:
        environment["CUDA_VISIBLE_DEVICES"] = ""
    elif gpu != "Apple MPS" and not visible_gpus():
        raise ValueError(f"it was trained on a GPU ({gpu}), and this machine has none.")
    if parameters.get("device") == "auto" and notebook.is_chapter:
        parameters["device"] = "cpu" if not gpu else "mps" if gpu == "Apple MPS" else "cuda"
    return Run(notebook, parameters, fingerprint), environment


def _rerun(run: Run, environment: dict[str, str]) -> Record:
    with TemporaryDirectory() as empty, Local(1, environment | {AFRESH_VARIABLE: empty}) as worker:
        ((_, outcome),) = run_all(worker, [run], Limits(), lambda *_: None)
    if not outcome.record:
        raise ValueError(f"the rerun failed. {outcome.error}")
    return outcome.record


def _unexplained(recorded: Record, rerun: Record, others: Sequence[Record]) -> bool:
    """Say whether a metric differs that a wider spread could excuse."""
    names = (name for name in recorded.metrics if name in rerun.metrics)
    measured = (name for name in names if _stated(name, recorded, rerun) is None)
    return any(_difference(name, recorded, rerun, others) for name in measured)


def differences(recorded: Record, rerun: Record, others: Sequence[Record] = ()) -> list[str]:
    """Name each metric that is missing, or of which a value moved further than the `others` explain."""
    found = {name: _difference(name, recorded, rerun, others) for name in recorded.metrics}
    return [f"{name}{problem}" for name, problem in found.items() if problem]


def _stated(name: str, recorded: Record, rerun: Record) -> float | None:
    """Return the tolerance that the notebook gave. Formats 1 and 2 stored one even if it gave none."""
    return (recorded if recorded.code_digest else rerun).tolerances.get(name)


def _difference(name: str, recorded: Record, rerun: Record, others: Sequence[Record]) -> str | None:
    if name.startswith("word/"):
        return None
    if name not in rerun.metrics:
        return ": no longer measured"
    if name.endswith("seconds"):
        return None
    runs = [recorded, rerun, *(other for other in others if name in other.metrics)]
    values = [elements(run.metrics[name]) for run in runs]
    # The labels, the words and the places with no number.
    forms = [[(*cell[:2], isinstance(cell[2], int | float) or cell[2]) for cell in each] for each in values]
    numbers = [[cell[2] for cell in each if isinstance(cell[2], int | float)] for each in values]
    if any(
        form != forms[1] for form in forms[2:]
    ):  # they vary between runs, so only the means can be compared
        numbers = [[float(np.mean(each or [0]))] for each in numbers]
    elif forms[0] != forms[1]:
        return f": recorded {_brief(recorded.metrics[name])}, now {_brief(rerun.metrics[name])}"
    old, *new = np.array(numbers, dtype=float)
    if (tolerance := _stated(name, recorded, rerun)) is not None:
        allowed = tolerance * np.maximum(np.abs(old), 1)
    else:
        reseeded = any(other.parameters != rerun.parameters for other in others)
        floor = min(rerun.limits[name], ROUNDING) if name in rerun.limits else ROUNDING**2
        allowed = floor + np.abs(old) * (GRAIN if reseeded else ROUNDING) + SPREADS * _spread(np.array(new))
        size, now = np.abs(old).sum(), np.abs(new[0]).sum()
        if abs(now - size) > floor * len(old) + LARGEST_SHIFT * size:
            allowed = np.minimum(allowed, floor + LARGEST_SHIFT * np.abs(old))
        # In formats 1 and 2 the tolerance is for the mean, and still the most that it may move.
        stored = math.inf if recorded.code_digest or not old.size else recorded.tolerances[name]
        if stored < math.inf and abs(new[0].mean() - old.mean()) > stored * max(abs(old.mean()), 1):
            allowed = np.minimum(allowed, stored * np.maximum(np.abs(old), 1))
    if not (moved := np.flatnonzero(np.abs(new[0] - old) > allowed)).size:
        return None
    first = moved[0]
    place = f", {len(moved)} of {len(old)} values, first at {first}" if len(old) > 1 else ""
    return f"{place}: recorded {old[first]:.8g}, now {new[0][first]:.8g} (tolerance {allowed[first]:.2g})"


def _spread(runs: Any) -> Any:
    """Return each value's standard deviation over `runs`, but at least the root mean square of them all."""
    if len(runs) < 2 or not runs.size:
        return 0
    deviations = runs.std(axis=0, ddof=1)
    return np.maximum(deviations, math.sqrt(np.mean(deviations**2)))


def _brief(value: Any) -> str:
    return text if len(text := repr(value)) <= 60 else f"{text[:57]}..."
