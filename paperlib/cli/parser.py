"""The commands' arguments. They become the keywords of `main` in the module that has the command's name."""

import argparse
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from paperlib import __version__
from paperlib.cli.file_options import add_file_commands, count


def parse(arguments: Sequence[str]) -> dict[str, Any]:
    """Return the options, with the command's name under "command"."""
    words = list(arguments)
    # argparse takes a value such as -1e-3 for an option, unless it starts with a space. `_value` removes it.
    for place in range(len(words) - 2):
        if words[0] == "run" and words[place] == "-p":
            words[place + 1] = f" {words[place + 1]}"
            words[place + 2] = f" {words[place + 2]}"
    return vars(_parser().parse_args(words))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="paperlib", description="Sort your own texts, build the book and run its chapters."
    )
    parser.add_argument("--version", action="version", version=f"paperlib {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    add_file_commands(commands)
    _add_book_commands(commands)
    return parser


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
    book.add_argument(
        "--results",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="show these records, not the book's own; if repeated, a later folder wins for the same run",
    )
    book.add_argument(
        "--only", action="append", default=[], metavar="PAGE", help="build this page, such as kdstm/method"
    )
    book.add_argument("--strict", action="store_true", help="fail if a page carries a warning")

    run = commands.add_parser("run", parents=[results], help="execute one notebook and record the run")
    run.add_argument("notebook", type=Path, metavar="NOTEBOOK", help="a chapter's .py file, or an .ipynb")
    run.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        type=_value,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter",
    )
    run.add_argument(
        "-o", dest="output", type=Path, metavar="OUT.ipynb", help="where the executed notebook goes"
    )

    sweep = commands.add_parser("sweep", parents=[results], help="run a notebook at each point of a grid")
    sweep.add_argument("file", type=Path, metavar="SWEEP.yml")
    where = sweep.add_mutually_exclusive_group()
    where.add_argument(
        "--workers",
        type=count,
        metavar="N",
        help="local workers (default: one per core up to 8, or as many as fit the GPUs)",
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask scheduler")
    sweep.add_argument(
        "--tls",
        type=Path,
        metavar="FILE",
        help="the key and certificate of a scheduler at tls://, as one PEM file",
    )
    sweep.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="NAME=VALUE[,VALUE]",
        help="run only the points with these values",
    )
    sweep.add_argument(
        "--minutes",
        type=_minutes,
        default=math.inf,
        metavar="N",
        help="stop within this time; the same command then resumes, inside a run too",
    )
    sweep.add_argument(
        "--timeout", type=_minutes, default=math.inf, metavar="MINUTES", help="fail a run that takes longer"
    )
    sweep.add_argument(
        "--dry-run", action="store_true", help="say what is recorded, outdated or failed; run none"
    )
    redo = sweep.add_mutually_exclusive_group()
    redo.add_argument("--force", action="store_true", help="also rerun what today's code has recorded")
    redo.add_argument(
        "--keep-outdated",
        action="store_true",
        help="do not rerun a point whose code or input files have changed",
    )

    recheck = commands.add_parser("recheck", parents=[results], help="rerun a sample of records and compare")
    recheck.add_argument("--sample", type=count, default=3, metavar="N", help="how many (default: 3)")
    recheck.add_argument("--profile", help="only records of this profile, such as cpu")
    recheck.add_argument("--seed", type=int, help="fix which records are drawn")


def _minutes(text: str) -> float:
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be a number above 0, not {text!r}")


def _value(text: str) -> str:
    return text.removeprefix(" ")
