"""The front page's sentences, the README's copy of them, and the status page."""

import re
from dataclasses import replace

import pytest
import yaml

import paperlib
from paperlib.experiments.records import read_records
from paperlib.publish import status
from paperlib.publish.findings import finding
from paperlib.publish.verdicts import read_rows


@pytest.fixture(scope="module")
def evidence(root):
    return read_rows(root / "book", root / "book/results")[1]


@pytest.fixture(scope="module")
def findings(root):
    page = (root / "book/index.md").read_text(encoding="utf-8")
    found = re.findall(r"```\{finding\} (.+)\n([^`]+)```", page)
    assert len(found) == page.count("{finding}") > 0
    return found


def words(markdown):
    return " ".join(re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", markdown).split())


def test_the_readme_has_the_front_pages_findings(findings, evidence, root, monkeypatch):
    monkeypatch.setenv("PAPERLIB_OWN_RESULTS", "1")
    section = (root / "README.md").read_text(encoding="utf-8").split("## Findings")[1].split("\n## ")[0]
    bullets = [words(text) for text in re.findall(r"^- (.+(?:\n  .+)*)", section, re.MULTILINE)]
    assert bullets == [words(finding(sentence, condition, evidence)) for condition, sentence in findings]


@pytest.mark.parametrize(
    ("condition", "warning"),
    [
        ("check('Theorem 3').passed, check('Theorem 3').error > 1", "⚠"),
        ("check('Theorem 9').passed", "Not recorded"),
    ],
)
def test_a_wrong_sentence_stops_the_book_but_only_warns_a_reader(evidence, monkeypatch, condition, warning):
    monkeypatch.setenv("PAPERLIB_OWN_RESULTS", "")
    assert warning in finding("A beats B.", condition, evidence)
    monkeypatch.setenv("PAPERLIB_OWN_RESULTS", "1")
    assert finding("{1 / 8:.1%} beats B.", "check('Theorem 3').passed", evidence) == "12.5% beats B."
    with pytest.raises(AssertionError, match="A beats B"):
        finding("A beats B.", condition, evidence)


def test_without_records_there_is_no_finding(findings, root, tmp_path, monkeypatch):
    monkeypatch.setenv("PAPERLIB_OWN_RESULTS", "")
    _, nothing = read_rows(root / "book", tmp_path)
    assert all("Not recorded" in finding(sentence, condition, nothing) for condition, sentence in findings)


def test_the_status_tables_count_the_records(root, write_notebook, tmp_path):
    write_notebook("pass", parameters='seed = 0\nprofile = "cpu"')
    (tmp_path / "notebooks/sweeps").mkdir()
    for profile in ("cpu", "paper"):
        sweep = f"notebook: notebooks/toy.py\nparameters: {{profile: {profile}}}\ngrid: {{seed: [0, 1, 2]}}"
        (tmp_path / f"notebooks/sweeps/{profile}.yml").write_text(sweep)
    real, *_ = read_records(root / "book/results", "ssl/topic_models").values()
    cpu = replace(
        real, notebook="toy", hardware={"system": "S", "cpu": "C", "threads": 2}, versions={"numpy": "2"}
    )
    records = [replace(cpu, parameters={"seed": seed}, seconds=60 * 2**seed) for seed in range(3)]
    records += [
        replace(cpu, parameters={"profile": "paper"}, seconds=6, hardware=cpu.hardware | {"gpu": "G"})
    ]

    assert status.unfinished_sweeps(records, tmp_path)[1:] == [("paper.yml", "2 of 3")]
    assert [row[1] for row in status.unfinished_sweeps([], tmp_path)[1:]] == ["3 of 3"] * 2
    assert status.run_times(records)[-2:] == [("toy (paper)", 1, "6", "0.1"), ("All", 4, "90", "7.1")]
    assert status.machines(records)[1:] == [("C, S, G", "2", 1), ("C, S, no GPU", "2", 3)]
    assert status.versions(records)[1:] == [("numpy", "2", 4)]
    assert [len(table([])) for table in (status.run_times, status.machines, status.versions)] == [1, 1, 1]


def test_the_citation_has_the_packages_version(root):
    assert yaml.safe_load((root / "CITATION.cff").read_bytes())["version"] == paperlib.__version__
