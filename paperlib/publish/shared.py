"""What other pages borrow from a chapter: its verdicts, its headline, or a figure.

A chapter defines those in cells tagged `shared`. Such a cell may use the chapter's imports and its earlier
shared cells, and nothing else, so it runs here in a moment and without the chapter's experiments.
"""

import ast
import json
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from paperlib.publish.sources import book_around
from paperlib.runner.notebooks import has_tag, read_notebook

# While shared cells run here, a verdict is put into this and is not shown.
BORROWING: ContextVar[dict[str, Any] | None] = ContextVar("borrowing", default=None)


class Shared(NamedTuple):
    names: dict[str, Any]
    claims: dict[str, Any]  # by the item's name on the verdict page


def shared_cells(chapter: str, book: Path | None = None) -> Shared:
    """Run the shared cells of a `chapter` such as "ssl/ablations", by default in the book around us."""
    path = (book or book_around()) / "notebooks" / f"{chapter}.py"
    return _run(read_notebook(path, with_parameters=False).content, str(path))


@lru_cache(maxsize=64)
def _run(content: str, filename: str) -> Shared:
    cells = [cell for cell in json.loads(content)["cells"] if cell["cell_type"] == "code"]
    code = ast.parse("\n".join("".join(cell["source"]) for cell in cells if has_tag(cell, "shared")))
    used = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
    code.body[:0] = [node for cell in cells for node in _imports("".join(cell["source"]), used)]
    shared = Shared({}, {})
    token = BORROWING.set(shared.claims)
    try:
        exec(compile(code, f"<the shared cells of {filename}>", "exec"), shared.names)
    finally:
        BORROWING.reset(token)
    return shared


def _imports(source: str, used: set[str]) -> list[ast.stmt]:
    """Return a cell's imports of the `used` names. The others, such as torch, may take seconds."""
    try:
        statements = ast.parse(source).body
    except SyntaxError:  # a cell with IPython's magics
        return []
    imports = [node for node in statements if isinstance(node, ast.Import | ast.ImportFrom)]
    for node in imports:
        node.names = [name for name in node.names if (name.asname or name.name.partition(".")[0]) in used]
    return [node for node in imports if node.names]
