"""Executing a notebook's cells under papermill, in a kernel of this same Python, and watching over it."""

import json
import logging
import math
import os
import re
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import CellTimeoutError
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import NotebookExecutionManager

from paperlib.core.deadline import DEADLINE_VARIABLE, OutOfTime
from paperlib.core.reports import REPORT_VARIABLE, tell
from paperlib.runner.limits import Limits
from paperlib.runner.report import Report

# By default glibc returns each large tensor to the system, and a wide network then spends a quarter of
# its time on page faults. Dask makes that worse for its workers. Other C libraries ignore these.
REUSE_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**28), "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}
DISPLAYED = 100_000_000  # characters of figures and tables that a notebook keeps
LOGGED = 10_000  # characters of each that go to the log
GRACE = 20.0  # seconds after SIGTERM for training to end its epoch and save. SLURM allows 30.
GLANCE = 0.2  # seconds between two looks at a kernel
SLOWEST_MESSAGE = 120  # seconds to wait for a kernel's start, or for the rest of a cell's output
_LONGEST_SOCKET_FOLDER = 90  # the system allows a socket's path about 100 characters
_KERNEL = "__import__('importlib').import_module('paperlib.runner.kernel')"
_QUIET = logging.Logger(__name__, logging.CRITICAL)  # papermill's failures reach us as exceptions

Hear = Callable[[str, Any], None]  # is given each kind of news, such as "stdout", and its content


@dataclass(frozen=True)
class Execution:
    """What the kernel reported and, unless it reached the last cell, the `error` or why it was `stopped`."""

    report: Report
    error: str | None = None
    stopped: str | None = None  # "deadline", or "signal"
    traceback: str = ""


def execute_cells(
    notebook: Any,
    folder: Path,
    environment: Mapping[str, str],
    *,
    report: Report,
    limits: Limits | None = None,
    hear: Hear = lambda kind, content: None,
    **options: Any,
) -> Execution:
    """Give the cells of `notebook` their outputs, as far as they get. They can import from `folder`.

    `environment` is added to the kernel's, and `options` go to nbclient.
    """
    limits = limits or Limits()
    notebook.metadata["papermill"] = {}
    notebook.cells.append(nbformat.v4.new_code_cell(f"{_KERNEL}.finish(get_ipython())"))
    with TemporaryDirectory(prefix="paperlib-") as private:
        (path := Path(private, "report")).touch()
        variables = {**os.environ, **REUSE_MEMORY, **environment, REPORT_VARIABLE: str(path)}
        if limits.deadline < math.inf:
            variables[DEADLINE_VARIABLE] = str(limits.deadline)
        manager = NotebookExecutionManager(notebook, progress_bar=False, autosave_cell_every=0)
        client = _Client(
            manager,
            kernel_manager_class=_kernel_manager(private, folder, variables),
            raise_on_iopub_timeout=False,
            iopub_timeout=SLOWEST_MESSAGE,
            startup_timeout=SLOWEST_MESSAGE,
            on_cell_execute=lambda cell, cell_index: tell(path, cell=cell.id),
            log=_QUIET,
            **options,
        )
        watch = _Watch(client, path, report, limits, hear)
        died = None
        manager.notebook_start()
        watch.start()
        try:
            client.execute()
        except (CellTimeoutError, RuntimeError) as failure:  # the last: the kernel died, or never started
            died = (
                str(failure)
                if isinstance(failure, CellTimeoutError)
                else f"{failure} (out of memory, or killed?)"
            )
        finally:
            watch.end()
            manager.notebook_complete()
            notebook.cells.pop()
    return _ending(notebook, report, watch, died)


def _ending(notebook: Any, report: Report, watch: "_Watch", died: str | None) -> Execution:
    if report.finished and not report.damaged:
        return Execution(report)
    failed = (cell for cell in notebook.cells if cell.metadata.papermill.get("exception"))
    raised = next((out for cell in failed for out in reversed(cell.outputs) if "ename" in out), None)
    if report.terminated or watch.limits.terminated():  # an error may then come from a killed subprocess
        return Execution(report, stopped="signal")
    if watch.cut_off == "deadline" or (raised and raised.ename == OutOfTime.__name__):
        return Execution(report, stopped="deadline")
    if watch.cut_off:
        return Execution(report, f"Stuck: it was {_place(notebook, report)} when its --timeout ran out.")
    if report.damaged:
        return Execution(
            report, "A recorded value was damaged on its way. Is the temporary folder's disk full?"
        )
    if raised and raised.ename != "SystemExit":
        return Execution(report, _plain(f"{raised.ename}: {raised.evalue}"), traceback=_traceback(raised))
    return Execution(report, died or "The notebook stopped before its last cell.")


def _place(notebook: Any, report: Report) -> str:
    for cell in notebook.cells:
        if cell.id == report.cell:
            return f"in the cell that starts with `{cell.source.strip().splitlines()[0][:80]}`"
    return "starting"


def _plain(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)[:LOGGED]


def _traceback(output: Any) -> str:
    return "\n".join(map(_plain, output.traceback)) + "\n"


def _kernel_manager(private: str, folder: Path, variables: dict[str, str]) -> type:
    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # With no folders to search, "python3" is this interpreter, whatever the user installed.
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
            self.connection_file = str(Path(private, "kernel.json"))
            if os.name == "posix" and len(private) < _LONGEST_SOCKET_FOLDER:  # sockets that only we can open
                self.transport = "ipc"
                self.ip = str(Path(private, "kernel"))

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            first_line = f"--IPKernelApp.exec_lines={_KERNEL}.start({str(folder)!r}, get_ipython())"
            arguments = [*options.pop("extra_arguments", []), first_line]
            # What a subprocess prints reaches us as a cell's output too.
            await super().start_kernel(
                **options, extra_arguments=arguments, env=variables, stdout=subprocess.DEVNULL
            )

        async def shutdown_kernel(self, now: bool = False, restart: bool = False) -> None:  # type: ignore[override]
            tell(Path(variables[REPORT_VARIABLE]), closing=True)
            await super().shutdown_kernel(now, restart)

    return Manager


class _Client(PapermillNotebookClient):
    """Passes each output on as text, and keeps only so much in the notebook."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.texts: deque[tuple[str, str]] = deque()
        self._displayed: dict[int, int] = {}  # by cell

    def output(self, outs: list[Any], msg: dict[str, Any], display_id: str | None, cell_index: int) -> Any:
        content = msg["content"]
        if "data" in content:
            self.texts.append(("stdout", f"{_plain(content['data'].get('text/plain', ''))}\n"))
            before = self._displayed.get(cell_index, 0) if outs and not self.clear_before_next_output else 0
            self._displayed[cell_index] = before + len(json.dumps(content["data"], default=str))
            if sum(self._displayed.values()) > DISPLAYED:
                self._displayed[cell_index] = before
                content.update(
                    data={"text/plain": "[This output is left out: the notebook is full.]"}, metadata={}
                )
        output = super().output(outs, msg, display_id, cell_index)
        if output and output.output_type == "error" and output.ename != OutOfTime.__name__:
            self.texts.append(("stderr", _traceback(output)))
        elif output and output.output_type == "stream":
            self.texts.append((output.name, output.text))
            if len(outs) > 1 and outs[-2].get("name") == output.name and len(outs[-2].text) < LOGGED:
                outs[-2].text += outs.pop().text
        return output


class _Watch(threading.Thread):
    """Reads the report as it grows, passes on the news, and ends the kernel when a limit says so."""

    def __init__(self, client: _Client, path: Path, report: Report, limits: Limits, hear: Hear) -> None:
        super().__init__(daemon=True)
        self._client, self._file, self._report, self._hear = client, path.open("rb"), report, hear
        self._over = threading.Event()
        self._ends = {"deadline": limits.deadline, "timeout": time.time() + limits.timeout}
        self.limits = limits
        self.cut_off: str | None = None

    def run(self) -> None:
        while not self._over.wait(GLANCE):
            self._pass_news()
            with suppress(psutil.Error):
                self._enforce()

    def end(self) -> None:
        self._over.set()
        self.join()
        self._pass_news()
        self._report.damaged |= bool(self._file.read())
        self._file.close()

    def _pass_news(self) -> None:
        texts = [self._client.texts.popleft() for _ in range(len(self._client.texts))]
        for stream, parts in groupby(texts, key=lambda part: part[0]):
            self._hear(stream, "".join(text for _, text in parts))
        for line in self._file:
            if not line.endswith(b"\n"):  # it is still being written
                self._file.seek(-len(line), os.SEEK_CUR)
                break
            for news in self._report.take(line):
                self._hear(*news)

    def _enforce(self) -> None:
        if not (pid := getattr(getattr(self._client.km, "provisioner", None), "pid", None)):
            return
        if (self.limits.terminated() or self._report.terminated) and "signal" not in self._ends:
            self._ends["signal"] = time.time() + (GRACE if self._report.machines else 0)
            psutil.Process(pid).send_signal(signal.SIGTERM)
        passed = [reason for reason, end in self._ends.items() if time.time() >= end]
        if (passed or self.limits.aborted()) and not self._report.finished:
            self.cut_off = self.cut_off or next(iter(passed), "deadline")
            kernel = psutil.Process(pid)
            for process in [*kernel.children(recursive=True), kernel]:
                with suppress(psutil.Error):
                    process.kill()
