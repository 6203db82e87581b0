import json
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

from paperlib.experiments import load_records, record
from paperlib.runner.cluster import Seat, share
from paperlib.runner.drift import differences
from paperlib.runner.gpus import least_busy, visible_gpus
from paperlib.runner.notebooks import Notebook
from paperlib.runner.records import Record, read_record, read_records, write_record
from paperlib.runner.runs import Run
from paperlib.runner.store import Store

RECORD = Record(
    notebook="toy",
    parameters={"seed": 1, "metric": "cosine"},
    corpus_fingerprint="abc",
    metrics={"accuracy": [0.5, 0.7], "size": 200.0, "lost": None, "fit seconds": 3.0},
    tolerances={"accuracy": 0.01, "size": 0.01, "lost": 0, "fit seconds": 0},
    seconds=2.0,
    finished="2026-01-01T00:00:00+00:00",
    hardware={"cpu": "a processor", "threads": 2, "gpu": None},
    versions={},
    commit=None,
)


def test_records_load_as_one_row_per_number(tmp_path):
    write_record(RECORD, tmp_path / "toy" / "a.json")
    write_record(replace(RECORD, notebook="toy/inner"), tmp_path / "toy" / "inner" / "b.json")
    assert read_record(tmp_path / "toy" / "a.json") == RECORD
    assert len(load_records(tmp_path)) == 10
    table = load_records(tmp_path, "toy")
    assert table["metric"].tolist() == ["accuracy", "accuracy", "size", "lost", "fit seconds"]
    np.testing.assert_array_equal(
        table[["position", "value"]].T, [[0, 1, 0, 0, 0], [0.5, 0.7, 200, np.nan, 3]]
    )
    assert table.loc[0, ["run", "seed", "metric_parameter", "threads"]].tolist() == ["a", 1, "cosine", 2]
    assert load_records(tmp_path, "other").empty


def test_every_unreadable_record_is_named(tmp_path):
    write_record(RECORD, tmp_path / "good.json")
    text = (tmp_path / "good.json").read_text()
    good = json.loads(text)
    damaged = {"cut": text[:99], "empty": "", "list": "[]", "foreign": "{}"}
    changes = {
        "newer": {"format_version": 3},
        "typed": {"parameters": 3},
        "worded": {"metrics": {"size": "big"}},
    }
    for name, content in (
        damaged | {name: json.dumps(good | change) for name, change in changes.items()}
    ).items():
        (tmp_path / f"{name}.json").write_text(content)
    with pytest.raises(ValueError, match=r"newer\.json has record format 3") as caught:
        load_records(tmp_path)
    assert all(f"{name}.json" in str(caught.value) for name in damaged | changes)
    assert "good.json" not in str(caught.value)


def test_a_run_counts_once_however_many_files_hold_it(tmp_path):
    write_record(RECORD, tmp_path / "toy" / "x.json")
    for copy in ("toy/x (1).json", "toy/x - Copy.json", "toy/backup/x.json", ".hidden/toy/x.json"):
        write_record(RECORD, tmp_path / copy)
    assert list(read_records(tmp_path)) == list(read_records(tmp_path, "toy")) == [tmp_path / "toy/x.json"]
    write_record(replace(RECORD, finished="2026-01-02T00:00:00+00:00"), tmp_path / "toy" / "x (2).json")
    write_record(replace(RECORD, corpus_fingerprint="another"), tmp_path / "toy" / "y.json")
    assert set(load_records(tmp_path)["run"]) == {"x (2)", "y"}


def test_a_run_is_its_notebook_parameters_and_corpus(tmp_path):
    write_record(RECORD, path := tmp_path / "toy" / "a.json")
    notebook = Notebook("toy", "", {"seed": 0, "metric": "cosine", "added_later": 5})
    store, same = Store(tmp_path, notebook), Run(notebook, notebook.resolved({"seed": 1}), "abc")
    assert same in store
    assert replace(same, corpus_fingerprint="xyz") not in store
    for change in ({"seed": 2}, {"added_later": 6}):
        assert replace(same, parameters=same.parameters | change) not in store
    assert store.keep_record(same, RECORD) == path


def test_drift_is_judged_by_each_metrics_tolerance():
    def drift(**metrics):
        return differences(RECORD, replace(RECORD, metrics=RECORD.metrics | {"fit seconds": 99} | metrics))

    assert drift(accuracy=[0.505, 0.71], size=201) == []
    assert drift(accuracy=[0.6, 0.7]) == ["accuracy: recorded 0.6, now 0.65 (tolerance 0.01)"]
    assert [problem.split(":")[0] for problem in drift(size=None, lost=1)] == ["size", "lost"]
    assert len(differences(RECORD, replace(RECORD, metrics={}))) == 4


def test_a_check_stored_with_its_limit_as_its_tolerance_cannot_drift_up_to_that_limit():
    old = replace(RECORD, metrics={"bound": 0.4}, tolerances={"bound": 1})
    new = replace(old, tolerances={"bound": 1e-3}, limits={"bound": 1})
    assert differences(old, new) == []
    assert len(differences(old, replace(new, metrics={"bound": 0.99}))) == 1


@pytest.mark.parametrize("value", ["high", [[1, 2]], {"a": 1}])
def test_a_metric_must_be_numeric(value):
    with pytest.raises(ValueError, match="metric 'score'"):
        record({"score": value})


def test_workers_divide_the_cores_that_they_share():
    seats = [Seat(name, "here", (), 1) for name in "abc"] + [Seat("d", "elsewhere", (), 1)]
    assert [share(seat, seats, 12)["OMP_NUM_THREADS"] for seat in seats] == ["4", "4", "4", "12"]
    assert set(share(seats[0], seats, 2).values()) == {"1"}
    pinned = [Seat("a", "node", (0, 1), 1), Seat("b", "node", (2, 3), 1)]
    assert share(pinned[1], pinned, 2)["OMP_NUM_THREADS"] == "2"


def test_no_two_runs_share_a_gpu_while_another_is_idle(tmp_path, monkeypatch, rng):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3, 5,7")
    running = []
    for _ in range(200):  # runs start and end in any order, as when workers restart or join late
        if len(running) < rng.integers(1, 7):
            busy = {gpu for _, gpu in running}
            stack = ExitStack()
            gpu = stack.enter_context(least_busy(visible_gpus()))["CUDA_VISIBLE_DEVICES"]
            assert gpu in {"3", "5", "7"} - busy or len(busy) == 3
            running.append((stack, gpu))
        else:
            running.pop(rng.integers(len(running)))[0].close()
    with least_busy([]) as environment:
        assert environment == {}
