"""CSV and TSV files."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from paperlib.text.tables.cells import as_text, is_blank, plain
from paperlib.text.tables.encodings import open_text
from paperlib.text.tables.headers import SEARCHED_ROWS, Wanted, find_header
from paperlib.text.tables.table import MAX_BYTES, Row, Table, check_rows, gather

# A spreadsheet would compute such a cell, so it is written behind an apostrophe, which reading removes.
# Signed numbers and bare signs are harmless.
_FORMULA = re.compile(r"'*+\s*+(?![+-]+\Z|[+-][$€£]?[\d.,][\d.,\s]*+([eE][+-]?\d+)?[%$€£]?\Z)[=+@-]")
_EXCELS_HINT = re.compile(r'"?sep=([,;\t|])"?[\r\n]+', re.IGNORECASE)  # a first line that Excel does not show
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def read(path: Path, wanted: Wanted) -> Table:
    file, notices = open_text(path)
    hint = _EXCELS_HINT.fullmatch(file.readline())
    start = file.tell() if hint else 0
    with _long_cells():
        delimiters = hint[1] if hint else "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"
        samples = {delimiter: _sample(file, start, delimiter) for delimiter in delimiters}
        delimiter = max(samples, key=lambda delimiter: _fit(samples[delimiter], wanted))
        names = samples[delimiter][find_header(samples[delimiter], wanted)]
        spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
        file.seek(start)
        check_rows(path, csv.reader(file, delimiter=delimiter))
        rows = _parse(path, file, start, delimiter=delimiter, skipinitialspace=spaced) or [[]]
    header = find_header(rows, wanted)
    _check_widths(path, rows, header, delimiter)
    return Table(
        path,
        rows,
        header,
        delimiter=delimiter if len(names) > 1 else ",",
        for_excel=file.encoding != "utf-8",
        notices=notices,
    )


@contextmanager
def _long_cells() -> Iterator[None]:
    before = csv.field_size_limit(MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _sample(file: TextIO, start: int, delimiter: str) -> list[Row]:
    file.seek(start)
    return list(islice(csv.reader(islice(file, 10_000), delimiter=delimiter), SEARCHED_ROWS)) or [[]]


def _fit(rows: list[Row], wanted: Wanted) -> tuple[int, bool, float]:
    """Rank a delimiter: it should reveal the wanted names, then columns, then rows of one width."""
    header = find_header(rows, wanted)
    width, below = len(rows[header]), [row for row in rows[header + 1 :] if row]
    even = sum(len(row) == width for row in below) / max(len(below), 1)
    return wanted.score(rows[header]), width > 1 and (header == 0 or even > 0.8), even


def _parse(path: Path, file: TextIO, start: int, **dialect: Any) -> list[Row]:
    def rows(quoting: Any) -> Iterator[Row]:
        file.seek(start)
        number = 0
        try:
            for row in csv.reader(file, strict=True, quoting=quoting, **dialect):
                number += 1
                yield [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in row]
        except csv.Error as error:
            raise csv.Error(number + 1) from error

    try:
        return gather(path, rows(csv.QUOTE_MINIMAL))
    except csv.Error as error:
        if dialect["delimiter"] == "\t":  # many programs write TSV with no quoting at all
            unquoted = gather(path, rows(csv.QUOTE_NONE))
            if len({len(row) for row in unquoted if row}) == 1:
                return unquoted
        raise ValueError(
            f"{path}, row {error}: a cell opens with a quotation mark and does not end with one. "
            'Put the whole cell in quotation marks, and double those inside it: "He said ""no"" twice".'
        ) from error


def _check_widths(path: Path, rows: list[Row], header: int, delimiter: str) -> None:
    """Refuse a row that spills past the header, since a piece of its text could pass for a label."""
    width = len(rows[header])
    widths = Counter(len(row) for row in rows[header + 1 :] if row)
    usual = max(widths, key=lambda width: (widths[width], -width), default=width)
    for number, row in enumerate(rows[header:], start=header + 1):
        if len(row) > width and not all(map(is_blank, row[width:] if len(row) == usual else row)):
            raise ValueError(
                f"{path}, row {number}: there are {len(row)} cells, but the header (row {header + 1}) has "
                f"{width}. Put a text that holds {delimiter!r} in quotation marks, or name the extra column."
            )


def write_csv(table: Table, file: BinaryIO) -> None:
    _write(table, file, ";" if table.delimiter == ";" else ",")


def write_tsv(table: Table, file: BinaryIO) -> None:
    _write(table, file, "\t")


def _write(table: Table, file: BinaryIO, delimiter: str) -> None:
    sample = (cell for row in table.rows[:SEARCHED_ROWS] for cell in row if isinstance(cell, str))
    point = "," if delimiter == ";" and any(map(_DECIMAL_COMMA.fullmatch, sample)) else "."

    def written(cell: Any) -> str:
        text = as_text(cell)
        if isinstance(plain(cell), float):
            return text.replace(".", point)
        return f"'{text}" if _FORMULA.match(text) else text

    text = codecs.getwriter("utf-8-sig" if table.for_excel else "utf-8")(file, "backslashreplace")
    csv.writer(text, delimiter=delimiter).writerows(map(written, row) for row in table.rows)
