"""A chapter as an .ipynb that reads well in JupyterLab, away from the book."""

import inspect
import pkgutil
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path

import nbformat
from pybtex.database import Entry

from paperlib.publish.site.citations import CITATION, read_bibliography, spelled_out
from paperlib.publish.site.folding import fold
from paperlib.runner.notebooks import read_notebook

_OPENING = (
    "*A chapter of the paperlib book. It needs `paperlib` installed with its `book` extra. "
    "Choose Run → Run All Cells. A folded cell opens with a click.*"
)
_LABELLED_EQUATION = re.compile(r"\$\$ *\(([\w:-]+)\)$", re.MULTILINE)
_BOX = re.compile(
    r"^(?P<fence>:{3,})\{(?P<kind>\w+)\}(?P<title>.*)\n(?::\w+:.*\n)*(?P<body>(?s:.*?))\n(?P=fence)$",
    re.MULTILINE,
)


def as_download(path: Path) -> str:
    """Return the chapter at `path` as notebook JSON, with plain Markdown and no outputs."""
    notebook = nbformat.reads(read_notebook(path).content, 4)
    prose = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    equations = [label for cell in prose for label in _LABELLED_EQUATION.findall(cell.source)]
    bibliography = read_bibliography(path)
    for cell in prose:
        cell.source = plain_markdown(cell.source, equations, bibliography)
    for cell in notebook.cells:
        fold(cell)
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell(_OPENING))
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
    text = _BOX.sub(quotation, text)
    return re.sub(r"```\{source\} (\S+)\n```", lambda call: f"```python\n{source_code(call[1])}```", text)


def source_code(name: str) -> str:
    """Return the code of a function, named by its dotted path."""
    return textwrap.dedent(inspect.getsource(pkgutil.resolve_name(name)))
