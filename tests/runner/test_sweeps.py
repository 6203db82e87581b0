"""Sweeps through the real command, on real Dask clusters on the loopback address."""

import errno
import gzip
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from joblib import cpu_count

from paperlib.cli import main
from paperlib.experiments import load_records
from paperlib.runner.records import read_records

pytestmark = pytest.mark.slow

# Runs with a seed from 2 up hang for as long as the file `hold` exists.
HELD = """
import os, pathlib, time
pathlib.Path(f"started-{seed}").write_text(str(os.getpid()))
while seed >= 2 and os.path.exists("hold"):
    time.sleep(0.05)
record({"square": seed**2})
"""


def write_sweep(seeds, rest=""):
    Path("s.yml").write_text(f"notebook: notebooks/toy.py\ngrid: {{seed: {list(seeds)}}}\n{rest}")


def squares():
    return sorted(load_records("runs").query("metric == 'square'")["value"])


@pytest.fixture
def start():
    """Start Python modules in process groups of their own, and end those after the test."""
    started = []

    def launch(*arguments, cwd=None, log=None, **variables):
        with Path(log or os.devnull).open("w") as output:
            command = [sys.executable, "-m", *map(str, arguments)]
            options = {"stdout": output, "stderr": output, "start_new_session": True}
            # A shell's background job inherits an ignored SIGINT, which a terminal's does not.
            options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
            started.append(subprocess.Popen(command, cwd=cwd, env=os.environ | variables, **options))
        return started[-1]

    yield launch
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_failures_are_named_and_finished_runs_are_skipped(write_notebook, paperlib_command, capsys):
    body = """
    import os
    from beside import square
    assert int(os.environ["MALLOC_TRIM_THRESHOLD_"]) > 2**30  # and not the 64 kB that Dask sets
    assert seed != 1, "unlucky seed"
    if seed == 2:
        os.kill(os.getpid(), 9)
    record({"square": square(seed), "threads": int(os.environ["OMP_NUM_THREADS"])})
    """
    skipped = "raise SystemError('sweeps must skip this cell')"
    write_notebook(body, recorded=f'{skipped}\n\n# %% tags=["solution", "hide-cell"]\n{skipped}')
    Path("notebooks/beside.py").write_text("def square(x): return x**2")
    write_sweep(range(4))
    assert main(["sweep", "s.yml", "--dry-run"]) == 0
    assert capsys.readouterr().out.count("to run") == 4
    assert not Path("runs").exists()

    first = paperlib_command("sweep", "s.yml", "--workers", 2)
    assert first.returncode == 1
    assert "2 finished, 0 already recorded, 2 failed" in first.stdout
    assert "FAILED toy seed=2\n  Kernel died" in first.stderr
    notebook = first.stderr.split("FAILED toy seed=1\n  AssertionError: unlucky seed\n  Notebook: ")[
        1
    ].split()[0]
    assert "unlucky seed" in Path(notebook).read_text()
    assert squares() == [0, 9]
    assert set(load_records("runs").query("metric == 'threads'")["value"]) == {max(cpu_count() // 2, 1)}

    subprocess.run(["git", "init", "-q"], check=True)
    untracked = subprocess.check_output(["git", "status", "--porcelain", "-uall", "runs"], text=True)
    assert [Path(line).suffix for line in untracked.splitlines()] == [".json", ".json"]

    write_notebook("record({'square': seed**2 + 100})")
    assert main(["sweep", "s.yml", "--workers", "1"]) == 0
    assert "2 finished, 2 already recorded, 0 failed" in capsys.readouterr().out
    assert main(["sweep", "s.yml", "--force", "--only", "seed=3"]) == 0
    assert squares() == [0, 101, 104, 109]


@pytest.mark.parametrize("how", ["ctrl-c", "kill -9"])
def test_a_stopped_sweep_leaves_whole_records_and_no_process(write_notebook, start, wait_until, capsys, how):
    write_notebook(HELD)
    write_sweep(range(4))
    Path("hold").touch()
    sweep = start("paperlib", "sweep", "s.yml", "--workers", 2, log="log")
    wait_until(lambda: Path("started-2").exists() and Path("started-3").exists())
    family = psutil.Process(sweep.pid).children(recursive=True)
    sockets = [
        found for process in [psutil.Process(sweep.pid), *family] for found in process.net_connections()
    ]
    assert {found.laddr.ip for found in sockets} == {"127.0.0.1"}

    if how == "ctrl-c":
        os.killpg(sweep.pid, signal.SIGINT)
        assert sweep.wait(120) == 130
        assert "2 finished, 0 already recorded, 0 failed, 2 not run" in Path("log").read_text()
        assert "Traceback" not in Path("log").read_text()
    else:
        sweep.kill()
    wait_until(lambda: not any(map(alive, family)), 60)
    assert squares() == [0, 1]

    Path("hold").unlink()
    assert main(["sweep", "s.yml", "--workers", "1"]) == 0
    assert "2 finished, 2 already recorded" in capsys.readouterr().out
    assert squares() == [0, 1, 4, 9]


def test_a_sweep_stops_in_time_and_resumes_inside_a_run(write_notebook, paperlib_command):
    body = """
    import os, pathlib, time, torch
    from paperlib.core.training import one_cycle, train
    network = torch.nn.Linear(1, 1)

    def losses(epoch, rng):
        print(epoch, file=open("epochs", "a"), flush=True)
        if os.path.exists("hold"):  # this epoch takes over half of the time left
            time.sleep(0.55 * (float(os.environ["PAPERLIB_DEADLINE"]) - time.time()))
        yield network(torch.ones(1)).sum()

    while seed == 1 and os.path.exists("hold"):  # work that has no checkpoints
        time.sleep(0.05)
    if seed == 0:
        options = {"epochs": 3, "steps": 1, "seed": 0, "description": ""}
        train(network, losses, one_cycle(network, 0.1, 3), checkpoint=pathlib.Path("state"), **options)
    record({"square": seed**2})
    """
    write_notebook(body)
    write_sweep(range(3))
    Path("hold").touch()
    first = paperlib_command("sweep", "s.yml", "--workers", 1, "--minutes", 0.6)
    assert (first.returncode, Path("epochs").read_text().split()) == (0, ["0"])
    assert "0 failed, 3 not run" in first.stdout and "time is up" in first.stdout
    cut_off = paperlib_command("sweep", "s.yml", "--only", "seed=1", "--minutes", 0.15)
    assert cut_off.returncode == 0 and "0 failed, 1 not run" in cut_off.stdout

    Path("hold").unlink()
    assert main(["sweep", "s.yml", "--only", "seed=0", "--minutes", "5"]) == 0
    assert (squares(), Path("epochs").read_text().split()) == ([0], ["0", "1", "2"])


def test_a_full_disk_stops_the_sweep_with_no_half_record(write_notebook, monkeypatch, capsys):
    real = os.fsync

    def fills_up(descriptor):
        if list(Path("runs").rglob("*.json")):
            raise OSError(errno.ENOSPC, "No space left on device")
        real(descriptor)

    write_notebook(HELD)
    write_sweep(range(3))
    monkeypatch.setattr(os, "fsync", fills_up)
    assert main(["sweep", "s.yml", "--workers", "1"]) == 2
    printed = capsys.readouterr()
    assert "No space left on device: 'runs/toy/" in printed.err
    assert "1 finished" in printed.out
    assert [path.suffix for path in Path("runs").rglob("*") if path.is_file()] == [".json"]
    assert squares() == [0]


@pytest.fixture
def cluster(tmp_path, start, wait_until):
    """Start `dask scheduler`. Returns its address, and a function that adds a worker in a new directory."""
    file = tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    scheduler = start("dask", "scheduler", *local, "--port", 0, "--scheduler-file", file)
    address = json.loads(
        wait_until(lambda: file.exists() and file.read_text().endswith("}") and file.read_text())
    )["address"]

    def add_worker(name, **variables):
        (home := tmp_path / name).mkdir()
        options = [*local, "--nthreads", 1, "--no-nanny", "--name", name]
        return start(
            "dask", "worker", address, *options, cwd=home, PAPERLIB_CACHE=str(home / "cache"), **variables
        )

    return scheduler, address, add_worker


def test_the_kdstm_chapter_survives_a_killed_worker(cluster, start, wait_until, root, tmp_path):
    _, address, add_worker = cluster
    doomed, _ = add_worker("doomed"), add_worker("survivor")
    arguments = ["notebooks/sweeps/method_quick.yml", "--scheduler", address, "--results", tmp_path / "runs"]
    sweep = start("paperlib", "sweep", *arguments, "--only", "draw=0,1", cwd=root, log=tmp_path / "log")

    wait_until(lambda: list((tmp_path / "doomed").rglob("*embeddings*.npz")))  # it is now in stage 1
    (kernel,) = psutil.Process(doomed.pid).children()
    doomed.kill()

    assert sweep.wait(900) == 0, (tmp_path / "log").read_text()
    assert not alive(kernel)
    records = read_records(tmp_path / "runs").values()
    assert sorted(record.parameters["draw"] for record in records) == [0, 1]
    assert all(record.metrics["teacher"] > 0.6 for record in records)
    assert len(list((tmp_path / "survivor").rglob("*embeddings*.npz"))) == 1


def test_only_the_workers_need_the_corpus(cluster, write_notebook, paperlib_command, tmp_path):
    _, address, add_worker = cluster
    (tmp_path / "mine.csv.gz").write_bytes(gzip.compress(b"text,label\none,a\ntwo,b\n"))
    add_worker("worker", PAPERLIB_DATA=str(tmp_path))
    body = "from paperlib.text import load_corpus\nrecord({'texts': len(load_corpus(corpus).texts)})"
    write_notebook(body, parameters="corpus = 'mine'")
    Path("s.yml").write_text("notebook: notebooks/toy.py\ngrid: {corpus: [absent, mine]}")
    result = paperlib_command("sweep", "s.yml", "--scheduler", address, PAPERLIB_DATA="")
    assert (result.returncode, load_records("runs")["value"].tolist()) == (1, [2])
    assert "FAILED toy corpus=absent\n  Unknown corpus" in result.stderr


def test_a_dead_scheduler_ends_the_sweep(cluster, write_notebook, start, wait_until, tmp_path):
    scheduler, address, add_worker = cluster
    add_worker("worker")
    (tmp_path / "worker" / "hold").touch()
    write_notebook(HELD)
    write_sweep([1, 2, 3])
    sweep = start("paperlib", "sweep", "s.yml", "--scheduler", address, log="log")
    wait_until((tmp_path / "worker" / "started-2").exists)
    scheduler.kill()
    assert sweep.wait(180) == 2
    assert "paperlib: Lost the scheduler" in Path("log").read_text()
    assert squares() == [1]
