"""Sparse counts that live on a torch device, and batches cut from them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from paperlib.core.arrays import Array, Counts


class Batch(NamedTuple):
    """The nonzero counts of some documents, end to end."""

    words: Tensor  # (entries,)
    counts: Tensor  # (entries,)
    rows: Tensor  # (entries,) the document of each entry, numbered within the batch
    offsets: Tensor  # (documents,) where each document's entries start


class DeviceCounts:
    """A CSR matrix copied to `device` once; `data[rows]` is a Batch gathered there."""

    def __init__(self, counts: Counts, device: torch.device) -> None:
        self._starts = torch.as_tensor(counts.indptr, dtype=torch.int64, device=device)
        self._words = torch.as_tensor(counts.indices, dtype=torch.int64, device=device)
        self._counts = torch.as_tensor(counts.data, dtype=torch.float32, device=device)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, documents: Array) -> Batch:
        chosen = torch.as_tensor(documents, device=self._starts.device)
        starts = self._starts[chosen]
        lengths = self._starts[chosen + 1] - starts
        offsets = lengths.cumsum(0) - lengths
        rows = torch.repeat_interleave(lengths)
        entries = torch.arange(len(rows), device=rows.device) + (starts - offsets)[rows]
        return Batch(self._words[entries], self._counts[entries], rows, offsets)


def shuffled_batches(rows: Array, size: int, rng: np.random.Generator) -> Iterator[Array]:
    """Yield near-equal batches of at most `size` of `rows` without end, reshuffling after each pass."""
    while True:
        yield from np.array_split(rng.permutation(rows), -(-len(rows) // size))
