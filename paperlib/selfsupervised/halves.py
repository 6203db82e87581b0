"""Hiding half of each document's words, and scoring a topic model by them."""

import numpy as np

from paperlib.core.arrays import Array, Counts, count_tokens

ENTRIES_AT_ONCE = 50_000


def halves(counts: Counts, rng: np.random.Generator) -> tuple[Counts, Counts]:
    """Split each document's words at random into a shown and a hidden half. An odd one is shown."""
    lengths = counts.sum(axis=1).A1
    documents = np.repeat(np.arange(len(lengths)), lengths)
    tokens = np.repeat(counts.indices, counts.data)[np.argsort(documents + rng.random(len(documents)) / 2)]
    is_hidden = np.arange(len(tokens)) - (lengths.cumsum() - lengths)[documents] < (lengths // 2)[documents]
    hidden = count_tokens(tokens[is_hidden], np.append(0, (lengths // 2).cumsum()), counts.shape[1])
    return counts - hidden, hidden


def log_chance(hidden: Counts, topics: Array, proportions: Array) -> float:
    """Return the mean log-probability of the `hidden` words under `proportions @ topics`."""
    entries, table, total = hidden.tocoo(), np.ascontiguousarray(topics.T), 0.0
    for start in range(0, entries.nnz, ENTRIES_AT_ONCE):
        part = slice(start, start + ENTRIES_AT_ONCE)
        chances = np.einsum("ik,ik->i", proportions[entries.row[part]], table[entries.col[part]], dtype=float)
        total += entries.data[part] @ np.log(chances)
    return float(total / entries.data.sum())
