"""Training steps that an NVIDIA GPU replays as CUDA graphs.

A step of the first paper's networks is hundreds of small kernels, and the host takes several times as long
to launch them as the GPU takes to run them. A graph launches them all at once, but fits one shape of batch.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from paperlib.selfsupervised.examples import CountedBags, Examples

ROW_MULTIPLE = 8  # rows are padded to a multiple of this many places
PLACE_BITS = 7  # the number of filled places is rounded up to this many significant bits: by under 1/64
MOST_GRAPHS = 400  # batches of further shapes are not replayed


class Padded(NamedTuple):
    """The tensors of `Examples`, with rows of a round length."""

    words: Tensor
    counts: Tensor
    documents: Tensor
    targets: Tensor

    def examples(self, n_places: int) -> Examples:
        """Return the batch, with as much padding taken for filled as makes up `n_places`.

        No word attends to that padding, and no prediction uses it. It enters batch normalisation's averages.
        """
        bags = CountedBags(self.words, self.counts)
        bags.places = self.counts.flatten().argsort(descending=True, stable=True)[:n_places]
        return Examples(bags, self.documents, self.targets)


def rounded(batch: Examples) -> tuple[Padded, int]:
    """Return the batch in one of a few shapes, and the number of places to compute."""
    words, counts = (functional.pad(part, (0, -part.shape[1] % ROW_MULTIPLE)) for part in batch.bags)
    filled = len(batch.bags.filled())
    multiple = 2 ** max(filled.bit_length() - PLACE_BITS, 0)
    return Padded(words, counts, batch.documents, batch.targets), filled + -filled % multiple


class Replay:
    """Takes a whole step of a fused `optimiser` on a batch's `loss`. A shape's second step is captured."""

    def __init__(self, loss: Callable[[Examples], Tensor], optimiser: torch.optim.Optimizer) -> None:
        self._loss = loss
        self._optimiser = optimiser
        # A graph would keep the learning rate that it was captured with, so it reads one from the device.
        self._rates = [torch.zeros((), dtype=torch.float32, device="cuda") for _ in optimiser.param_groups]
        self._pool = torch.cuda.graph_pool_handle()  # the memory that all the graphs work in
        self._seen: set[tuple[int, ...]] = set()
        self._graphs: dict[tuple[int, ...], tuple[torch.cuda.CUDAGraph, Padded, Tensor]] = {}

    def __call__(self, batch: Examples) -> Tensor:
        """Return the loss before the step. It leads to no weight, so `train`'s own step changes nothing."""
        padded, n_places = rounded(batch)
        shape = (*padded.words.shape, *padded.targets.shape, n_places)
        if shape in self._seen and shape not in self._graphs and len(self._graphs) < MOST_GRAPHS:
            self._graphs[shape] = self._capture(padded, n_places)
        self._seen.add(shape)
        if shape not in self._graphs:
            return self._step(padded, n_places).requires_grad_()
        graph, inputs, loss = self._graphs[shape]
        for place, tensor in zip(inputs, padded, strict=True):
            place.copy_(tensor)
        for rate, group in zip(self._rates, self._optimiser.param_groups, strict=True):
            rate.fill_(group["lr"])
        graph.replay()
        return loss.clone().requires_grad_()

    def _step(self, padded: Padded, n_places: int) -> Tensor:
        loss = self._loss(padded.examples(n_places))
        with torch.autocast("cuda", enabled=False):
            loss.backward()
            self._optimiser.step()
        self._optimiser.zero_grad()
        torch.clear_autocast_cache()  # whose copies of the weights are now old
        return loss.detach()

    def _capture(self, padded: Padded, n_places: int) -> tuple[torch.cuda.CUDAGraph, Padded, Tensor]:
        graph = torch.cuda.CUDAGraph()
        inputs = Padded(*(tensor.clone() for tensor in padded))
        groups = self._optimiser.param_groups
        self._optimiser.param_groups = [
            group | {"lr": rate, "capturable": True} for group, rate in zip(groups, self._rates, strict=True)
        ]
        try:
            with torch.cuda.graph(graph, self._pool, capture_error_mode="thread_local"):
                return graph, inputs, self._step(inputs, n_places)
        finally:
            self._optimiser.param_groups = groups
