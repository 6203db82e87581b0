"""Documents as word numbers in order."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from paperlib.core.arrays import Array

SHORT, LIKE = 64, 4  # documents are padded together if they are this short, or within this factor


class Tokens(NamedTuple):
    """Documents end to end, each up to its last word. A -1 within one is a word that is not shown."""

    words: Array
    lengths: Array
    starts: Array
    places: int  # of the longest document as it was given, with its padding

    def padded(self, rows: Array, places: int = 1) -> Array:
        """Return the documents `rows` as an array of at least so many `places`, padded with -1."""
        numbers = np.arange(max(self.lengths[rows].max(), places))
        filled = numbers < self.lengths[rows, None]
        words = np.full(filled.shape, -1)
        words[filled] = self.words[(self.starts[rows, None] + numbers)[filled]]
        return words

    def groups(self, rows: Array | None = None) -> Iterator[Array]:
        """Divide `rows`, by default all, into groups of like length, so that little is padding."""
        rows = np.arange(len(self.lengths)) if rows is None else rows
        levels = np.ceil(np.log2(self.lengths[rows].clip(SHORT) / SHORT) / np.log2(LIKE))
        return (rows[levels == level] for level in np.unique(levels))


def check_tokens(tokens: Any, n_words: int) -> Tokens:
    """Read lists of word numbers, or an array (documents, places) in which short documents end in -1."""
    if isinstance(tokens, Tokens):
        return tokens
    if sparse.issparse(tokens):
        raise ValueError("tokens must be word numbers in order. A sparse matrix of counts has no order.")
    words, sizes = _end_to_end(tokens)
    starts = sizes.cumsum() - sizes
    if not words.size:
        return Tokens(words.astype(int), sizes, starts, 1)
    if words.dtype.kind not in "iu":
        raise ValueError(f"tokens must be whole word numbers, not of type {words.dtype}.")
    if words.min() < -1 or words.max() >= n_words:
        place = np.argmax((words < -1) | (words >= n_words))
        raise ValueError(
            f"Word numbers must be from 0 to {n_words - 1}, or -1 for none; "
            f"document {np.searchsorted(starts, place, side='right') - 1} has {words[place]}."
        )
    lengths = sizes
    if words.min() < 0:
        ends = np.maximum.accumulate(np.where(words >= 0, np.arange(1, len(words) + 1), 0))
        lengths = (ends[starts + sizes - 1] - starts).clip(0, sizes)
    return Tokens(words.astype(np.int64, copy=False), lengths, starts, sizes.max())


def _end_to_end(tokens: Any) -> tuple[Array, Array]:
    """Return all the entries, and how many each document has."""
    if isinstance(tokens, np.ndarray) and tokens.dtype != object:
        if tokens.ndim != 2 or not len(tokens):
            raise ValueError(f"tokens must have shape (documents, places), not {tokens.shape}.")
        return tokens.ravel(), np.full(len(tokens), tokens.shape[1])
    rows = [np.asarray(document) for document in tokens] if np.iterable(tokens) else []
    if not rows or any(row.ndim != 1 for row in rows):
        raise ValueError("tokens must be one or more documents, each a list of word numbers.")
    filled = [row.astype(int) if row.dtype.kind == "u" else row for row in rows if row.size]
    return np.concatenate(filled or [np.empty(0)]), np.array([len(row) for row in rows])
