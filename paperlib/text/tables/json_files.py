"""JSON files: an object on each line, a list of rows under a key or not, or any `orient` of pandas."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from functools import reduce
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from paperlib.core.messages import listed, unknown
from paperlib.text.tables.delimited import open_text
from paperlib.text.tables.table import (
    CONVINCING,
    Missing,
    Row,
    Table,
    Wanted,
    as_text,
    check_rows,
    check_shape,
    gather,
    plain,
    without_header,
)

_ABSENT = Missing()  # the cell of a key that an object lacks. Written as JSON, the object lacks it again

_DIGIT = re.compile(r"\d")
_MOST_DEPTH = 3  # of the keys that rows may sit under


def read_json(path: Path, wanted: Wanted) -> Table:
    file, notices = open_text(path)
    if _has_lines(file):
        check_rows(path, file)
        file.seek(0)
        lines = (_parse(path, line, number) if line.strip() else _ABSENT for number, line in enumerate(file))
        return _from_objects(path, lines, wanted, "line", notices)
    text = file.read()
    items, choice = find_items(path, _parse(path, text, 0) if text.strip() else [], wanted)
    if items and all(isinstance(item, list) for item in items):
        rows = gather(path, items)
        given = wanted.text_names and wanted.names_texts(rows[0])
        if wanted.header and (given or wanted.score(rows[0]) > CONVINCING):  # pandas writes no header
            return Table(path, rows, 0, notices=notices + choice)
        return without_header(path, rows, unit="item", notices=notices + choice)
    if all(isinstance(item, str | None) for item in items):
        items = [{"text": item} for item in items]
    return _from_objects(path, items, wanted, "item", notices + choice)


def _has_lines(file: TextIO) -> bool:
    """Whether a first line that is whole by itself has another after it."""
    lines = filter(None, map(str.strip, file))
    first = next(lines, "")
    has_more = next(lines, None) is not None
    file.seek(0)
    return has_more and first.startswith("{") and first.endswith("}")


def _parse(path: Path, text: str, lines_before: int) -> Any:
    try:
        return json.loads(text.rstrip(), strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{path}, line {lines_before + error.lineno}, character {error.colno}: not valid JSON "
            f"({error.msg}). The file must be one JSON value, or have one whole object on each line."
        ) from error
    except RecursionError as error:
        raise ValueError(f"{path}, line {lines_before + 1}: the JSON is nested too deeply.") from error


def _from_objects(path: Path, items: Iterable[Any], wanted: Wanted, unit: str, notices: list[str]) -> Table:
    keys: dict[str, None] = {}
    dotted = [name for name in (*wanted.text, *wanted.trained, wanted.label or "") if "." in name]

    def rows() -> Iterator[Row]:
        for number, item in enumerate(items, start=1):
            if item is _ABSENT:
                yield []
            elif isinstance(item, dict):
                for name in dotted:
                    if (cell := reduce(_inside, name.split("."), item)) is not _ABSENT:
                        item.setdefault(name, cell)
                keys.update(dict.fromkeys(item))
                yield [item.get(key, _ABSENT) for key in keys] or [_ABSENT]
            else:
                raise ValueError(f'{path}, {unit} {number}: expected an object, such as {{"text": "..."}}.')

    body = gather(path, rows())
    for row in filter(None, body):
        row += [_ABSENT] * (len(keys) - len(row))
    return Table(path, [list(keys), *body], 0, unit=unit, first_number=0, notices=notices)


def _inside(value: Any, key: str) -> Any:
    return value.get(key, _ABSENT) if isinstance(value, dict) else _ABSENT


def write_json_lines(table: Table, file: BinaryIO) -> None:
    keys: dict[str, None] = {}
    for number, name in enumerate(table.names, start=1):
        keys[name if name and name not in keys else f"{name} (column {number})".lstrip()] = None
    encoder = json.JSONEncoder(ensure_ascii=False, default=as_text)
    for row in filter(None, table.rows[table.header + 1 :]):
        item = {key: plain(cell) for key, cell in zip(keys, row, strict=False) if cell is not _ABSENT}
        file.write(encoder.encode(item).encode("utf-8", "backslashreplace") + b"\n")


def find_items(path: Path, document: Any, wanted: Wanted) -> tuple[list[Any], list[str]]:
    """Return one item for each row, and any notices."""
    if isinstance(document, list):
        return document, []
    if not isinstance(document, dict) or _is_one_row(path, document, wanted):
        return [document], []
    if (items := _from_pandas(path, document, wanted)) is not None:
        return items, []
    lists = dict(_lists(document, "", _MOST_DEPTH))
    tables = {key: items for key, items in lists.items() if isinstance(items[0], dict | list)}
    # Other layouts count only where there is no list of rows, since a wrapper's own details look like them.
    if not tables:
        inner = {
            key: _from_pandas(path, value, wanted)
            for key, value in document.items()
            if isinstance(value, dict)
        }
        tables = {key: items for key, items in inner.items() if items} or lists
    lists |= tables
    if wanted.sheet is not None:
        if wanted.sheet not in lists:
            raise ValueError(f"--sheet: {path} has no rows under the key {unknown(wanted.sheet, lists)}")
        return lists[wanted.sheet], []
    if len(tables) > 1:
        raise ValueError(
            f"{path} has rows under several keys: {listed(map(repr, tables))}. Choose one with --sheet."
        )
    if not tables:
        return [document], []
    ((key, items),) = tables.items()
    return items, [f"Only the rows under the key {key!r} are read and copied."]


def _is_one_row(path: Path, document: dict[str, Any], wanted: Wanted) -> bool:
    """Whether this is JSON Lines with one line. A wrapper in a .json file may have a title of its own."""
    score = wanted.score(key for key, value in document.items() if isinstance(value, str))
    return score >= (CONVINCING if ".json" in path.suffixes else 1)


def _lists(document: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if isinstance(value, list) and value:
            yield f"{prefix}{key}", value
        elif isinstance(value, dict) and depth > 1:
            yield from _lists(value, f"{prefix}{key}.", depth - 1)


def _from_pandas(path: Path, document: dict[str, Any], wanted: Wanted) -> list[Any] | None:
    """Return the rows of a DataFrame or a Series, or None if `document` is laid out as neither."""
    values = list(document.values())
    data = document.get("data")
    if isinstance(data, list) and "schema" in document:  # table
        return data
    if isinstance(data, list) and set(document) <= {"columns", "name", "index", "data"} and len(document) > 1:
        return _from_split(path, document)
    if values and all(isinstance(value, dict) for value in values):
        return _from_mappings(path, document, wanted)
    if all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
        if not any(isinstance(cell, str) for column in values for cell in column):
            return None
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    is_flat = all(isinstance(value, str | None) for value in values)
    if is_flat and len(values) > 1 and all(map(_DIGIT.search, document)):  # a Series
        return _indexed(document, [{"text": value} for value in values])
    return None


def _from_split(path: Path, document: dict[str, Any]) -> list[Any] | None:
    data = document["data"]
    if data and isinstance(data[0], dict if "columns" in document else dict | list):
        return None  # rows in a wrapper that happens to have these keys
    rows = data if "columns" in document else [[cell] for cell in data]
    try:
        names = [str(name) for name in document.get("columns", [document.get("name") or "text"])]
        if len(set(names)) < len(names):
            names = [f"{name} (column {number})" for number, name in enumerate(names, start=1)]
        items = [dict(zip(names, row, strict=True)) for row in rows]
        return _indexed(document.get("index", range(len(items))), items)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: the lengths of its columns, index and data do not agree.") from error


def _from_mappings(path: Path, document: dict[str, Any], wanted: Wanted) -> list[Any] | None:
    """Read {column: {row: cell}} or {row: {column: cell}}. Rows have numbers for keys, or are the more."""
    inner = {key: None for mapping in document.values() for key in mapping}
    cells = (cell for mapping in document.values() for cell in mapping.values())
    if not any(isinstance(cell, str) for cell in cells) or _wraps_rows(document):
        return None
    check_shape(path, max(len(document), len(inner)), min(len(document), len(inner)))

    def like_names(keys: Collection[str]) -> tuple[bool, bool, int]:
        return not all(map(str.isdecimal, keys)), wanted.names_texts(keys), -len(keys)

    if like_names(inner) > like_names(document):
        return _indexed(document, list(document.values()))
    rows = [{name: column.get(key) for name, column in document.items()} for key in inner]
    return _indexed(inner, rows)


def _wraps_rows(document: dict[str, Any]) -> bool:
    """Whether this is like {"meta": {...}, "result": {"items": [...]}}, whose parts share no key."""
    first, *others = document.values()
    has_list = any(isinstance(items[0], dict) for _, items in _lists(document, "", _MOST_DEPTH))
    return has_list and all(first.keys().isdisjoint(other) for other in others)


def _indexed(index: Collection[Any], items: list[dict[str, Any]]) -> list[Any]:
    """Put the rows' keys in a first column, unless they merely count from 0."""
    pairs = list(zip(index, items, strict=True))
    if all(str(key) == str(number) for number, key in enumerate(index)):
        return items
    name = "(index)" if any("index" in item for item in items) else "index"
    return [{name: key} | item for key, item in pairs]
