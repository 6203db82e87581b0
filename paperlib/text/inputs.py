"""Checking the texts and labels that an estimator is given."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from paperlib.core.arrays import Array, Counts
from paperlib.text.doubts import LabelWarning, RowError

Texts: TypeAlias = Iterable[str | None]


def check_texts(texts: Iterable[Any]) -> list[str]:
    """Return `texts` as a list of strings. None and NaN become empty texts."""
    checked = []
    for row, text in enumerate(_column("texts", texts)):
        if not isinstance(text, str) and not _is_missing(text):
            raise TypeError(f"texts must be strings, but row {row} is of type {type(text).__name__}.")
        checked.append(text if isinstance(text, str) else "")
    return checked


def check_labels(labels: Iterable[Any], n_texts: int, min_classes: int = 2) -> tuple[Array, Array]:
    """Return the sorted classes and each text's class number: -1 where its label is None, NaN or blank."""
    values = [label.item() if isinstance(label, np.generic) else label for label in _column("labels", labels)]
    if len(values) != n_texts:
        raise ValueError(f"There are {n_texts} texts but {len(values)} labels. Use None for no label.")
    for row, label in enumerate(values):
        if _is_missing(label) or (isinstance(label, str) and not label.strip()):
            values[row] = None
        elif not isinstance(label, str | int | float):
            raise TypeError(f"labels must be strings or numbers, but row {row} is {label!r}.")
    classes = sorted(set(values) - {None}, key=lambda label: (isinstance(label, str), label))
    if len(classes) < min_classes:
        found = f"only {classes[0]!r}" if classes else "none"
        raise ValueError(f"Labelled texts of {min_classes} or more classes are needed; found {found}.")
    numbers = {label: number for number, label in enumerate(classes)}
    return np.array(classes, dtype=object), np.array([numbers.get(label, -1) for label in values])


def usable_labels(counts: Counts, classes: Array, groups: Array) -> Array:
    """Return `groups` without the labels of texts that have no known word, warning of any such."""
    empty = (groups >= 0) & (counts.getnnz(axis=1) == 0)
    usable = np.where(empty, -1, groups)
    for number in np.setdiff1d(np.arange(len(classes)), usable):
        raise RowError(
            f"No labelled text of the class {classes[number]!r} has a word in the vocabulary. "
            "Label another of its texts.",
            np.flatnonzero(groups == number),
        )
    if empty.any():
        reason = "Labelled texts with no known word are ignored."
        warnings.warn(LabelWarning(reason, np.flatnonzero(empty)), stacklevel=3)
    return usable


def check_mentions(labels: Iterable[Any], n_texts: int, min_classes: int = 2) -> tuple[Array, Array, Array]:
    """Return the sorted classes, and a row and a class number for each label. A row may have a list of them.

    The first `n_texts` entries are the rows' first labels, as from `check_labels`. Further labels follow.
    """
    firsts = list(_column("labels", labels))
    further: list[tuple[int, Any]] = []
    for row, label in enumerate(firsts):
        if isinstance(label, list | tuple) and len(label) < 2:
            firsts[row] = label[0] if label else None
        elif isinstance(label, list | tuple):
            firsts[row], *others = [*dict.fromkeys(item for item in label if not _is_missing(item))] or [None]
            further += [(row, other) for other in others]
    if len(firsts) != n_texts:
        check_labels(firsts, n_texts)
    rows = np.append(np.arange(n_texts), np.array([row for row, _ in further], dtype=int))
    classes, groups = check_labels(firsts + [label for _, label in further], len(rows), min_classes)
    return classes, rows, groups


def labelled_accuracy(predicted: Array, labels: Iterable[Any]) -> float:
    """Return the share of the rows with a label whose `predicted` class is that label, or one of theirs."""
    classes, rows, groups = check_mentions(labels, len(predicted), min_classes=1)
    rows, groups = rows[groups >= 0], groups[groups >= 0]
    return np.count_nonzero(predicted[rows] == classes[groups]) / len(np.unique(rows))


def likeliest_classes(classes: Array, chances: Array, known: Array) -> Array:
    """Return the likeliest of `classes` for each row of `chances`, or None where a text is not `known`."""
    predicted = classes[chances.argmax(axis=1)]
    predicted[~known] = None
    numeric = known.all() and not any(isinstance(label, str) for label in classes)
    return np.array(predicted.tolist()) if numeric else predicted


def _column(name: str, values: Any) -> Iterable[Any]:
    unordered = isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable)
    if unordered or getattr(values, "ndim", 1) != 1:
        raise TypeError(f"{name} must be a list with one item per text, not a {type(values).__name__}.")
    return values


def _is_missing(value: Any) -> bool:
    return value is None or (pd.api.types.is_scalar(value) and bool(pd.isna(value)))
