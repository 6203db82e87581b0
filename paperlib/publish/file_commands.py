"""The commands that work on a user's file: classify, predict, suggest and example."""

import os
import shlex
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from paperlib.classify import LabelWarning, TopicClassifier, suggest_rows
from paperlib.classify.doubts import RowError
from paperlib.core.files import atomic_write
from paperlib.core.progress import progress
from paperlib.core.saving import load
from paperlib.experiments.protocols import draw_labels
from paperlib.publish.destinations import behind_links, check_destinations
from paperlib.publish.report import render_report
from paperlib.publish.sorting import Sorting
from paperlib.text.corpora import load_corpus
from paperlib.text.tables import TextFile, read_labelled, read_texts
from paperlib.text.tables.cells import is_blank
from paperlib.text.tables.columns import describe
from paperlib.text.tables.formats import check_fits, writer_for
from paperlib.text.tables.table import Table

BATCH = 20_000


def classify(
    file: Path,
    output: Path,
    text: str | None,
    label: str | None,
    report: Path | None,
    save: Path | None,
    seed: int,
) -> None:
    """Learn from the labelled rows of `file`, and write every row's class to `output`."""
    check_destinations({"FILE": file}, {"-o": output, "--report": report, "--save": save})
    writer_for(output)
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--report needs a name that ends in .html, not {report}.")
    source = read_labelled(file, text, label)
    _introduce(source, output)
    if all(label is None for label in source.labels):
        raise ValueError(f"No row of {file} has a label. `paperlib suggest` chooses rows to label first.")
    if None not in source.labels:
        _notify(["Every row has a label, and keeps it. Only an empty cell counts as no label."])
    with _in_rows_of(source.table) as doubts:
        model = TopicClassifier(random_state=seed).fit(source.texts, source.labels)
    sorting = Sorting.from_model(source, model, model.transduction_, model.label_distributions_)
    # The table and the report stay drafts until the model is saved too, so a failure replaces nothing.
    with ExitStack() as drafts:
        _draft(drafts, output, sorting.table())
        if report:
            _draft(drafts, report, render_report(sorting, model.doubtful_rows_, source.notices + doubts))
        if save:
            model.save(behind_links(save))
    print(f"\n{sorting.summary()}\n\nWrote {', '.join(str(path) for path in (output, report, save) if path)}")


def predict(model_file: Path, file: Path, output: Path, text: str | None) -> None:
    """Write the class that a saved model gives to every row of `file`."""
    check_destinations({"MODEL": model_file, "FILE": file}, {"-o": output})
    writer_for(output)
    model = _classifier(model_file)
    source = read_texts(file, text)
    _introduce(source, output)
    texts, starts = source.texts, range(0, len(source.texts), BATCH)
    chances = np.vstack(
        [model.predict_proba(texts[at : at + BATCH]) for at in progress(starts, "Predicting")]
    )
    predicted = model.classes_[chances.argmax(axis=1)]
    # Equal chances are the sign of a text with no known word. Only those are tokenised again, to make sure.
    if (tied := np.flatnonzero(np.ptp(chances, axis=1) == 0)).size:
        predicted[tied] = model.predict([texts[row] for row in tied])
    sorting = Sorting.from_model(source, model, predicted, chances)
    _write(output, sorting.table())
    print(f"\n{sorting.summary()}\n\nWrote {output}")


def suggest(file: Path, output: Path, text: str | None, label: str | None, n: int, seed: int) -> None:
    """Copy `file` to `output`, numbering the `n` rows to label next in a column to_label."""
    check_destinations({"FILE": file}, {"-o": output})
    writer_for(output)
    source = read_labelled(file, text, label, required=False)
    _introduce(source, output)
    if None not in source.labels:
        raise ValueError(
            f"Every row of {file} has a label. To start afresh, add an empty column called label."
        )
    _check_no_answer_is_lost(source, _older(output, text, label))
    with _in_rows_of(source.table):
        rows = suggest_rows(source.texts, source.labels, n, random_state=seed).tolist()
    if not rows:
        raise ValueError(f"{file} has no unlabelled text left that is new and has a known word.")
    ranks, records = {row: rank for rank, row in enumerate(rows, start=1)}, range(len(source.texts))
    added: dict[str, list[Any]] = {"label": [None] * len(records)} if source.label_column is None else {}
    _write(output, source.table.with_columns(added | {"to_label": [ranks.get(row) for row in records]}))
    column = "'label'" if source.label_column is None else describe(source.table, source.label_column)
    print(f"\nTo label: {source.table.where(sorted(rows), most=100)} of {file}.")
    print(f"Wrote {output}, where the column 'to_label' numbers these {len(rows):,}.")
    given = [f"--{option}={name}" for option, name in (("text", text), ("label", label)) if name is not None]
    print(f"Fill in their column {column} there, then run:")
    print(f"  paperlib classify {shlex.join([str(output), *given])} -o OUT")


def example(output: Path, seed: int) -> None:
    """Write the builtin corpus with five labels of each class."""
    check_destinations({}, {"-o": output})
    writer_for(output)
    corpus = load_corpus("builtin")
    labels = draw_labels(corpus.labels, seed)
    older = _older(output)
    if output.exists() and not (older and (older.texts, older.labels) == (corpus.texts, labels.tolist())):
        raise FileExistsError(f"{output} exists, and may hold work of yours. Choose another name.")
    rows = [["text", "label"], *map(list, zip(corpus.texts, labels, strict=True))]
    _write(output, Table(output, rows, header=0))
    shown = sum(label is not None for label in labels)
    print(f"Wrote {output}: {len(labels):,} of SciPy's docstrings, {shown} labelled with their subpackage.")


def _classifier(path: Path) -> Any:
    if not path.is_file():
        raise FileNotFoundError(f"There is no model at {path}. `paperlib classify --save` writes one.")
    model = load(path)
    if not hasattr(model, "classes_"):
        kind = type(model).__name__
        problem = "was saved before it had labels" if kind == "KDSTM" else "does not classify texts"
        raise ValueError(f"{path} holds a {kind}, which {problem}. Use one from `paperlib classify --save`.")
    return model


def _older(output: Path, text: str | None = None, label: str | None = None) -> TextFile | None:
    """Return the labelled file that `output` would replace, if it is one."""
    try:
        return read_labelled(output, text, label)
    except (OSError, ValueError):
        return None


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


def _introduce(source: TextFile, output: Path) -> None:
    """Say how the file was read, and make sure that `output` can hold it."""
    table, labels = source.table, ""
    notices = source.notices + check_fits(table, output)
    if source.label_column is not None:
        count = len(source.labels) - source.labels.count(None)
        labels = f", {count:,} labelled in {describe(table, source.label_column)}"
    print(
        f"{len(source.texts):,} texts in the column {describe(table, source.text_column)}{labels}.",
        flush=True,
    )
    _notify(notices)


def _notify(notices: Iterable[str]) -> None:
    for notice in notices:
        print(f"Note: {notice}", file=sys.stderr)


@contextmanager
def _in_rows_of(table: Table) -> Iterator[list[str]]:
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
    _notify(notices)


def _write(path: Path, table: Table) -> None:
    with ExitStack() as drafts:
        _draft(drafts, path, table)


def _draft(drafts: ExitStack, path: Path, content: Table | str) -> None:
    """Put `content` on disk under a hidden name. It replaces `path` when `drafts` closes without an error."""
    file = drafts.enter_context(atomic_write(behind_links(path)))
    if isinstance(content, Table):
        writer_for(path)(content, file)
        _notify(content.notices)
    else:
        file.write(content.encode("utf-8", "replace"))
    file.flush()
    os.fsync(file.fileno())
