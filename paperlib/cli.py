"""The `paperlib` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import io
import json
import random
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from paperlib import __version__
from paperlib.core.extras import require
from paperlib.core.files import atomic_write


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand. Returns 0 on success, 1 if work failed, 2 for bad input and 130 after Ctrl-C."""
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal can show every script
    try:
        return options.command(options)
    except (ValueError, OSError, ModuleNotFoundError) as error:
        print(f"paperlib: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("paperlib: there is not enough memory for this.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("paperlib: interrupted. What had finished is kept.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="paperlib", description="Sort your own texts, build the book and run its chapters."
    )
    parser.add_argument("--version", action="version", version=f"paperlib {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_file_commands(commands)
    _add_book_commands(commands)
    return parser


def _add_file_commands(commands: Any) -> None:
    """Each of these calls its namesake in `paperlib.publish.file_commands`, with its options as keywords."""
    arguments: dict[str, dict[str, Any]] = {
        "model_file": {"type": Path, "metavar": "MODEL", "help": "a saved TopicClassifier or KDSTM"},
        "file": {"type": Path, "metavar": "FILE", "help": "a CSV, TSV, xlsx or JSON Lines file of texts"},
        "-o": {
            "dest": "output",
            "type": Path,
            "required": True,
            "metavar": "OUT",
            "help": "the file to write: .csv, .tsv, .xlsx or .jsonl",
        },
        "-n": {"type": _count, "default": 20, "help": "how many rows (default: 20)"},
        "--text": {"metavar": "COL", "help": "the name or number of the column of texts, if not obvious"},
        "--label": {"metavar": "COL", "help": "likewise the column of labels, empty where unlabelled"},
        "--report": {"type": Path, "metavar": "OUT.html", "help": "also write a page about the classes"},
        "--save": {"type": Path, "metavar": "MODEL", "help": "also save the model, for predict"},
        "--seed": {"type": _seed, "default": 0, "metavar": "N", "help": "the random seed (default: 0)"},
    }
    for name, purpose, names in (
        ("classify", "sort a partly labelled file", "file -o --text --label --report --save --seed"),
        ("predict", "sort a file with a saved model", "model_file file -o --text"),
        ("suggest", "choose which rows to label first, or next", "file -o -n --text --label --seed"),
        ("example", "write a partly labelled file to try classify on", "-o --seed"),
    ):
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        for argument in names.split():
            command.add_argument(argument, **arguments[argument])
        command.set_defaults(command=partial(_file_command, name))


def _add_book_commands(commands: Any) -> None:
    results = argparse.ArgumentParser(add_help=False)
    results.add_argument(
        "--results", type=Path, default="runs", metavar="DIR", help="the folder of records (default: runs)"
    )

    book = commands.add_parser("book", help="build the book as HTML")
    book.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=".",
        metavar="DIR",
        help="the book's sources; a new or empty folder is filled with them",
    )
    book.add_argument("--results", type=Path, metavar="DIR", help="show these records, not the book's own")
    book.set_defaults(command=_book)

    run = commands.add_parser("run", parents=[results], help="execute one notebook and record the run")
    run.add_argument("notebook", type=Path, metavar="NOTEBOOK", help="a chapter's .py file, or an .ipynb")
    run.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter",
    )
    run.add_argument(
        "-o", dest="output", type=Path, metavar="OUT.ipynb", help="where the executed notebook goes"
    )
    run.set_defaults(command=_run)

    sweep = commands.add_parser("sweep", parents=[results], help="run a notebook at each point of a grid")
    sweep.add_argument("file", type=Path, metavar="SWEEP.yml")
    where = sweep.add_mutually_exclusive_group()
    where.add_argument(
        "--workers",
        type=_count,
        metavar="N",
        help="local workers (default: one per GPU, or per core up to 8)",
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask scheduler")
    sweep.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="NAME=VALUE[,VALUE]",
        help="run only the points with these values",
    )
    sweep.add_argument("--dry-run", action="store_true", help="list the runs and start none")
    sweep.add_argument("--force", action="store_true", help="also rerun what is recorded, and replace it")
    sweep.set_defaults(command=_sweep)

    recheck = commands.add_parser("recheck", parents=[results], help="rerun a sample of records and compare")
    recheck.add_argument("--sample", type=_count, default=3, metavar="N", help="how many (default: 3)")
    recheck.add_argument("--profile", help="only records of this profile, such as cpu")
    recheck.add_argument("--seed", type=int, help="fix which records are drawn")
    recheck.set_defaults(command=_recheck)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 to {2**32 - 1}, not {text!r}")
    return int(text)


def _file_command(name: str, options: argparse.Namespace) -> int:
    from paperlib.publish import file_commands

    getattr(file_commands, name)(**{key: value for key, value in vars(options).items() if key != "command"})
    return 0


def _book(options: argparse.Namespace) -> int:
    from paperlib.publish.book import build_book

    return 0 if build_book(options.folder, options.results) else 1


def _run(options: argparse.Namespace) -> int:
    from paperlib.experiments.notebooks import read_notebook
    from paperlib.experiments.runs import Run, corpus_fingerprint, execute
    from paperlib.experiments.store import Store
    from paperlib.publish.terminal import summary

    notebook, output = read_notebook(options.notebook), options.output
    if output and (
        output.suffix != ".ipynb" or output.is_dir() or output.resolve() == options.notebook.resolve()
    ):
        raise ValueError(f"-o needs an .ipynb file other than the notebook itself, not {output}.")
    parameters = notebook.resolved({name: notebook.parsed(name, text) for name, text in options.parameters})
    store = Store(options.results, notebook)
    run = Run(notebook, parameters, corpus_fingerprint(parameters.get("corpus")))
    store.prepare()
    print(f"Running {run}", flush=True)
    outcome = execute(run, batch=False)
    if outcome.executed:
        print(summary(json.loads(outcome.executed)))
    if outcome.record:
        print(f"Record: {store.keep_record(run, outcome.record)}")
    if outcome.executed and output:
        with atomic_write(output) as file:
            file.write(outcome.executed.encode())
    if outcome.executed:
        print(f"Notebook: {output or store.keep_notebook(run, outcome.executed)}")
    if outcome.error:
        print(f"paperlib: the run failed. {outcome.error}", file=sys.stderr)
    return 1 if outcome.error else 0


def _sweep(options: argparse.Namespace) -> int:
    require("cluster", "distributed", "yaml")
    from paperlib.experiments.sweep_files import read_sweep
    from paperlib.experiments.sweeps import run_sweep

    tally = run_sweep(
        read_sweep(options.file).only(options.only),
        options.results,
        workers=options.workers,
        scheduler=options.scheduler,
        force=options.force,
        dry_run=options.dry_run,
    )
    return 1 if tally.failures else 0


def _recheck(options: argparse.Namespace) -> int:
    from paperlib.experiments.drift import recheck
    from paperlib.experiments.records import read_records

    records = read_records(options.results)
    paths = [path for path in records if options.profile in (None, records[path].parameters.get("profile"))]
    if not paths:
        which = f" of the profile {options.profile}" if options.profile else ""
        raise ValueError(f"{options.results} holds no records{which}.")
    drifted = 0
    for path in random.Random(options.seed).sample(paths, min(options.sample, len(paths))):
        print(f"{path} ({records[path].seconds:.0f} s when recorded)", flush=True)
        problems = recheck(records[path])
        print("\n".join(f"  {problem}" for problem in problems or ["agrees"]))
        drifted += bool(problems)
    return 1 if drifted else 0
