"""Keeping the words that only one document has out of a model that is fitted to counts."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from paperlib.core.arrays import Array, Counts

ROWS_AT_ONCE = 20_000
COMMON_COPIES = 5  # so many documents that are the same are no one person's


def row_marks(counts: Counts) -> Array:
    """Return a number for each document, which only its copies share."""
    return counts @ np.random.default_rng(0).integers(2**40, size=counts.shape[1])


def rare_words(counts: Counts) -> Array:
    """Return the columns that at most one document has. A few copies of a document count as one."""
    lowest, highest = np.full(counts.shape[1], np.iinfo(int).max), np.full(counts.shape[1], np.iinfo(int).min)
    holders = np.zeros(counts.shape[1], dtype=int)
    for start in range(0, counts.shape[0], ROWS_AT_ONCE):
        part = counts[start : start + ROWS_AT_ONCE]
        marks = np.repeat(row_marks(part), np.diff(part.indptr))
        np.minimum.at(lowest, part.indices, marks)
        np.maximum.at(highest, part.indices, marks)
        holders += part.getnnz(axis=0)
    return np.flatnonzero((lowest >= highest) & (holders < COMMON_COPIES))


def stand_in(number: int) -> str:
    return f"<rare word {number}>"


def without_rare(names: Iterable[Any], rare: Iterable[int]) -> list[Any]:
    """Return the columns' `names`, with stand-ins for the `rare` ones."""
    withheld = set(rare)
    return [stand_in(number) if number in withheld else name for number, name in enumerate(names)]
