"""What a build executes again, and what makes it fail."""

import os
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def tiny_book(root, tmp_path):
    """A one-page book with the real configuration, beside a copy of the package that a test may edit."""
    shutil.copytree(root / "paperlib", tmp_path / "code/paperlib")
    folder = tmp_path / "tiny"
    shutil.copytree(root / "book/_static", folder / "book/_static")
    shutil.copy(root / "_config.yml", folder)
    (folder / "book/results").mkdir()
    (folder / "_toc.yml").write_text("format: jb-book\nroot: page\n")

    def build(cell, *options, prose=""):
        header = (
            "# ---\n# jupyter:\n#   kernelspec: {display_name: P, language: python, name: python3}\n# ---\n"
        )
        (folder / "page.py").write_text(f"{header}\n# %% [markdown]\n# # Page\n# {prose}\n\n# %%\n{cell}\n")
        command = [sys.executable, "-m", "paperlib", "book", *map(str, options)]
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "code")}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        return None if done.returncode else (folder / "_build/html/page.html").read_text()

    return build


def test_output_is_cached_but_never_stale(tiny_book, root, tmp_path):
    cell = """import paperlib
from paperlib.experiments import load_records
from paperlib.publish.sources import shown_results
with open("../executions", "a") as file:
    file.write("x")
print("seen", getattr(paperlib, "EDIT", 0), load_records(shown_results())["run"].nunique())"""
    assert "seen 0 0" in tiny_book(cell)
    assert "New words" in tiny_book(cell, prose="New words")
    assert (tmp_path / "executions").read_text() == "x"

    with (tmp_path / "code/paperlib/__init__.py").open("a") as file:
        file.write("EDIT = 7\n")
    assert "seen 7 0" in tiny_book(cell)
    shutil.copy(next((root / "book/results").rglob("*.json")), tmp_path / "tiny/book/results")
    assert "seen 7 1" in tiny_book(cell)
    assert "seen 7 0" in tiny_book(cell, "--results", tmp_path / "code")


@pytest.mark.parametrize(
    ("cell", "prose"),
    [("1 / 0", ""), ("import warnings; warnings.warn('look')", ""), ("pass", "[a broken link](nowhere.md)")],
)
def test_failures_and_warnings_fail_the_build_every_time(tiny_book, cell, prose):
    assert [tiny_book(cell, prose=prose) for _ in range(2)] == [None, None]
