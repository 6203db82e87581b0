"""Finding the rows that are not data: the header, a survey tool's further header rows, and a total."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from statistics import median
from typing import Any

from paperlib.text.tables.table import CONVINCING, TEXT_NAMES, Row, Table, Wanted, as_name, is_blank

SEARCHED_ROWS = 100
_NAME_WORDS = 3  # a name seldom has more
_NAME_BYTES = 30  # the same for scripts that have no spaces
_FEW = 0.4
_DIGITS = re.compile(r"\d+")

_MOST_SUBHEADERS = 2
_FOOT_ROWS = 3  # a total may have notes under it
# Cells, without their spaces, that mark the second or third header row of Qualtrics or SurveyMonkey.
_SUBHEADER = re.compile(r'\{"importid":.*|open-endedresponse')
_QUALTRICS_FIELDS = {"responseid", "startdate", "enddate", "recordeddate"}
_WORDS = re.compile(r"\D{5,}")
_SURVEYMONKEY_FIELDS = {"respondentid", "respondent_id"}
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totaal|totale|sum|summe|gesamt|ergebnis|count|合计|合計)"
    r"( (count|records|responses|rows|tickets))? ?:?"
)
_FIGURE = re.compile(r"=|[-$€£]?\d")  # the start of a formula or a number


def find_header(rows: Sequence[Row], wanted: Wanted) -> int:
    """Return the index of the header among `rows`.

    It is the first row that is not blank, unless a later one is fuller or better named, is unlike the data,
    and stands out: it is wider than all above it, as under a title; or it opens a block after a blank row;
    or it is called text and label. A row with the name given for the texts needs nothing more.
    """
    used = {index: row for index, row in enumerate(rows[:SEARCHED_ROWS]) if not all(map(is_blank, row))}
    header = min(used, default=0)
    best = (-1, 0, 0)
    widest = 0
    after_sentence = False
    for index, row in used.items():
        below = [other for later, other in used.items() if later > index]
        if below and continues_header(row, below[0]):
            return index
        score = wanted.score(row)
        filled = sum(not is_blank(cell) for cell in row)
        rank = (score if score >= CONVINCING else 0, filled, score)
        has_sentence = any(map(_is_long, row))
        if rank > best:
            given = wanted.text_names and wanted.names_texts(row) and not wanted.names_texts(used[header])
            is_wider = filled > widest and not (has_sentence and after_sentence)
            after_gap = index - 1 not in used and index + 1 in used
            opens_block = after_gap and not has_sentence and (score >= CONVINCING or not after_sentence)
            stands_out = is_wider or opens_block or score > min(filled, CONVINCING)
            # Under a title, or among good names, a few names may be like their cells, as years are.
            tolerance = _FEW if widest == 1 or score > CONVINCING else 0
            if index == header or given or (stands_out and _likeness(row, below) <= tolerance):
                header = index
                best = rank
        widest = max(widest, filled)
        after_sentence = after_sentence or (has_sentence and index > header)
    return header


def check_header(table: Table, column: int, wanted: Wanted) -> list[str]:
    """Refuse a header that reads like the first text of `column`. Returns notices if texts may be missed."""
    if not table.has_header_row:
        return []
    row = table.rows[table.header]
    name = table.names[column]
    notices = []
    if any(not is_blank(cell) for title in table.rows[: table.header] for cell in title):
        notices.append(f"Row {table.header + 1} is taken as the header, so what is above it is not sorted.")
    if table.subheaders or wanted.names_texts([name]) or as_name(name) in TEXT_NAMES:
        return notices
    below = [table.rows[index] for index in table.records[:SEARCHED_ROWS]]
    texts = [_shape(other[column]) for other in below if column < len(other) and not is_blank(other[column])]
    is_name = not _is_long(name) and _is_short(_shape(name), texts or [""])
    is_data = _likeness(row, below) > 0
    if is_data and not is_name and not wanted.text:
        raise ValueError(
            f"{table.path}, row {table.header + 1}: this reads like the rows below it. If the file has no "
            f"header, add --no-header. If this is its header, add --text {column + 1}."
        )
    has_others = sum(not is_blank(cell) for cell in row) > 1
    is_sure = not is_data and has_others and (is_name or _has_word_above_numbers(_columns(row, below)))
    return notices if is_sure else [*notices, header_advice(table)]


def header_advice(table: Table) -> str:
    return f"Row {table.header + 1} is taken as the header. If the file has none, add --no-header."


def _likeness(row: Row, below: Sequence[Row]) -> float:
    """Return the share of the cells in `row` that are like those `below` them.

    A cell is if it recurs in its column, digits aside. So is a sentence as long as those under it, unless
    it is a question, or another cell is a word above numbers.
    """
    columns = _columns(row, below)
    names_numbers = _has_word_above_numbers(columns)
    alike = [
        top in cells or (_is_long(top) and not (names_numbers or "?" in top or _is_short(top, cells)))
        for top, cells in columns
    ]
    return sum(alike) / max(len(alike), 1)


def _columns(row: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Return the shape of each filled cell of `row`, with those of the filled cells under it, if any."""
    others = [other for other in below if other != row]
    shapes = ([*map(_shape, cells)] for cells in zip_longest(row, *others) if not is_blank(cells[0]))
    return [(top, [*filter(None, cells)]) for top, *cells in shapes if any(cells)]


def _shape(cell: Any) -> str:
    """Return the cell's start with each number as 0, so that one date or identifier equals another."""
    return _DIGITS.sub("0", as_name(cell))


def _is_long(cell: Any) -> bool:
    text = as_name(cell)
    size = len(text.encode(errors="replace"))
    return len(text.split()) > _NAME_WORDS or (not text.isascii() and size > _NAME_BYTES)


def _is_short(top: str, cells: list[str]) -> bool:
    return 2 * len(top) < median(map(len, cells))


def _has_word_above_numbers(columns: list[tuple[str, list[str]]]) -> bool:
    return any("0" not in top and all("0" in cell for cell in cells) for top, cells in columns)


def set_margins_aside(table: Table) -> Table:
    """Return `table` with its further header rows and its total marked as such, and a notice of each."""
    rows = table.rows
    below = range(table.header + 1, len(rows))
    first = list(islice((index for index in below if _filled(rows[index])), _MOST_SUBHEADERS))
    last = list(islice((index for index in reversed(below) if _filled(rows[index])), _FOOT_ROWS))
    while first and not continues_header(rows[table.header], rows[first[-1]]):
        first.pop()
    totals = [index for index in reversed(last) if _is_total(rows[index])]
    notices = [
        f"{table.unit.capitalize()} {index + table.first_number} is {what}, so it is not sorted."
        for what, indices in (("part of the header", first), ("a total", totals))
        for index in indices
    ]
    return replace(table, subheaders=first, totals=totals, notices=table.notices + notices)


def continues_header(header: Row, row: Row) -> bool:
    """Whether `row`, which follows `header`, is a further header row of Qualtrics or SurveyMonkey."""
    pairs = list(zip(map(_squeezed, header), map(_squeezed, row), strict=False))
    if not pairs or row == header:
        return False
    first_name, first_cell = pairs[0]
    return (first_name in _SURVEYMONKEY_FIELDS and not first_cell) or any(
        _SUBHEADER.fullmatch(cell)
        or (name in (cell, "v1") and cell in _QUALTRICS_FIELDS)
        or (name == "recordeddate" and _WORDS.fullmatch(cell))  # in a survey of another language
        for name, cell in pairs
    )


def _is_total(row: Row) -> bool:
    cells = [as_name(cell) for cell in _filled(row)]
    words = [cell for cell in cells if not _FIGURE.match(cell)]
    return len(cells) > len(words) == 1 and bool(_TOTAL.fullmatch(words[0]))


def _filled(row: Row) -> Row:
    return [cell for cell in row if not is_blank(cell)]


def _squeezed(cell: object) -> str:
    return as_name(cell).replace(" ", "")
