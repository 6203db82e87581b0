"""What keeps the chapters pleasant to read and to edit."""

import ast
import re
from collections import Counter
from pathlib import Path

import jupytext
import pytest

from paperlib.publish.site.folding import HIDDEN
from paperlib.publish.site.lab import for_reading, for_saving, section_name

CHAPTERS = sorted(Path(__file__).parents[2].glob("notebooks/*/*.py"))
LONGEST_CHAPTER, LONGEST_CELL = 1000, 35
SCOPES = (
    ast.FunctionDef,
    ast.ClassDef,
    ast.Lambda,
    ast.ListComp,
    ast.SetComp,
    ast.DictComp,
    ast.GeneratorExp,
)


def events(node):
    """Yield ("read", "read later" or "write", name) for the global names under `node`, in order."""
    if isinstance(node, SCOPES):
        inner = [event for child in ast.iter_child_nodes(node) for event in events(child)]
        own = {name for kind, name in inner if kind == "write"}
        read = "read later" if isinstance(node, ast.FunctionDef) else "read"
        yield from ((read, name) for _, name in inner if name not in own)
        if hasattr(node, "name"):
            yield "write", node.name
    elif isinstance(node, ast.Name):
        yield "read" if isinstance(node.ctx, ast.Load) else "write", node.id
    elif isinstance(node, ast.arg | ast.alias):
        yield "write", getattr(node, "arg", None) or node.asname or node.name
    else:
        first = {ast.For: "iter", ast.IfExp: "test"}.get(type(node), "value")
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            yield "read", node.target.id
        for child in sorted(
            ast.iter_child_nodes(node), key=lambda part: part is not getattr(node, first, None)
        ):
            yield from events(child)


def reused_names(sources):
    """Return the names that pass from cell to cell, and that more than one cell assigns."""
    shared, writers = set(), Counter()
    for source in sources:
        written = set()
        for kind, name in events(ast.parse(source)):
            if kind == "write":
                written.add(name)
            elif kind == "read later" or name not in written:
                shared.add(name)
        writers.update(written)
    return {name for name in shared if writers[name] > 1}


def test_a_reused_name_is_found():
    cells = [
        "a = b = c = d = 1",
        "def f(c): return a + c\nd += 1",
        "b = 2\n[b + c for c in 'x']",
        "a = b = c = 3",
    ]
    assert reused_names(cells) == {"a", "d"}


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_name_that_cells_share_is_assigned_in_one(path):
    cells = jupytext.read(path).cells
    assert reused_names(cell.source for cell in cells if cell.cell_type == "code") == set()


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_saving_changes_nothing(path):
    notebook = jupytext.read(path)
    for_reading(notebook.cells, path)
    for cell in notebook.cells:  # as a reader who folds everything leaves it
        cell.metadata |= {"jupyter": {"source_hidden": True}, "jp-MarkdownHeadingCollapsed": True}
    for_saving(notebook.cells)
    # What JupyterLab adds once the kernel has started.
    notebook.metadata.kernelspec.display_name = "Python 3 (ipykernel)"
    notebook.metadata.language_info = {"name": "python", "version": "3.11.7"}
    assert jupytext.writes(notebook, "py:percent") == path.read_text("utf-8")


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_cells_are_short_and_the_chapter_ends_with_what_we_learned(path):
    cells = jupytext.read(path).cells
    assert len(path.read_text("utf-8").splitlines()) <= LONGEST_CHAPTER
    visible = [cell for cell in cells if not HIDDEN & set(cell.metadata.get("tags", []))]
    code = [cell.source.splitlines() for cell in visible if cell.cell_type == "code"]
    assert [lines[0] for lines in code if len(lines) > LONGEST_CELL] == []
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert re.findall(r"^## (.+)", prose, re.MULTILINE)[-1] == "What we learned"


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_cell_that_draws_records_nothing_and_no_experiment_reads_records(path):
    for cell in (cell for cell in jupytext.read(path).cells if cell.cell_type == "code"):
        nodes = ast.walk(ast.parse(cell.source))
        called = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
        assert not ("figure" in called and called & {"record", "record_scores"}), cell.source
        if called & {"Results", "recorded", "if_recorded"}:
            assert "recorded" in cell.metadata.get("tags", []), cell.source


def test_the_corpora_that_a_chapter_suggests_are_shipped_or_downloaded(root):
    rows = re.findall(r"^\| (`.+?) \|.+\| See GitHub", (root / "book/guide/data.md").read_text("utf-8"), re.M)
    by_hand = "|".join(re.findall(r"`(\w+)`", " ".join(rows)))
    assert "patient_feedback" in by_hand
    for cell in (cell for path in CHAPTERS for cell in jupytext.read(path).cells):
        if "**Going further.**" in cell.source or "parameters" in cell.metadata.get("tags", []):
            assert re.findall(f"{by_hand}|clinc", cell.source) == []


def test_a_linked_section_starts_a_cell_so_that_jupyterlab_finds_it(root):
    chapters = {path.resolve(): jupytext.read(path).cells for path in CHAPTERS}
    links = {
        ((page.parent / file).resolve() if file else page, section)
        for page in [*chapters, *root.glob("book/**/*.md")]
        for file, section in re.findall(r"\]\(([\w./-]+\.py)?#([\w-]+)\)", page.read_text("utf-8"))
    }
    starts = {(path, section_name(cell.source)) for path, cells in chapters.items() for cell in cells}
    assert len(links) > 50
    assert sorted(f"{path.stem}#{name}" for path, name in links - starts if path in chapters) == []
