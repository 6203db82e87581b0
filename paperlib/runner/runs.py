"""One run: a notebook under papermill, in a kernel of this same Python, and the record that it leaves."""

import logging
import math
import re
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from paperlib.core.deadline import DEADLINE_VARIABLE, OutOfTime
from paperlib.core.files import digest
from paperlib.runner.inputs import PACKAGE
from paperlib.runner.kernels import LAST_CELL, kernel_manager
from paperlib.runner.notebooks import Notebook, has_tag, live_cells, live_outputs
from paperlib.runner.records import Record
from paperlib.runner.reporting import MIME_TYPE

# These parts of the package show and store results, and compute none.
_BOOKKEEPING = ("paperlib/cli/", "paperlib/publish/", "paperlib/runner/")


@dataclass(frozen=True)
class Run:
    """A notebook, the value of each of its parameters and its corpus's fingerprint: a run's identity."""

    notebook: Notebook
    parameters: dict[str, Any]
    corpus_fingerprint: str | None

    @property
    def key(self) -> str:
        return digest(self.notebook.name, self.parameters, self.corpus_fingerprint)

    def __str__(self) -> str:
        return describe(self.notebook.name, self.parameters)


@dataclass(frozen=True)
class Outcome:
    """A record or an error, and the executed notebook as .ipynb JSON if the run got that far."""

    record: Record | None = None
    error: str | None = None
    executed: str | None = None
    out_of_time: bool = False  # it stopped for a deadline, with neither a record nor an error


def describe(name: str, parameters: Mapping[str, Any]) -> str:
    """Return a run's name and parameters on one line."""
    return " ".join([name, *(f"{key}={value}" for key, value in parameters.items())])


def corpus_fingerprint(name: Any) -> str | None:
    """Return the fingerprint of this machine's copy of the corpus that a `corpus` parameter names."""
    if not isinstance(name, str):
        return None
    from paperlib.text import load_corpus

    return load_corpus(name).fingerprint


def execute(
    run: Run, *, batch: bool, environment: Mapping[str, str] | None = None, deadline: float = math.inf
) -> Outcome:
    """Execute `run` in the working directory. A `batch` run is silent, and runs only the live cells.

    Training saves its state and stops before the `deadline`, in seconds since 1970. Other work is cut off.
    """
    import nbformat
    import papermill
    from nbclient.exceptions import CellTimeoutError

    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # its failures reach us as exceptions
    variables = {**({"TQDM_DISABLE": "1"} if batch else {}), **(environment or {})}
    limits = {}
    if deadline < math.inf:
        variables[DEADLINE_VARIABLE] = str(deadline)
        limits["timeout_func"] = lambda cell: max(math.ceil(deadline - time.time()), 1)
    started = time.perf_counter()
    error = None
    with TemporaryDirectory() as folder, kernel_manager(run.notebook.folder, variables) as manager:
        output = Path(folder, "executed.ipynb")
        try:
            papermill.execute_notebook(
                _prepared(run, batch),
                output,
                kernel_manager_class=manager,
                progress_bar=False,
                request_save_on_cell_execute=False,
                log_output=not batch,
                stderr_file=None if batch else sys.stderr,
                **limits,
            )
        except CellTimeoutError:
            return Outcome(out_of_time=True)
        except papermill.PapermillExecutionError as failure:
            if failure.ename == OutOfTime.__name__:
                return Outcome(out_of_time=True)
            error = re.sub(r"\x1b\[[\d;]*m", "", f"{failure.ename}: {failure.evalue}")
        except RuntimeError as failure:  # the kernel died, or never started
            error = f"{failure} (out of memory, or killed?)"
        if not output.exists():
            return Outcome(error=error)
        notebook = nbformat.read(output, as_version=4)

    notebook.metadata.papermill.update(parameters=run.parameters, input_path=None, output_path=None)
    if not error and "hardware" not in reported(notebook):
        error = "The notebook stopped before its last cell."
    if error:
        return Outcome(error=error, executed=nbformat.writes(notebook))
    record = make_record(run, reported(notebook), time.perf_counter() - started)
    notebook.cells.pop()
    return Outcome(record, executed=nbformat.writes(notebook))


def _prepared(run: Run, batch: bool) -> Any:
    """Return the notebook with the run's parameters set. papermill would turn their tuples into lists."""
    import nbformat

    notebook = nbformat.reads(run.notebook.content, as_version=4)
    cells = []
    for cell in live_cells(notebook) if batch else notebook.cells:
        if not has_tag(cell, "injected-parameters"):  # those of an earlier run
            cells.append(cell)
        if has_tag(cell, "parameters") and (code := run.notebook.assignments(run.parameters)):
            cells.append(nbformat.v4.new_code_cell(code, metadata={"tags": ["injected-parameters"]}))
    notebook.cells = [*cells, nbformat.v4.new_code_cell(LAST_CELL)]
    return notebook


def reported(notebook: Any) -> dict[str, Any]:
    """Return all that the live cells of an executed notebook sent to the runner."""
    merged: dict[str, Any] = {"metrics": {}, "tolerances": {}, "limits": {}}
    for output in live_outputs(notebook):
        for name, value in output.get("data", {}).get(MIME_TYPE, {}).items():
            merged[name] = merged[name] | value if isinstance(merged.get(name), dict) else value
    return merged


def make_record(run: Run, report: dict[str, Any], seconds: float) -> Record:
    """Return the record of a run, given what it `reported`."""
    code = {"notebook": run.notebook.code_digest}
    for name, state in sorted(report["inputs"].items()):
        path = Path(name)
        if state and path.suffix == ".py" and path.is_relative_to(PACKAGE):
            code[path.relative_to(PACKAGE.parent).as_posix()] = state
        elif state and path.suffix == ".py" and path.is_relative_to(run.notebook.folder):
            code[f"./{path.relative_to(run.notebook.folder).as_posix()}"] = state
    return Record(
        notebook=run.notebook.name,
        parameters=run.parameters,
        corpus_fingerprint=run.corpus_fingerprint,
        seconds=round(seconds, 2),
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        code={name: state for name, state in code.items() if not name.startswith(_BOOKKEEPING)},
        **{name: value for name, value in report.items() if name != "inputs"},
    )
