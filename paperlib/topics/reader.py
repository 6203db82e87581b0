"""The network that reads a document's proportions, and how far they may be off, from its words' topics."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from paperlib.core.arrays import Array
from paperlib.selfsupervised.mixture import CorrectedEM
from paperlib.topics.counting import settle

TOPIC_WIDTH = 8
GAIN = 3  # so that a few hundred small steps can make a large change
LEAST_CHANCE = 1e-4  # so that no one word rules out a topic
FAR_BEHIND = 30  # beyond which a chance would be subnormal, and slow
PAIRS_REACH = 1000  # words, at which a change of 1 to a variance's logit costs 1 in the loss
MOST_SWEEPS = 50  # over a document that is far longer than those of training


class Evidence(NamedTuple):
    """A batch of documents, and their counts of each topic's words before and after a few sweeps."""

    rows: Array  # (documents, places, K): each word's relative chance under each topic
    counts: Array  # (documents, places)
    behind: Array  # (documents, K): how far a topic's log-likelihood alone is behind the best one's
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
        self.last_step, self.spread = _EachTopic(5, 3), _EachTopic(4, 3)
        self.register_buffer("usual", torch.full((n_topics,), 1 / n_topics))
        self.register_buffer("trust", torch.ones(()))

    def evidence(self, rows: Array, counts: Array) -> Evidence:
        """Sweep over the documents, on the CPU."""
        sweeps = (self.sweeps * counts.sum(axis=1) / self.longest).clip(self.sweeps, MOST_SWEEPS)
        alone = np.einsum("dp,dpk->dk", counts, np.log(rows + LEAST_CHANCE))
        settled = settle(rows, counts, np.float32(self.floor), sweeps.astype(np.int64))
        return Evidence(rows, counts, alone.max(axis=1, keepdims=True) - alone, *settled)

    def tensors(self, *arrays: Array) -> list[Tensor]:
        """Return `arrays` on the network's device."""
        return [torch.as_tensor(array, device=self.usual.device) for array in arrays]

    def forward(self, evidence: Evidence) -> Tensor:
        """Return the proportions' posterior means, (documents, K)."""
        rows, counts, behind, votes, expected = self.tensors(*evidence)
        lengths = counts.sum(dim=1, keepdim=True)
        known = (self.longest / lengths).clamp(max=1)
        counted = expected + self.floor
        counted /= counted.sum(dim=1, keepdim=True)
        fit, alone = 1 - behind.log1p() / 2, (-behind.clamp(max=FAR_BEHIND)).exp()
        w, _ = self.correct(rows, counts * known, counted, fit, self.floor, expected * known)
        logits = (w + 1e-12).log()
        logits = logits + self.last_step(
            [
                logits / 2 + 2,
                fit,
                alone,
                (votes * known + 0.05).log() / 2,
                (expected * known + self.floor).log() / 2,
            ],
            [(lengths * known).log1p() - 2, _largest(counted), alone.sum(dim=1, keepdim=True).log() - 1],
        )
        if not self.training:
            logits = self.tempered(logits, self.trust * (lengths > 0))
        return torch.lerp(counted.log(), logits, known).softmax(dim=1)

    def tempered(self, logits: Tensor, trust: Tensor | float) -> Tensor:
        """Return `logits` drawn towards those of the usual proportions."""
        return trust * logits + (1 - trust) * self.usual.log()

    def variances(self, evidence: Evidence, w: Tensor) -> tuple[Tensor, Tensor]:
        """Return v (documents, K), for which the posterior covariance is diag(v) - v vᵀ / Σv, and a penalty.

        The network corrects what the words' Fisher information gives. The penalty holds it back in a long
        document, whose variances are too small for hidden pairs to measure.
        """
        rows, counts, behind, _, expected = self.tensors(*evidence)
        lengths, counted = counts.sum(dim=1, keepdim=True), expected + self.floor
        shares = rows * w[:, None]
        shares /= shares.sum(dim=2, keepdim=True)
        certainty = ((counts[:, None] @ shares**2 + 1e-6) / (counts[:, None] @ shares + 1e-4))[:, 0]
        change = self.spread(
            [(w + 1e-12).log() / 2 + 2, counted.log() / 2, certainty.log() / 2 + 1, 1 - behind.log1p() / 2],
            [
                lengths.clamp(max=self.longest).log1p() - 2,
                _largest(w),
                4 * (w * w).sum(dim=1, keepdim=True) - 2,
            ],
        )
        telling = (certainty - w).clamp(min=0) / (1 - w + 1e-6)  # 1 for a topic with words of its own only
        information = lengths * (telling.clamp(max=1) + self.floor / counted)
        change = change * (self.longest / lengths).clamp(max=1)
        penalty = (w * (change * lengths / PAIRS_REACH) ** 2).sum()
        return w * torch.sigmoid(change - information.log1p()), penalty


class _EachTopic(nn.Module):
    """One hidden layer that serves every topic, so that it learns from K examples in each document."""

    def __init__(self, of_a_topic: int, of_a_document: int) -> None:
        super().__init__()
        self.topic = nn.Linear(of_a_topic, TOPIC_WIDTH, bias=False)
        self.document = nn.Linear(of_a_document, TOPIC_WIDTH)
        self.write = nn.Parameter(torch.zeros(1, TOPIC_WIDTH))

    def forward(self, of_topics: list[Tensor], of_documents: list[Tensor]) -> Tensor:
        """Return a change (documents, K), from inputs of that shape and inputs (documents, 1)."""
        shape = of_topics[0].shape  # the units come first below, since so short a last axis is slow
        units = (self.topic.weight @ torch.stack(of_topics).flatten(1)).view(-1, *shape)
        units = units + self.document(torch.cat(of_documents, dim=1)).T[:, :, None]
        return GAIN * (self.write @ functional.silu(units).flatten(1)).view(shape)


def _largest(w: Tensor) -> Tensor:
    return 4 * w.amax(dim=1, keepdim=True) - 2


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
