"""Building the book."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from paperlib.core.extras import require
from paperlib.experiments.records import read_records
from paperlib.publish.sources import OWN_RESULTS_VARIABLE, RESULTS_VARIABLE, shown_results, unpack


def build_book(folder: Path, results: Path | None = None) -> bool:
    """Build `folder`/_build/html and say whether that worked. Any warning or failing cell is a failure."""
    require("book", "jupyter_book", "jupytext", "seaborn", "sphinx-mathjax-offline")
    if results is not None and not results.is_dir():
        raise FileNotFoundError(f"There is no folder of records at {results}.")
    if not folder.exists() or not any(folder.iterdir()):
        unpack(folder)
        print(f"Unpacked the book's sources into {folder}")
    elif not (folder / "_toc.yml").exists():
        raise ValueError(
            f"{folder.resolve()} holds no book (no _toc.yml) and is not empty. "
            "Name a new folder to get the book's sources: paperlib book DIR"
        )
    results = (results or shown_results(folder)).resolve()
    read_records(results)  # a damaged record is named here, not in a cell's traceback

    own = results == (folder / "book" / "results").resolve()
    environment = os.environ | {RESULTS_VARIABLE: str(results), OWN_RESULTS_VARIABLE: "1" if own else ""}
    for name in ("PAPERLIB_DATA", "PAPERLIB_CACHE"):  # each chapter runs in its own folder
        if environment.get(name):
            environment[name] = str(Path(environment[name]).expanduser().resolve())
    # Sphinx rewrites every page, but executes only the chapters that its cache lacks.
    for stale in ("html", ".doctrees"):
        shutil.rmtree(folder / "_build" / stale, ignore_errors=True)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    options = ["--warningiserror", "--nitpick", "--keep-going"]
    return subprocess.run([*command, str(folder), *options], env=environment, check=False).returncode == 0
