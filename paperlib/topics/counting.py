"""Topics as counts: each word of each document is shared among the topics, and the shares are added up.

A document is always judged by topics from which its own counts are taken out, so it meets them as new text
will. The sweeps are those of CVB0 (Asuncion, Welling, Smyth and Teh, 2009).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import entropy

from paperlib.core.arrays import Array, Counts
from paperlib.core.compiling import compiled

SHARDS = 2  # parts of the corpus that are swept side by side. It is fixed, so that threads change no result.
FREQUENCY_POWER = 0.3  # how the smoothing grows with a word's count
ZERO, ONE = np.float32(0), np.float32(1)
kernel = compiled(nogil=True, error_model="numpy")


class Tally(NamedTuple):
    """Documents in CSR form, the `shares` (entries, K) of their words, and the sums of those."""

    starts: Array
    words: Array
    counts: Array
    shares: Array
    table: Array  # (V, K): each word's count in each topic
    smoothing: Array  # (V,): what is added to a word's count in every topic
    totals: Array  # (K,): of the table and the smoothing

    @classmethod
    def of(cls, documents: Counts, shares: Array, table: Array, smoothing: Array) -> "Tally":
        """Return the tally in which `documents` have these `shares`, which `table` includes."""
        totals = table.sum(axis=0, dtype=float) + smoothing.sum()
        entries = documents.indptr.astype(np.int64), documents.indices.astype(np.int32)
        return cls(*entries, documents.data.astype(np.float32), shares, table, smoothing, totals)

    def smooth(self, amount: float) -> None:
        """Set the smoothing, to `amount` for the mean word. A word gets the more, the more topics have it.

        Such a word is the likelier to turn up in yet another, as in Witten and Bell's (1991) estimate.
        """
        counts = self.table.clip(1e-9)
        frequencies = counts.sum(axis=1)
        wanted = np.exp(entropy(counts, axis=1)) * frequencies**FREQUENCY_POWER
        seen = frequencies > 0.5
        wanted = np.where(seen, wanted, wanted[seen].min())
        self.totals[:] -= self.smoothing.sum()
        self.smoothing[:] = amount * wanted / wanted[seen].mean()
        self.totals[:] += self.smoothing.sum()

    def add(self, changes: list[Array]) -> None:
        """Add what shards have changed in their copies of the table."""
        for change in changes:
            self.table[:] += change
            self.totals[:] += change.sum(axis=0)

    def topics(self) -> Array:
        """Return the topics (K, V)."""
        smoothed = self.table.T.astype(float, order="C").clip(0) + self.smoothing
        return smoothed / smoothed.sum(axis=1, keepdims=True)


def sweep(tally: Tally, floor: float, each: Callable[..., Any] = map) -> None:
    """Share out every word again, adding `floor` to a document's count of each topic.

    `each` is `map`, or that of a pool of threads.
    """
    ends = np.searchsorted(tally.starts, np.linspace(0, tally.starts[-1], SHARDS + 1))

    def sweep_shard(first: int, last: int) -> Array:
        shard = tally._replace(table=tally.table.copy(), totals=tally.totals.copy())
        _sweep(shard, np.float32(floor), first, last)
        return np.subtract(shard.table, tally.table, out=shard.table)

    tally.add(list(each(sweep_shard, ends[:-1], ends[1:])))


@compiled(fastmath={"reassoc"})
def _total(chances: Array) -> np.float32:
    """Add up in the order that is fastest.

    No loop that writes may do that. It is compiled twice, and its arrays' addresses choose the version, so
    its rounding would change from call to call.
    """
    total = ZERO
    for k in range(len(chances)):
        total += chances[k]
    return total


@kernel
def _sweep(tally: Tally, floor: np.float32, first: int, last: int) -> None:
    starts, words, counts, shares, table, smoothing, totals = tally
    size = len(totals)
    own, scale, chances = np.empty(size, np.float32), np.empty(size, np.float32), np.empty(size, np.float32)
    for document in range(first, last):
        for k in range(size):
            own[k], scale[k] = 0, 1 / totals[k]
        for entry in range(starts[document], starts[document + 1]):
            for k in range(size):
                own[k] += counts[entry] * shares[entry, k]
        for k in range(size):
            totals[k] -= own[k]
        for entry in range(starts[document], starts[document + 1]):
            word, count = words[entry], counts[entry]
            added = smoothing[word]
            for k in range(size):
                elsewhere = max(table[word, k] - count * shares[entry, k], ZERO)
                chances[k] = (elsewhere + added) * scale[k] * (max(own[k] - shares[entry, k], ZERO) + floor)
            to_shares = ONE / _total(chances)
            for k in range(size):
                change = count * (chances[k] * to_shares - shares[entry, k])
                shares[entry, k] = chances[k] * to_shares
                own[k] += change
                table[word, k] += change
        for k in range(size):
            totals[k] += own[k]


@kernel
def left_out_rows(tally: Tally, entries: Array) -> Array:
    """Return the relative chance under each topic of `entries` (documents, places), of which -1 pads."""
    _, words, counts, shares, table, smoothing, totals = tally
    size = len(totals)
    rows = np.empty((*entries.shape, size), dtype=np.float32)
    scale, chances = np.empty(size, np.float32), np.empty(size, np.float32)
    for k in range(size):
        scale[k] = 1 / totals[k]
    for document in range(len(entries)):
        for place in range(entries.shape[1]):
            entry = entries[document, place]
            if entry < 0:
                for k in range(size):
                    rows[document, place, k] = 1 / size
                continue
            word, count = words[entry], counts[entry]
            added = smoothing[word]
            for k in range(size):
                chances[k] = (max(table[word, k] - count * shares[entry, k], ZERO) + added) * scale[k]
            to_shares = ONE / _total(chances)
            for k in range(size):
                rows[document, place, k] = chances[k] * to_shares
    return rows


@kernel
def recount(tally: Tally, entries: Array, rows: Array, proportions: Array) -> None:
    """Share out `entries` by their `rows` and their document's `proportions`."""
    _, words, counts, shares, table, _, totals = tally
    size = len(totals)
    moved, chances = np.zeros(size, np.float32), np.empty(size, np.float32)
    for document in range(len(entries)):
        for place in range(entries.shape[1]):
            entry = entries[document, place]
            if entry < 0:
                break
            word, count = words[entry], counts[entry]
            for k in range(size):
                chances[k] = rows[document, place, k] * proportions[document, k]
            to_shares = ONE / _total(chances)
            for k in range(size):
                share = chances[k] * to_shares
                change = count * (share - shares[entry, k])
                shares[entry, k] = share
                table[word, k] += change
                moved[k] += change
    for k in range(size):
        totals[k] += moved[k]


@kernel
def settle(rows: Array, counts: Array, floor: np.float32, sweeps: Array) -> tuple[Array, Array]:
    """Return each document's count of each topic's words, before and after its number of `sweeps`."""
    size = rows.shape[2]
    votes = np.zeros((len(rows), size), dtype=np.float32)
    expected, shares = np.empty_like(votes), np.empty(rows.shape[1:], dtype=np.float32)
    own, chances = np.empty(size, np.float32), np.empty(size, np.float32)
    for document in range(len(rows)):
        places = 0
        while places < counts.shape[1] and counts[document, places] > 0:
            count = counts[document, places]
            for k in range(size):
                shares[places, k] = rows[document, places, k]
                votes[document, k] += count * rows[document, places, k]
            places += 1
        for k in range(size):
            own[k] = votes[document, k]
        for _ in range(sweeps[document]):
            for place in range(places):
                count = counts[document, place]
                for k in range(size):
                    chances[k] = rows[document, place, k] * (max(own[k] - shares[place, k], ZERO) + floor)
                to_shares = ONE / _total(chances)
                for k in range(size):
                    own[k] += count * (chances[k] * to_shares - shares[place, k])
                    shares[place, k] = chances[k] * to_shares
        for k in range(size):
            expected[document, k] = max(own[k], ZERO)
    return votes, expected
