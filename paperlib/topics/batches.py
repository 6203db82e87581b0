"""Batches of documents of like length, each split into shown and hidden words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paperlib.core.arrays import Array
from paperlib.topics.counting import Tally, kernel

DOCUMENT_COST = 16  # what the network costs for a document, in words
LENGTH_NOISE = 0.15  # so that a document has other neighbours in each pass


class Part(NamedTuple):
    """Some words of each document: their `entries` in a tally, padded with -1, and how many of each."""

    entries: Array
    counts: Array


def cost(tally: Tally) -> int:
    """Return the places in one pass over the documents."""
    return len(tally.words) + DOCUMENT_COST * (len(tally.starts) - 1)


def one_pass(tally: Tally, places: float, rng: np.random.Generator) -> Iterator[Array]:
    """Yield the numbers of the documents, in batches of about so many `places` with their padding."""
    sizes = np.diff(tally.starts)
    order = np.argsort(-sizes * rng.lognormal(0, LENGTH_NOISE, len(sizes)))
    batches, start = [], 0
    while start < len(order):
        number = max(int(places / (sizes[order[start]] + DOCUMENT_COST)), 1)
        batches.append(order[start : start + number])
        start += number
    for number in rng.permutation(len(batches)):
        yield batches[number]


def split(tally: Tally, documents: Array, share: float, rng: np.random.Generator) -> tuple[Part, Part]:
    """Return the shown and the hidden words of `documents`. Each hides a random share, `share` on average."""
    reach = 2 / 3 * min(share, 1 - share)
    shares = rng.uniform(share - reach, share + reach, len(documents))
    longest = (tally.starts[documents + 1] - tally.starts[documents]).max()
    entries = np.full((2, len(documents), longest), -1)
    counts = np.zeros(entries.shape, dtype=np.float32)
    widths = _split(tally.starts, tally.counts, documents, shares, entries, counts, rng)
    shown, hidden = (
        Part(entries[side, :, :width].copy(), counts[side, :, :width].copy())
        for side, width in enumerate(widths)
    )
    return shown, hidden


@kernel
def _split(
    starts: Array,
    amounts: Array,
    documents: Array,
    shares: Array,
    entries: Array,
    counts: Array,
    rng: np.random.Generator,
) -> tuple[int, int]:
    most_shown = most_hidden = 1
    for row, document in enumerate(documents):
        left = 0
        for entry in range(starts[document], starts[document + 1]):
            left += int(amounts[entry])
        to_hide = max(min(int(left * shares[row] + rng.random()), left - 1), 1)
        shown = hidden = 0
        for entry in range(starts[document], starts[document + 1]):
            taken = 0
            for _ in range(int(amounts[entry])):
                taken += rng.random() * left < to_hide - taken
                left -= 1
            to_hide -= taken
            if taken < amounts[entry]:
                entries[0, row, shown], counts[0, row, shown] = entry, amounts[entry] - taken
                shown += 1
            if taken:
                entries[1, row, hidden], counts[1, row, hidden] = entry, taken
                hidden += 1
        most_shown, most_hidden = max(most_shown, shown), max(most_hidden, hidden)
    return most_shown, most_hidden
