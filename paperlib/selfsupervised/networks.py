"""The first paper's two networks (section 5.2 and appendix C.5)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from paperlib.selfsupervised.bags import Bags


class FullyConnected(nn.Module):
    """A sum of word vectors, then `depth` ReLU layers, with or without a residual connection around each."""

    def __init__(self, n_words: int, width: int, depth: int, residual: bool = True) -> None:
        super().__init__()
        self.residual = residual
        self.embedding = nn.EmbeddingBag(n_words, width, mode="sum")
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))

    def forward(self, bags: Bags) -> Tensor:
        scale = bags.counts.sum(dim=1, keepdim=True).clamp(min=1).sqrt()
        state = self.embedding(bags.words, per_sample_weights=bags.counts / scale)
        for layer in self.layers:
            state = state + layer(state).relu() if self.residual else layer(state).relu()
        return state


class Attention(nn.Module):
    """`depth` transformer blocks of one head, with batch normalisation, then the mean over words.

    There is no positional encoding, since the order of the words is random. A word that occurs n times can
    then stand once, with n times the weight.
    """

    def __init__(self, n_words: int, width: int, depth: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(n_words, width)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(depth))

    def forward(self, bags: Bags) -> Tensor:
        places = bags.filled()
        state = self.embedding(bags.words.flatten()[places])  # (tokens, width), without the padding
        log_counts = bags.counts.clamp(min=1e-30).log()
        for block in self.blocks:
            state = block(state, places, log_counts)
        return (log_counts.softmax(dim=1)[:, :, None] * _padded(state, places, log_counts)).sum(dim=1)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, 3 * width)
        self.feed_forward = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.first_norm, self.second_norm = nn.BatchNorm1d(width), nn.BatchNorm1d(width)

    def forward(self, state: Tensor, places: Tensor, log_counts: Tensor) -> Tensor:
        query, key, value = _padded(self.project(state), places, log_counts).chunk(3, dim=2)
        bias = log_counts[:, None].to(query.dtype)
        # On a GPU, the fused kernel's gradient for one wide head takes almost half of a step.
        if self.training:
            scores = torch.baddbmm(bias, query, key.mT, alpha=query.shape[2] ** -0.5)
            attended = scores.softmax(dim=2) @ value
        else:  # which needs no memory for every pair of a long document's words
            query, key, value, bias = (part[:, None] for part in (query, key, value, bias))  # one head
            attended = functional.scaled_dot_product_attention(query, key, value, bias)[:, 0]
        state = self.first_norm(state + attended.flatten(0, 1).index_select(0, places))
        return self.second_norm(state + self.feed_forward(state))


def _padded(tokens: Tensor, places: Tensor, like: Tensor) -> Tensor:
    flat = tokens.new_zeros(like.numel(), tokens.shape[1]).index_copy(0, places, tokens)
    return flat.unflatten(0, like.shape)


class Softmax(nn.Module):
    """An encoder under a last layer that has one output for each sequence of t words."""

    def __init__(self, encoder: nn.Module, width: int, n_words: int, t: int) -> None:
        super().__init__()
        self.encoder, self.last = encoder, nn.Linear(width, n_words**t)
        self.place_values = [n_words**power for power in reversed(range(t))]
        self.sampled_share = 1.0  # below 1, `log_chances` estimates the softmax's denominator

    def forward(self, bags: Bags) -> Tensor:
        """Return the second-to-last layer."""
        return self.encoder(bags)

    def log_chances(self, bags: Bags, documents: Tensor, targets: Tensor) -> Tensor:
        """Return log f(x)[y] for each row y of `targets` (m, t), which was hidden from `documents[i]`."""
        outputs = torch.stack([targets[:, i] * value for i, value in enumerate(self.place_values)]).sum(dim=0)
        if self.sampled_share == 1:
            return self.last(self(bags)).float().log_softmax(dim=1)[documents, outputs]
        # The batch's targets count once each. A random share of the other outputs stands for them all.
        wanted = torch.zeros_like(self.last.bias, dtype=torch.bool).index_fill(0, outputs, True)
        kept = wanted | (torch.rand_like(self.last.bias) < self.sampled_share)
        columns, bias = kept.nonzero()[:, 0], self.last.bias - math.log(self.sampled_share) * ~wanted
        logits = functional.linear(self(bags), self.last.weight.index_select(0, columns), bias[columns])
        return logits.float().log_softmax(dim=1)[documents, kept.cumsum(dim=0)[outputs] - 1]

    def words(self, features: Tensor) -> Tensor:
        """Return f(x), of shape (documents, V**t), from what `forward` returned."""
        return self.last(features).softmax(dim=1)
