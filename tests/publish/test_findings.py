"""The front page's sentences, the README's copy of them, and the status page."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import yaml
from markdown_it import MarkdownIt

import paperlib
from paperlib.publish.results import NotRecorded, Results
from paperlib.publish.site import status
from paperlib.publish.site.summaries import Summaries
from paperlib.publish.verdicts import headline
from paperlib.runner.notebooks import read_notebook
from paperlib.runner.records import read_record, read_records, write_record


def words(markdown):
    return " ".join(re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", markdown).split())


def test_the_readme_has_the_front_pages_findings(root):
    shown = re.findall(r"\{finding\} (.+)", (root / "book/index.md").read_text(encoding="utf-8"))
    found = [[headline(name, Results(root / "book/results")) for name in names.split()] for names in shown]
    sentences = [" ".join(text for text, _ in parts) for parts in found]
    borne_out = [true for parts in found for _, true in parts]
    assert all(borne_out)
    section = (root / "README.md").read_text(encoding="utf-8").split("## Findings")[1].split("\n## ")[0]
    assert [sentence for sentence in sentences if words(sentence) not in words(section)] == []
    assert len(re.findall(r"\S*\w\S*", words(section))) <= 250


def test_the_readmes_links_lead_to_files(root):
    paths = re.findall(r"\]\((?!https?:)([^)#]+)", (root / "README.md").read_text(encoding="utf-8"))
    assert paths and [path for path in paths if not (root / path).exists()] == []


@pytest.mark.parametrize(
    ("name", "notebook", "metric"),
    [
        ("ssl/contrastive", "ssl/*", "Theorem 5 as printed"),
        ("ssl/wrong_priors", "ssl/synthetic", "lda error"),
        ("ssl/ag_news_results", "ssl/ag_news", "reconstruction at 4000"),
        ("kdstm/comparison", "kdstm/experiments", "accuracy/KDSTM, no distillation"),
        ("beyond/twelve_corpora", "beyond/your_corpus", "all/accuracy/TopicClassifier"),
    ],
)
def test_a_finding_needs_its_records_and_falls_with_them(root, tmp_path, name, notebook, metric):
    shutil.copytree(root / "book/results/benchmarks", tmp_path / "benchmarks")
    for path in root.glob(f"book/results/{notebook}/*.json"):
        run = read_record(path)
        zeros = {
            key: np.multiply(value, 0).tolist()
            for key, value in run.metrics.items()
            if key.startswith(metric)
        }
        write_record(replace(run, metrics=run.metrics | zeros), tmp_path / run.notebook / path.name)
    assert not headline(name, Results(tmp_path))[1]


def test_no_finding_stands_without_records(root, tmp_path):
    for name in " ".join(
        re.findall(r"\{finding\} (.+)", (root / "book/index.md").read_text("utf-8"))
    ).split():
        with pytest.raises(NotRecorded):
            headline(name, Results(tmp_path))


def test_without_runs_as_printed_the_finding_on_kdstm_says_whose_version_ran(root, tmp_path):
    for path, run in read_records(root / "book/results", "kdstm/experiments").items():
        if run.parameters["profile"] == "cpu":
            write_record(run, tmp_path / run.notebook / path.name)
    text, _ = headline("kdstm/comparison", Results(tmp_path))
    assert text.startswith("Our shortened KDSTM")


def test_the_status_page_names_records_that_predate_their_code(root, write_notebook, tmp_path):
    code = read_notebook(write_notebook("pass")).code
    old = replace(read_record(root / "tests/formats/record_v1.json"), parameters={"profile": "cpu"})
    today = replace(old, code=code.files, code_digest=code.digest)
    edited = replace(today, code=code.files | {"paperlib/core/files.py": "older"}, code_digest="older")
    assert status.outdated([old, today, edited], tmp_path)[1:] == [
        ("toy (cpu)", "1 of 3", "Not known: the record is of format 1 or 2"),
        ("toy (cpu)", "1 of 3", "core/files.py"),
    ]


def test_the_status_page_sets_a_long_run_beside_a_later_replay_of_its_first_epoch(root):
    record = read_record(root / "tests/formats/record_v1.json")

    def run(depth, epochs, year, error):
        metrics = {"error at epoch 1": error, "error ±": 0.01}
        parameters = {"depth": depth, "epochs": epochs, "device": "auto"}
        return replace(record, parameters=parameters, metrics=metrics, finished=year, seconds=7200)

    long = [run(depth, 200, "2026", 0.25) for depth in (3, 4, 5, 6)]
    short = [run(3, 1, "2027", 0.255), run(4, 1, "2027", 0.23), run(5, 1, "2025", 0.25)]
    assert status.replays(long + short)[1:] == [
        ("toy depth=3 epochs=200", "120", "error", "0.2500", "0.2550", "Yes"),
        ("toy depth=4 epochs=200", "120", "error", "0.2500", "0.2300", "No"),
    ]


@pytest.mark.parametrize(("now", "agrees"), [(0.5, "Yes"), (0.48, "No")])
def test_a_replay_of_the_first_draw_agrees_within_the_interval_over_the_texts(root, now, agrees):
    record = read_record(root / "tests/formats/record_v1.json")

    def run(year, *accuracies):
        metrics = {"accuracy/TAM": list(accuracies), "texts/a": 40, "texts/b": 60}  # so ± 0.098
        return replace(record, parameters={"draws": len(accuracies)}, metrics=metrics, finished=year)

    _, row = status.replays([run("2026", 0.59, 0.1), run("2027", now)])
    assert row[2:] == ("accuracy/TAM", "0.5900", f"{now:.4f}", agrees)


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
    records = [
        replace(cpu, parameters={"seed": seed, "profile": "cpu"}, seconds=60 * 2**seed) for seed in range(3)
    ]
    records += [
        replace(
            cpu, parameters={"seed": 0, "profile": "paper"}, seconds=6, hardware=cpu.hardware | {"gpu": "G"}
        )
    ]

    assert status.unfinished_sweeps(records, tmp_path)[1:] == [("paper.yml", "2 of 3", "not known")]
    (tmp_path / "book/results/benchmarks").mkdir(parents=True)
    costs = [f"toy profile=paper seed={seed},{hours}" for seed, hours in enumerate([9, 0.5, 1200])]
    (tmp_path / "book/results/benchmarks/costs.csv").write_text("\n".join(["run,core-hours", *costs]))
    assert status.unfinished_sweeps(records, tmp_path)[1:] == [("paper.yml", "2 of 3", "1,200")]
    assert status.remaining_runs(records, tmp_path)[1:] == [
        ("toy profile=paper seed=1", "0.5"),
        ("toy profile=paper seed=2", "1,200"),
    ]
    assert [row[1] for row in status.unfinished_sweeps([], tmp_path)[1:]] == ["3 of 3"] * 2
    assert status.run_times(records)[-2:] == [("toy (paper)", 1, "6", "0.1"), ("All", 4, "90", "7.1")]
    assert status.machines(records)[1:] == [("C, S, G", "2", 1), ("C, S, no GPU", "2", 3)]
    assert status.versions(records)[1:] == [("numpy", "2", 4)]
    assert [len(table([])) for table in (status.run_times, status.machines, status.versions)] == [1, 1, 1]


def test_a_name_in_a_status_table_is_not_read_as_markdown(root, tmp_path, monkeypatch):
    real, *_ = read_records(root / "book/results", "ssl/topic_models").values()
    name = "__init__.py *a* [b](c) x|y"
    write_record(replace(real, versions={name: "1"}), tmp_path / real.notebook / "run.json")
    monkeypatch.setenv("PAPERLIB_RESULTS", str(tmp_path))
    table = Summaries(root).status("versions")
    assert f"<td>{name}</td>" in MarkdownIt().enable("table").render(table)


def test_every_run_that_remains_has_a_cost(root):
    remaining = status.remaining_runs(list(read_records(root / "book/results").values()), root)
    assert [run for run, hours in remaining if hours == "not known"] == []


def test_the_citation_has_the_packages_version(root):
    assert yaml.safe_load((root / "CITATION.cff").read_bytes())["version"] == paperlib.__version__
