"""Training batches, sent to the device an epoch at a time, so that no step waits for the host."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from paperlib.core.arrays import Array
from paperlib.selfsupervised.bags import Bags

MOST_NUMBERS = 2**24  # in one transfer: 134 MB, which holds an epoch of the first paper's


class Examples(NamedTuple):
    """The shown words, and each group of t `targets` with the number of the document that it is from."""

    bags: Bags
    documents: Tensor  # (groups,)
    targets: Tensor  # (groups, t)


class CountedBags(Bags):
    """Bags whose filled places were found on the host. Finding them on a GPU would stall it."""

    places: Tensor

    def filled(self) -> Tensor:
        return self.places


def on_device(batches: Iterable[tuple[Array, Array]], t: int, device: torch.device) -> Iterator[Examples]:
    """Yield `batches` of shown and hidden words, which are padded with -1, as Examples on `device`."""
    waiting: list[Array] = []
    size = 0
    for shown, hidden in batches:
        groups = hidden.reshape(len(hidden), -1, t)
        documents, numbers = np.nonzero(groups[:, :, 0] >= 0)
        arrays = [shown, np.flatnonzero(shown >= 0), documents, groups[documents, numbers]]
        waiting += arrays
        size += sum(array.size for array in arrays)
        if size >= MOST_NUMBERS:
            yield from _send(waiting, device)
            waiting = []
            size = 0
    if waiting:
        yield from _send(waiting, device)


def _send(arrays: list[Array], device: torch.device) -> Iterator[Examples]:
    flat = torch.as_tensor(np.concatenate([array.ravel() for array in arrays]), device=device)
    parts = flat.split([array.size for array in arrays])
    tensors = [part.view(array.shape) for part, array in zip(parts, arrays, strict=True)]
    for start in range(0, len(tensors), 4):
        shown, places, documents, targets = tensors[start : start + 4]
        bags = CountedBags(shown.clamp(min=0), (shown >= 0).float())
        bags.places = places
        yield Examples(bags, documents, targets)
