import json
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from paperlib.cli import main
from paperlib.runner.notebooks import read_notebook
from paperlib.runner.records import read_records, write_record
from paperlib.runner.runs import Run
from paperlib.runner.store import changes


def test_help_imports_no_heavy_library():
    program = "import sys, paperlib.cli; paperlib.cli.parse(['book']); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert not loaded & {"numpy", "pandas", "torch", "sphinx", "distributed"}


def test_run_sets_parameters_shows_output_and_leaves_a_record(write_notebook, capsys):
    notebook = write_notebook("print(name * 2)\nrecord({'value': rate * seed, 'both': [seed, float('nan')]})")
    settings = ["-p", "seed", "-4", "-p", "rate", "1e-3", "-p", "name", 'é"\\{x}']
    assert main(["run", str(notebook), *settings, "-o", "out/{a}.ipynb"]) == 0
    assert 'é"\\{x}é"\\{x}' in capsys.readouterr().out
    (record,) = read_records("runs").values()
    assert record.parameters == {"seed": -4, "rate": 0.001, "name": 'é"\\{x}', "fast": False}
    assert record.metrics == {"value": -0.004, "both": [-4, None]}
    assert record.versions["python"] == sys.version.split()[0]
    assert "papermill" in json.loads(Path("out/{a}.ipynb").read_text())["metadata"]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "before its last cell"),
        ("import os; os._exit(9)", "Kernel died"),
    ],
)
def test_a_failed_run_keeps_its_notebook_and_no_record(write_notebook, capsys, cell, message):
    assert main(["run", str(write_notebook("record({'early': 1})\nprint('so', 'far')", cell))]) == 1
    assert message in capsys.readouterr().err
    assert not read_records("runs")
    for pattern in ("*.ipynb", "*.log"):
        (path,) = Path("runs/executed").rglob(pattern)
        assert "so far" in path.read_text()


def test_a_kernel_that_is_interrupted_as_it_shuts_down_shows_no_error(write_notebook, paperlib_command):
    notebook = write_notebook("""
        kernel = get_ipython().kernel

        def interrupted(*arguments, handle=kernel.shell_handlers["execute_request"]):
            async def run():
                await handle(*arguments)
                if ".finish(" in arguments[2]["content"]["code"]:
                    raise KeyboardInterrupt

            return run()

        kernel.shell_handlers["execute_request"] = interrupted
    """)
    done = paperlib_command("run", notebook)
    assert (done.returncode, "ERROR" in done.stderr) == (0, False)


def test_a_notebook_runs_as_it_would_in_jupyter(write_notebook, tmp_path, monkeypatch, capsys):
    parameters = "weights = {1: 0.5}\nshape = (1, 2)\nsize = (3, 4)\nopt = None\nlr = 0.1\nflag = 'a'"
    cells = "import helper\nprint((helper.X, weights, shape, size, opt, lr, flag))"
    notebook = write_notebook(cells, parameters=parameters).resolve()
    (helper := notebook.with_name("helper.py")).write_text("X = 3")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    values = {"size": "[5, 6]", "opt": "issue #12 fix", "lr": "-1e-3", "flag": "--results"}
    assert main(["run", str(notebook), *(word for pair in values.items() for word in ("-p", *pair))]) == 0
    assert "(3, {1: 0.5}, (1, 2), (5, 6), 'issue #12 fix', -0.001, '--results')" in capsys.readouterr().out

    (record,) = read_records("runs").values()
    assert record.parameters["weights"] == {"1": 0.5}  # as release 0.1 stored it, so its runs keep their keys

    def changed():
        return read_notebook(notebook).code.changed_since(record.code_digest, record.code)

    assert changed() == []
    helper.write_text("X = 4")
    assert changed() == ["./helper.py"]
    notebook.write_text(notebook.read_text().replace("print", "repr"))
    assert changed() == ["./helper.py", "notebook"]


def test_every_value_arrives_and_a_flood_of_output_is_cut(write_notebook, capsys):
    body = """
    from IPython.display import clear_output
    for step in range(3000):
        record({f"loss {step}": step})
    clear_output()
    for _ in range(300):
        print("x" * 10**5)
    print("the last line")
    """
    assert main(["run", str(write_notebook(body, parameters="corpus = 'any name'"))]) == 0
    (record,) = read_records("runs").values()
    assert list(record.metrics.values()) == list(range(3000))
    (log,), (executed,) = (Path("runs").rglob(pattern) for pattern in ("*.log", "*.ipynb"))
    for text in (capsys.readouterr().out, log.read_text(), executed.read_text()):
        assert len(text) < 6e6 and "characters are left out" in text and "the last line" in text


def test_a_record_names_the_files_that_its_run_depends_on(write_notebook):
    body = """
    import os, sqlite3, subprocess, sys, tempfile
    sys.path.append("lib")
    import far
    total = len(open(name).read()) + len(os.listdir("folder")) + os.path.exists("maybe.txt") + far.X
    total += len(subprocess.check_output(["cat", os.path.join("data", "unseen.txt")]))
    open("log.txt", "a").write("written")
    subprocess.run(["cp", name, "copy.txt"])
    with tempfile.NamedTemporaryFile() as file:
        total += len(open("copy.txt").read() + open(file.name).read() + open("log.txt").read())
    record({"total": total})
    """
    notebook = write_notebook(body, recorded="open('shown.txt').read()\nrecord({'not live': 1})")
    for name in ("a", "shown.txt", "folder/x", "data/unseen.txt", "lib/far.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("X = 1")
    assert main(["run", str(notebook)]) == 0
    (record,) = read_records("runs").values()
    own = {name for name, state in record.inputs.items() if state and not name.startswith("$PAPERLIB/")}
    assert own == {"a", "folder", "data/unseen.txt", "lib/far.py"}
    assert record.inputs["maybe.txt"] is None and "copy.txt" not in record.inputs
    assert list(record.metrics) == ["total"]


def test_an_input_that_is_edited_during_the_run_outdates_it(write_notebook, wait_until):
    body = """
    import os, time
    record({"text": open("texts.txt").read()})
    os.mkdir("begun")
    while not os.path.exists("edited"):
        time.sleep(0.05)
    """

    def edit():
        wait_until(Path("begun").exists)
        Path("texts.txt").write_text("new")
        Path("edited").touch()

    notebook = write_notebook(body)
    Path("texts.txt").write_text("old")
    threading.Thread(target=edit, daemon=True).start()
    assert main(["run", str(notebook)]) == 0
    (record,) = read_records("runs").values()
    assert changes(record, Run(read_notebook(notebook), record.parameters)) == "changed: texts.txt"


def test_recheck_finds_drift(write_notebook, capsys):
    assert main(["run", str(write_notebook("record({'value': 1}, tolerance=0.1)"))]) == 0
    write_notebook("record({'value': 1.05})")
    assert main(["recheck"]) == 0
    write_notebook("record({'value': 1.2})")
    assert main(["recheck"]) == 1
    assert "value: recorded 1, now 1.2" in capsys.readouterr().out


@pytest.mark.slow
def test_recheck_measures_the_spread_and_keeps_to_the_records_device(write_notebook, capsys, monkeypatch):
    count = "import os\nn = len(os.listdir('.'))\nopen(f'run{n}', 'w')\n"
    count += "gpus = os.environ.get('CUDA_VISIBLE_DEVICES')\n"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert main(["run", str(write_notebook(f"{count}record({{'noisy': 10 + n / 100, 'gpus': gpus}})"))]) == 0
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert main(["recheck"]) == 0
    assert "Measuring the spread between reruns" in capsys.readouterr().out
    write_notebook(f"{count}record({{'noisy': 11 + n / 100, 'gpus': gpus}})")
    assert main(["recheck"]) == 1

    ((path, record),) = read_records("runs").items()
    write_record(replace(record, hardware=record.hardware | {"gpu": "H100"}), path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert main(["recheck"]) == 1
    assert "trained on a GPU (H100), and this machine has none" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run notebooks/toy.py -p sede 1", "Did you mean 'seed'? Known: seed, rate, name, fast"),
        ("run notebooks/toy.py -p seed 1.5", "seed must be a whole number"),
        ("run notebooks/toy.py -o notebooks/toy.py", "-o needs an .ipynb"),
        ("run notebooks/toy.py --results notebooks/toy.py", "is a file"),
        ("run gone.py", "no notebook at gone.py"),
        ("sweep gone.yml", "gone.yml"),
        ("book notebooks", "holds no book"),
        ("book new --results gone", "no folder of records at gone"),
        ("recheck", "holds no records"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(write_notebook, capsys, arguments, message):
    write_notebook()
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["notebooks"]
