"""Excel workbooks."""

import io
import math
import re
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date, time
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter, range_boundaries

from paperlib.core.files import check_bytes
from paperlib.core.messages import listed, unknown
from paperlib.core.progress import progress
from paperlib.text.tables.columns import text_candidates
from paperlib.text.tables.headers import SEARCHED_ROWS, find_header
from paperlib.text.tables.table import Formatted, Row, Table, Wanted, as_text, folded, gather, without_header

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
EXCEL_DIGITS, EXCEL_FIRST_YEAR = 15, 1900

# XML cannot hold control characters, so Excel spells them like _x001B_.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SPELLED = re.compile(r"_x(00[01][0-9A-F]|005F|D[89A-F][0-9A-F]{2}|FFF[EF])_")
_HIDDEN = re.compile(rb"""<(?:\w+:)?(row|col)(?=\s)([^>]*\shidden=["'](?:1|true)["'][^>]*)>""")
_NUMBERS = re.compile(rb"""\s(r|min|max)=["'](\d+)""")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)""")


def read_workbook(path: Path, wanted: Wanted) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            check_bytes(path, sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it skips
            return _read_sheet(path, wanted)
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError) as error:
        raise ValueError(f"{path} is not an xlsx workbook, or is damaged.") from error


def _read_sheet(path: Path, wanted: Wanted) -> Table:
    notices = []
    formulas: list[tuple[int, int]] = []
    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        sheet = book[_choose_sheet(path, book.worksheets, wanted)]
        rows = gather(path, progress(_rows(sheet, formulas), "Reading rows"))
        with sheet._get_source() as source:  # openpyxl gives the layout only if it loads every sheet whole
            xml = source.read()
        if others := [repr(other.title) for other in book.worksheets if other is not sheet]:
            notices.append(
                f"Only the sheet {sheet.title!r} is read and copied, not {listed(others)}. --sheet chooses."
            )
    if formulas:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            notices.append(_fill_results(rows, set(formulas), book[sheet.title]))
    table = _table(path, rows, wanted, notices)
    first_row = table.header + table.first_number + 1
    for area in _MERGED.findall(xml):
        column, top, _, bottom = range_boundaries(area.decode())
        if top >= first_row:
            _fill_down(rows[top - 1 : bottom], column - 1)
    return _with_hidden(table, xml)


def _with_hidden(table: Table, xml: bytes) -> Table:
    """Return `table` with the rows and columns that its sheet's `xml` hides."""
    rows, columns = set(), set()
    for kind, attributes in _HIDDEN.findall(xml):
        numbers = {name: int(number) for name, number in _NUMBERS.findall(attributes)}
        if kind == b"col":
            columns |= set(range(numbers[b"min"] - 1, min(numbers[b"max"], len(table.names))))
        elif b"r" in numbers:
            rows.add(numbers[b"r"] - table.first_number)
    return replace(table, hidden_rows=frozenset(rows), hidden_columns=frozenset(columns))


def _choose_sheet(path: Path, sheets: list[Any], wanted: Wanted) -> str:
    if not sheets:
        raise ValueError(
            f"{path} has no sheet that can be read. Save it as a plain xlsx, not Strict Open XML."
        )
    if wanted.sheet is not None:
        return named_sheet(path, [sheet.title for sheet in sheets], wanted.sheet)
    shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    samples = {sheet.title: list(islice(_rows(sheet, []), SEARCHED_ROWS)) for sheet in shown}
    return best_sheet(
        path, {title: _table(path, rows, wanted, []) for title, rows in samples.items()}, wanted
    )


def _table(path: Path, rows: list[Row], wanted: Wanted, notices: list[str]) -> Table:
    while rows and not rows[-1]:
        rows.pop()
    if not wanted.header:
        return without_header(path, rows, for_excel=True, notices=notices)
    return Table(path, rows or [[]], find_header(rows, wanted), for_excel=True, notices=notices)


def _fill_down(rows: list[Row], column: int) -> None:
    """Copy a merged cell from the first of the `rows` that it covers to the others, unless they are blank."""
    if not rows or column >= len(rows[0]):
        return
    for row in filter(None, rows[1:]):
        row += [None] * (column + 1 - len(row))
        row[column] = rows[0][column]


def _rows(sheet: Any, formulas: list[tuple[int, int]]) -> Iterator[Row]:
    """Yield each row up to its last value, noting the row and column of each formula."""
    sheet.reset_dimensions()  # some programs record a wrong size
    for cells in sheet.iter_rows():
        formulas += [(cell.row, cell.column) for cell in cells if cell.data_type == "f"]
        row = [_value(cell) for cell in cells]
        while row and row[-1] is None:
            row.pop()
        yield row


def _value(cell: Any) -> Any:
    value = cell.value
    if cell.data_type == "f":
        return getattr(value, "text", value if isinstance(value, str) else None) or "="
    if isinstance(value, str):
        return _SPELLED.sub(lambda match: chr(int(match[1], 16)), value)
    try:
        return (
            value
            if value is None or cell.number_format == "General"
            else Formatted(value, cell.number_format)
        )
    except IndexError:  # some programs give a cell a style that the workbook lacks
        return value


def _fill_results(rows: list[Row], formulas: set[tuple[int, int]], results: Any) -> str:
    """Replace each formula by its stored result, and return a notice."""
    results.reset_dimensions()
    uncomputed = []
    for number, cells in enumerate(results.iter_rows(), start=1):
        for column, cell in enumerate(cells, start=1):
            if (number, column) not in formulas:
                continue
            if cell.value is None and cell.data_type == "n":
                uncomputed.append(cell.coordinate)
            else:
                rows[number - 1][column - 1] = _value(cell)
    rest = f" Those with no stored result are kept as text: {listed(uncomputed)}." if uncomputed else ""
    return f"Formulas are read and copied as their results.{rest}"


def check_workbook(table: Table) -> None:
    """Refuse a table that Excel would cut short, leaving room for two more columns."""
    remedy = "Write a .csv or .jsonl file instead."
    if len(table.rows) > EXCEL_ROWS or len(table.names) + 2 > EXCEL_COLUMNS:
        raise ValueError(f"A sheet holds at most {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns. {remedy}")
    for number, row in enumerate(table.rows, start=table.first_number):
        for text in map(as_text, row):
            if len(text) > EXCEL_CHARACTERS // 7 and _excel_length(text) > EXCEL_CHARACTERS:
                raise ValueError(
                    f"{table.path}, {table.unit} {number}: a text is longer than the {EXCEL_CHARACTERS:,} "
                    f"characters that an xlsx cell holds. {remedy}"
                )


def _spelled(text: str) -> str:
    return _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _excel_length(text: str) -> int:
    return len(_spelled(text).encode("utf-16-le")) // 2


def write_workbook(table: Table, file: BinaryIO) -> None:
    packed = io.BytesIO()
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Texts")
    try:
        _fill(sheet, table)
        book.save(packed)
    except OSError as error:  # openpyxl drafts the sheet there
        raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from error
    finally:
        for part in (sheet._rows, sheet._writer):  # if left open, each would print a traceback at exit
            with suppress(AttributeError, OSError):
                part.close()
    if not any("\r" in cell for row in table.rows for cell in row if isinstance(cell, str)):
        file.write(packed.getvalue())
        return
    # Any reader of XML would take a bare carriage return for a line feed.
    with zipfile.ZipFile(packed) as draft, zipfile.ZipFile(file, "w") as final:
        for part in draft.infolist():
            final.writestr(part, draft.read(part).replace(b"\r", b"&#13;"))


def _fill(sheet: Any, table: Table) -> None:
    sample = table.rows[table.header : table.header + SEARCHED_ROWS]
    for column in range(len(table.names)):
        longest = max((len(as_text(row[column])) for row in sample if column < len(row)), default=0)
        shown = sheet.column_dimensions[get_column_letter(column + 1)]
        shown.width, shown.hidden = min(longest + 5, 80), column in table.hidden_columns
    for index in table.hidden_rows:
        sheet.row_dimensions[index + 1].hidden = True
    sheet.freeze_panes = f"A{table.header + 2}"
    sheet.auto_filter.ref = f"A{table.header + 1}:{get_column_letter(len(table.names))}{len(table.rows)}"
    for index, row in enumerate(progress(table.rows, "Writing rows")):
        cells = [_cell(sheet, value) for value in row]
        for cell in cells if index == table.header else []:
            cell.font = Font(name="Calibri", size=11, bold=True)
        sheet.append(cells)


def _cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, Formatted):
        cell = WriteOnlyCell(sheet, value.value)
        cell.number_format = value.number_format
        return cell
    if not isinstance(value, str) and _is_kept(value):
        return WriteOnlyCell(sheet, value)
    cell = WriteOnlyCell(sheet, _spelled(as_text(value)) or None)
    if cell.data_type in ("f", "e"):  # openpyxl takes "=A1" for a formula and "#N/A" for an error
        cell.data_type, cell.quotePrefix = "s", True
    return cell


def _is_kept(value: Any) -> bool:
    """Whether Excel has a type for `value`. It would round a long identifier, and knows no time zones."""
    if isinstance(value, Decimal):
        return len(value.normalize().as_tuple().digits) <= EXCEL_DIGITS
    if isinstance(value, date | time):
        return getattr(value, "year", EXCEL_FIRST_YEAR) >= EXCEL_FIRST_YEAR and not getattr(
            value, "tzinfo", None
        )
    if isinstance(value, int):
        return abs(value) < 10**EXCEL_DIGITS
    return isinstance(value, float) and math.isfinite(value)


def named_sheet(path: Path, titles: list[str], given: str) -> str:
    """Return the title that --sheet names, in any letter case or by its number from 1."""
    for title in titles:
        if folded(title) == folded(given):
            return title
    if given.isdecimal() and 1 <= int(given) <= len(titles):
        return titles[int(given) - 1]
    raise ValueError(f"--sheet: {path} has no sheet {unknown(given, titles)}")


def best_sheet(path: Path, samples: Mapping[str, Table], wanted: Wanted) -> str:
    """Return the title of the sheet that names the columns best, given the first rows of each.

    A codebook has good names too, but few rows. So a longer sheet of other texts makes the choice unclear.
    """
    filled = [title for title, table in samples.items() if table.records]
    rivals = (
        [title for title in filled if wanted.names_texts(samples[title].names)]
        or [title for title in filled if text_candidates(samples[title], wanted)]
        or filled
        or list(samples)
    )
    title = max(rivals, key=lambda title: wanted.score(samples[title].names))
    best = samples[title]
    for other in map(samples.__getitem__, rivals):
        if other.names != best.names and len(other.records) > len(best.records):
            raise ValueError(
                f"It is not clear which sheet of {path} holds the texts. Choose with --sheet. The candidates "
                f"are {listed(map(repr, rivals))}."
            )
    return title
