"""The two self-supervised objectives over every document of a tiny model, and their numerical minimisers.

The minimisers are free tables with one entry per input, and know only the loss.
"""

from collections.abc import Callable

import numpy as np
import torch
from scipy.special import factorial
from torch import Tensor

import paperlib.core.devices  # noqa: F401 (makes the first call to MKL)
from paperlib.core.arrays import Array
from paperlib.posterior.exact import evidence, multisets, sequences
from paperlib.synthetic import TopicModel

# Each loss as a function of the probability given to the right answer.
_PENALTIES: dict[str, Callable[[Tensor], Tensor]] = {
    "square": lambda right: (1 - right) ** 2,
    "logistic": lambda right: -right.log(),
    "absolute": lambda right: 1 - right,
}


def all_documents(model: TopicModel, max_length: int) -> Array:
    """Return the counts of every document of 1 to `max_length` words that the model can produce."""
    counts = np.vstack([multisets(len(model.topics), length) for length in range(1, max_length + 1)])
    return counts[evidence(counts, model) > 0]


def pair_evidence(first: Array, second: Array, model: TopicModel) -> Array:
    """Return P(x, x') for documents that share one w: the evidence of the two joined together."""
    joined = (first[:, None] + second[None]).reshape(-1, first.shape[1])
    distinct, place = np.unique(joined, axis=0, return_inverse=True)
    return evidence(distinct, model)[place].reshape(len(first), len(second))


def document_chances(documents: Array, model: TopicModel) -> Array:
    """Return how often each bag of words is drawn. For `all_documents`, each length is equally likely."""
    orderings = factorial(documents.sum(axis=1)) / factorial(documents).prod(axis=1)
    chances = orderings * evidence(documents, model)
    return chances / chances.sum()


def word_posterior(documents: Array, model: TopicModel, t: int = 1) -> Array:
    """Return P(y | x) = P(x, y) / P(x) for every t hidden words y, of shape (documents, V**t)."""
    hidden = sequences(len(model.topics), t)
    return pair_evidence(documents, hidden, model) / evidence(documents, model)[:, None]


def kernel(documents: Array, landmarks: Array, model: TopicModel) -> Array:
    """Return the optimal g(x, l) = P(x, l) / (P(x) P(l)), of shape (documents, landmarks)."""
    apart = np.outer(evidence(documents, model), evidence(landmarks, model))
    return pair_evidence(documents, landmarks, model) / apart


def training_pairs(documents: Array, model: TopicModel, t: int) -> tuple[Array, Array]:
    """Return the distributions of (x, t words) when both come from one w, and from two independent ones."""
    chances, words = document_chances(documents, model), sequences(len(model.topics), t)
    together = (chances / evidence(documents, model))[:, None] * pair_evidence(documents, words, model)
    return together, np.outer(chances, evidence(words, model))


def minimise_reconstruction(pairs: Array, loss: str = "logistic") -> Array:
    """Minimise equation 1 under the distribution `pairs` of (x, y). The logistic loss is cross-entropy."""
    chances, penalty = torch.from_numpy(pairs), _PENALTIES[loss]
    logits = minimise(lambda logits: (chances * penalty(logits.softmax(dim=1))).sum(), pairs.shape)
    return logits.softmax(dim=1).numpy()


def minimise_contrastive(positive: Array, negative: Array, loss: str = "square") -> Array:
    """Minimise equation 2 under the "square", "logistic" or "absolute" loss, given both kinds of pair."""
    true, false = torch.from_numpy(positive) / 2, torch.from_numpy(negative) / 2
    penalty = _PENALTIES[loss]

    def objective(logits: Tensor) -> Tensor:
        return (true * penalty(logits.sigmoid()) + false * penalty((-logits).sigmoid())).sum()

    return minimise(objective, positive.shape).sigmoid().numpy()


def minimise(loss: Callable[[Tensor], Tensor], shape: tuple[int, ...], steps: int = 600) -> Tensor:
    """Descend `loss` from zero with Rprop, which uses only the gradient's signs and so minds no scale."""
    table = torch.zeros(shape, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.Rprop([table], lr=0.05, step_sizes=(1e-15, 0.2))
    for _ in range(steps):
        optimiser.zero_grad()
        loss(table).backward()
        optimiser.step()
    return table.detach()
