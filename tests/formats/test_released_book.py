"""A book that an earlier release unpacked is left alone, and its records still open."""

import io
import subprocess
import tarfile
from pathlib import Path

import pytest

from paperlib.cli import main
from paperlib.publish.results import Results
from paperlib.publish.site.rows import read_rows
from paperlib.publish.verdicts import Verdict

RELEASES = ["330302d4125417c83ae87d71668e8a0844880d3a", "52e06b3a56b91c9afd613cf73bf98438ec286477"]


@pytest.fixture(params=RELEASES, ids=["0.1", "0.2"])
def released(request, root, tmp_path):
    command = ["git", "archive", request.param, "_config.yml", "_toc.yml", "book", "notebooks"]
    if (done := subprocess.run(command, cwd=root, capture_output=True)).returncode:
        pytest.skip("This copy of the repository lacks the release's commit.")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return tmp_path / "old"


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_building_it_changes_nothing_and_gives_the_upgrade_step(released, capsys):
    before = contents(released)
    assert main(["book", str(released)]) == 2
    assert "`paperlib book NEW`" in capsys.readouterr().err
    assert contents(released) == before and not (released / "_build").exists()


def test_its_recorded_checks_still_decide_the_theorems_of_chapters_that_were_split(released, root):
    rows = {row.item: row for row in read_rows(root)["one_objective"]["theory"]}
    for item in ("Definition 3", "Corollary 6"):
        assert rows[item].finding(Results(released / "book/results")).verdict == Verdict.CORRECTED
