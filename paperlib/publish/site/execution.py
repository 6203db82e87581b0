"""Running a chapter for the book, unless nothing that it used has changed since it last ran."""

import json
import os
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError

from paperlib.core.files import atomic_write, digest
from paperlib.publish.sources import BUILDING_VARIABLE, RESULTS_VARIABLE
from paperlib.runner.inputs import PACKAGE, state
from paperlib.runner.kernels import LAST_CELL, kernel_manager, thread_limits
from paperlib.runner.reporting import MIME_TYPE
from paperlib.runner.runs import reported

_SETTINGS = ("PAPERLIB_DATA", RESULTS_VARIABLE, "CUDA_VISIBLE_DEVICES")


def fill_outputs(notebook: Any, folder: Path, stored: Path, **options: Any) -> str | None:
    """Give the notebook's cells their outputs, and return the error that stopped it, if one did.

    It runs in `folder`, unless the file `stored` holds outputs that are still good. `options` go to nbclient.
    """
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    # One thread each, so that a chapter's numbers do not depend on how many others are running.
    threads = {name: os.environ.get(name, one) for name, one in thread_limits(1).items()}
    environment = threads | {BUILDING_VARIABLE: "1", "TQDM_DISABLE": "1"}
    code = [[cell.source, cell.metadata.get("tags")] for cell in cells]
    settings = [os.environ.get(name) for name in _SETTINGS]
    key = digest(code, str(folder), str(PACKAGE), environment, settings, options, _libraries())

    if (outputs := _still_good(stored, key)) is not None:
        for cell, shown in zip(cells, outputs, strict=True):
            cell.outputs = nbformat.from_dict(shown)
        return None

    error = _execute(notebook, folder, environment, options) if cells else None
    report = reported(notebook)
    notebook.cells = [cell for cell in notebook.cells if cell.source != LAST_CELL]
    for cell in cells:
        cell.outputs = [output for output in cell.outputs if MIME_TYPE not in output.get("data", {})]
    if not error and "inputs" in report:
        content = {"key": key, "report": report, "outputs": [cell.outputs for cell in cells]}
        with atomic_write(stored) as file:
            file.write(json.dumps(content).encode())
    return error


def _still_good(stored: Path, key: str) -> list[Any] | None:
    """Return the stored outputs if the key is theirs, and every file that their run used is as it was."""
    try:
        content = json.loads(stored.read_bytes())
    except (OSError, ValueError):
        return None
    if content["key"] != key or any(
        state(Path(path)) != was for path, was in content["report"]["inputs"].items()
    ):
        return None
    return content["outputs"]


def _execute(notebook: Any, folder: Path, environment: dict[str, str], options: dict[str, Any]) -> str | None:
    notebook.cells.append(nbformat.v4.new_code_cell(LAST_CELL))
    with kernel_manager(folder, environment) as manager:
        client = NotebookClient(
            notebook,
            kernel_manager_class=manager,
            resources={"metadata": {"path": str(folder)}},
            record_timing=False,
            **options,
        )
        try:
            client.execute()
        except (CellExecutionError, CellTimeoutError, RuntimeError) as error:  # the last: the kernel died
            return str(error)
    return None


@cache
def _libraries() -> list[str]:
    return [
        sys.version,
        *sorted({f"{library.name} {library.version}" for library in metadata.distributions()}),
    ]
