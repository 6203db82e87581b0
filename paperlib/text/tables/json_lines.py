"""JSON Lines files: one object on each line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from paperlib.text.tables.cells import as_text, plain
from paperlib.text.tables.encodings import open_text
from paperlib.text.tables.headers import Wanted
from paperlib.text.tables.table import Row, Table, check_rows, gather


class _Absent(str):
    """The empty cell of a key that an object lacks. Written as JSON, the object lacks it again."""


_ABSENT = _Absent()


def read(path: Path, wanted: Wanted) -> Table:
    file, notices = open_text(path)
    is_array = file.read(1000).lstrip().startswith("[")
    file.seek(0)
    if not is_array:
        check_rows(path, file)
        file.seek(0)
    unit, keys = "item" if is_array else "line", dict[str, None]()

    def rows() -> Iterator[Row]:
        lines = (_parse(path, line, number) if line.strip() else _ABSENT for number, line in enumerate(file))
        for number, item in enumerate(_parse(path, file.read(), 0) if is_array else lines, start=1):
            if item is _ABSENT:
                yield []
            elif isinstance(item, dict):
                keys.update(dict.fromkeys(item))
                yield [item.get(key, _ABSENT) for key in keys] or [_ABSENT]
            else:
                raise ValueError(f'{path}, {unit} {number}: expected an object, such as {{"text": "..."}}.')

    body = gather(path, rows())
    for row in filter(None, body):
        row += [_ABSENT] * (len(keys) - len(row))
    return Table(path, [list(keys), *body], 0, unit=unit, first_number=0, notices=notices)


def _parse(path: Path, text: str, lines_before: int) -> Any:
    try:
        return json.loads(text.rstrip(), strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{path}, line {lines_before + error.lineno}, character {error.colno}: not valid JSON "
            f"({error.msg}). Each line must hold one whole object."
        ) from error
    except RecursionError as error:
        raise ValueError(f"{path}, line {lines_before + 1}: the JSON is nested too deeply.") from error


def write(table: Table, file: BinaryIO) -> None:
    keys: list[str] = []
    for number, name in enumerate(table.names, start=1):
        keys.append(name if name and name not in keys else f"{name} (column {number})".lstrip())
    encoder = json.JSONEncoder(ensure_ascii=False, default=as_text)
    for row in filter(None, table.rows[table.header + 1 :]):
        item = {key: plain(cell) for key, cell in zip(keys, row, strict=False) if cell is not _ABSENT}
        file.write(encoder.encode(item).encode("utf-8", "backslashreplace") + b"\n")
