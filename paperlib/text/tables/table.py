"""A file's cells and rows in memory, whatever its format, and what the user has said about it."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from functools import cached_property
from itertools import count, islice, product
from pathlib import Path
from typing import Any, Self, TypeAlias

import regex

from paperlib.core.messages import listed

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\x00-\x08\x0e-\x1b\x7f]")
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))[.,]0")
_NAME_CHARACTERS = 500
_FOLDED_CHARACTERS = 2_000  # normalising a longer cell could take time that grows with its square

TEXT_NAMES = {
    *("text", "texts", "abstract", "body", "comment", "comments", "content", "description", "document"),
    *("feedback", "headline", "message", "query", "review", "sentence", "texte", "texto", "title", "tweet"),
}
LABEL_NAMES = {"label", "labels", "category", "class", "intent", "sentiment", "tag", "target", "topic"}
CONVINCING = 2  # a score that one usual name does not reach

Row: TypeAlias = list[Any]

MAX_ROWS = 5_000_000
MAX_CELLS = 200_000_000


class Missing(str):
    """A cell that its format marks as having no value, as R does with a bare NA."""


@dataclass(frozen=True, slots=True)
class Formatted:
    """A workbook's number or date, with the format that shows it as a percentage, a price and so on."""

    value: Any
    number_format: str


def plain(cell: Any) -> Any:
    """Return the cell's value without its format."""
    return cell.value if isinstance(cell, Formatted) else cell


def as_text(cell: Any) -> str:
    """Return the cell as a CSV file would hold it."""
    if isinstance(cell, str):
        return cell
    value = plain(cell)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=as_text)
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(cell, Formatted) and isinstance(value, int) and not cell.number_format.strip("0"):
        return str(value).zfill(len(cell.number_format))  # 7 in the format 000 is seen as 007
    return str(value)


def visible(text: str) -> str:
    """Return `text` without zero-width spaces, soft hyphens, direction marks and the like."""
    return text if text.isascii() and text.isprintable() else _INVISIBLE.sub("", text)


def is_blank(cell: Any) -> bool:
    text = as_text(cell).strip()
    return not (text[:1].isalnum() or visible(text).strip())


def as_name(cell: Any) -> str:
    """Return the start of the cell, `folded`, which is enough to tell names apart."""
    return folded(as_text(cell)[:_NAME_CHARACTERS])


def folded(cell: Any) -> str:
    """Return the cell's text without differences of case, spacing, invisible characters or Unicode form."""
    text = visible(as_text(cell))
    if len(text) <= _FOLDED_CHARACTERS:
        text = unicodedata.normalize("NFKC", text)
    return " ".join(text.casefold().split())


def value_key(cell: Any) -> str:
    """Return what all the spellings of a label or a code share. 3.0 is one of 3's."""
    text = folded(cell)
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


@dataclass(frozen=True)
class Wanted:
    """--text, --label, --sheet, --no-header, --quotes and --no-answer, and a model's own text columns."""

    text: Sequence[str] = ()
    label: str | None = None
    sheet: str | None = None
    header: bool = True
    quotes: bool | None = None
    trained: Sequence[str] = ()
    no_answer: Sequence[str] = ()
    ragged: bool = False  # whether a row may have more cells than the header

    @property
    def text_names(self) -> list[str]:
        """The text columns that were given by name, not by number."""
        return [name for name in self.text if not name.isdecimal()]

    def no_answers(self, cells: Iterable[Any]) -> set[str]:
        """Return the texts of those `cells` that are one of the codes for no answer."""
        codes = set(map(value_key, self.no_answer))
        return {text for text in set(map(as_text, cells)) if value_key(text) in codes} if codes else set()

    def names_texts(self, row: Iterable[Any]) -> bool:
        """Whether `row` has a name that was given for the texts, or else a trained one or "text"."""
        given = self.text_names or [*self.trained, "text"]
        return not set(map(as_name, row)).isdisjoint(map(as_name, given))

    def score(self, row: Iterable[Any]) -> int:
        """Count how well `row` names the texts and the labels: two for a given name, one for a usual one."""
        names = set(map(as_name, row)) - {""}
        label_given = bool(self.label and not self.label.isdecimal() and as_name(self.label) in names)
        text_score = CONVINCING if self.names_texts(names) else bool(names & TEXT_NAMES)
        label_score = CONVINCING if label_given else bool(names & LABEL_NAMES)
        return text_score + label_score


@dataclass(frozen=True)
class Table:
    """Every row of a file, titles and blank rows included. `rows[header]` names the columns."""

    path: Path
    rows: list[Row] = field(repr=False)
    header: int
    unit: str = "row"  # what messages call a row
    first_number: int = 1  # 0 where the header is not a row of the file
    delimiter: str = ","
    for_excel: bool = False  # Excel takes a CSV file for UTF-8 only if it has a byte-order mark
    notices: list[str] = field(default_factory=list)
    subheaders: list[int] = field(default_factory=list)  # the indices of further header rows
    totals: list[int] = field(default_factory=list)
    hidden_rows: frozenset[int] = frozenset()  # the indices of those that a workbook hides
    hidden_columns: frozenset[int] = frozenset()

    @property
    def has_header_row(self) -> bool:
        return self.first_number > 0

    @cached_property
    def names(self) -> list[str]:
        """The columns' names, with "" for a column that has none."""
        width = max(map(len, self.rows[self.header :]))
        return [as_text(cell) for cell in _padded(self.rows[self.header], width)]

    @cached_property
    def keys(self) -> list[str]:
        """The names in the form in which they are compared."""
        return [folded(name) for name in self.names]

    @cached_property
    def records(self) -> list[int]:
        """The indices of the data rows: below the header, and no blank row, total or copy of a header row."""
        headers = [self.rows[index] for index in (self.header, *self.subheaders)]
        repeatable = headers if len(self.names) > 1 else []  # a text may be the same as its column's name
        return [
            index
            for index, row in enumerate(self.rows)
            if index > self.header
            and row not in repeatable
            and index not in self.subheaders
            and index not in self.totals
            and not all(map(is_blank, row))
        ]

    def column(self, column: int) -> list[Any]:
        """Return one cell for each record."""
        rows = (self.rows[index] for index in self.records)
        return [row[column] if column < len(row) else None for row in rows]

    def number(self, record: int) -> int:
        """Return the number that a spreadsheet, or for JSON Lines an editor, shows beside a record."""
        return self.records[record] + self.first_number

    def where(self, records: Iterable[int], most: int = 10) -> str:
        """Name records for a message: "row 4", or "lines 2, 7"."""
        numbers = [self.number(record) for record in records]
        return f"{self.unit}{'s' * (len(numbers) > 1)} {listed(numbers, most)}"

    def with_emptied(self, columns: Iterable[int], records: Iterable[int]) -> Self:
        """Empty the cells of these `records` in these `columns`."""
        rows = list(self.rows)
        for column, record in product(columns, records):
            row = rows[self.records[record]]
            if column < len(row) and not is_blank(row[column]):
                rows[self.records[record]] = [*row[:column], None, *row[column + 1 :]]
        return replace(self, rows=rows)

    def with_columns(self, added: Mapping[str, Sequence[Any]]) -> Self:
        """Append columns of one cell for each record. An older column of such a name gets a number."""
        names, notices = list(self.names), []
        for column, name in enumerate(names):
            if folded(name) in added:
                taken = set(map(folded, names))
                free = next(number for number in count(1) if f"{folded(name)}_{number}" not in taken)
                names[column] = f"{name.strip()}_{free}"
                notices.append(f"The earlier column {name!r} is kept as {names[column]!r}.")
        cells = dict(zip(self.records, zip(*added.values(), strict=True), strict=True))
        header = [*names, *added]
        rows = [*self.rows[: self.header], header]
        for index in range(self.header + 1, len(self.rows)):
            row = self.rows[index]
            if index not in cells and row == self.rows[self.header]:
                row = header  # so that it is still a repeat when the output is read
            elif row:
                row = [*_padded(row, len(names)), *cells.get(index, [None] * len(added))]
            rows.append(row)
        return replace(self, rows=rows, notices=notices)


def _padded(row: Row, width: int) -> Row:
    return row + [None] * (width - len(row))


def without_header(path: Path, rows: list[Row], **details: Any) -> Table:
    """Return a table of `rows`, with a header of its own making: column_1, column_2 and so on."""
    names = [f"column_{number + 1}" for number in range(max(map(len, rows), default=0))]
    return Table(path, [names, *rows], 0, first_number=0, **details)


def check_shape(path: Path, n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS:
        raise ValueError(f"{path} is over the limit of {MAX_ROWS:,} rows. Split it.")
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(f"{path} is over the limit of {MAX_CELLS:,} cells. Split it.")


def check_rows(path: Path, rows: Iterable[Any]) -> None:
    """Count `rows` without keeping them, which is many times quicker than reading them in."""
    if next(islice(rows, MAX_ROWS, None), None) is not None:
        check_shape(path, MAX_ROWS + 1, 1)


def gather(path: Path, rows: Iterable[Row]) -> list[Row]:
    """Return `rows` as a list, stopping as soon as they pass a limit."""
    kept = []
    width = 0
    for row in rows:
        kept.append(row)
        width = max(width, len(row))
        check_shape(path, len(kept), width)
    return kept
