"""Folding, in JupyterLab, the cells that the book folds."""

from typing import Any

HIDDEN = {"hide-input", "remove-input", "hide-cell", "remove-cell"}  # the tags of cells whose code is folded
# A folded cell shows its first line. `Chapter` defines this magic, which folds the cell's output too.
_SOLUTION = "%%solution\n"
_VIEW_STATE = ("jupyter", "jp-MarkdownHeadingCollapsed")  # where JupyterLab notes what a reader has folded


def fold(cells: list[Any]) -> None:
    has_magic = False
    for cell in cells:
        tags = set(cell["metadata"].get("tags", []))
        if tags & {"solution", *HIDDEN}:
            cell["metadata"]["jupyter"] = {"source_hidden": True}
        if "solution" in tags and has_magic:
            cell["source"] = _SOLUTION + cell["source"]
        has_magic |= cell["cell_type"] == "code" and "Chapter(" in cell["source"]


def unfold(cells: list[Any]) -> None:
    for cell in cells:
        for key in _VIEW_STATE:
            cell["metadata"].pop(key, None)
        cell["source"] = cell["source"].removeprefix(_SOLUTION)
