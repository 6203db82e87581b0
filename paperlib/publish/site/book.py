"""Building the book."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from unittest.mock import patch

from jupyter_book.sphinx import build_sphinx
from sphinx_external_toc.parsing import MalformedError, parse_toc_yaml
from yaml import YAMLError

from paperlib.core.messages import unknown
from paperlib.publish.sources import BUILDING_VARIABLE, RESULTS_VARIABLE, shown_results, unpack
from paperlib.runner.records import read_records

SUFFIXES = (".py", ".md", ".ipynb", ".rst")  # of pages
_GONE = re.compile(r"paperlib\.publish\.(pages|findings|sphinx)\b")  # modules that earlier books import


def build_book(
    folder: Path, results: Sequence[Path] = (), only: Sequence[str] = (), strict: bool = False
) -> bool:
    """Build `folder`/_build/html, or `only` some of its pages, and say whether that worked.

    A failing cell or a broken reference is a failure. A warning on a page is one only if `strict`.
    """
    for records in results:
        if not records.is_dir():
            raise FileNotFoundError(f"There is no folder of records at {records}.")
    folder = folder.resolve()
    if not folder.exists() or not any(folder.iterdir()):
        unpack(folder)
        print(f"Unpacked the book's sources into {folder}")
    elif not (folder / "_toc.yml").exists():
        raise ValueError(
            f"{folder} holds no book (no _toc.yml) and is not empty. "
            "Name a new folder to get the book's sources: paperlib book DIR"
        )
    pages = _pages(folder)
    chosen = [_find_page(name, pages, folder) for name in only]
    _refuse_earlier_layout(folder, pages.values())
    build = folder / "_build"
    gather_results(results or [shown_results(folder)], build / "results")
    if not only:
        shutil.rmtree(build / "html", ignore_errors=True)

    variables = {RESULTS_VARIABLE: str(build / "results"), BUILDING_VARIABLE: "1", "TQDM_DISABLE": "1"}
    for name in ("PAPERLIB_DATA", "PAPERLIB_CACHE"):  # each chapter runs in its own folder
        if os.environ.get(name):
            variables[name] = str(Path(os.environ[name]).expanduser().resolve())
    settings = {
        "external_toc_path": str(folder / "_toc.yml"),
        "latex_individualpages": False,
        "nitpicky": True,
    }
    with patch.dict(os.environ, variables):
        status = build_sphinx(
            folder,
            build / "html",
            noconfig=True,
            path_config=folder / "_config.yml",
            confoverrides=settings | {"paperlib_only": chosen, "paperlib_strict": strict},
            filenames=[str(pages[name]) for name in chosen],
            freshenv=not only,  # a whole build keeps only the chapters' outputs
            warningiserror=True,
            keep_going=True,
        )
    if isinstance(status, KeyboardInterrupt):
        raise status
    if status == 0:
        print(*(f"Open {build / 'html' / name}.html" for name in chosen or ["index"]), sep="\n")
    return status == 0


def gather_results(folders: Sequence[Path], target: Path) -> None:
    """Copy the records and tables of `folders` into `target`. A later folder wins for the same run."""
    if any(folder.resolve().is_relative_to(target) for folder in folders):
        raise ValueError(f"Each build replaces {target}. Keep records elsewhere.")
    found = [read_records(folder) for folder in folders]  # a damaged one is named here, not in a traceback
    sources = {}
    for folder, records in zip(folders, found, strict=True):
        for path, record in sorted(records.items(), key=lambda item: item[1].finished):
            sources[target / record.notebook / f"{record.key}.json"] = path
        sources |= {target / path.relative_to(folder): path for path in folder.rglob("*.csv")}
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    for copy, source in sources.items():
        if not copy.resolve().is_relative_to(target.resolve()):
            raise ValueError(f"{source} is damaged: its notebook's name leads out of the folder.")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)


def _refuse_earlier_layout(folder: Path, pages: Iterable[Path]) -> None:
    for path in [folder / "_config.yml", *pages]:
        if path.is_file() and _GONE.search(path.read_text("utf-8", "replace")):
            raise ValueError(
                f"{path} is from an earlier release of paperlib, whose book this one cannot build. Nothing "
                "was changed. To upgrade, unpack today's book with `paperlib book NEW`, and copy your own "
                "chapters, sweeps and edits there. Your records still open: add `--results DIR` to show them."
            )


def _pages(folder: Path) -> dict[str, Path]:
    """Return the files in the table of contents, under Sphinx's names for them."""
    try:
        names = list(parse_toc_yaml(folder / "_toc.yml"))
    except (MalformedError, YAMLError) as error:
        raise ValueError(f"{folder / '_toc.yml'} is not a table of contents: {error}") from error
    paths = [folder / f"{name}{suffix}" for name in names for suffix in ("", *SUFFIXES)]
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths if path.is_file()}


def _find_page(typed: str, pages: dict[str, Path], folder: Path) -> str:
    """Return the page that is at the path `typed`, or whose name ends in it."""
    path = Path(typed)
    ending = (path.with_suffix("") if path.suffix in (*SUFFIXES, ".html") else path).as_posix()
    exact = [name for name, file in pages.items() if name == ending or file == path.resolve()]
    found = exact or [name for name in pages if name.endswith(f"/{ending}")]
    if len(found) > 1:
        raise ValueError(f"--only {typed} could be {' or '.join(found)}.")
    if not found:
        raise ValueError(f"{folder / '_toc.yml'} lists no page {unknown(typed, pages)}")
    return found[0]
