"""One run: a notebook with its parameters, and the record that executing it leaves."""

import time
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paperlib.core.messages import listed
from paperlib.runner.limits import Limits
from paperlib.runner.notebooks import Notebook, has_tag, live_cells
from paperlib.runner.records import Record, run_key
from paperlib.runner.report import Report, named_files

if TYPE_CHECKING:
    from paperlib.runner.execution import Hear


@dataclass(frozen=True)
class Run:
    """A notebook and the value of each of its parameters. A `batch` run executes only the live cells."""

    notebook: Notebook
    parameters: dict[str, Any]
    corpus_fingerprint: str | None = None
    batch: bool = True

    @property
    def key(self) -> str:
        return run_key(self.notebook.name, self.parameters)

    def __str__(self) -> str:
        return describe(self.notebook.name, self.parameters)


@dataclass(frozen=True)
class Outcome:
    """A record, an error or why the run was `stopped`, and the notebook as far as it got, as .ipynb JSON."""

    record: Record | None = None
    error: str | None = None
    stopped: str | None = None
    executed: str | None = None


def describe(name: str, parameters: Mapping[str, Any]) -> str:
    """Return a run's name and parameters on one line."""
    return " ".join([name, *(f"{key}={value}" for key, value in parameters.items())])


def corpus_fingerprint(name: str | None) -> str | None:
    """Return the fingerprint of this machine's copy of a corpus."""
    if name is None:
        return None
    from paperlib.text import load_corpus

    with warnings.catch_warnings(action="ignore"):  # the run will give them
        return load_corpus(name).fingerprint


def execute(run: Run, environment: Mapping[str, str], limits: Limits, hear: "Hear") -> Outcome:
    """Execute `run` in the working directory, unless the code here is not what it was planned with."""
    import nbformat

    from paperlib.runner.execution import execute_cells

    notebook, code, start = run.notebook, run.notebook.code, Path.cwd()
    if differing := notebook.read_code().changed_since(code.digest, code.files):
        return Outcome(error=f"The code differs from what the sweep began with, in {listed(differing)}.")
    executed = _prepared(run)
    report = Report({cell.id for cell in live_cells(executed)}, notebook.computing_cells)
    started = time.time()
    named = named_files([*code.texts, *_texts(run.parameters)], start)
    variables = {**({"TQDM_DISABLE": "1"} if run.batch else {}), **environment}
    ending = execute_cells(executed, notebook.folder, variables, report=report, limits=limits, hear=hear)
    executed.metadata.papermill["parameters"] = run.parameters
    if ending.error or ending.stopped:
        return Outcome(None, ending.error, ending.stopped, nbformat.writes(executed))
    assert report.finished
    # A module that was edited meanwhile may have been imported in either state.
    edited = "" if notebook.read_code().digest == code.digest else "+edits"
    record = Record(
        notebook=notebook.name,
        parameters=run.parameters,
        corpus_fingerprint=run.corpus_fingerprint,
        metrics=report.metrics,
        tolerances={name: value for name, value in report.tolerances.items() if value is not None},
        limits=report.limits,
        seconds=round(time.time() - started, 2),
        finished=datetime.now(UTC).isoformat(),
        code=code.files,
        code_digest=code.digest + edited,
        inputs=report.inputs(code, named, started, start),
        hardware=_hardware(report.finished["hardware"], report.machines),
        versions=report.finished["versions"],
        commit=report.finished["commit"],
    )
    return Outcome(record, executed=nbformat.writes(executed))


def _hardware(found: dict[str, Any], machines: list[dict[str, str]]) -> dict[str, Any]:
    """Name the devices and precisions that did the training, in the parts before a checkpoint too."""

    def each(part: str, among: list[dict[str, str]]) -> str | None:
        return ", ".join(sorted({machine[part] for machine in among})) or None

    if not machines:
        device = "cpu" if not found["gpu"] else "mps" if found["gpu"] == "Apple MPS" else "cuda"
        return found | {"device": device, "precision": None}
    gpu = each("name", [machine for machine in machines if machine["device"] != "cpu"])
    return found | {"gpu": gpu, "device": each("device", machines), "precision": each("precision", machines)}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _prepared(run: Run) -> Any:
    """Return the notebook with the run's parameters set. papermill would turn their tuples into lists."""
    import nbformat

    notebook = nbformat.reads(run.notebook.content, as_version=4)
    cells = []
    for cell in live_cells(notebook) if run.batch else notebook.cells:
        if not has_tag(cell, "injected-parameters"):  # those of an earlier run
            cells.append(cell)
        if has_tag(cell, "parameters") and (code := run.notebook.assignments(run.parameters)):
            cells.append(nbformat.v4.new_code_cell(code, metadata={"tags": ["injected-parameters"]}))
    notebook.cells = cells
    return notebook
