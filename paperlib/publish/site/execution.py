"""Executing a chapter for the book, unless nothing that its last outputs came from has changed."""

import json
import os
import sys
import time
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import nbformat

from paperlib.core.changes import changed
from paperlib.core.changes.inputs import path_of, state
from paperlib.core.changes.reach import Code, code_of
from paperlib.core.files import atomic_write, digest
from paperlib.publish.sources import BUILDING_VARIABLE, RESULTS_VARIABLE
from paperlib.runner.execution import execute_cells
from paperlib.runner.limits import THREAD_VARIABLES
from paperlib.runner.notebooks import as_python, live_cells
from paperlib.runner.report import Report, named_files

_SETTINGS = ("PAPERLIB_DATA", RESULTS_VARIABLE, "CUDA_VISIBLE_DEVICES")
_FIRST_LINE = "__import__('importlib').import_module('paperlib.core.garbage').collect_seldom()"


def shown_code(notebook: Any, folder: Path) -> Code:
    """Return the code behind all that a notebook shows.

    Call it from the main thread: Python 3.11's parser can fail if two threads use it at once (issue 106905).
    """
    cells = [as_python(cell.source) for cell in notebook.cells if cell.cell_type == "code"]
    return code_of(cells, folder, shown=True)


def fill_outputs(notebook: Any, code: Code, folder: Path, stored: Path, **options: Any) -> str | None:
    """Give the notebook's cells their outputs, and return the error that stopped it, if one did.

    It runs in `folder`, unless the file `stored` holds outputs that are still good for its `shown_code`.
    `options` go to nbclient.
    """
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    if not cells:
        return None
    # One thread each, so that a chapter's numbers do not depend on how many others are running.
    environment = {name: os.environ.get(name, "1") for name in THREAD_VARIABLES}
    environment |= {BUILDING_VARIABLE: "1", "TQDM_DISABLE": "1"}
    if metadata.version("torch").endswith("+cpu"):  # chosen on purpose, and enough for the book
        environment["CUDA_VISIBLE_DEVICES"] = ""
    layout = [[cell.source, cell.metadata.get("tags")] for cell in cells]
    settings = [os.environ.get(name) for name in _SETTINGS]
    key = digest(code.digest, layout, str(folder), environment, settings, options, _libraries())

    if (outputs := _still_good(stored, key, folder)) is not None:
        for cell, shown in zip(cells, outputs, strict=True):
            cell.outputs = nbformat.from_dict(shown)
        return None

    report = Report({cell.id for cell in live_cells(notebook)}, {cell.id for cell in cells})
    started, named = time.time(), named_files(code.texts, folder)
    options |= {
        "resources": {"metadata": {"path": str(folder)}},
        "extra_arguments": [f"--IPKernelApp.exec_lines={_FIRST_LINE}"],
    }
    ending = execute_cells(notebook, folder, environment, report=report, record_timing=False, **options)
    if not report.finished:
        return ending.traceback or ending.error or "It was stopped."
    inputs = report.inputs(code, named, started, folder)
    measured = {"metrics": report.metrics, "tolerances": report.tolerances, "limits": report.limits}
    content = {
        "key": key,
        "inputs": inputs,
        "code": code.files,
        "report": measured | report.finished,
        "outputs": [cell.outputs for cell in cells],
    }
    with atomic_write(stored) as file:
        file.write(json.dumps(content).encode())
    return None


def _still_good(stored: Path, key: str, folder: Path) -> list[Any] | None:
    """Return the stored outputs if the key is theirs, and every file that their run read is as it was."""
    try:
        content = json.loads(stored.read_bytes())
    except (OSError, ValueError):
        return None
    if content["key"] != key:
        return None
    today = {name: state(folder / path_of(name)) for name in content["inputs"]}
    return None if changed(content["inputs"], today) else content["outputs"]


@cache
def _libraries() -> list[str]:
    return [
        sys.version,
        *sorted({f"{library.name} {library.version}" for library in metadata.distributions()}),
    ]
