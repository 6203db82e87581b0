"""Text files in the encoding that they were saved in, and CSV and TSV among them, as R writes them too."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from charset_normalizer import from_bytes

from paperlib.core.files import MAX_BYTES, gunzip
from paperlib.text.tables.headers import SEARCHED_ROWS, find_header
from paperlib.text.tables.table import (
    CONVINCING,
    Missing,
    Row,
    Table,
    Wanted,
    as_text,
    check_rows,
    gather,
    is_blank,
    plain,
    without_header,
)

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be", "cp1252"]
_MOST_MESS = 0.5  # the library's default of 0.2 turns down short texts with many accents
_SAVE_AGAIN = "Save it as UTF-8 (in Excel: CSV UTF-8) or as xlsx."

# A spreadsheet would compute such a cell, so it is written behind an apostrophe, which reading removes.
# Signed numbers and bare signs are harmless.
_FORMULA = re.compile(r"'*+\s*+(?![+-]+\Z|[+-][$€£]?[\d.,][\d.,\s]*+([eE][+-]?\d+)?[%$€£]?\Z)[=+@-]")
_EXCELS_HINT = re.compile(r'"?sep=([,;\t|])"?[\r\n]+', re.IGNORECASE)  # a first line that Excel does not show
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
_ONE_COLUMN = "\x1f"  # a delimiter that is in no text
_SAMPLED_LINES = 10_000
_MOSTLY = 0.8

_NOT_QUOTED = re.compile(r"(?:NA|NaN|Inf|TRUE|FALSE|e|[-+\d\s,;|.:])*+")
_BARE_NA = "\ufdd0"  # a code point that Unicode keeps for such use inside programs


def open_text(path: Path) -> tuple[TextIO, list[str]]:
    """Return a UTF-8, UTF-16, UTF-32 or cp1252 file as text with its line ends unchanged, and any notices.

    The text's own `encoding` is utf_8 only if the file's was, with no byte-order mark.
    """
    data = gunzip(path) if path.suffix.lower() == ".gz" else path.read_bytes()
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=_MOST_MESS, preemptive_behaviour=False)
    if not matches:
        raise ValueError(f"{path} is not UTF-8, UTF-16, UTF-32 or cp1252 text, or is damaged. {_SAVE_AGAIN}")
    certain = [match for match in matches if match.bom or match.encoding == "utf_8"]
    match = (certain or matches)[0]
    notices = [] if certain else [f"{path} is read as {match.encoding}. If letters look wrong: {_SAVE_AGAIN}"]
    encoding = "utf_8" if match.encoding == "utf_8" and not match.bom else "utf_8_sig"
    data = str(match).removeprefix("\ufeff").encode(encoding)
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline=""), notices


def read_delimited(path: Path, wanted: Wanted) -> Table:
    file, notices = open_text(path)
    for_excel = file.encoding != "utf_8"
    extensions = {suffix.lower() for suffix in path.suffixes[-2:]}
    delimiters = f"\t{_ONE_COLUMN},;|" if ".tsv" in extensions else f"{_ONE_COLUMN},;\t|"
    if hint := _EXCELS_HINT.fullmatch(file.readline()):
        delimiters = hint[1]
        file = io.StringIO(file.read(), newline="")
    from_r = wanted.quotes is not False and _from_r(file)
    if from_r:
        file = from_r
        delimiters += " " if '" "' in file.readline() + file.readline() else ""  # write.table's default
    with _long_cells():
        dialect = _dialect(file, delimiters, wanted, is_prose=".txt" in extensions or not wanted.header)
        delimiter = dialect["delimiter"]
        is_csv = delimiter in ",;|" or (delimiter == _ONE_COLUMN and ".csv" in extensions)
        check_rows(path, _reader(file, **dialect))
        rows = _parse(path, file, True if from_r else wanted.quotes, is_csv, dialect) or [[]]
    if from_r:
        _mark_missing(rows)
    details: dict[str, Any] = {"delimiter": delimiter, "for_excel": for_excel, "notices": notices}
    if not wanted.header:
        _check_widths(path, rows, next((index for index, row in enumerate(rows) if row), 0), delimiter)
        return without_header(path, rows, **details)
    _name_row_names(rows)
    header = find_header(rows, wanted)
    if not wanted.ragged:
        _check_widths(path, rows, header, delimiter)
    return Table(path, rows, header, **details)


@contextmanager
def _long_cells() -> Iterator[None]:
    before = csv.field_size_limit(MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _reader(file: TextIO, lines: int | None = None, **dialect: Any) -> Iterator[Row]:
    file.seek(0)
    return csv.reader(islice(file, lines), **dialect)


def _dialect(file: TextIO, delimiters: str, wanted: Wanted, is_prose: bool) -> dict[str, Any]:
    """Choose the delimiter that fits best; of equals, the first."""
    samples = {delimiter: _sample(file, delimiter, wanted) for delimiter in delimiters}
    delimiter = max(samples, key=lambda delimiter: _fit(samples[delimiter], wanted, is_prose))
    names = samples[delimiter][find_header(samples[delimiter], wanted) if wanted.header else 0]
    spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    return {"delimiter": delimiter, "skipinitialspace": spaced}


def _sample(file: TextIO, delimiter: str, wanted: Wanted) -> list[Row]:
    quoting = csv.QUOTE_NONE if wanted.quotes is False else csv.QUOTE_MINIMAL
    rows = _reader(file, _SAMPLED_LINES, delimiter=delimiter, quoting=quoting)
    sample = list(islice(filter(None, rows), SEARCHED_ROWS)) or [[]]
    _name_row_names(sample)
    return sample


def _fit(rows: list[Row], wanted: Wanted, is_prose: bool) -> tuple[int, bool, int, float]:
    """Rank a delimiter: it should reveal the wanted names, then columns, then rows of one width.

    In a file that may be plain prose, a mark that a space follows is punctuation.
    """
    header = find_header(rows, wanted) if wanted.header else 0
    score = wanted.score(rows[header]) if wanted.header else 0
    width = len(rows[header])
    below = rows[header + 1 :]
    even = sum(len(row) == width for row in below) / max(len(below), 1)
    spaces = [cell.startswith(" ") for row in rows for cell in row[1:] if cell]
    is_punctuation = is_prose and 2 * sum(spaces) > len(spaces)
    splits = width > 1 and (header == 0 or even > _MOSTLY) and not is_punctuation
    return score if score >= CONVINCING else 0, splits, score * (splits or width == 1), even


def _parse(path: Path, file: TextIO, quotes: bool | None, is_csv: bool, dialect: dict[str, Any]) -> list[Row]:
    """Return the rows. Unless `quotes` says so, quotation marks may or may not enclose cells."""

    def rows(quoting: Any) -> Iterator[Row]:
        number = 0
        try:
            for row in _reader(file, strict=True, quoting=quoting, **dialect):
                number += 1
                yield [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in row]
        except csv.Error as error:
            raise csv.Error(number + 1) from error

    if quotes is False:
        return gather(path, rows(csv.QUOTE_NONE))
    try:
        quoted = gather(path, rows(csv.QUOTE_MINIMAL))
    except csv.Error as error:
        if quotes is None and not is_csv and _is_even(rows(csv.QUOTE_NONE)):
            return gather(path, rows(csv.QUOTE_NONE))  # many programs write TSV with no quoting at all
        raise ValueError(
            f"{path}, row {error}: a cell opens with a quotation mark and does not end with one. "
            'Put the whole cell in quotation marks, and double those inside it: "He said ""no"" twice". '
            "If no cell is quoted, add --no-quotes."
        ) from error
    if quotes is None and (number := _swallowing_row(quoted, rows(csv.QUOTE_NONE), is_csv)):
        raise ValueError(
            f"{path}, row {number}: quotation marks join lines that could each be a row. If the marks are "
            "part of the texts, add --no-quotes. If they enclose one text of several lines, add --quotes."
        )
    return quoted


def _is_even(rows: Iterable[Row]) -> bool:
    widths = (len(row) for row in rows if row)
    first = next(widths, 0)
    return all(width == first for width in widths)


def _swallowing_row(quoted: list[Row], unquoted: Iterable[Row], is_csv: bool) -> int | None:
    """Return the number of a row in which two stray quotation marks may have joined several."""
    width = max(map(len, quoted), default=0)
    # A greeting that ends in a comma makes two lines of a CSV cell look like rows, so there it takes three.
    fewest_breaks = 2 if is_csv else 1
    joined = [
        (number, row)
        for number, row in enumerate(quoted, start=1)
        if any(max(cell.count("\n"), cell.count("\r")) >= fewest_breaks for cell in row)
    ]
    if not joined or (is_csv and width == 1):
        return None
    if _is_even(unquoted):
        return joined[0][0]
    if is_csv or width == 1:
        return None
    # A program that quotes cells also writes every cell of a row.
    under_titles = dropwhile(lambda row: len(row) < width, quoted)
    has_short_rows = any(0 < len(row) < width for row in under_titles)
    for number, row in joined:
        first, *_, last = re.split(r"[\r\n]", "\t".join(row))
        if has_short_rows or first.count("\t") == last.count("\t") == width - 1:
            return number
    return None


def _check_widths(path: Path, rows: list[Row], header: int, delimiter: str) -> None:
    """Refuse a row that spills past the header, since a piece of its text could pass for a label."""
    width = len(rows[header])
    widths = Counter(len(row) for row in rows[header + 1 :] if row)
    usual = max(widths, key=lambda width: (widths[width], -width), default=width)
    for number, row in enumerate(rows[header:], start=header + 1):
        if len(row) > width and not all(map(is_blank, row[width:] if len(row) == usual else row)):
            raise ValueError(
                f"{path}, row {number}: there are {len(row)} cells, but the top row (row {header + 1}) has "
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


def _from_r(file: TextIO) -> TextIO | None:
    """Return the file ready for a CSV reader if it has every text in quotation marks, and otherwise None.

    In such a file a bare NA is a missing value, and "NA" is a text. A CSV reader cannot tell them apart.
    """
    file.seek(0)
    if file.read(1) != '"':
        return None
    file.seek(0)
    text = file.read()
    for doubled in (text, text.replace('\\"', '""')):  # write.table puts a backslash before an inner mark
        parts = doubled.split('"')
        outside = parts[::2]
        if len(parts) % 2 and all(map(_NOT_QUOTED.fullmatch, outside)):
            parts[::2] = [part.replace("NA", _BARE_NA) for part in outside]
            return io.StringIO('"'.join(parts), newline="")
    return None


def _mark_missing(rows: list[Row]) -> None:
    for row in rows:
        if _BARE_NA in row:
            row[:] = [Missing("NA") if cell == _BARE_NA else cell for cell in row]


def _name_row_names(rows: list[Row]) -> None:
    """Give the first row the cell that write.table leaves out above a first column of row numbers."""
    header = rows[0]
    is_short = all(len(row) == len(header) + 1 and row[0].isdecimal() for row in islice(rows, 1, None) if row)
    if header and is_short and any(row[-1] for row in islice(rows, 1, None) if row):
        header.insert(0, "")
