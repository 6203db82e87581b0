import ast
from contextlib import suppress
from functools import cache
from types import ModuleType

import jupytext
import matplotlib.pyplot as plt
import pytest

from paperlib.publish import display
from paperlib.publish.shared import BORROWING


@cache
def code_cells(path):
    return [cell for cell in jupytext.read(path).cells if cell.cell_type == "code"]


def is_definition(statement):
    if isinstance(statement, ast.Assign):
        names = [node.id for node in ast.walk(statement.targets[0]) if isinstance(node, ast.Name)]
        return all(name.isupper() and len(name) > 2 for name in names)
    return isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)


@pytest.fixture(scope="session")
def defined(root):
    """Return a chapter's imports, functions, classes and constants as a module, and run no experiment."""

    @cache
    def define(chapter):
        module, token = ModuleType(chapter), BORROWING.set({})
        for cell in code_cells(root / f"notebooks/{chapter}.py"):
            for statement in filter(is_definition, ast.parse(cell.source).body):
                with suppress(NameError):  # a constant that depends on an experiment
                    exec(compile(ast.Module([statement], []), chapter, "exec"), vars(module))
        BORROWING.reset(token)
        return module

    return define


@pytest.fixture
def recorded_tables(root, monkeypatch):
    """Run a chapter's parameters, its setup and its `recorded` cells. Returns the tables by caption."""
    tables = {}
    monkeypatch.setattr(display, "_show", lambda html, plain: None)
    monkeypatch.setattr(display, "figure", lambda caption, alt: plt.close())
    monkeypatch.setattr(display, "table", lambda frame, caption, *_: tables.update({caption: frame}))

    def run(chapter, **names):
        for cell in code_cells(root / f"notebooks/{chapter}.py"):
            if {"parameters", "recorded"} & set(cell.metadata.get("tags", [])) or "Chapter(" in cell.source:
                exec(cell.source, names)
        return lambda opening: next(frame for caption, frame in tables.items() if caption.startswith(opening))

    with plt.rc_context():
        yield run
