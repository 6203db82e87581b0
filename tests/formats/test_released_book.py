"""A book that release 0.1 unpacked must still build, with its user's edits."""

import io
import subprocess
import tarfile
from pathlib import Path

import pytest

from paperlib.publish.site.upgrade import KEPT, upgrade

RELEASE = "330302d4125417c83ae87d71668e8a0844880d3a"
OUTDATED = ["index.md", "overview.py", "verdicts.md"]
OUTDATED += [f"verdicts/{name}.yml" for name in ("front_page", "kdstm", "one_objective")]


@pytest.fixture
def released(root, tmp_path):
    command = ["git", "archive", RELEASE, "_config.yml", "_toc.yml", "book", "notebooks"]
    if (done := subprocess.run(command, cwd=root, capture_output=True)).returncode:
        pytest.skip("This copy of the repository lacks the release's commit.")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return tmp_path / "old"


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def test_unedited_files_are_replaced_once_and_kept(released, root):
    before = contents(released)
    assert not any("needs a hand" in notice for notice in upgrade(released))
    after = contents(released)
    assert {name for name in before if after.get(name) != before[name]} == {
        f"book/{name}" for name in OUTDATED
    }
    assert all(after[f"book/{name}{KEPT}"] == before[f"book/{name}"] for name in OUTDATED)
    assert all(after[f"book/{name}"] == (root / "book" / name).read_bytes() for name in OUTDATED[:3])
    assert (list(upgrade(released)), contents(released)) == ([], after)


def test_edited_files_are_named_and_left_alone(released):
    for name in OUTDATED:
        with (released / "book" / name).open("a") as file:
            file.write("# mine\n")
    before = contents(released)
    named = [notice.split()[0] for notice in upgrade(released) if "needs a hand" in notice]
    assert sorted(named) == [f"book/{name}" for name in OUTDATED]
    assert before.items() <= contents(released).items()


@pytest.mark.slow
def test_an_edited_book_builds(released, paperlib_command):
    edit(released / "_config.yml", "title: paperlib", "title: My own title")
    edit(released / "book/index.md", "adds almost nothing", "adds little")
    edit(released / "book/verdicts/kdstm.yml", "The notation.", "Mine.")
    edit(released / "notebooks/ssl/topic_models.py", "larger < 0.65", "larger < 0")
    pages = ["book/index", "book/verdicts", "book/status", "notebooks/ssl/topic_models"]
    done = paperlib_command("book", released, *(word for page in pages for word in ("--only", page)))
    assert done.returncode == 0, done.stderr
    assert "book/verdicts/kdstm.yml has your edits" in done.stdout
    index, verdicts, _, chapter = (
        (released / f"_build/html/{page}.html").read_text("utf-8") for page in pages
    )
    assert "My own title" in index and "in 20 of 20 cells" in index
    assert index.count("needs a hand") == 1 and "adds little" in index
    assert verdicts.count(">Evidence</a>") == 73 and "lack the runs" not in verdicts
    assert chapter.count('class="paperlib caution"') == 1
