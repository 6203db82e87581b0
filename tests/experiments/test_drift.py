"""The book's records against today's code."""

import pytest

from paperlib.experiments.drift import recheck
from paperlib.experiments.notebooks import read_notebook
from paperlib.experiments.records import read_records
from paperlib.experiments.sweep_files import read_sweep


def pytest_generate_tests(metafunc):
    if "chapter" in metafunc.fixturenames:
        paths = sorted((metafunc.config.rootpath / "notebooks").glob("*/*.py"))
        metafunc.parametrize("chapter", paths, ids=[path.stem for path in paths])


@pytest.mark.slow
def test_a_quick_record_of_each_chapter_reproduces(chapter, root):
    notebook = read_notebook(chapter)
    records = read_records(root / "book/results", notebook.name).values()
    (default,) = (record for record in records if notebook.resolved(record.parameters) == notebook.defaults)
    assert default.metrics
    assert recheck(default, root) == []


def test_the_records_are_exactly_the_sweeps_points(root, monkeypatch):
    monkeypatch.chdir(root)
    sweeps = [read_sweep(path) for path in (root / "notebooks/sweeps").glob("*.yml")]
    notebooks = {sweep.notebook.name: sweep.notebook for sweep in sweeps}
    wanted = [
        (sweep.notebook.name, sweep.notebook.resolved(point)) for sweep in sweeps for point in sweep.points
    ]
    records = read_records("book/results").values()
    found = [(record.notebook, notebooks[record.notebook].resolved(record.parameters)) for record in records]
    # A `paper` point needs a GPU, so it may be left unrun.
    wanted = [point for point in wanted if point in found or point[1]["profile"] != "paper"]
    assert sorted(found, key=str) == sorted(wanted, key=str)
