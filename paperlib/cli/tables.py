"""What the commands on a user's file share: notices about it, and writing it out."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from paperlib.cli.destinations import behind_links
from paperlib.core.files import atomic_write
from paperlib.text.doubts import LabelWarning, RowError
from paperlib.text.tables import TextFile, read_labelled
from paperlib.text.tables.columns import describe
from paperlib.text.tables.reading import check_fits, writer_for
from paperlib.text.tables.table import Table


def older_file(output: Path, text: Sequence[str] = (), label: str | None = None) -> TextFile | None:
    """Return the labelled file that `output` would replace, if it is one."""
    try:
        return read_labelled(output, text, label, quotes=True)
    except (OSError, ValueError):
        return None


def introduce(source: TextFile, output: Path) -> None:
    """Say how the file was read, and make sure that `output` can hold it."""
    table = source.table
    labels = ""
    notices = source.notices + check_fits(table, output)
    if source.label_column is not None:
        count = len(source.labels) - source.labels.count(None)
        labels = f", {count:,} labelled in {describe(table, source.label_column)}"
    columns = " and ".join(describe(table, column) for column in source.text_columns)
    plural = "s" * (len(source.text_columns) > 1)
    print(f"{len(source.texts):,} texts in the column{plural} {columns}{labels}.", flush=True)
    notify(notices)


def notify(notices: Iterable[str]) -> None:
    for notice in notices:
        print(f"Note: {notice}", file=sys.stderr)


@contextmanager
def in_rows_of(table: Table) -> Iterator[list[str]]:
    """Show a method's warnings, and raise its errors, with rows numbered as in the user's file."""

    def reworded(problem: Any) -> str:
        about_rows = isinstance(problem, LabelWarning | RowError) and problem.rows
        return f"{problem.reason} See {table.where(problem.rows)}." if about_rows else str(problem)

    notices: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LabelWarning)
        try:
            yield notices
        except ValueError as error:
            raise ValueError(f"{table.path}: {reworded(error)}") from error
    notices += [reworded(warning.message) for warning in caught]
    notify(notices)


def write_table(path: Path, table: Table) -> None:
    with ExitStack() as drafts:
        draft_file(drafts, path, table)


def draft_file(drafts: ExitStack, path: Path, content: Table | str) -> None:
    """Put `content` on disk under a hidden name. It replaces `path` when `drafts` closes without an error."""
    file = drafts.enter_context(atomic_write(behind_links(path)))
    if isinstance(content, Table):
        writer_for(path)(content, file)
        notify(content.notices)
    else:
        file.write(content.encode("utf-8", "replace"))
    file.flush()
    os.fsync(file.fileno())
