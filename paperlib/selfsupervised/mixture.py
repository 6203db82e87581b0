"""The mixture network: a few steps of EM under learned topics, each corrected by a small network."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from paperlib.selfsupervised.bags import Bags


class Mixture(nn.Module):
    """f(x) = B w(x), with B a learned topic matrix. For t hidden words, f(x) = (B ⊗ … ⊗ B) W(x)."""

    def __init__(self, n_words: int, n_topics: int, t: int, width: int, depth: int) -> None:
        super().__init__()
        self.t = t
        self.logits = nn.Parameter(torch.zeros(n_topics, n_words))
        self.steps = nn.ModuleList(_Correction(n_topics, width) for _ in range(depth))
        self.joint = _zero_layer(width, n_topics**t) if t > 1 else None

    def topics(self) -> Tensor:
        """Return B, of shape (V, K)."""
        return self.logits.softmax(dim=1).T.contiguous()

    def forward(self, bags: Bags, topics: Tensor | None = None) -> Tensor:
        """Return w(x), or W(x) flattened: (documents, K**t) with rows that sum to 1."""
        with torch.no_grad():  # B learns from the hidden words alone, which is far cheaper
            table = (self.topics() if topics is None else topics) + 1e-20
            table /= table.sum(dim=1, keepdim=True)
            rows = functional.embedding(bags.words, table)
            fit = functional.embedding_bag(
                bags.words, (table + 1e-4).log(), per_sample_weights=bags.counts, mode="sum"
            )
            fit = 1 - (fit.amax(dim=1, keepdim=True) - fit).log1p() / 2  # each topic's likelihood alone
            w = functional.normalize((bags.counts[:, None] @ rows)[:, 0] ** 2 + 0.05, p=1)
        state = torch.zeros((), device=w.device)
        for step in self.steps:
            chances = w[:, None] @ rows.mT + 1e-9
            expected = w * (bags.counts[:, None] / chances @ rows)[:, 0]  # EM's count of words for each topic
            state, w = step(state, expected, fit)
        if self.joint is None:
            return w
        return (kronecker([w] * self.t).add(1e-20).log() + self.joint(state)).softmax(dim=1)

    def log_chances(self, bags: Bags, documents: Tensor, targets: Tensor) -> Tensor:
        """Return log f(x)[y] for each row y of `targets` (m, t), which was hidden from `documents[i]`."""
        with torch.autocast(self.logits.device.type, enabled=False):  # EM needs all of float32's digits
            topics = self.topics()
            likelihoods = kronecker([topics.index_select(0, words) for words in targets.T])
            return (likelihoods * self(bags, topics).index_select(0, documents)).sum(dim=1).add(1e-30).log()

    def words(self, features: Tensor) -> Tensor:
        """Return f(x), of shape (documents, V**t), from what `forward` returned."""
        topics, result = self.topics(), features
        for _ in range(self.t):  # turn the first axis of topics into a last axis of words
            result = result.reshape(len(features), topics.shape[1], -1).mT @ topics.T
        return result.flatten(1)


class _Correction(nn.Module):
    """EM would set w in proportion to the expected counts. This learns how the prior changes that."""

    def __init__(self, n_topics: int, width: int) -> None:
        super().__init__()
        self.read, self.mix = nn.Linear(3 * n_topics, width), nn.Linear(width, width)
        self.write, self.direct = _zero_layer(width, n_topics), nn.Parameter(torch.zeros(3, 1))

    def forward(self, state: Tensor, expected: Tensor, fit: Tensor) -> tuple[Tensor, Tensor]:
        logs = (expected + 0.1).log()
        inputs = torch.stack([logs / 2, (expected + 1).sqrt() - 1.5, fit], dim=1)
        state = state + functional.silu(self.read(inputs.flatten(1)))
        state = state + functional.silu(self.mix(state))
        return state, (logs + self.write(state) + 3 * (inputs * self.direct).sum(dim=1)).softmax(dim=1)


def kronecker(factors: list[Tensor]) -> Tensor:
    """Return the Kronecker product of the factors' rows, row by row."""
    result = factors[0]
    for factor in factors[1:]:
        result = (result[:, :, None] * factor[:, None]).flatten(1)
    return result


def _zero_layer(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
