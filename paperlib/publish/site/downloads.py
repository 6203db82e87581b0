"""A chapter as an .ipynb that reads well in JupyterLab, away from the book."""

import os
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path

import nbformat
from pybtex.database import Entry

from paperlib.publish.site.citations import CITATION, read_bibliography, spelled_out
from paperlib.publish.site.folding import fold
from paperlib.runner.notebooks import read_notebook

REPOSITORY_VARIABLE, COMMIT_VARIABLE = "PAPERLIB_REPOSITORY", "PAPERLIB_COMMIT"
_OPENING = (
    "*A chapter of the paperlib book. It needs `paperlib` installed with its `book` extra. "
    "Choose Run → Run All Cells. A folded cell opens with a click.*"
)
_LABELLED_EQUATION = re.compile(r"\$\$ *\(([\w:-]+)\)$", re.MULTILINE)
_BOX = re.compile(
    r"^(?P<fence>:{3,})\{(?P<kind>\w+)\}(?P<title>.*)\n(?::\w+:.*\n)*(?P<body>(?s:.*?))\n(?P=fence)$",
    re.MULTILINE,
)


def colab_setup() -> str | None:
    """Return a cell that installs the commit that is being built, if the build was told its repository."""
    if not (repository := os.environ.get(REPOSITORY_VARIABLE)):
        return None
    commit = f"@{commit}" if (commit := os.environ.get(COMMIT_VARIABLE)) else ""
    return f'%pip install --quiet "paperlib[book] @ git+{repository}{commit}"'


def colab_address(page: str) -> str | None:
    """Return where Colab opens a page's notebook, which it can do only from a branch on GitHub."""
    repository = re.fullmatch(r"https://github\.com/(.+?)(\.git)?/?", os.environ.get(REPOSITORY_VARIABLE, ""))
    return repository and f"https://colab.research.google.com/github/{repository[1]}/blob/colab/{page}.ipynb"


def as_download(path: Path, setup: str | None = None) -> str:
    """Return a chapter as notebook JSON, with plain Markdown and no outputs, after any `setup`."""
    notebook = nbformat.reads(read_notebook(path).content, 4)
    prose = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    equations = [label for cell in prose for label in _LABELLED_EQUATION.findall(cell.source)]
    bibliography = read_bibliography(path)
    for cell in prose:
        cell.source = plain_markdown(cell.source, equations, bibliography)
    fold(notebook.cells)
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell(_OPENING))
    if setup:
        notebook.cells.insert(0, nbformat.v4.new_code_cell(setup))
    return nbformat.writes(notebook)


def plain_markdown(text: str, equations: list[str], bibliography: Mapping[str, Entry]) -> str:
    """Rewrite the MyST that chapters use. `equations` lists the chapter's labels in order."""

    def number(label: str) -> str:
        return str(equations.index(label) + 1) if label in equations else label

    def quotation(box: re.Match[str]) -> str:
        title = box["title"].strip() or box["kind"].title()
        body = _BOX.sub(quotation, box["body"].strip("\n"))
        return textwrap.indent(f"**{title}**\n\n{body}", "> ", lambda _: True)

    text = _LABELLED_EQUATION.sub(lambda end: f"\\tag{{{number(end[1])}}}\n$$", text)
    text = re.sub(r"\{eq\}`(.+?)`", lambda role: f"({number(role[1])})", text)
    text = CITATION.sub(lambda citation: spelled_out(citation, bibliography), text)
    text = re.sub(r"(?<!!)\[([^][]+)\]\((?!https?:)[\w./#-]*(?:\.py|\.md|#)[\w#-]*\)", r"\1", text)
    return _BOX.sub(quotation, text)
