"""One run: a notebook under papermill, in a kernel of this same Python, and the record that it leaves."""

import logging
import os
import re
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from paperlib.core.files import digest
from paperlib.experiments.notebooks import Notebook
from paperlib.experiments.records import Record
from paperlib.experiments.reporting import LISTENING, MIME_TYPE

_LAST_CELL = """
from paperlib.experiments.reporting import report_machine

report_machine()
get_ipython().kernel.log.disabled = True  # shutting down interrupts the kernel, which may log an error
"""
_NOT_LIVE = {"recorded", "solution", "explore"}  # tags of other runs, of answers and of figures with controls
_THREAD_LIMITS = ("OMP", "MKL", "OPENBLAS", "NUMBA")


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


def describe(name: str, parameters: Mapping[str, Any]) -> str:
    """Return a run's name and parameters on one line."""
    return " ".join([name, *(f"{key}={value}" for key, value in parameters.items())])


def corpus_fingerprint(name: Any) -> str | None:
    """Return the fingerprint of this machine's copy of the corpus that a `corpus` parameter names."""
    if not isinstance(name, str):
        return None
    from paperlib.text import load_corpus

    return load_corpus(name).fingerprint


def thread_limits(threads: int) -> dict[str, str]:
    """Return the environment variables that hold torch, BLAS and numba to `threads` threads."""
    return {f"{library}_NUM_THREADS": str(threads) for library in _THREAD_LIMITS}


def execute(run: Run, *, batch: bool, environment: Mapping[str, str] | None = None) -> Outcome:
    """Execute `run` in the working directory. A `batch` run is silent, and runs only the live cells."""
    import nbformat
    import papermill

    notebook = nbformat.reads(run.notebook.content, as_version=4)
    if batch:
        notebook.cells = _live_cells(notebook)
    notebook.cells.append(nbformat.v4.new_code_cell(_LAST_CELL))
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # its failures reach us as exceptions

    started, error = time.perf_counter(), None
    with tempfile.TemporaryDirectory(prefix="paperlib-") as folder:
        source, output = Path(folder, "source.ipynb"), Path(folder, "executed.ipynb")
        nbformat.write(nbformat.v4.upgrade(notebook), source)
        variables = {
            **os.environ,
            LISTENING: "1",
            **({"TQDM_DISABLE": "1"} if batch else {}),
            **(environment or {}),
        }
        # Dask sets this for its workers. In a kernel it makes every large tensor a fresh system call.
        variables.pop("MALLOC_TRIM_THRESHOLD_", None)
        try:
            papermill.execute_notebook(
                source,
                output,
                parameters=run.parameters,
                kernel_manager_class=_kernel_manager(variables, Path(folder)),
                progress_bar=False,
                request_save_on_cell_execute=False,
                log_output=not batch,
                stderr_file=None if batch else sys.stderr,
            )
        except papermill.PapermillExecutionError as failure:
            error = re.sub(r"\x1b\[[\d;]*m", "", f"{failure.ename}: {failure.evalue}")
        except RuntimeError as failure:  # the kernel died, or never started
            error = f"{failure} (out of memory, or killed?)"
        if not output.exists():
            return Outcome(error=error)
        notebook = nbformat.read(output, as_version=4)

    reports = [output.data[MIME_TYPE] for output in outputs(notebook) if MIME_TYPE in output.get("data", {})]
    if not error and not (reports and "hardware" in reports[-1]):
        error = "The notebook stopped before its last cell."
    for key in ("input_path", "output_path"):
        notebook.metadata.papermill.pop(key, None)
    if error:
        return Outcome(error=error, executed=nbformat.writes(notebook))
    notebook.cells.pop()
    return Outcome(_record(run, reports, time.perf_counter() - started), executed=nbformat.writes(notebook))


def outputs(notebook: Any) -> list[Any]:
    """Return what the notebook's live cells displayed."""
    return [output for cell in _live_cells(notebook) for output in cell.get("outputs", [])]


def _live_cells(notebook: Any) -> list[Any]:
    return [cell for cell in notebook["cells"] if _NOT_LIVE.isdisjoint(cell["metadata"].get("tags", []))]


def _record(run: Run, reports: list[dict[str, Any]], seconds: float) -> Record:
    *measured, machine = reports
    return Record(
        notebook=run.notebook.name,
        parameters=run.parameters,
        corpus_fingerprint=run.corpus_fingerprint,
        metrics={name: value for report in measured for name, value in report["metrics"].items()},
        tolerances={name: value for report in measured for name, value in report["tolerances"].items()},
        seconds=round(seconds, 2),
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        **machine,
    )


def _kernel_manager(variables: dict[str, str], folder: Path) -> type:
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # With no folders to search, "python3" is this interpreter, whatever kernels the user installed.
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
            # Sockets in a private folder, if its path is short enough for one: no ports to race for.
            if os.name == "posix" and len(str(folder)) < 90:
                self.transport, self.ip = "ipc", str(folder / "kernel")

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options, env=variables)

    return Manager
