import json
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import cpu_count

from paperlib.core.changes.inputs import states
from paperlib.core.gpus import least_busy, visible_gpus
from paperlib.experiments import load_records, record
from paperlib.runner.cluster import Seat, share
from paperlib.runner.limits import thread_limits
from paperlib.runner.notebooks import read_notebook
from paperlib.runner.recheck import differences
from paperlib.runner.records import Record, read_record, read_records, write_record
from paperlib.runner.runs import Run
from paperlib.runner.store import Store, changes
from paperlib.runner.tables import load_comparable
from paperlib.runner.workers import default_workers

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
    code_digest="first",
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
        "newer": {"format_version": 4},
        "typed": {"parameters": 3},
        "worded": {"metrics": {"size": {"big": 1}}},
    }
    for name, content in (
        damaged | {name: json.dumps(good | change) for name, change in changes.items()}
    ).items():
        (tmp_path / f"{name}.json").write_text(content)
    with pytest.raises(ValueError, match=r"newer\.json has record format 4") as caught:
        load_records(tmp_path)
    assert all(f"{name}.json" in str(caught.value) for name in damaged | changes)
    assert "good.json" not in str(caught.value)


def test_a_run_counts_once_however_many_files_hold_it(tmp_path):
    write_record(RECORD, tmp_path / "toy" / "x.json")
    for copy in ("toy/x (1).json", "toy/x - Copy.json", "toy/backup/x.json", ".hidden/toy/x.json"):
        write_record(RECORD, tmp_path / copy)
    assert list(read_records(tmp_path)) == list(read_records(tmp_path, "toy")) == [tmp_path / "toy/x.json"]
    write_record(replace(RECORD, finished="2026-01-02T00:00:00+00:00"), tmp_path / "toy" / "x (2).json")
    write_record(replace(RECORD, parameters={"seed": 2, "metric": "cosine"}), tmp_path / "toy" / "y.json")
    assert set(load_records(tmp_path)["run"]) == {"x (2)", "y"}


def test_the_latest_record_stands_and_mixed_code_or_inputs_are_named(tmp_path):
    def write(name, seed, day, **changed):
        later = replace(RECORD, parameters={"seed": seed}, finished=f"2026-01-0{day}", **changed)
        write_record(later, tmp_path / "toy" / f"{name}.json")

    write("a", 0, 1)
    write("b", 1, 1)
    write("c", 0, 2, code_digest="second", inputs={"texts.csv": "1"})
    with pytest.warns(UserWarning, match="Different code made the runs of toy"):
        assert set(load_records(tmp_path)["run"]) == {"b", "c"}
    write("d", 1, 2, code_digest="second", inputs={"texts.csv": "2"})
    with pytest.warns(UserWarning, match="different versions of texts.csv"):
        assert set(load_records(tmp_path)["run"]) == {"c", "d"}
    assert set(load_records(tmp_path, earlier=True)["run"]) == set("abcd")


def test_a_record_says_nothing_about_a_parameter_that_it_lacks(write_notebook, tmp_path):
    write_record(RECORD, tmp_path / "runs/toy/a.json")
    store = Store("runs", read_notebook(write_notebook(parameters="seed = 1\nmetric = 'cosine'\nK = 50")))
    run = Run(store.notebook, store.notebook.defaults)
    assert store.latest(run) is None
    store.keep_record(replace(RECORD, parameters=run.parameters))
    assert set(load_comparable("runs", "toy")["K"]) == {50}
    with pytest.warns(UserWarning, match="Do not pool"):
        assert load_records("runs").groupby("run")["superseded"].first().notna().sum() == 1


def test_a_record_is_outdated_by_its_code_its_corpus_or_an_input(write_notebook):
    notebook = read_notebook(write_notebook("record({'a': 1})"))
    Path("texts.txt").write_text("one")
    inputs = states(["texts.txt", "absent.txt"])
    made = replace(RECORD, code=notebook.code.files, code_digest=notebook.code.digest, inputs=inputs)
    run = Run(notebook, notebook.defaults, "abc")
    Path("texts.txt").write_text("one")
    assert changes(made, run) is None
    Path("texts.txt").write_text("two")
    Path("absent.txt").touch()
    edited = Run(read_notebook(write_notebook("record({'a': 2})")), notebook.defaults, "xyz")
    assert changes(made, edited) == "changed: notebook, the corpus, absent.txt, texts.txt"
    assert "format 1 or 2" in changes(replace(made, code_digest=None), run)


def test_a_new_record_follows_one_from_a_clock_that_is_ahead(write_notebook):
    write_record(replace(RECORD, finished="2999-01-01T00:00:00+00:00"), Path("runs/toy/a.json"))
    path = Store("runs", read_notebook(write_notebook())).keep_record(replace(RECORD, code_digest="second"))
    assert list(read_records("runs")) == [path]


@pytest.mark.parametrize("paths", [("a/notebooks/x.py", "b/notebooks/x.py"), ("x.py", "notebooks/x.py")])
def test_two_notebooks_of_one_name_are_filed_apart(write_notebook, paths):
    text, names = write_notebook().read_text(), []
    for path in map(Path, [*paths, *paths]):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        store = Store("runs", read_notebook(path))
        names.append(store.notebook.name)
        store.keep_record(replace(RECORD, notebook=names[-1]))
    assert names[0] == "x" != names[1] and names[:2] == names[2:]
    Path(paths[0]).rename("moved.py")
    assert Store("runs", read_notebook(paths[1])).notebook.name == names[1]


def test_each_value_is_judged_by_a_tolerance_that_the_notebook_gave():
    def drift(**metrics):
        return differences(RECORD, replace(RECORD, metrics=RECORD.metrics | {"fit seconds": 99} | metrics))

    assert drift(accuracy=[0.505, 0.709], size=201) == []
    assert drift(accuracy=[0.7, 0.5]) == [
        "accuracy, 2 of 2 values, first at 0: recorded 0.5, now 0.7 (tolerance 0.01)"
    ]
    assert [problem.split(":")[0] for problem in drift(accuracy=[0.6], size=None, lost=1)] == [
        "accuracy",
        "size",
        "lost",
    ]
    assert len(differences(RECORD, replace(RECORD, metrics={}))) == 4


def measured(value, seed=0):
    return replace(RECORD, parameters={"seed": seed}, metrics={"x": value}, tolerances={})


def test_other_values_are_judged_by_the_spread_of_reruns(rng):
    def agrees(shift, spread):
        runs = [measured(rng.normal([0.5, 0.6, 0.7], spread).tolist()) for _ in range(5)]
        moved = measured(np.add(runs[0].metrics["x"], [shift, -shift, 0]).tolist())
        return not differences(moved, runs[1], runs[2:])

    assert np.mean([agrees(0, 0.003) for _ in range(200)]) > 0.95
    assert np.mean([agrees(0.05, 0.003) for _ in range(200)]) < 0.05
    assert agrees(1e-8, 0) and not agrees(1e-4, 0)
    assert differences(measured(["a", "b"]), measured(["a", "c"])) == [
        "x: recorded ['a', 'b'], now ['a', 'c']"
    ]


def test_no_metric_of_the_book_agrees_when_doubled_however_wide_the_spread(root):
    for run in read_records(root / "book/results").values():
        numbers = {name: np.array(value, dtype=float) for name, value in run.metrics.items()}
        numbers = {
            name: x
            for name, x in numbers.items()
            if not name.startswith("word/") and not name.endswith("seconds")
        }
        numbers = {
            name: x for name, x in numbers.items() if np.isfinite(x).all() and np.abs(x).sum() > 1e-5 * x.size
        }
        rerun, *others = (
            replace(run, metrics={name: (x * factor).tolist() for name, x in numbers.items()}, tolerances={})
            for factor in (2, 0.1, 9)
        )
        assert len(
            differences(
                replace(
                    run, metrics={n: x.tolist() for n, x in numbers.items()}, code_digest="x", tolerances={}
                ),
                rerun,
                others,
            )
        ) == len(numbers)


def test_an_old_records_tolerance_is_only_a_ceiling():
    old = replace(measured(0.4), code_digest=None, tolerances={"x": 0.05})
    wide = [measured(0.3, seed=1), measured(0.6, seed=2)]
    assert differences(old, measured(0.41)) and not differences(old, measured(0.41), wide)
    assert differences(old, measured(0.5), wide)


def test_words_and_tables_are_recorded_and_load_one_value_to_a_row(tmp_path, monkeypatch):
    metrics = {}
    monkeypatch.setattr("paperlib.runner.reporting.tell", lambda **news: metrics.update(news["metrics"]))
    frame = pd.DataFrame({"size": [3, np.nan], "name": ["=x", "y"]}, index=["first", "second"])
    record({"best": "é", "top": [["a", "b"], ["c"]], "matrix": np.eye(2, dtype=np.float32), "frame": frame})
    write_record(replace(RECORD, parameters={"word": 1}, metrics=metrics), tmp_path / "a.json")
    rows = load_records(tmp_path).set_index("metric")
    assert rows.loc[["best", "top"], "word"].tolist() == ["é", "a", "b", "c"]
    np.testing.assert_array_equal(
        rows.loc["matrix"].pivot(index="row", columns="column", values="value"), np.eye(2)
    )
    cells = rows.loc["frame"].set_index(["row", "column"])
    assert (cells.loc[("first", "size"), "value"], cells.loc[("first", "name"), "word"]) == (3, "=x")
    assert set(rows["word_parameter"]) == {1}


@pytest.mark.parametrize("value", [None, [[[1]]], {"a": 1}, [1, [2]], object(), np.zeros((1001, 100))])
def test_a_metric_that_a_record_cannot_hold_is_refused(value):
    with pytest.raises(ValueError, match="metric 'score'"):
        record({"score": value})


def test_workers_divide_the_cores_that_they_share():
    seats = [Seat(name, "here", (), 1) for name in "abc"] + [Seat("d", "elsewhere", (), 1)]
    assert [share(seat, seats, 12) for seat in seats] == [4, 4, 4, 12]
    assert share(seats[0], seats, 2) == 1
    pinned = [Seat("a", "node", (0, 1), 1), Seat("b", "node", (2, 3), 1)]
    assert share(pinned[1], pinned, 2) == 2


def test_a_users_thread_settings_are_upper_limits():
    def limits(**variables):
        given = {f"{name}_NUM_THREADS": value for name, value in variables.items()}
        return "".join(thread_limits(4, given).values())  # OMP, MKL, OPENBLAS, NUMBA

    assert [limits(), limits(OMP="9"), limits(OMP="many"), limits(OMP="0")] == ["4444"] * 4
    assert [limits(OMP="2,1"), limits(MKL="1"), limits(OMP="1", NUMBA="3")] == ["2222", "4144", "1113"]


@pytest.mark.parametrize(
    ("cell", "device", "on_gpu"),
    [
        ("record({'a': 1})", "auto", False),
        ("from paperlib.publish.chapter import Chapter\nChapter('quick', device)", "auto", False),
        ("from paperlib import KDSTM\nKDSTM()", "auto", True),
        ("from paperlib import KDSTM\nKDSTM()", "cpu", False),
        ("import torch\ntorch.ones(1)", "auto", True),
    ],
)
def test_one_small_gpu_means_one_worker_only_for_runs_that_may_use_it(
    write_notebook, graphics_cards, cell, device, on_gpu
):
    graphics_cards("8192")
    run = Run(read_notebook(write_notebook(cell)), {"device": device})
    assert default_workers([run]) == [1 if on_gpu else min(cpu_count(), 8)]


@pytest.mark.parametrize(
    ("sizes", "cores", "expected"),
    [
        (["81559"], 16, [4, 1]),
        (["81559"], 2, [2, 1]),
        (["40960", "81559"], 16, [4, 2]),
        (["24564"], 16, [1]),
        (["[N/A]"], 16, [1]),
        (["81559"] * 10, 64, [10]),
    ],
)
def test_runs_share_a_gpu_where_they_fit(write_notebook, graphics_cards, monkeypatch, sizes, cores, expected):
    graphics_cards(*sizes)
    monkeypatch.setattr("paperlib.runner.workers.cpu_count", lambda: cores)
    assert (
        default_workers([Run(read_notebook(write_notebook("import torch")), {"device": "cuda"})]) == expected
    )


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
