"""What the commands on a user's file share: saying how it was read, notices, and writing the results."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from paperlib.classify.examples import DISAGREEING
from paperlib.cli.destinations import behind_links, check_labels_kept
from paperlib.core.files import atomic_write
from paperlib.text.doubts import LabelWarning, RowError
from paperlib.text.tables.columns import describe
from paperlib.text.tables.reading import TextFile, check_fits, writer_for
from paperlib.text.tables.table import Table


def introduce(
    source: TextFile, outputs: Mapping[str, Path | None], overwrite: bool, only_typed: bool = False
) -> None:
    """Say how the file was read. Make sure that -o can hold it, and that no output replaces a label.

    With `only_typed`, a label that an earlier run copied from its own input may be replaced.
    """
    table, output = source.table, outputs["-o"]
    notices = source.notices + check_fits(table, output) if output else []
    texts, labels = (
        " and ".join(describe(table, column) for column in columns)
        for columns in (source.text_columns, source.label_columns)
    )
    count = len(source.labels) - source.labels.count(None)
    labelled = f", {count:,} labelled in {labels}" if labels else ""
    plural = "s" * (len(source.text_columns) > 1)
    print(f"{len(source.texts):,} texts in the column{plural} {texts}{labelled}.", flush=True)
    notify(notices)
    if not overwrite:
        check_labels_kept(source, outputs, only_typed)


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
    # Doubtful labels get a column of their own, which leaves the random sample's out.
    notices += [reworded(found.message) for found in caught if not str(found.message).startswith(DISAGREEING)]
    notify(notices)


def write_files(contents: Mapping[Path | None, Any], source: Path | None = None) -> None:
    """Write each table, page or model that has a path, for no more readers than its `source` has.

    All stay drafts until the last is on disk, so a failure replaces nothing.
    """
    sources = [source, *source.rglob("*.txt")] if source else []
    with ExitStack() as drafts:
        for path, content in contents.items():
            if path is None:
                continue
            file = drafts.enter_context(atomic_write(behind_links(path), sources))
            if isinstance(content, Table):
                writer_for(path)(content, file)
                notify(content.notices)
            elif isinstance(content, str):
                file.write(content.encode("utf-8", "replace"))
            else:
                content.save(file)
            file.flush()
            os.fsync(file.fileno())
