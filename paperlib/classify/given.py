"""The texts, labels and keywords that a user gave, checked and within the limits."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from paperlib.classify.collection import Labelled
from paperlib.core.arrays import Array
from paperlib.text.inputs import Texts, check_labels, check_mentions, check_texts

MOST_TEXTS, MOST_CHARACTERS = 10_000_000, 2_000_000_000
MOST_CLASSES, MOST_CHANCES = 1_000, 200_000_000
BATCH = 50_000
MOST_READ = 2_000  # labelled texts by which passages are judged

Keywords: TypeAlias = Mapping[Any, Iterable[str]]


def distinct_texts(texts: Iterable[Any]) -> tuple[list[str], Array]:
    """Return the different texts in the order they first appear, and each row's number among them."""
    if isinstance(texts, Sized) and not isinstance(texts, str) and getattr(texts, "ndim", 1) == 1:
        _check_limit(len(texts), MOST_TEXTS, "texts")  # before any is looked at
    checked = check_texts(texts)
    _check_limit(len(checked), MOST_TEXTS, "texts")
    _check_limit(sum(map(len, checked)), MOST_CHARACTERS, "characters")
    numbers: dict[str, int] = {}
    copies = np.array([numbers.setdefault(text, len(numbers)) for text in checked], dtype=int)
    return list(numbers), copies


def batches(rows: Array) -> list[Array]:
    """Split `rows` into parts whose features fit in memory."""
    return [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]


def check_size(n_texts: int, n_classes: int) -> None:
    """Refuse a number of classes, or a table of chances, that would not fit in memory."""
    if n_classes > MOST_CLASSES:
        raise ValueError(
            f"There are {n_classes:,} different labels, and the limit is {MOST_CLASSES:,}. "
            "Are these the labels, and not names or identifiers?"
        )
    _check_limit(n_texts * n_classes, MOST_CHANCES, "texts times classes")


def _check_limit(found: int, most: int, what: str) -> None:
    if found > most:
        raise ValueError(
            f"There are {found:,} {what}, and the limit is {most:,}. Fit on a sample, and predict in batches."
        )


@dataclass(frozen=True)
class Given:
    """What a user gave, with an entry for each row and one for each further label of a row that has several.

    Entry i is on the row `rows[i]`, holds the distinct text `texts[i]`, and has the number `groups[i]` among
    the sorted `classes`, or -1. An entry on the row -1 is a class's description.
    """

    distinct: list[str]
    copies: Array  # each row's distinct text
    classes: Array
    keywords: dict[Any, list[str]]
    rows: Array
    texts: Array
    groups: Array

    @classmethod
    def check(cls, texts: Texts, labels: Iterable[Any] | None, keywords: Keywords | None) -> Self:
        """Read the arguments of `TopicClassifier.fit`."""
        distinct, copies = distinct_texts(texts)
        words = check_keywords(keywords)
        labels = [None] * len(copies) if labels is None else labels
        labelled, rows, groups = check_mentions(labels, len(copies), 0 if words else 2)
        named = [*labelled, *words]
        if len(set(named)) < 2:
            raise ValueError(f"Labels or keywords of 2 or more classes are needed; found only {named[0]!r}.")
        classes, places = check_labels(named, len(named))
        check_size(len(copies), len(classes))
        return cls(distinct, copies, classes, words, rows, copies[rows], np.append(places, -1)[groups])

    @property
    def labelled(self) -> Labelled:
        """Some of the labelled texts, and their class numbers."""
        return labelled_texts(self.distinct, self.texts, self.groups)

    @cached_property
    def fixed(self) -> Array:
        """Which entries are descriptions, or are on a row with several labels."""
        return (self.rows < 0) | (np.bincount(self.rows + 1)[self.rows + 1] > 1)

    def hiding(self, hidden: Array) -> Self:
        """Return the same without the labels of the rows where `hidden` is true."""
        return replace(self, groups=np.where(hidden[self.rows], -1, self.groups))

    def rows_of(self, entries: Array) -> Array:
        """Return the rows that have one of the `entries`."""
        return np.setdiff1d(self.rows[entries], [-1])


def labelled_texts(distinct: list[str], texts: Array, groups: Array) -> Labelled:
    """Return up to `MOST_READ` of the `texts` that have a class number in `groups`, and those numbers."""
    pairs = np.unique(np.column_stack([texts, groups])[groups >= 0], axis=0)
    pairs = pairs[:: len(pairs) // MOST_READ + 1]
    return [distinct[text] for text in pairs[:, 0]], pairs[:, 1]


def check_keywords(keywords: Keywords | None) -> dict[Any, list[str]]:
    """Return each class's list of words and phrases, without blank ones."""
    if keywords is None:
        return {}
    if not isinstance(keywords, Mapping):
        raise TypeError(
            f"keywords must map each class to a list of words, not be a {type(keywords).__name__}."
        )
    checked = {}
    for name, given in keywords.items():
        words = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        if not all(isinstance(word, str) for word in words):
            raise TypeError(f"The keywords of {name!r} must be a list of strings, not {given!r}.")
        plain = name.item() if isinstance(name, np.generic) else name
        if not isinstance(plain, str | int | float) or check_labels([plain], 1, min_classes=0)[1][0] < 0:
            raise ValueError(f"Each class in keywords needs a name or a number, not {name!r}.")
        checked[plain] = [word.strip() for word in words if word.strip()]
    return checked
