"""The arguments of the commands that read a file of texts."""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import Any


def add_file_commands(commands: Any) -> None:
    arguments: dict[str, dict[str, Any]] = {
        "model_file": {"type": Path, "metavar": "MODEL", "help": "a model that classify or topics saved"},
        "file": {
            "type": Path,
            "metavar": "FILE",
            "help": "a CSV, TSV, xlsx, JSON or Parquet file, or a folder of .txt files",
        },
        "-o": {
            "dest": "output",
            "type": Path,
            "required": True,
            "metavar": "OUT",
            "help": "the file to write: .csv, .tsv, .xlsx or .jsonl",
        },
        "-n": {"type": count, "help": "how many rows to choose (default: 20, or none beside --random)"},
        "--random": {
            "type": count,
            "metavar": "N",
            "help": "draw N rows at random, whose labels let classify measure accuracy and shares",
        },
        "-k": {"type": count, "required": True, "metavar": "N", "help": "how many themes or topics to find"},
        "--stop-words": {
            "type": Path,
            "metavar": "FILE",
            "help": "a text file of words to ignore, beside the commonest English ones",
        },
        "--keywords": {
            "type": Path,
            "metavar": "FILE",
            "help": "a table with the columns class and words, in place of labels or beside them",
        },
        "--encoder": {
            "metavar": "NAME",
            "help": "a pretrained sentence-transformers model or its folder, such as all-MiniLM-L6-v2",
        },
        "--explain": {"action": "store_true", "help": "add each row's runner-up class and deciding words"},
        "--novelty": {
            "type": _limit,
            "metavar": "LIMIT",
            "help": "add how little each row fits any class, from 0 to 1, and give no class above LIMIT",
        },
        "--shares": {
            "type": Path,
            "metavar": "OUT",
            "help": "also write each class's corrected share, or each topic's, with a 95%% interval",
        },
        "--by": {
            "action": "append",
            "default": [],
            "metavar": "COL",
            "help": "also give the shares for each value of this column; repeat it to cross several",
        },
        "--precision": {
            "type": _share,
            "metavar": "P",
            "help": "give a class only where the random sample shows that this share, such as 0.95, is right",
        },
        "--text": {
            "action": "append",
            "default": [],
            "metavar": "COL",
            "help": "the name or number of the column of texts, if not obvious; repeat it to join several",
        },
        "--label": {
            "action": "append",
            "default": [],
            "metavar": "COL",
            "help": "the column of labels, which is empty where there is none; repeat it for several",
        },
        "--no-answer": {
            "action": "append",
            "default": [],
            "metavar": "VALUE",
            "help": "a text that means no answer, such as -99, whose rows count in no figure",
        },
        "--overwrite": {"action": "store_true", "help": "replace OUT even if it has labels that FILE lacks"},
        "--keep-rare-words": {
            "action": "store_true",
            "help": "let a saved model hold words that only one text has, such as names; for tiny files",
        },
        "--unlabelled": {
            "action": "append",
            "default": [],
            "metavar": "VALUE",
            "help": "a label that means none, such as NA or -1; with '' only an empty cell does",
        },
        "--sheet": {"metavar": "NAME", "help": "the workbook's sheet, or the JSON key that has the rows"},
        "--no-header": {"dest": "header", "action": "store_false", "help": "the first row is a text too"},
        "--quotes": {
            "action": argparse.BooleanOptionalAction,
            "help": "whether quotation marks enclose cells in a CSV or TSV file, if not obvious",
        },
        "--survey": {"action": "store_true", "help": "write a made-up survey with no labels instead"},
        "--report": {"type": Path, "metavar": "OUT.html", "help": "also write a page to look at"},
        "--save": {"type": Path, "metavar": "MODEL", "help": "also save the model, for predict"},
        "--seed": {"type": _seed, "default": 0, "metavar": "N", "help": "the random seed (default: 0)"},
        "--device": {
            "choices": ("auto", "cpu", "cuda", "mps"),
            "default": "auto",
            "help": "where the network runs (default: auto, which is a GPU if there is one)",
        },
    }
    texts = "file -o --text --sheet --no-header --quotes --no-answer --overwrite"
    labelled = f"{texts} --label --unlabelled"
    sorting = "--encoder --explain --novelty"
    saving = "--save --keep-rare-words"
    finding = f"{texts} -k --stop-words --report --seed"
    for name, purpose, names in (
        (
            "topics",
            "find topics, and each text's mixture of them",
            f"{finding} --by --shares --save --device",
        ),
        ("discover", "find the themes of a file with no labels", f"{finding} --encoder"),
        (
            "classify",
            "sort a file from some labels, or from keywords",
            f"{labelled} --keywords {sorting} --report {saving} --shares --by --precision --seed",
        ),
        ("predict", "apply a saved model to a file", f"model_file {texts} {sorting}"),
        ("suggest", "choose which rows to label first, or next", f"{labelled} -n --random --encoder --seed"),
        ("example", "write a partly labelled file to try classify on", "-o --survey --seed"),
    ):
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        for argument in names.split():
            command.add_argument(argument, **arguments[argument])


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    return int(text)


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be a share between 0 and 1, such as 0.95, not {text!r}")


def _limit(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be above 0 and at most 1, which leaves no row out, not {text!r}")


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 to {2**32 - 1}, not {text!r}")
    return int(text)
