"""Training documents, from a fixed matrix or from a function that draws fresh ones."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from paperlib.core.arrays import Array, Counts, check_counts
from paperlib.core.changes.inputs import States, reading
from paperlib.selfsupervised.bags import MAX_TOKENS, lengths_of, split_batches

HowMany: TypeAlias = Callable[[Array, np.random.Generator], Array]  # from lengths to numbers of hidden words
MIN_STEPS = 20  # so an epoch on a small matrix passes over it several times
VALIDATION_SIZE = 2000
COVERED = 0.995  # the share of the documents that are no longer than `longest`


class Feed:
    """Serves documents of at least `min_length` words. A function is asked for `epoch_size` at a time."""

    def __init__(self, data: Any, epoch_size: int, resample_every: int, min_length: int) -> None:
        self._draw = data if callable(data) else None
        self._epoch_size, self._resample_every, self._min_length = epoch_size, resample_every, min_length
        self._round = 0
        self.inputs: States = {}  # the files that the function has read
        self.counts = self._long_enough(check_counts(self._ask(epoch_size) if callable(data) else data))
        self.n_words, self.size = self.counts.shape[1], self.counts.shape[0]

    def longest(self) -> int:
        """Return the length up to which training sees enough documents."""
        return min(int(np.quantile(lengths_of(self.counts), COVERED)), MAX_TOKENS)

    def cause(self) -> list[Any]:
        """Return what decides the documents: the matrix, or the function and its first answer."""
        return [self.counts.indptr, self.counts.indices, self.counts.data, self.n_words, self._draw]

    def sample(self, n: int, rng: np.random.Generator) -> Iterator[Counts]:
        """Yield about `n` documents in parts: fresh ones, or at most all of the matrix."""
        if self._draw:
            yield self.counts
            yield from (self._fresh(self._epoch_size) for _ in range(n // self._epoch_size - 1))
        else:
            yield self.counts if self.size <= n else self.counts[rng.choice(self.size, n, replace=False)]

    def hold_out(self, rng: np.random.Generator) -> Counts:
        """Return documents that training will not see."""
        if self._draw:
            return self._fresh(VALIDATION_SIZE)
        held, rest = np.split(rng.permutation(self.size), [np.clip(self.size // 20, 1, VALIDATION_SIZE)])
        validation, self.counts, self.size = self.counts[held], self.counts[rest], len(rest)
        return validation

    def steps(self, batch_size: int) -> int:
        """Return the number of batches in an epoch."""
        return max(-(-self.size // batch_size), MIN_STEPS)

    def batches(
        self, epoch: int, how_many: HowMany, size: int, rng: np.random.Generator, pool: int = 4
    ) -> Iterator[tuple[Array, Array]]:
        """Yield shown and hidden words without end. Each pass hides other words."""
        # A resumed run draws the rounds that it skips, so that a seeded function goes on where it was.
        while self._draw and self._round < epoch // self._resample_every:
            self.counts, self._round = self._fresh(self._epoch_size), self._round + 1
        lengths = lengths_of(self.counts).clip(max=MAX_TOKENS)
        while True:
            yield from split_batches(self.counts, how_many(lengths, rng), size, rng, pool)

    def _fresh(self, n: int) -> Counts:
        return self._long_enough(check_counts(self._ask(n), self.n_words))

    def _ask(self, n: int) -> Any:
        assert self._draw
        with reading(self.inputs):
            return self._draw(n)

    def _long_enough(self, counts: Counts) -> Counts:
        usable = lengths_of(counts) >= self._min_length
        if usable.sum() < 2:
            raise ValueError(
                f"Training needs at least two documents of {self._min_length} or more words; "
                f"{usable.sum()} of these {len(usable)} are that long."
            )
        return counts if usable.all() else counts[usable]
