"""What jupyterlab-myst leaves undone: citations, folds, unnumbered equations, links, our directives.

The server rewrites a page as it opens, and undoes that as it saves.
"""

import re
import textwrap
from pathlib import Path
from typing import Any

from jupytext import TextFileContentsManager
from myst_parser.mdit_to_docutils.base import default_slugify

from paperlib.publish.site.citations import CITATION, read_bibliography, spelled_out
from paperlib.publish.site.folding import fold, unfold
from paperlib.publish.sources import book_around

_SHOWN_CITATION = re.compile(r'<cite data-([pt])="([^"]+)">.*?</cite>')
_EQUATION = re.compile(r"\$\$(.+?)\$\$( *\([\w:-]+\))?", re.DOTALL)
_UNNUMBERED = re.compile(r"\$\$\\begin\{equation\*\}(.+?)\\end\{equation\*\}\$\$", re.DOTALL)
# JupyterLab names headings otherwise than the book does, so a link goes to the cell that the heading starts.
_TO_CELL = "#cell-id="
_TO_OTHER_CHAPTER = re.compile(r"(?<=\.py)#(?=[\w-]+\))")
_DIRECTIVE = re.compile(
    r"```\{(?P<name>finding|explore|verdicts|status)\} (?P<argument>.+)\n(?P<indent> *)```"
)
_SUMMARY = re.compile(r"<!-- computed, and not saved: (?P<call>.+) -->\n(?s:.*?)\n(?P<indent> *)<!-- end -->")


class Chapters(TextFileContentsManager):
    """Jupytext's contents manager, for which a .py notebook is a chapter."""

    def get(self, path: str, *arguments: Any, **options: Any) -> dict[str, Any]:
        model = super().get(path, *arguments, **options)
        if _is_chapter(model, path):
            for_reading(model["content"]["cells"], Path(self.root_dir, path.strip("/")))
        elif _is_page(model, path):
            model["content"] = with_summaries(model["content"], Path(self.root_dir, path.strip("/")))
        return model

    def save(self, model: dict[str, Any], path: str = "") -> dict[str, Any]:
        if _is_chapter(model, path):
            for_saving(model["content"]["cells"])
        elif _is_page(model, path):
            model["content"] = _SUMMARY.sub(_as_directive, model["content"]).replace(_TO_CELL, "#")
        return super().save(model, path)


def _is_chapter(model: dict[str, Any], path: str) -> bool:
    return path.endswith(".py") and model["type"] == "notebook" and bool(model.get("content"))


def _is_page(model: dict[str, Any], path: str) -> bool:
    return path.endswith(".md") and model.get("format") == "text" and bool(model.get("content"))


def with_summaries(markdown: str, path: Path) -> str:
    """Replace the book's own directives in the page at `path` by what they say, between two comments."""
    from paperlib.publish.site.summaries import Summaries

    summaries = Summaries(book_around(path.parent), plain=True)

    def computed(call: re.Match[str]) -> str:
        text = textwrap.indent(getattr(summaries, call["name"])(call["argument"]), call["indent"])
        opening = f"<!-- computed, and not saved: {{{call['name']}}} {call['argument']} -->"
        return f"{opening}\n\n{text}\n\n{call['indent']}<!-- end -->"

    return _TO_OTHER_CHAPTER.sub(_TO_CELL, _DIRECTIVE.sub(computed, markdown))


def _as_directive(summary: re.Match[str]) -> str:
    return f"```{summary['call']}\n{summary['indent']}```"


def for_reading(cells: list[Any], path: Path) -> None:
    """Rewrite the cells of the chapter at `path`, so that JupyterLab shows them as the book does."""
    bibliography = read_bibliography(path)

    def cite(citation: re.Match[str]) -> str:
        return f'<cite data-{citation[1]}="{citation[2]}">{spelled_out(citation, bibliography)}</cite>'

    def number_if_labelled(equation: re.Match[str]) -> str:
        return equation[0] if equation[2] else rf"$$\begin{{equation*}}{equation[1]}\end{{equation*}}$$"

    fold(cells)
    for cell in cells:
        if cell["cell_type"] == "markdown":
            text = _EQUATION.sub(number_if_labelled, CITATION.sub(cite, cell["source"]))
            cell["source"] = _TO_OTHER_CHAPTER.sub(_TO_CELL, text).replace("](#", f"]({_TO_CELL}")
            if (name := section_name(text)) and all(other.get("id") != name for other in cells):
                cell["id"] = name


def section_name(markdown: str) -> str | None:
    """Return what the book's links call the heading that starts a cell, if that can be the cell's id."""
    heading = re.match(r"#+ (.+)", markdown)
    name = default_slugify(heading[1]) if heading else ""
    return name if re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) else None


def for_saving(cells: list[Any]) -> None:
    """Undo `for_reading`."""
    unfold(cells)
    for cell in cells:
        if cell["cell_type"] == "markdown":
            text = _SHOWN_CITATION.sub(r"{cite:\1}`\2`", cell["source"].replace(_TO_CELL, "#"))
            cell["source"] = _UNNUMBERED.sub(r"$$\1$$", text)
