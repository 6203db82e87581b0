"""A file's random sample, and what `classify` can say from its labels."""

import numpy as np

from paperlib.classify.auditing import Audit
from paperlib.cli.sorting import Sorting, with_interval
from paperlib.text.tables import TextFile
from paperlib.text.tables.columns import called, given_column
from paperlib.text.tables.table import folded

SAMPLE_COLUMN = "random_sample"
HOW_TO_SAMPLE = (
    "run `paperlib suggest FILE -o OUT --random 200`, label the rows that it marks, and classify OUT"
)
_UNMARKED = {"", "0", "0.0", "no", "false", "na", "nan"}


def marked_rows(source: TextFile) -> list[int]:
    """Return the rows with a text that the file marks as drawn at random."""
    if not called(source.table, SAMPLE_COLUMN):
        return []
    marks = source.table.column(given_column(source.table, SAMPLE_COLUMN, "The random sample"))
    return [
        row for row, mark in enumerate(marks) if folded(mark) not in _UNMARKED and source.texts[row].strip()
    ]


def labelled_sample(source: TextFile) -> tuple[list[int], list[str]]:
    """Return the marked rows that have a label, and a notice if others lack one."""
    marked = marked_rows(source)
    missing = [row for row in marked if source.labels[row] is None]
    notice = (
        f"{len(missing):,} of the {len(marked):,} rows in the random sample have no label, and are left out: "
        f"{source.table.where(missing)}. If they are the hard ones, the accuracy and shares are misleading."
    )
    return [row for row in marked if source.labels[row] is not None], [notice] if missing else []


def about_accuracy(found: Audit | None) -> list[str]:
    """Return the accuracy in a sentence, or that it is unknown."""
    if found is None:
        return [
            f"Accuracy is unknown, and predicted counts can be far off. To measure both, {HOW_TO_SAMPLE}."
        ]
    lines = [
        f"Accuracy: {with_interval(*found.accuracy)}, with its 95% interval, on a random sample of "
        f"{len(found.sample):,} rows. Each was sorted by a model that did not see its label."
    ]
    if found.accuracy.value <= (largest := np.bincount(found.truth).max() / len(found.truth)):
        lines.append(f"That is no better than always naming the largest class, which gets {largest:.1%}.")
    return lines


def about_threshold(sorting: Sorting, precision: float, threshold: float) -> str:
    """Say how many rows are left for a person. An infinite `threshold` is none."""
    unlabelled = ~sorting.labelled & np.array([bool(text.strip()) for text in sorting.source.texts])
    left = np.count_nonzero(unlabelled & (sorting.below(threshold) | sorting.novel | (sorting.groups < 0)))
    wanted = f"{100 * precision:g}% right"
    if np.isinf(threshold):
        return (
            f"The sample supports no confidence at which rows are {wanted}, so all {left:,} unlabelled rows "
            "are left for a person. Label a larger sample, or ask for less."
        )
    return (
        f"Rows with a confidence of {threshold:.4f} or more are at least {wanted}, by the sample's interval. "
        f"{left:,} of the {unlabelled.sum():,} unlabelled rows are left for a person, with no class."
    )
