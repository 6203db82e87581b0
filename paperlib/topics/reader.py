"""The network that reads a document's proportions, and how far they may be off, from its words' topics."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from paperlib.core.arrays import Array
from paperlib.selfsupervised.mixture import CorrectedEM, TopicCorrection
from paperlib.topics.counting import settle

SPREAD_WIDTH = 8
MOST_SWEEPS = 50  # over a document that is far longer than those of training


class Evidence(NamedTuple):
    """A batch of documents, and their counts of each topic's words before and after a few sweeps."""

    rows: Array  # (documents, places, K): each word's relative chance under each topic
    counts: Array  # (documents, places)
    votes: Array  # (documents, K)
    expected: Array  # (documents, K)


class Reader(CorrectedEM):
    """The mixture's steps, which start from counted proportions and meet counted topics.

    It has been trained on up to `longest` words. A longer document is scaled down to that, and the rest of
    its words side with the counted proportions: learned corrections fade as words outweigh any prior.
    """

    usual: Tensor  # the proportions of the whole corpus
    trust: Tensor  # from 0, where every answer is the usual one, to 1

    def __init__(
        self, n_topics: int, floor: float, width: int, depth: int, sweeps: int, longest: float
    ) -> None:
        super().__init__(n_topics, width, depth)
        self.shape = [n_topics, floor, width, depth, sweeps, longest]
        self.floor, self.sweeps, self.longest = floor, sweeps, longest
        self.spread = TopicCorrection(n_topics, SPREAD_WIDTH)
        self.register_buffer("usual", torch.full((n_topics,), 1 / n_topics))
        self.register_buffer("trust", torch.ones(()))

    def evidence(self, rows: Array, counts: Array) -> Evidence:
        """Sweep over the documents, on the CPU."""
        sweeps = (self.sweeps * counts.sum(axis=1) / self.longest).clip(self.sweeps, MOST_SWEEPS)
        return Evidence(rows, counts, *settle(rows, counts, np.float32(self.floor), sweeps.astype(np.int64)))

    def tensors(self, *arrays: Array) -> list[Tensor]:
        """Return `arrays` on the network's device."""
        return [torch.as_tensor(array, device=self.usual.device) for array in arrays]

    def forward(self, evidence: Evidence) -> Tensor:
        """Return the proportions' posterior means, (documents, K)."""
        rows, counts, votes, expected = self.tensors(*evidence)
        lengths = counts.sum(dim=1, keepdim=True)
        known = (self.longest / lengths).clamp(max=1)
        counted = expected + self.floor
        counted /= counted.sum(dim=1, keepdim=True)
        fit = (votes * known + 0.05).log() / 2
        w, _ = self.correct(rows, counts * known, counted, fit, self.floor, expected * known)
        if not self.training:
            w = self.tempered(w, self.trust * (lengths > 0))
        return torch.lerp(counted, w, known)

    def tempered(self, w: Tensor, trust: Tensor | float) -> Tensor:
        """Return `w` drawn towards the usual proportions."""
        return (trust * (w + 1e-12).log() + (1 - trust) * self.usual.log()).softmax(dim=1)

    def variances(self, evidence: Evidence, w: Tensor) -> Tensor:
        """Return v (documents, K), for which the posterior covariance is diag(v) - v vᵀ / Σv."""
        rows, counts, _, expected = self.tensors(*evidence)
        log_lengths = counts.sum(dim=1, keepdim=True).log1p().expand_as(w)
        shares = rows * w[:, None]
        shares /= shares.sum(dim=2, keepdim=True)
        certainty = (counts[:, None] @ shares**2 + 1e-6) / (counts[:, None] @ shares + 1e-4)
        inputs = [
            w.log() / 2 + 2,
            (expected + self.floor).log() / 2,
            certainty[:, 0].log() / 2 + 1,
            log_lengths.clamp(max=np.log1p(self.longest)) - 2,
            4 * w.amax(dim=1, keepdim=True).expand_as(w) - 2,
        ]
        _, change = self.spread(torch.zeros((), device=w.device), inputs)
        return w * torch.sigmoid(change - log_lengths)


def deviations(v: Tensor) -> Tensor:
    """Return the standard deviations that `Reader.variances` stands for."""
    return (v * (1 - v / v.sum(dim=1, keepdim=True))).clamp(min=0).sqrt()


def word_loss(w: Tensor, rows: Tensor, counts: Tensor) -> Tensor:
    """Return equation 1 with t = 1, summed over the hidden words, less a constant."""
    return -(counts * (w[:, None] @ rows.mT)[:, 0].add(1e-30).log()).sum()


def pair_loss(w: Tensor, v: Tensor, rows: Tensor, counts: Tensor) -> Tensor:
    """Return equation 1 with t = 2, over all pairs of hidden words, less what it is if w is certain.

    Two words with rows a and b have the chance aᵀ E[w wᵀ] b. Each word's pairs weigh 1 together.
    """
    relative = rows / (rows @ w[:, :, None]) - 1  # the covariance's rows sum to 0, so this changes nothing
    weighted = relative * v[:, None]
    sums = weighted.sum(dim=2, keepdim=True)
    ratios = 1 + weighted @ relative.mT - sums * sums.mT / v.sum(dim=1)[:, None, None]
    pairs = counts[:, :, None] * counts[:, None] - torch.diag_embed(counts)
    others = (counts.sum(dim=1) - 1).clamp(min=1)
    return -((pairs * ratios.clamp(min=1e-4).log()).sum(dim=(1, 2)) / others).sum()
