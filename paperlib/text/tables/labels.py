"""From the cells of a label column to one spelling for each class."""

import re
from collections import Counter, defaultdict
from typing import Any, TypeAlias

from paperlib.core.messages import listed
from paperlib.text.tables.cells import Formatted, as_text, folded
from paperlib.text.tables.table import Table

Label: TypeAlias = str | int | float

MAX_CLASSES = 1_000
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))[.,]0")
_SPREADSHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"}


def read_labels(table: Table, column: int) -> tuple[list[Label | None], list[str]]:
    """Return each record's label in its class's commonest spelling, None where it has none, and notices."""
    cells = [_label(table, record, cell) for record, cell in enumerate(table.column(column))]
    spellings: dict[str, list[Label]] = defaultdict(list)
    for label, _ in Counter(cells).most_common():
        if label is not None and label not in _SPREADSHEET_ERRORS:
            spellings[_key(label)].append(label)
        if len(spellings) > MAX_CLASSES:
            raise ValueError(
                f"The column {table.names[column]!r} of {table.path} has over {MAX_CLASSES:,} different "
                "labels, which is the limit. If it is the wrong column, choose another with --label."
            )
    names, notices = dict[Label, Label](), []
    for key, group in spellings.items():
        name = group[0].strip() if isinstance(group[0], str) else group[0]
        names |= dict.fromkeys(group, name)
        if len(group) > 1:
            notices.append(f"The labels {listed(map(repr, group))} are merged as {name!r}.")
        if key[-1] in ".,;" and key[:-1] in spellings:
            notices.append(
                f"The labels {name!r} ({table.where([cells.index(group[0])])}) and "
                f"{spellings[key[:-1]][0]!r} count as two classes."
            )
    if errors := [record for record, cell in enumerate(cells) if cell in _SPREADSHEET_ERRORS]:
        notices.append(
            f"Spreadsheet errors such as {cells[errors[0]]} count as no label: {table.where(errors)}."
        )
    return [None if cell is None else names.get(cell) for cell in cells], notices


def _label(table: Table, record: int, cell: Any) -> Label | None:
    if isinstance(cell, list) and len(cell) <= 1:  # as labelling tools export them
        cell = cell[0] if cell else None
    if isinstance(cell, list | dict):
        raise ValueError(f"{table.path}, {table.where([record])}: a text has one label, not {cell!r:.80}.")
    text = as_text(cell)
    if not text.strip():
        return None
    if isinstance(cell, Formatted) and text == str(cell.value):
        cell = cell.value
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell if isinstance(cell, int | float) else text


def _key(label: Label) -> str:
    text = folded(label)
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text
