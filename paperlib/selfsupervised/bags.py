"""Documents as padded tensors, whole or with some words hidden."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from paperlib.core.arrays import Array, Counts
from paperlib.core.compiling import compiled

MAX_TOKENS = 512  # training sees at most this many random words of a document at a time
BATCH_ENTRIES = 32_768  # prediction pads batches to about this many (document, word) places


class Bags(NamedTuple):
    """A batch of documents, as two tensors of shape (documents, places).

    Each row of `words` lists a document's word numbers, and `counts` says how often each occurs, as a float.
    A count of zero is padding. A word may stand once with the count 2, or twice with the count 1.
    """

    words: Tensor  # (documents, places)
    counts: Tensor  # (documents, places)

    @classmethod
    def from_tokens(cls, tokens: Array, device: torch.device) -> "Bags":
        """Wrap rows of word numbers that are padded with -1."""
        words = torch.as_tensor(tokens, device=device)
        return cls(words.clamp(min=0), (words >= 0).float())

    def filled(self) -> Tensor:
        """Return the places that are not padding, numbered along the rows."""
        return self.counts.flatten().nonzero()[:, 0]


def lengths_of(counts: Counts) -> Array:
    """Return the number of words in each document."""
    return np.asarray(counts.sum(axis=1)).ravel()


def whole_documents(counts: Counts, device: torch.device) -> Iterator[tuple[Array, Bags]]:
    """Yield row numbers and their Bags, longest first, so that a long document pads no short ones."""
    sizes = np.diff(counts.indptr)
    order, start = np.argsort(-sizes, kind="stable"), 0
    while start < len(order):
        width = max(sizes[order[start]], 1)
        rows = order[start : start + np.clip(BATCH_ENTRIES // width, 1, 512)]
        part, filled = counts[rows], np.arange(width) < sizes[rows, None]
        words, values = np.zeros(filled.shape, dtype=np.int64), np.zeros(filled.shape, dtype=np.float32)
        words[filled], values[filled] = part.indices, part.data
        yield rows, Bags(torch.as_tensor(words, device=device), torch.as_tensor(values, device=device))
        start += len(rows)


def split_batches(
    counts: Counts, hidden: Array, size: int, rng: np.random.Generator, pool: int = 1
) -> Iterator[tuple[Array, Array]]:
    """Pass over `counts` once, yielding shown and hidden words as rows padded with -1.

    Document i has `hidden[i]` random words hidden. Each `pool` batches are sorted by length, to pad less.
    """
    lengths = lengths_of(counts)
    shown = lengths.clip(max=MAX_TOKENS) - hidden
    n_batches = -(-len(lengths) // size)
    batches = np.array_split(rng.permutation(len(lengths)), n_batches)
    for start in range(0, n_batches, pool):
        chosen = np.concatenate(batches[start : start + pool])
        similar = np.array_split(
            chosen[np.argsort(shown[chosen], kind="stable")], min(pool, n_batches - start)
        )
        for number in rng.permutation(len(similar)):
            rows = similar[number]
            yield _split(counts.indptr, counts.indices, counts.data, rows, shown[rows], hidden[rows], rng)


@compiled()
def _split(
    starts: Array,
    words: Array,
    counts: Array,
    rows: Array,
    shown: Array,
    hidden: Array,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    first, second = np.full((len(rows), shown.max()), -1), np.full((len(rows), hidden.max()), -1)
    for i, row in enumerate(rows):
        tokens = np.empty(counts[starts[row] : starts[row + 1]].sum(), dtype=np.int64)
        left = 0
        for entry in range(starts[row], starts[row + 1]):
            for _ in range(counts[entry]):
                tokens[left] = words[entry]
                left += 1
        for place in range(left - shown[i]):  # take words out at random until only the shown ones are left
            chosen = int(rng.random() * left)
            if place < hidden[i]:
                second[i, place] = tokens[chosen]
            left -= 1
            tokens[chosen] = tokens[left]
        for place in range(left):  # a slice would take seconds to compile
            first[i, place] = tokens[place]
    return first, second
