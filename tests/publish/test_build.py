"""What a build executes again, what makes it fail, and what only gets a warning."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from paperlib.cli import main
from paperlib.experiments import load_records
from paperlib.publish.site.book import gather_results
from paperlib.runner.records import read_record, write_record


class TinyBook:
    """A book with the real configuration, beside a copy of the package that a test may edit."""

    def __init__(self, root, place):
        self.place, self.folder = place, place / "tiny"
        shutil.copytree(root / "paperlib", place / "code/paperlib")
        (self.folder / "index.md").write_text("# Index")
        (place / "ran").mkdir()
        self.pages = {}

    def write(self, name, cell, prose=""):
        mark = f"open('../ran/{name}', 'w').close()"
        (self.folder / f"{name}.py").write_text(
            f"# %% [markdown]\n# # Page\n# {prose}\n\n# %%\n{mark}\n{cell}\n"
        )
        self.pages[name] = f"- file: {name}\n"
        (self.folder / "_toc.yml").write_text(
            f"format: jb-book\nroot: index\nchapters:\n{''.join(self.pages.values())}"
        )

    def build(self, *options):
        """Return the finished command, with the names of the pages that it executed in `ran`."""
        command = [sys.executable, "-m", "paperlib", "book", *map(str, options)]
        environment = os.environ | {"PYTHONPATH": str(self.place / "code"), "PAPERLIB_DATA": str(self.place)}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        done.ran = {path.unlink() or path.name for path in (self.place / "ran").iterdir()}
        return done

    def html(self, name):
        return (self.folder / f"_build/html/{name}.html").read_text()


@pytest.fixture
def book(root, configure_book, tmp_path):
    configure_book(tmp_path / "tiny")
    return TinyBook(root, tmp_path)


@pytest.fixture
def run(root):
    return read_record(root / "tests/formats/record_v1.json")


@pytest.mark.slow
def test_a_page_runs_again_exactly_when_something_that_it_used_has_changed(book, run, tmp_path):
    def write_corpus(text):
        (tmp_path / "mine.csv.gz").write_bytes(gzip.compress(f"text,label\n{text},a".encode()))

    def append(name, line):
        with (tmp_path / name).open("a") as file:
            file.write(line)

    write_corpus("old")
    append("tiny/helper.py", "X = 0\n")
    book.write("module", "from paperlib.core import messages\nprint('seen', getattr(messages, 'EDIT', 0))")
    book.write(
        "records",
        "from paperlib.experiments import load_records\nfrom paperlib.publish.sources import shown_results\n"
        "print('seen', load_records(shown_results(), 'toy')['run'].nunique())",
    )
    book.write("corpus", "from paperlib.text import load_corpus\nprint('seen', *load_corpus('mine').texts)")
    files = "import os, helper\nprint('seen', helper.X, os.path.exists('notes.txt'))"
    book.write("files", files)
    assert book.build().ran == set(book.pages)

    book.write("files", files, prose="New words")
    append("code/paperlib/classify/em.py", "EDIT = 1\n")
    append("tiny/unused.py", "")
    write_record(replace(run, notebook="other"), book.folder / "book/results/other/a.json")
    assert book.build().ran == set()
    assert "New words" in book.html("files") and "seen 0 False" in book.html("files")

    write_corpus("new")
    write_record(run, book.folder / "book/results/toy/a.json")
    append("tiny/notes.txt", "")
    assert book.build().ran == {"corpus", "records", "files"}
    assert "seen new" in book.html("corpus") and "seen 1" in book.html("records")
    assert "seen 0 True" in book.html("files")

    append("code/paperlib/core/messages.py", "EDIT = 7\n")
    append("tiny/helper.py", "X = 8\n")
    (tmp_path / "none").mkdir()
    front_page_written = (book.folder / "_build/html/index.html").stat().st_mtime_ns
    done = book.build(
        "--only", "module.py", "--only", "files", "--only", "records", "--results", tmp_path / "none"
    )
    assert (done.returncode, done.ran) == (0, {"module", "files", "records"})
    assert (
        "seen 7" in book.html("module")
        and "seen 8" in book.html("files")
        and "seen 0" in book.html("records")
    )
    assert (book.folder / "_build/html/index.html").stat().st_mtime_ns == front_page_written
    assert "seen new" in book.html("corpus")  # which is out of date too, but was not asked for


@pytest.mark.slow
def test_search_is_blank_until_the_whole_book_is_built(book):
    book.write("one", "pass", "aardvark")
    book.write("two", "pass")
    scripts = [book.folder / "_build/html" / name for name in ("searchindex.js", "_static/language_data.js")]
    assert book.build("--only", "one").returncode == 0
    assert [path.read_text() for path in scripts] == ["", ""]
    assert book.build().returncode == 0
    assert "aardvark" in scripts[0].read_text() and '"the"' in scripts[1].read_text()
    book.write("two", "pass", "zebra")
    assert book.build("--only", "two").returncode == 0
    assert "aardvark" in scripts[0].read_text() and "zebra" in scripts[0].read_text()


@pytest.mark.slow
def test_one_page_builds_with_a_reference_that_is_new(book):
    (book.folder / "index.md").write_text("# Index\n\n```{bibliography}\n```\n")
    book.write("page", "")
    assert book.build("--only", "page").returncode == 0
    entry = "@misc{new, author = {Bayes, Thomas}, title = {An Essay}, year = {1763}}"
    (book.folder / "book/references.bib").write_text(entry)
    book.write("page", "", "{cite:p}`new`")
    done = book.build("--only", "page")
    assert done.returncode == 0, done.stderr
    assert "Bayes, 1763" in book.html("page")


@pytest.mark.slow
def test_failures_fail_the_build_every_time(book):
    book.write("raises", "1 / 0")
    book.write("warns", "import warnings; warnings.warn('look')")
    book.write("links", "pass", "[a broken link](nowhere.md)")
    for _ in range(2):
        done = book.build()
        assert done.returncode == 1
        for name in book.pages:
            assert re.search(rf"{name}\.py\S* (WARNING|ERROR)", done.stderr), done.stderr


@pytest.mark.slow
def test_what_an_edit_makes_untrue_is_a_warning_on_the_page_unless_the_build_is_strict(book):
    book.write(
        "edited",
        "import warnings\nfrom paperlib.publish.chapter import Chapter, holds\n"
        "Chapter('quick', 'cpu').claim('B beats A.', False)\n"
        "holds('Lemma 1', 0.5)\nwarnings.warn('Few draws.')",
    )
    done = book.build()
    assert done.returncode == 0
    assert book.html("edited").count('class="paperlib caution"') == 3
    strict = book.build("--strict")
    assert (strict.returncode, strict.ran) == (1, set())
    for text in ("B beats A.", "Lemma 1: the largest error is 0.5", "Few draws."):
        assert text in done.stdout and text in strict.stderr


def test_a_later_folder_wins_for_the_same_run(run, tmp_path):
    for seed in (3, 4):
        write_record(
            replace(run, parameters=run.parameters | {"seed": seed}), tmp_path / f"first/toy/{seed}.json"
        )
    older = replace(run, metrics={"score": 9}, finished="2000")
    write_record(older, tmp_path / "second/mine.json")
    for name in ("first", "second"):
        (tmp_path / name / "table.csv").write_text(name)

    def scores(*names):
        gather_results([tmp_path / name for name in names], tmp_path / "shown")
        assert (tmp_path / "shown/table.csv").read_text() == names[-1]
        return (
            load_records(tmp_path / "shown", "toy")
            .query("metric == 'score'")
            .groupby("seed")["value"]
            .sum()
            .to_dict()
        )

    assert scores("first", "second") == {3: 9, 4: 1.5}
    assert scores("second", "first") == {3: 1.5, 4: 1.5}
    assert scores("second") == {3: 9}


@pytest.mark.parametrize(
    ("page", "message"), [("metod", "lists no page 'metod'"), ("posteriors", "could be")]
)
def test_an_unclear_page_is_refused(root, capsys, page, message):
    assert main(["book", str(root), "--only", page]) == 2
    assert message in capsys.readouterr().err
