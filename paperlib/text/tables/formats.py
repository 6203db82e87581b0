"""Choosing a reader or a writer by a file's extension."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import BinaryIO, TypeVar

from paperlib.text.tables import delimited, json_lines, workbooks
from paperlib.text.tables.headers import Wanted
from paperlib.text.tables.table import Table, check_bytes

Choice = TypeVar("Choice")

_READERS = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], delimited.read),
    **dict.fromkeys([".xlsx", ".xlsm"], workbooks.read),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], json_lines.read),
}
_WRITERS = {
    ".csv": delimited.write_csv,
    ".tsv": delimited.write_tsv,
    ".xlsx": workbooks.write,
    ".jsonl": json_lines.write,
}


def read_table(path: Path, wanted: Wanted) -> Table:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file at {path}.")
    read = _by_extension(path, _READERS, "read")
    check_bytes(path, path.stat().st_size)
    table = read(path, wanted)
    if not table.records:
        raise ValueError(
            f"{path} has no rows of data. It needs a header, such as text,label, and rows below."
        )
    return table


def writer_for(path: Path) -> Callable[[Table, BinaryIO], None]:
    return _by_extension(path, _WRITERS, "write")


def check_fits(table: Table, path: Path) -> list[str]:
    """Refuse a table that `path`'s format cannot hold. Returns notices of what it has no place for."""
    write = writer_for(path)
    if write is workbooks.write:
        workbooks.check(table)
    if write is json_lines.write and any(table.rows[: table.header]):
        return [f"JSON Lines has no place for the rows above the header, so {path} leaves them out."]
    return []


def _by_extension(path: Path, choices: Mapping[str, Choice], verb: str) -> Choice:
    if path.suffix.lower() not in choices:
        raise ValueError(f"Cannot {verb} {path}: the formats are {', '.join(choices)}.")
    return choices[path.suffix.lower()]
