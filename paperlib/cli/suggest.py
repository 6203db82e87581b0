"""paperlib suggest: choose which rows to label first, or next."""

import shlex
from pathlib import Path
from typing import Any

from paperlib.classify.suggestions import random_rows, suggest_rows
from paperlib.cli.destinations import check_destinations
from paperlib.cli.samples import SAMPLE_COLUMN, marked_rows
from paperlib.cli.tables import in_rows_of, introduce, notify, older_file, write_table
from paperlib.core.messages import listed
from paperlib.text.tables import TextFile, read_texts
from paperlib.text.tables.columns import column_to_fill, describe, label_candidates
from paperlib.text.tables.reading import writer_for
from paperlib.text.tables.table import Table, folded, is_blank

USUAL_ROWS = 20


def main(
    file: Path,
    output: Path,
    text: list[str],
    label: str | None,
    unlabelled: list[str],
    n: int | None,
    random: int | None,
    encoder: str | None,
    seed: int,
    **reading: Any,
) -> None:
    """Copy `file` to `output`, numbering the rows to label next in a column to_label.

    They are `n` chosen ones, and those of `random` drawn ones that lack a label.
    """
    check_destinations({"FILE": file}, {"-o": output})
    writer_for(output)
    if label is not None and folded(label) in ("", "to_label", SAMPLE_COLUMN):
        raise ValueError(f"--label needs another name than {label!r}.")
    source = read_texts(file, text, **reading)
    column = column_to_fill(source.table, label, source.text_columns)
    if column is not None:
        source = source.with_labels(column, unlabelled)
    introduce(source, output)
    if column is None:
        notify(_new_column_notices(source, label))
    if None not in source.labels and not random:
        raise ValueError(
            f"Every row of {file} has a label. If some value means no label, give it as --unlabelled. To "
            "start afresh, name a new column with --label."
        )
    numbers = [str(place + 1) for place in source.text_columns]
    _check_no_answer_is_lost(source, older_file(output, text, label) or older_file(output, numbers, label))
    sample = _sample(source, random, seed) if random else []
    rows = [row for row in sample if source.labels[row] is None]
    if n or not random:
        rows = list(dict.fromkeys(rows + _chosen(source, n or USUAL_ROWS, encoder, seed)))
    write_table(output, _with_questions(source, rows, sample, label or "label"))

    given = [f"--text={choice}" for choice in text] + ([f"--label={label}"] if label else [])
    given += [f"--encoder={encoder}"] if encoder else []
    print()
    if sample:
        print(f"The column {SAMPLE_COLUMN!r} marks {len(sample):,} rows drawn at random. Label every one.")
    if rows:
        name = repr(label or "label") if column is None else describe(source.table, column)
        print(f"To label: {source.table.where(sorted(rows), most=100)} of {file}.")
        print(f"Wrote {output}, where the column 'to_label' numbers these {len(rows):,}.")
        print(f"Fill in their column {name} there, then run:")
    else:
        print(f"Wrote {output}. Those rows have labels already, so run:")
    print(f"  paperlib classify {shlex.join([str(output), *given])} -o OUT")


def _sample(source: TextFile, n: int, seed: int) -> list[int]:
    """Return the file's random sample with `n` more rows, which leaves it a random sample."""
    earlier = marked_rows(source)
    taken = set(earlier)
    drawn = [row for row in random_rows(source.texts, n + len(taken), seed).tolist() if row not in taken][:n]
    if earlier:
        notify([f"The {len(earlier):,} rows drawn before stay in the sample, and {len(drawn):,} are added."])
    if len(drawn) < n:
        notify(["The sample now holds every row that has a text."])
    return earlier + drawn


def _chosen(source: TextFile, n: int, encoder: str | None, seed: int) -> list[int]:
    with in_rows_of(source.table):
        rows = suggest_rows(source.texts, source.labels, n, random_state=seed, encoder=encoder).tolist()
    if not rows:
        raise ValueError(f"{source.table.path} has no unlabelled text left that is new and has a known word.")
    return rows


def _new_column_notices(source: TextFile, label: str | None) -> list[str]:
    others = [
        describe(source.table, column) for column in label_candidates(source.table, source.text_columns)
    ]
    notice = (
        f"The column {label or 'label'!r} is new. If {listed(others)} holds labels, name it with --label."
    )
    return [notice] if others else []


def _with_questions(source: TextFile, rows: list[int], sample: list[int], new_name: str) -> Table:
    """Return the table with `rows` numbered, `sample` marked, and an empty cell where a label is missing."""
    records = range(len(source.texts))
    ranks = {row: rank for rank, row in enumerate(rows, start=1)}
    marks = dict.fromkeys(sample, "yes")
    added: dict[str, list[Any]] = {"to_label": [ranks.get(row) for row in records]}
    if sample:
        added[SAMPLE_COLUMN] = [marks.get(row) for row in records]
    if source.label_column is None:
        return source.table.with_columns({new_name: source.labels} | added)
    missing = (row for row, label in enumerate(source.labels) if label is None)
    return source.table.with_emptied(source.label_column, missing).with_columns(added)


def _check_no_answer_is_lost(source: TextFile, older: TextFile | None) -> None:
    """Repeating `suggest` from the shell's history must not wipe out the labels filled in since."""
    if older is None or "to_label" not in older.table.names:
        return
    unlabelled = {text for text, label in zip(source.texts, source.labels, strict=True) if label is None}
    ranks = older.table.column(older.table.names.index("to_label"))
    asked = (row for row, rank in enumerate(ranks) if not is_blank(rank))
    if lost := [row for row in asked if older.labels[row] is not None and older.texts[row] in unlabelled]:
        raise ValueError(
            f"{older.table.path} has labels that {source.table.path} lacks ({older.table.where(lost)}). "
            "To go on from them, give it as FILE, and choose another name for -o."
        )
