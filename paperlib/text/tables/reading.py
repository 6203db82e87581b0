"""From a user's file or folder to its table, and to its texts and labels or its keywords."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Self

import regex

from paperlib.core.files import MAX_BYTES, check_bytes
from paperlib.core.messages import listed
from paperlib.core.progress import progress
from paperlib.text.tables.columns import (
    describe,
    further_labels,
    label_candidates,
    label_columns,
    text_columns,
)
from paperlib.text.tables.delimited import open_text, read_delimited, write_csv, write_tsv
from paperlib.text.tables.headers import check_header, set_margins_aside
from paperlib.text.tables.json_files import read_json, write_json_lines
from paperlib.text.tables.labels import Label, read_labels
from paperlib.text.tables.table import (
    LABEL_NAMES,
    Missing,
    Row,
    Table,
    Wanted,
    as_text,
    check_shape,
    folded,
    is_blank,
    value_key,
    visible,
)
from paperlib.text.tables.workbooks import check_workbook, read_workbook, write_workbook
from paperlib.text.tokens import check_marks

CLASS_NAMES = LABEL_NAMES | {"classes", "class name", "name", "theme"}
_WORDS_NAME = regex.compile(r"((key|seed)[ _-]?)?(words?|terms?|phrases?)([ _-]?\d+)?|")
_BETWEEN_WORDS = regex.compile(r"[,;|\n，、；]")

WRITERS = {
    ".csv": write_csv,
    ".tsv": write_tsv,
    ".xlsx": write_workbook,
    ".jsonl": write_json_lines,
}
# How some files begin: the extensions that go with that, and what to say of any other.
_SIGNATURES = {
    b"PK\x03\x04": ({".xlsx", ".xlsm"}, "is an xlsx or zip file. Unpack it, or save it as .xlsx"),
    b"\xd0\xcf\x11\xe0": (set(), "is an old Excel file, or has a password. Save it as .xlsx, with none"),
    b"\x1f\x8b": ({".gz"}, "is a gzip file. Add .gz to its name"),
    b"PAR1\x15": ({".parquet"}, "is a Parquet file. End its name in .parquet"),
    b"%PDF-": (set(), "is a PDF file. Save its table as CSV"),
}

_NAMES = ["file", "text", "label"]

_BATCH_ROWS = 100  # few, because a long text that is stored once may stand in every row


@dataclass(frozen=True)
class TextFile:
    """A text and any labels for each data row of `table`, and notices about how they were read.

    `mentions` has all of each row's labels. The rows in `no_answers` have an empty text, and no label.
    """

    table: Table
    text_columns: list[int]
    texts: list[str] = field(repr=False)
    no_answers: list[int] = field(repr=False)
    label_columns: list[int]
    mentions: list[tuple[Label, ...]] = field(repr=False)
    notices: list[str]

    @cached_property
    def labels(self) -> list[Label | None]:
        """Each row's first label, or None."""
        return [labels[0] if labels else None for labels in self.mentions]

    def with_labels(self, columns: list[int], unlabelled: Sequence[str] = ()) -> Self:
        mentions, notices = read_labels(self.table, columns, unlabelled)
        for record in self.no_answers:
            mentions[record] = ()
        if unread := [column for column in further_labels(self.table, columns[0]) if column not in columns]:
            names = listed(describe(self.table, column) for column in unread)
            notices.append(f"There seem to be more labels in {names}. To use them, repeat --label.")
        return replace(self, label_columns=columns, mentions=mentions, notices=self.notices + notices)


def read_texts(
    path: str | Path,
    text: str | Sequence[str] | None = None,
    *,
    sheet: str | None = None,
    header: bool = True,
    quotes: bool | None = None,
    no_answer: str | Sequence[str] | None = None,
    trained: Sequence[str] = (),
) -> TextFile:
    """Read the texts of a file and leave any labels aside. The columns `trained` are preferred."""
    return _texts(
        Path(path), Wanted(_as_list(text), None, sheet, header, quotes, trained, _as_list(no_answer))
    )


def read_labelled(
    path: str | Path,
    text: str | Sequence[str] | None = None,
    label: str | Sequence[str] | None = None,
    *,
    required: bool = True,
    sheet: str | None = None,
    header: bool = True,
    quotes: bool | None = None,
    no_answer: str | Sequence[str] | None = None,
    unlabelled: str | Sequence[str] | None = None,
) -> TextFile:
    """Read the `.texts` and `.labels` of a CSV, TSV, xlsx, JSON or Parquet file, or a folder of texts.

    `text` and `label` name the columns where they are not obvious; several columns of `text` are joined. An
    empty label becomes None, as does one that is `unlabelled`. Where a row has several labels, `.labels` has
    the first and `.mentions` all. `sheet`, `header`, `quotes` and `no_answer` are the command's --sheet,
    --no-header, --quotes and --no-answer. A file with no label column is an error if one is `required`.
    """
    given = _as_list(label)
    first = given[0] if given else None
    found = _texts(Path(path), Wanted(_as_list(text), first, sheet, header, quotes, (), _as_list(no_answer)))
    if not required and not given and not label_candidates(found.table, found.text_columns):
        return found
    columns = label_columns(found.table, given, found.text_columns)
    if not given and found.table.keys[columns[0]] not in LABEL_NAMES:
        notice = f"The column {describe(found.table, columns[0])} is taken for labels, being mostly empty."
        found = replace(found, notices=[*found.notices, f"{notice} --label chooses another."])
    return found.with_labels(columns, _as_list(unlabelled))


def _as_list(values: str | Sequence[str] | None) -> list[str]:
    return [values] if isinstance(values, str) else list(values or [])


def _texts(path: Path, wanted: Wanted) -> TextFile:
    table = read_table(path, wanted)
    columns = text_columns(table, wanted)
    notices = table.notices + check_header(table, columns[0], wanted)
    names = [table.names[column] for column in columns]
    if wanted.trained and not wanted.text and [*map(folded, names)] != [*map(folded, wanted.trained)]:
        trained = listed(map(repr, wanted.trained))
        notices.append(f"The model was trained on {trained}, which {path} lacks. --text chooses a column.")
    parts = [
        [as_text(cell) * (not isinstance(cell, Missing)) for cell in table.column(column)]
        for column in columns
    ]
    codes = wanted.no_answers(chain(*parts))
    texts = [
        "\n".join(part for part in row if part and part not in codes) for row in zip(*parts, strict=True)
    ]
    blank = (record for record, text in enumerate(texts) if codes and not text.strip())
    no_answers = [record for record in blank if any(cells[record] in codes for cells in parts)]
    if wanted.no_answer:
        notices.append(f"{len(no_answers):,} rows are set aside as no answer. They count in no figure.")
    if not any(map(str.strip, texts)):
        raise ValueError(f"The column {names[0]!r} of {path} holds no text.")
    for record, text in enumerate(texts):
        try:
            check_marks(text)
        except ValueError as error:
            raise ValueError(f"{path}, {table.where([record])}: {error}") from error
    return TextFile(table, columns, texts, no_answers, [], [()] * len(texts), notices)


def read_keywords(
    path: str | Path, labels: Iterable[Label | None] = ()
) -> tuple[dict[Label, list[str]], list[str]]:
    """Return each class's keywords, and notices. A class is spelt as it is among `labels`, if it is there.

    Commas, semicolons, bars or line breaks part the words of a cell, and a class may have several rows.
    """
    table = read_table(Path(path), Wanted(text=["words"], label="class", ragged=True))
    named = [column for column, key in enumerate(table.keys) if key in CLASS_NAMES]
    lists = [column for column, key in enumerate(table.keys) if _WORDS_NAME.fullmatch(key)]
    if len(named) != 1 or (len(table.names) > 1 and not any(table.keys[column] for column in lists)):
        raise ValueError(f"{path} needs the header class,words, and below it a row for each class.")
    mentions, notices = read_labels(table, named, [""], split=False)
    names = [labels[0] if labels else None for labels in mentions]
    spelt = {value_key(label): label for label in set(labels) if label is not None}
    keywords: dict[Label, list[str]] = {}
    for record, (name, *cells) in enumerate(zip(names, *map(table.column, lists), strict=True)):
        words = [word for cell in cells for word in _words_of(cell)]
        if name is None and words:
            raise ValueError(f"{path}, {table.where([record])}: these words have no class.")
        if name is not None:
            keywords.setdefault(spelt.get(value_key(name), name), []).extend(words)
    if not keywords:
        raise ValueError(f"{path} names no class.")
    distinct = {
        name: list({folded(word): word for word in words}.values()) for name, words in keywords.items()
    }
    return distinct, table.notices + notices


def _words_of(cell: object) -> list[str]:
    parts = map(as_text, cell) if isinstance(cell, list) else _BETWEEN_WORDS.split(as_text(cell))
    return [visible(part).strip() for part in parts if not is_blank(part)]


def read_table(path: Path, wanted: Wanted) -> Table:
    read = _read_folder if path.is_dir() else _reader_for(path)
    if wanted.sheet is not None and read not in (read_workbook, read_json):
        raise ValueError(f"--sheet: {path} is not a workbook, so it has no sheets.")
    table = set_margins_aside(read(path, wanted))
    if not table.records:
        raise ValueError(
            f"{path} has no rows of data. It needs a header, such as text,label, and rows below."
        )
    return table


def _reader_for(path: Path) -> Callable[[Path, Wanted], Table]:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file at {path}.")
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read(max(map(len, _SIGNATURES)))
    for signature, (suffixes, problem) in _SIGNATURES.items():
        if start.startswith(signature) and suffix not in suffixes:
            raise ValueError(f"{path} {problem}.")
    read = _TEXT_READERS.get(Path(path.stem).suffix.lower()) if suffix == ".gz" else _READERS.get(suffix)
    if read is None:
        raise ValueError(
            f"Cannot read {path}: the formats are {', '.join(_READERS)}, and CSV or JSON gzipped, as in "
            "NAME.csv.gz."
        )
    check_bytes(path, path.stat().st_size)
    return read


def writer_for(path: Path) -> Callable[[Table, BinaryIO], None]:
    if path.suffix.lower() not in WRITERS:
        raise ValueError(f"Cannot write {path}: the formats are {', '.join(WRITERS)}.")
    return WRITERS[path.suffix.lower()]


def check_fits(table: Table, path: Path) -> list[str]:
    """Refuse a table that `path`'s format cannot hold. Returns notices of what it has no place for."""
    write = writer_for(path)
    if write is write_workbook:
        check_workbook(table)
    notices = []
    if write is write_json_lines and any(table.rows[: table.header]):
        notices.append(f"JSON Lines has no place for the rows above the header, so {path} leaves them out.")
    hidden = [f"the column {describe(table, column)}" for column in sorted(table.hidden_columns)]
    if records := [record for record, index in enumerate(table.records) if index in table.hidden_rows]:
        hidden.append(table.where(records))
    if hidden:
        fate = "still hidden" if write is write_workbook else "where anyone can see them"
        names = " and ".join(hidden)
        notices.append(f"{table.path} hides {names}. They are read, and copied to {path}, {fate}.")
    return notices


def _read_folder(folder: Path, wanted: Wanted) -> Table:
    found = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    shown = [name for name in found if not any(part.startswith(".") for part in name.parts)]
    names = [name for name in shown if name.suffix.lower() == ".txt"]
    if not names:
        raise ValueError(f"{folder} is a folder with no .txt file in it. To read a table, name its file.")
    check_shape(folder, len(names), len(_NAMES))
    if sum((folder / name).stat().st_size for name in names) > MAX_BYTES:
        raise ValueError(f"{folder} holds more than the limit of {MAX_BYTES / 1e9:g} GB. Split it.")
    rows: list[Row] = [_NAMES]
    guesses = []
    for name in progress(names, "Reading files"):
        file, guess = open_text(folder / name)
        rows.append([name.as_posix(), file.read(), "/".join(name.parent.parts)])
        guesses += guess
    notices = guesses[:1]
    if len(guesses) > 1:
        notices.append(f"The encodings of {len(guesses) - 1:,} more files are guesses too.")
    if others := [name for name in shown if name.suffix.lower() != ".txt"]:
        notices.append(f"Only .txt files are read, not {listed(others, 3)}.")
    return Table(folder, rows, 0, unit="file", first_number=0, notices=notices)


def _read_parquet(path: Path, wanted: Wanted) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            names = file.schema_arrow.names
            check_shape(path, file.metadata.num_rows, len(names))
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_bytes(path, sum(group.total_byte_size for group in groups))
            size = 0
            for batch in file.iter_batches(_BATCH_ROWS):  # measured first, so that a refusal takes no memory
                size += sum(_unpacked_size(column) for column in batch.columns)
                check_bytes(path, size)
            columns = [column.to_pylist() for column in file.read().columns]
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, OverflowError, UnicodeDecodeError) as error:
        raise ValueError(f"{path} is not a Parquet file, or is damaged: {error}") from error
    return Table(path, [names, *map(list, zip(*columns, strict=True))], 0, first_number=0)


def _unpacked_size(column: Any) -> int:
    """Count a category's name once for each row that has it."""
    return (column.dictionary_decode() if hasattr(column, "dictionary") else column).nbytes


_TEXT_READERS = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], read_delimited),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], read_json),
}
_READERS = {**_TEXT_READERS, ".xlsx": read_workbook, ".xlsm": read_workbook, ".parquet": _read_parquet}
