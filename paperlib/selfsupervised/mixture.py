"""The mixture network: a few steps of EM under learned topics, each corrected by a small network."""

from itertools import zip_longest

import torch
from torch import Tensor, nn
from torch.nn import functional

from paperlib.selfsupervised.bags import Bags

TOPIC_WIDTH = 16  # half as many gave a clearly higher error on correlated topics


class CorrectedEM(nn.Module):
    """Steps of EM for a document's proportions, each corrected by a small network in place of a prior.

    Each of the `depth` steps keeps `width` numbers for the document, and `topic_width` for each topic.
    Networks saved in format 1 have none of the latter.
    """

    needs_float32 = True

    def __init__(self, n_topics: int, width: int, depth: int, topic_width: int = 0) -> None:
        super().__init__()
        self.steps = nn.ModuleList(_Correction(n_topics, width) for _ in range(depth))
        self.topic_steps = nn.ModuleList(
            TopicCorrection(n_topics, topic_width) for _ in range(depth if topic_width else 0)
        )

    def correct(
        self,
        rows: Tensor,
        counts: Tensor,
        w: Tensor,
        fit: Tensor,
        floor: float = 0.1,
        expected: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Return the proportions that the steps reach from `w` (documents, K), and the last step's state.

        `rows` (documents, places, K) holds each word's relative chance under each topic. `fit` says how well
        each topic suits a document by itself. Uncorrected, a step adds `floor` to EM's count of each topic's
        words. Without topic steps, the first step may be given these counts as `expected`.
        """
        squares = rows**2 if self.topic_steps else rows
        lengths = counts.sum(dim=1, keepdim=True).clamp(min=1)
        state = torch.zeros((), device=w.device)
        topic_states = torch.zeros((), device=w.device)
        for number, (step, topic_step) in enumerate(zip_longest(self.steps, self.topic_steps)):
            if number or expected is None:
                chances = w[:, None] @ rows.mT + 1e-9
                weights = counts[:, None] / chances
                slope = (weights @ rows)[:, 0]  # of the log-likelihood in each proportion
                expected = w * slope
            logits = (expected + floor).log()
            inputs = [logits / 2, (expected + 1).sqrt() - 1.5, fit]
            state, change = step(state, inputs)
            logits = logits + change
            if topic_step is not None:
                with torch.no_grad():  # the mean responsibility of a topic for its expected words
                    certainty = w**2 * (weights / chances @ squares)[:, 0] / (expected + 1e-6)
                inputs += [4 * certainty - 1, (slope / lengths + 0.05).log()]
                topic_states, change = topic_step(topic_states, inputs)
                logits = logits + change
            w = logits.softmax(dim=1)
        return w, state


class Mixture(CorrectedEM):
    """f(x) = B w(x), with B a learned topic matrix. For t hidden words, f(x) = (B ⊗ … ⊗ B) W(x)."""

    def __init__(
        self, n_words: int, n_topics: int, t: int, width: int, depth: int, topic_width: int = 0
    ) -> None:
        super().__init__(n_topics, width, depth, topic_width)
        self.t = t
        self.logits = nn.Parameter(torch.zeros(n_topics, n_words))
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
        w, state = self.correct(rows, bags.counts, w, fit)
        if self.joint is None:
            return w
        return (kronecker([w] * self.t).add(1e-20).log() + self.joint(state)).softmax(dim=1)

    def log_chances(self, bags: Bags, documents: Tensor, targets: Tensor) -> Tensor:
        """Return log f(x)[y] for each row y of `targets` (m, t), which was hidden from `documents[i]`."""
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

    def forward(self, state: Tensor, inputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Return the new state and the change to the logits, from three `inputs` (documents, K)."""
        stacked = torch.stack(inputs, dim=1)
        state = state + functional.silu(self.read(stacked.flatten(1)))
        state = state + functional.silu(self.mix(state))
        return state, self.write(state) + 3 * (stacked * self.direct).sum(dim=1)


class TopicCorrection(nn.Module):
    """One small network that serves every topic, so that it learns from K examples in each document.

    Topics hear of each other through the matrix `across`, which learns those that go together.
    """

    def __init__(self, n_topics: int, width: int) -> None:
        super().__init__()
        self.read = nn.Linear(5, width)
        self.across = nn.Parameter(torch.full((n_topics, n_topics), 1 / n_topics))
        self.mix = nn.Linear(width, width)
        self.mix_others = nn.Linear(width, width, bias=False)
        self.write = _zero_layer(width, 1)

    def forward(self, states: Tensor, inputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Return the new states (K, documents, width) and the change to the logits, from five `inputs`."""
        states = states + functional.silu(self.read(torch.stack([part.T for part in inputs], dim=2)))
        others = (self.across @ states.flatten(1)).view(states.shape)
        states = states + functional.silu(self.mix(states) + self.mix_others(others))
        return states, self.write(states)[:, :, 0].T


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
