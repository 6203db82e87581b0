"""paperlib suggest: choose which rows to label first, or next."""

import shlex
from pathlib import Path
from typing import Any

from paperlib.classify.suggestions import suggest_rows
from paperlib.cli.destinations import check_destinations
from paperlib.cli.files import in_rows_of, introduce, notify, write_files
from paperlib.cli.samples import DRAW_COLUMN, SAMPLE_COLUMN, copied_rows, marked_rows, read_sample
from paperlib.core.messages import listed
from paperlib.text.tables import TextFile, read_texts
from paperlib.text.tables.columns import HINTS, columns_to_fill, describe, label_candidates
from paperlib.text.tables.table import Table, folded

USUAL_ROWS = 20


def main(
    file: Path,
    output: Path,
    text: list[str],
    label: list[str],
    unlabelled: list[str],
    no_answer: list[str],
    n: int | None,
    random: int | None,
    encoder: str | None,
    seed: int,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Copy `file` to `output`, numbering the rows to label next in a column to_label.

    They are `n` chosen ones, and those of `random` drawn ones that lack a label.
    """
    check_destinations({"FILE": file}, {"-o": output})
    new_name = label[0] if label else "label"
    if folded(new_name) in ("", "to_label", SAMPLE_COLUMN, DRAW_COLUMN):
        raise ValueError(f"--label needs another name than {new_name!r}.")
    source = read_texts(file, text, no_answer=no_answer, **reading)
    if columns := columns_to_fill(source.table, label, source.text_columns):
        source = source.with_labels(columns, unlabelled)
    introduce(source, {"-o": output}, overwrite)
    others = [] if columns else label_candidates(source.table, source.text_columns)
    if others:
        names = listed(describe(source.table, column) for column in others)
        notify([f"The column {new_name!r} is new. If {names} holds labels, name it with --label."])
    if all(source.mentions) and not random:
        raise ValueError(
            f"Every row of {file} has a label. If some value means no label, give it as --unlabelled. To "
            "start afresh, name a new column with --label."
        )
    sample, rows = _sample(source, random, seed) if random else ([], [])
    if n or not random:
        rows = list(dict.fromkeys(rows + _chosen(source, n or USUAL_ROWS, encoder, seed)))
    if hidden := [row for row in sorted(rows) if source.table.records[row] in source.table.hidden_rows]:
        notify([f"Some rows to label are hidden, so unhide them: {source.table.where(hidden)}."])
    write_files({output: _with_questions(source, rows, sample, new_name)}, file)

    options = {"text": text, "label": label, "no-answer": no_answer, "encoder": [encoder] if encoder else []}
    given = [f"--{option}={value}" for option, values in options.items() for value in values]
    print()
    if sample:
        print(f"The column {SAMPLE_COLUMN!r} marks {len(sample):,} rows drawn at random. Label every one.")
    if rows:
        name = describe(source.table, columns[0]) if columns else repr(new_name)
        print(f"To label: {source.table.where(sorted(rows), most=100)} of {file}.")
        print(f"Wrote {output}, where the column 'to_label' numbers these {len(rows):,}.")
        print(f"Fill in their column {name} there, then run:")
    else:
        print(f"Wrote {output}. Those rows have labels already, so run:")
    print(f"  paperlib classify {shlex.join([str(output), *given])} -o OUT")


def _sample(source: TextFile, n: int, seed: int) -> tuple[list[int], list[int]]:
    """Return the file's random sample with `n` more rows, and those of its rows that need a label."""
    earlier = read_sample(source)
    sample = earlier.extended(source.texts, n, seed)
    added = [row for row in sample if not earlier.drawn[row]]
    stay = len(sample) - len(added)
    if stay:
        notify([f"{stay:,} rows drawn before stay in the sample, and {len(added):,} are added."])
    if stay < len(earlier.rows):
        notify(
            [
                f"So that the rows added since have their fair part, {len(earlier.rows) - stay:,} leave the "
                f"sample, and keep their labels. With --random {earlier.shortfall}, all would stay."
            ]
        )
    elif not stay and marked_rows(source).any():
        notify(["The earlier sample was no longer fair, so this one is drawn afresh. Its labels stay."])
    if len(added) < n:
        notify(["The sample now holds every row that has a text."])
    copied = {*copied_rows(source, added, always=True), *copied_rows(source, earlier.rows)} & set(sample)
    if copied:
        notify(
            [f"{len(copied):,} drawn rows had their prediction as a label. Label them afresh, from the text."]
        )
    return sample, [row for row in sample if source.labels[row] is None or row in copied]


def _chosen(source: TextFile, n: int, encoder: str | None, seed: int) -> list[int]:
    with in_rows_of(source.table):
        rows = suggest_rows(source.texts, source.labels, n, random_state=seed, encoder=encoder).tolist()
    if not rows:
        raise ValueError(f"{source.table.path} has no unlabelled text left that is new and has a known word.")
    return rows


def _with_questions(source: TextFile, rows: list[int], sample: list[int], new_name: str) -> Table:
    """Return the table with `rows` numbered, `sample` marked, and an empty cell where a label is wanted.

    The sample's rows lose any earlier prediction or hint, which would sway their labels.
    """
    table, records = source.table, range(len(source.texts))
    ranks = {row: rank for rank, row in enumerate(rows, start=1)}
    added: dict[str, list[Any]] = {} if source.label_columns else {new_name: source.labels}
    added["to_label"] = [ranks.get(row) for row in records]
    if sample:
        marks = dict.fromkeys(sample, "yes")
        note = f"{len(sample)} of {sum(bool(text.strip()) for text in source.texts)}"
        added[SAMPLE_COLUMN] = [marks.get(row) for row in records]
        added[DRAW_COLUMN] = [note if text.strip() else None for text in source.texts]
    wanted = {row for row in records if source.labels[row] is None or row in ranks} - set(source.no_answers)
    hints = [column for column, key in enumerate(table.keys) if HINTS.fullmatch(key)]
    return table.with_emptied(source.label_columns, wanted).with_emptied(hints, sample).with_columns(added)
