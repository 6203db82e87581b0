"""Reading documents that are longer than those of training, where a network's own answer means nothing."""

import torch
from torch import Tensor
from torch.nn import functional

from paperlib.selfsupervised.bags import MAX_TOKENS, Bags
from paperlib.selfsupervised.mixture import Mixture, kronecker

NEWTON_STEPS = 40
SETTLED = 1e-5  # the largest change of a proportion in the last step
SHORTEST_TRAINING = 8  # words, for a mixture that does not know how long its training documents were


def shortened(bags: Bags, longest: float | Tensor) -> Bags:
    """Scale each document's counts down, if need be, until they sum to `longest`."""
    lengths = bags.counts.sum(dim=1, keepdim=True).clamp(min=1)
    return Bags(bags.words, bags.counts * (longest / lengths).clamp(max=1))


def mixture_features(network: Mixture, bags: Bags, longest: float | None) -> Tensor:
    """Return what `network(bags)` should, at any length, for a mixture trained on up to `longest` words.

    The network answers for the document scaled down to that length. Its answer w₀ then counts as a prior
    worth that many words, and the rest of the words move it towards the likelihood's maximum.
    """
    topics, lengths = network.topics(), bags.counts.sum(dim=1, keepdim=True)
    limit = _trusted_lengths(network, bags, topics) if longest is None else torch.full_like(lengths, longest)
    features = network(shortened(bags, limit), topics)
    if not (long := (lengths > limit)[:, 0]).any():
        return features
    known = (limit / lengths)[long]
    first = _proportions(features[long], topics)
    w = _likeliest(
        functional.embedding(bags.words[long], topics), bags.counts[long] * (1 - known), limit[long] * first
    )
    features[long] = (
        w if network.t == 1 else known * features[long] + (1 - known) * kronecker([w] * network.t)
    )
    return features


def _proportions(features: Tensor, topics: Tensor) -> Tensor:
    return features.view(len(features), topics.shape[1], -1).sum(dim=2)


def _likeliest(rows: Tensor, counts: Tensor, prior_counts: Tensor) -> Tensor:
    """Maximise Σ counts log(rows w) + Σ prior_counts log w over the simplex.

    EM would take thousands of steps where topics overlap. This is Newton's method on the same objective less
    its total count times Σ w, whose maximum sums to 1 of itself.
    """
    device = rows.device
    rows, counts, prior_counts = (part.cpu().double() for part in (rows, counts, prior_counts))
    rows = rows / rows.sum(dim=2, keepdim=True).clamp(min=1e-300) + 1e-12
    prior_counts = prior_counts + 1e-3
    total = counts.sum(dim=1, keepdim=True) + prior_counts.sum(dim=1, keepdim=True)
    w = functional.normalize(prior_counts, p=1) * 0.9 + 0.1 / rows.shape[2]
    for _ in range(NEWTON_STEPS):
        scaled = rows / (rows @ w[:, :, None])
        slope = (counts[:, None] @ scaled)[:, 0] - total
        # The prior's curvature is taken at the w that its slope would balance, to keep a small w positive.
        barrier = torch.maximum(prior_counts / w, -slope) / w
        curvature = scaled.mT * counts[:, None] @ scaled + torch.diag_embed(barrier)
        step = torch.linalg.solve(curvature, slope + prior_counts / w)
        w = functional.normalize(torch.maximum(w + step, w / 10), p=1)
        if step.abs().max() < SETTLED:
            break
    return w.float().to(device)


def _trusted_lengths(network: Mixture, bags: Bags, topics: Tensor) -> Tensor:
    """Return, for each document, the length up to which more words still give an answer that fits better."""
    rows, lengths = functional.embedding(bags.words, topics), bags.counts.sum(dim=1, keepdim=True)
    best, limit = torch.full_like(lengths, -torch.inf), torch.zeros_like(lengths)
    rising, length = torch.ones_like(lengths, dtype=torch.bool), SHORTEST_TRAINING
    while rising.any() and length <= MAX_TOKENS:
        w = _proportions(network(shortened(bags, length), topics), topics)
        fit = bags.counts[:, None] @ (rows @ w[:, :, None] + 1e-30).log()
        rising &= fit[:, 0] > best
        best, limit = torch.where(rising, fit[:, 0], best), torch.where(rising, length, limit)
        length *= 2
    return limit
