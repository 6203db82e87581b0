"""Finding the columns of texts and of labels."""

import re
from statistics import median

from paperlib.core.messages import listed
from paperlib.text.tables.cells import as_text, folded, is_blank
from paperlib.text.tables.headers import LABEL_NAMES, TEXT_NAMES
from paperlib.text.tables.table import Table
from paperlib.text.tokens import tokenize

_WRITTEN_BY_US = re.compile(r"(predicted|confidence|to_label)(_\d+)?")


def text_column(table: Table, given: str | None) -> int:
    """Return the column `given`, or the one called text, or the only one that is named or reads like one."""
    if given is not None:
        return _given(table, given, "--text")
    found = _named(table, {"text"}) or [
        column
        for column, name in enumerate(table.names)
        if (cells := _sample(table, column)) and (folded(name) in TEXT_NAMES or _is_prose(cells))
    ]
    if len(found) == 1 and _has_name(table, found[0]):
        return found[0]
    raise unclear(table, "text", found)


def label_column(table: Table, given: str | None, text: int) -> int | None:
    """Return the column `given`, or the only one that is named or filled in like labels, or None."""
    if given is not None:
        found = [_given(table, given, "--label")]
    else:
        found = _named(table, {"label"}) or [
            column
            for column, name in enumerate(table.names)
            if column != text and (folded(name) in LABEL_NAMES or _is_sparse(table, column))
        ]
    if found == [text]:
        raise ValueError(f"The column {describe(table, text)} cannot hold both the texts and the labels.")
    if len(found) > 1:
        raise unclear(table, "label", found)
    return found[0] if found else None


def describe(table: Table, column: int) -> str:
    name = table.names[column].strip()
    clear = name and len(name) <= 40 and len(_named(table, {folded(name)})) == 1
    return repr(name) if clear else f"{column + 1} ({name[:40]!r})"


def unclear(table: Table, role: str, candidates: list[int]) -> ValueError:
    """Return the error that asks the user to name a column."""
    return ValueError(
        f"It is not clear which column of {table.path} holds the {role}s. Choose with --{role}, by name or "
        f"number. {_choices(table, candidates)}"
    )


def _choices(table: Table, candidates: list[int]) -> str:
    names = listed([describe(table, column) for column in candidates or range(len(table.names))], 30)
    header = f" Row {table.header + 1} is taken as the header. If the file has no header, add one."
    return (
        f"The {'candidates' if candidates else 'columns'} are {names}.{header if table.first_number else ''}"
    )


def _given(table: Table, given: str, option: str) -> int:
    exact = [column for column, name in enumerate(table.names) if name == given]
    found = exact or _named(table, {folded(given)})
    if not found and given.isdecimal() and 1 <= int(given) <= len(table.names):
        return int(given) - 1
    if len(found) != 1:
        problem = "several columns" if found else "no column"
        raise ValueError(f"{option}: {table.path} has {problem} called {given!r}. {_choices(table, found)}")
    return found[0]


def _named(table: Table, names: set[str]) -> list[int]:
    return [column for column, name in enumerate(table.names) if folded(name) in names]


def _sample(table: Table, column: int) -> list[str]:
    """Return the filled cells of about 200 evenly spaced records."""
    rows = (table.rows[index] for index in table.records[:: len(table.records) // 200 + 1])
    return [as_text(row[column]) for row in rows if column < len(row) and not is_blank(row[column])]


def _has_name(table: Table, column: int) -> bool:
    """Whether the column's top cell is a name, and not the first text of a file with no header."""
    name = folded(table.names[column])
    return name in TEXT_NAMES or (
        len(name.split()) <= 3 and 2 * len(name) < median(map(len, _sample(table, column)))
    )


def _is_prose(cells: list[str]) -> bool:
    """Mostly different cells of several words each, unlike names, addresses and identifiers."""
    wordy = {cell for cell in cells if (" " in cell or not cell.isascii()) and len(tokenize(cell[:200])) > 2}
    return 2 * len(wordy) > len(cells)


def _is_sparse(table: Table, column: int) -> bool:
    """Mostly empty, with values that recur."""
    if _WRITTEN_BY_US.fullmatch(folded(table.names[column])):
        return False
    cells = [folded(cell) for cell in table.column(column) if not is_blank(cell)]
    return 1 < len(set(cells)) < len(cells) <= len(table.records) / 2
