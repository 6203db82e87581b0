"""paperlib book: build the book as HTML."""

from pathlib import Path

from paperlib.core.imports import require


def main(folder: Path, results: list[Path], only: list[str], strict: bool) -> int:
    require("book", "jupyter_book", "jupytext", "seaborn", "sphinx-mathjax-offline")
    from paperlib.publish.site.book import build_book

    return 0 if build_book(folder, results, only, strict) else 1
