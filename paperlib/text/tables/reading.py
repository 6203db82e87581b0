"""From a user's file to its texts and labels."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from paperlib.text.tables.cells import as_text
from paperlib.text.tables.columns import label_column, text_column, unclear
from paperlib.text.tables.formats import read_table
from paperlib.text.tables.headers import Wanted
from paperlib.text.tables.labels import Label, read_labels
from paperlib.text.tables.table import Table


@dataclass(frozen=True)
class TextFile:
    """One text and one label, or None, for each data row of `table`, and notices about how they were read."""

    table: Table
    text_column: int
    texts: list[str] = field(repr=False)
    label_column: int | None
    labels: list[Label | None] = field(repr=False)
    notices: list[str]


def read_texts(path: str | Path, text: str | None = None) -> TextFile:
    """Read the texts of a file and leave any labels aside."""
    return _texts(read_table(Path(path), Wanted(text)), text)


def read_labelled(
    path: str | Path, text: str | None = None, label: str | None = None, *, required: bool = True
) -> TextFile:
    """Read the `.texts` and `.labels` of a CSV, TSV, xlsx or JSON Lines file.

    `text` and `label` name the columns where they are not obvious. An empty label becomes None. A file with
    no label column is an error if one is `required`.
    """
    table = read_table(Path(path), Wanted(text, label))
    found = _texts(table, text)
    column = label_column(table, label, found.text_column)
    if column is None:
        if required:
            raise unclear(table, "label", [])
        return found
    labels, notices = read_labels(table, column)
    return replace(found, label_column=column, labels=labels, notices=found.notices + notices)


def _texts(table: Table, given: str | None) -> TextFile:
    column = text_column(table, given)
    texts = [as_text(cell) for cell in table.column(column)]
    if not any(map(str.strip, texts)):
        raise ValueError(f"The column {table.names[column]!r} of {table.path} holds no text.")
    return TextFile(table, column, texts, None, [None] * len(texts), table.notices)
