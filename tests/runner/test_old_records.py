"""Records from before an experiment was corrected."""

import json
from dataclasses import replace

import pytest

from paperlib import __version__
from paperlib.experiments import load_records
from paperlib.publish.results import Results
from paperlib.publish.site import status
from paperlib.runner.notebooks import read_notebook
from paperlib.runner.recheck import recheck
from paperlib.runner.records import correction, read_record, write_record
from paperlib.runner.runs import Run
from paperlib.runner.store import Store
from paperlib.runner.sweep_files import read_sweep
from paperlib.runner.sweeps import run_sweep

CASES = [
    ("kdstm/experiments", {"profile": "paper", "methods": ["KDSTM"]}, "k-means start"),
    ("ssl/synthetic", {"profile": "cpu", "prior": "ctm"}, "60 words"),
    ("ssl/ablations", {"profile": "paper", "prior": "ctm"}, "60 words"),
    ("ssl/synthetic", {"profile": "cpu", "prior": "pam"}, "mixture network"),
    ("beyond/fitted_priors", {"profile": "cpu"}, "mixture network"),
]


@pytest.fixture
def released(root):
    """Return a run, and a record of it as release 0.1 made one."""

    def make(name, parameters):
        notebook = read_notebook(root / "notebooks" / f"{name}.py")
        run = Run(notebook, notebook.resolved(parameters), None)
        old = read_record(root / "tests/formats/record_v1.json")
        measured = {"metrics": {"score": 1}, "tolerances": {"score": 0}}
        return run, replace(
            old, notebook=name, parameters=run.parameters, corpus_fingerprint=None, **measured
        )

    return make


def corrected(record, **parameters):
    metrics = {"score": 2, "random start": 1}
    today = replace(record, versions={"paperlib": __version__}, metrics=metrics, tolerances=metrics)
    return replace(today, parameters=record.parameters | parameters)


@pytest.mark.parametrize(("name", "parameters", "reason"), CASES)
def test_a_former_record_opens_says_so_and_is_not_done(released, root, tmp_path, name, parameters, reason):
    run, old = released(name, parameters)
    write_record(old, path := tmp_path / name / f"{run.key}.json")
    assert reason in load_records(tmp_path)["superseded"].item()
    assert reason in Results(tmp_path).superseded(name)[0]
    assert reason in recheck(old)[0]
    assert reason in status.outdated([old], root)[1][2]
    point = "".join(f"{key}: [{json.dumps(value)}], " for key, value in parameters.items())
    (tmp_path / "s.yml").write_text(f"notebook: {run.notebook.path}\ngrid: {{{point}}}")
    assert run_sweep(read_sweep(tmp_path / "s.yml"), tmp_path, keep_outdated=True, dry_run=True).skipped == 0

    for _ in range(2):  # as with --force
        Store(tmp_path, run.notebook).keep_record(corrected(old))
    assert Store(tmp_path, run.notebook).latest(run).metrics["score"] == 2
    assert read_record(path) == old and len(list(path.parent.iterdir())) == 2


@pytest.mark.parametrize(("name", "parameters", "reason"), CASES)
def test_former_and_corrected_runs_are_not_pooled(released, tmp_path, name, parameters, reason):
    _, old = released(name, parameters)
    write_record(old, tmp_path / name / "old.json")
    write_record(corrected(old, seed=1), tmp_path / name / "new.json")
    assert Results(tmp_path).runs(name, metric="score")["value"].tolist() == [2]
    with pytest.warns(UserWarning, match="1 of these runs predate"):
        assert set(load_records(tmp_path)["run"]) == {"old", "new"}


def test_an_old_record_of_any_notebook_is_not_pooled_with_a_new_one_of_another_seed(root, tmp_path):
    old = read_record(root / "tests/formats/record_v1.json")
    write_record(old, tmp_path / "toy/old.json")
    write_record(replace(old, parameters=old.parameters | {"rate": 9}), tmp_path / "toy/other.json")
    new = replace(old, parameters=old.parameters | {"seed": 9}, code_digest="known", finished="2999")
    write_record(new, tmp_path / "toy/new.json")
    assert set(Results(tmp_path).runs("toy")["run"]) == {"new", "other"}


def test_a_superseded_run_remains_at_its_former_cost(released, root):
    _, old = released("ssl/own_prior", {"profile": "cpu"})
    old = replace(old, seconds=1800)
    assert dict(status.remaining_runs([old], root))["ssl/own_prior profile=cpu"] == "0.5"
    assert "ssl/own_prior profile=cpu" not in dict(status.remaining_runs([old, corrected(old)], root))


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("ssl/synthetic", {"prior": "pam"}),
        ("ssl/synthetic", {"profile": "cpu", "prior": "pam", "architecture": "attention"}),
        ("ssl/representations", {"prior": "ctm"}),  # which sets its own length
        ("kdstm/experiments", {"profile": "cpu"}),
        ("kdstm/experiments", {"profile": "paper", "methods": ["TAM"]}),
        ("kdstm/experiments", {"profile": "paper", "study": "start"}),
    ],
)
def test_other_released_records_stand(released, name, parameters):
    assert correction(released(name, parameters)[1]) is None
