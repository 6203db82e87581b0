"""Sweeps through the real command, on this machine and on real Dask clusters on the loopback address."""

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
# Each epoch is noted, and is slow while the file `hold` exists.
TRAINING = """
import os, pathlib, time, torch
from paperlib.core.training import one_cycle, train
network = torch.nn.Linear(1, 1)

def losses(epoch, rng):
    print(epoch, file=open("epochs", "a"), flush=True)
    time.sleep(0.3 * os.path.exists("hold"))
    yield network(torch.ones(1)).sum()

options = {"epochs": 1000, "steps": 1, "seed": 0, "description": "", "checkpoint": pathlib.Path("state")}
train(network, losses, one_cycle(network, 0.1, 1000), **options)
record({"square": 0})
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
    assert int(os.environ["MALLOC_TRIM_THRESHOLD_"]) > 2**30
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

    first = paperlib_command("sweep", "s.yml", "--workers", 2, OMP_NUM_THREADS="1")
    assert first.returncode == 1
    assert "2 finished, 0 already recorded, 2 failed" in first.stdout
    assert "FAILED toy seed=2\n  Kernel died" in first.stderr
    notebook = first.stderr.split("FAILED toy seed=1\n  AssertionError: unlucky seed\n  Notebook: ")[
        1
    ].split()[0]
    assert "unlucky seed" in Path(notebook).read_text()
    assert squares() == [0, 9]
    assert set(load_records("runs").query("metric == 'threads'")["value"]) == {1}

    subprocess.run(["git", "init", "-q"], check=True)
    untracked = subprocess.check_output(["git", "status", "--porcelain", "-uall", "runs"], text=True)
    assert [Path(line).suffix for line in untracked.splitlines()] == [".json", ".json"]

    assert main(["sweep", "s.yml", "--dry-run"]) == 0
    listing = capsys.readouterr().out
    assert (
        "failed    toy seed=1  (AssertionError: unlucky seed)" in listing
        and listing.count("recorded  toy") == 2
    )

    write_notebook("record({'square': seed**2 + 100})")
    assert main(["sweep", "s.yml", "--keep-outdated"]) == 0
    assert "2 finished, 2 already recorded, 0 failed" in capsys.readouterr().out
    with pytest.warns(UserWarning, match="Different code"):
        assert squares() == [0, 9, 101, 104]
    assert main(["sweep", "s.yml", "--dry-run"]) == 0
    assert "outdated  toy seed=3  (changed: notebook)" in capsys.readouterr().out
    assert main(["sweep", "s.yml"]) == 0
    assert "Running 2 outdated runs again (changed: notebook)" in capsys.readouterr().out
    assert squares() == [100, 101, 104, 109]
    assert main(["sweep", "s.yml", "--force", "--only", "seed=3"]) == 0
    assert len(list(Path("runs/toy").iterdir())) == 6  # the two earlier records are kept


def test_a_stuck_run_is_named_and_its_log_can_be_followed(write_notebook, start, wait_until):
    write_notebook("print('under', 'way')", HELD)
    write_sweep([2, 1])
    Path("hold").touch()
    sweep = start("paperlib", "sweep", "s.yml", "--workers", 1, "--timeout", 0.35, log="log")
    wait_until(lambda: any("under way" in path.read_text() for path in Path("runs").rglob("*.log")))
    assert not Path("started-1").exists()
    assert sweep.wait(240) == 1
    assert (
        "FAILED toy seed=2\n  Stuck: it was in the cell that starts with `import os,"
        in Path("log").read_text()
    )
    assert squares() == [1]


def test_sigterm_costs_training_no_epoch(write_notebook, start, wait_until):
    write_notebook(TRAINING)
    write_sweep([0])
    Path("hold").touch()
    sweep = start("paperlib", "sweep", "s.yml")
    wait_until(lambda: Path("epochs").exists() and "3" in Path("epochs").read_text())
    sweep.terminate()
    assert sweep.wait(120) == 0
    Path("hold").unlink()
    assert main(["sweep", "s.yml"]) == 0
    assert Path("epochs").read_text().split() == list(map(str, range(1000)))
    (record,) = read_records("runs").values()
    assert [record.hardware[name] for name in ("device", "precision", "gpu")] == ["cpu", "float32", None]


@pytest.mark.parametrize("how", ["ctrl-c", "kill -9", "sigterm", "sigterm to all"])
def test_a_stopped_sweep_leaves_whole_records_and_no_process(write_notebook, start, wait_until, capsys, how):
    write_notebook(HELD)
    write_sweep(range(4))
    Path("hold").touch()
    sweep = start("paperlib", "sweep", "s.yml", "--workers", 2, log="log")
    wait_until(lambda: Path("started-2").exists() and Path("started-3").exists())
    family = psutil.Process(sweep.pid).children(recursive=True)
    assert psutil.Process(sweep.pid).net_connections() == []  # so nobody else can send it work
    assert {found.laddr.ip for kernel in family for found in kernel.net_connections()} <= {"127.0.0.1"}

    if how == "ctrl-c":
        os.killpg(sweep.pid, signal.SIGINT)
        assert sweep.wait(120) == 130
        assert "2 finished, 0 already recorded, 0 failed, 2 not run" in Path("log").read_text()
        assert "Traceback" not in Path("log").read_text()
    elif how == "kill -9":
        sweep.kill()
    else:
        for process in [*family, sweep] if how == "sigterm to all" else [sweep]:
            process.terminate()
        assert sweep.wait(120) == 0
        assert "Stopped: toy seed=2" in Path("log").read_text() and "0 failed" in Path("log").read_text()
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
    assert [path.suffix for path in Path("runs/toy").iterdir()] == [".json"]
    assert squares() == [0]


@pytest.fixture
def cluster(request, tmp_path, start, wait_until):
    """Start `dask scheduler`. Returns its address, and a function that adds a worker in a new directory."""
    file = tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    if getattr(request, "param", None) == "tls":  # as the guide has it
        key = tmp_path / "key.pem"
        make = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=paperlib -keyout {key} -out {key}"
        subprocess.run(make.split(), check=True, capture_output=True)
        local += ["--tls-ca-file", key, "--tls-cert", key]
    scheduler = start("dask", "scheduler", *local, "--port", 0, "--scheduler-file", file)
    address = json.loads(
        wait_until(lambda: file.exists() and file.read_text().endswith("}") and file.read_text())
    )["address"]

    def add_worker(name, *options, **variables):
        (home := tmp_path / name).mkdir(exist_ok=True)
        options = [*local, "--nthreads", 1, "--name", name, *(options or ["--no-nanny"])]
        return start(
            "dask", "worker", address, *options, cwd=home, PAPERLIB_CACHE=str(home / "cache"), **variables
        )

    return scheduler, address, add_worker


@pytest.mark.parametrize("cluster", ["tls"], indirect=True)
def test_a_cluster_with_tls_serves_only_those_with_its_key(
    cluster, write_notebook, paperlib_command, tmp_path
):
    _, address, add_worker = cluster
    add_worker("worker", "--nanny", OMP_NUM_THREADS="", NUMBA_NUM_THREADS="")
    (tmp_path / "worker/count.txt").write_text("3")
    threads = "import os\nprint('logged')\nrecord({'threads': int(os.environ['OMP_NUM_THREADS'])})"
    write_notebook(threads, "record({'square': int(open('count.txt').read()) ** 2})")
    write_sweep([0])

    def sweep(*options):
        return paperlib_command("sweep", "s.yml", "--scheduler", address, *options, OMP_NUM_THREADS="")

    refused = sweep()
    assert refused.returncode == 2 and "--tls FILE" in refused.stderr
    assert sweep("--tls", "key.pem").returncode == 0
    assert load_records("runs")["value"].tolist() == [cpu_count(), 9]  # not the one thread of Dask's nanny
    assert "logged" in next(Path("runs").rglob("*.log")).read_text()
    assert "recorded  toy" in sweep("--tls", "key.pem", "--dry-run").stdout
    (tmp_path / "worker/count.txt").write_text("4")
    assert "(changed: count.txt)" in sweep("--tls", "key.pem", "--dry-run").stdout


def test_a_run_that_outlives_every_worker_fails(cluster, write_notebook, start, wait_until, tmp_path):
    _, address, add_worker = cluster
    write_notebook(HELD)
    write_sweep([2])
    (tmp_path / "worker").mkdir()
    (tmp_path / "worker/hold").touch()
    add_worker("worker", "--lifetime", "4s", "--lifetime-restart")
    assert start("paperlib", "sweep", "s.yml", "--scheduler", address, log="log").wait(400) == 1
    assert "FAILED toy seed=2\n  It lost its worker 4 times" in Path("log").read_text()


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


@pytest.mark.skipif(cpu_count() < 2, reason="sharing needs two cores")
def test_a_run_that_lacks_memory_on_a_shared_gpu_is_repeated_alone(write_notebook, graphics_cards, capsys):
    graphics_cards("81559")
    # Seed 1 fails at its first try, and seed 2 always.
    cell = """
    print(seed, file=open("tries", "a"), flush=True)
    if seed == 2 or (seed == 1 and open("tries").read().count("1") == 1):
        raise RuntimeError("CUDA out of memory. Tried to allocate 40.00 GiB.")
    record({"square": seed**2})
    """
    write_notebook(cell, parameters='seed = 0\ndevice = "cuda"')
    write_sweep([0, 1, 2])
    assert main(["sweep", "s.yml"]) == 1
    assert "2 finished, 0 already recorded, 1 failed" in capsys.readouterr().out
    assert sorted(Path("tries").read_text().split()) == ["0", "1", "1", "2", "2"]
    assert sorted(load_records("runs", "toy")["value"]) == [0, 1]


@pytest.mark.slow
def test_a_failed_run_whose_kernel_is_slow_to_exit_is_tried_once(write_notebook, capsys):
    """Jupyter ends such a kernel with SIGTERM, which is also how a queue takes a worker away."""
    cell = """
    import atexit, time
    print(seed, file=open("tries", "a"), flush=True)
    atexit.register(time.sleep, 4)
    raise ValueError("the real cause")
    """
    write_notebook(cell)
    write_sweep([0])
    assert main(["sweep", "s.yml"]) == 1
    assert "the real cause" in capsys.readouterr().err
    assert Path("tries").read_text() == "0\n"
