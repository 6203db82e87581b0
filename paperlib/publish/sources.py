"""Where the book's sources and records are: in a checkout, in an unpacked copy or inside the wheel."""

import os
import shutil
import tempfile
from pathlib import Path

import paperlib

RESULTS_VARIABLE = "PAPERLIB_RESULTS"
BUILDING_VARIABLE = "PAPERLIB_BUILDING"  # set in the kernels that build the book
_PARTS = ("_config.yml", "_toc.yml", "book", "notebooks")


def installed_sources() -> Path:
    """Return the sources that came with this paperlib."""
    package = Path(paperlib.__file__).parent
    return package / "_sources" if (package / "_sources").is_dir() else package.parent


def unpack(folder: Path) -> None:
    """Copy the sources into `folder`, which must be new or empty. A failed copy leaves it so."""
    folder.mkdir(parents=True, exist_ok=True)
    skipped = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints", "executed")
    with tempfile.TemporaryDirectory(dir=folder, prefix=".unpacking-") as draft:
        for part in _PARTS:
            if (source := installed_sources() / part).is_dir():
                shutil.copytree(source, Path(draft, part), ignore=skipped, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(source, Path(draft, part))
        for part in _PARTS:
            Path(draft, part).rename(folder / part)


def book_around(start: Path | None = None) -> Path:
    """Return the folder of the book that holds `start`, or else the sources that came with paperlib."""
    start = (start or Path()).resolve()
    books = (folder for folder in (start, *start.parents) if (folder / "_toc.yml").exists())
    return next(books, installed_sources())


def shown_results(start: Path | None = None) -> Path:
    """Return the records that chapters show: PAPERLIB_RESULTS, or those of the book around `start`."""
    if chosen := os.environ.get(RESULTS_VARIABLE):
        return Path(chosen)
    start = (start or Path()).resolve()
    books = (folder for folder in (start, *start.parents) if (folder / "book" / "results").is_dir())
    return next(books, installed_sources()) / "book" / "results"
