"""Shrinking the mixture's topics when a matrix has too few words to settle them.

They then learn the very words that are hidden in training, and only other documents can show by how much.
"""

from collections.abc import Callable

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import softmax

from paperlib.core.arrays import Array, Counts
from paperlib.selfsupervised.mixture import Mixture

# These were chosen on trial models, which the book does not report.
AMPLE = 2  # words for each entry of the topics, from which on they are not shrunk
HELD_OUT_SHARE, HELD_OUT_WORDS = 0.1, 3000  # at most
HELD_OUT_COPIES = 4  # each has other words hidden


def hold_out(counts: Counts, n_topics: int, rng: np.random.Generator) -> tuple[Counts, Counts | None]:
    """Return the documents to train on and, if the topics will need shrinking, those to decide that by."""
    size, words = counts.shape[0], counts.sum()
    held = int(np.ceil(size * min(HELD_OUT_SHARE, HELD_OUT_WORDS / words)))
    if words >= AMPLE * n_topics * counts.shape[1] or size * HELD_OUT_SHARE < 1:
        return counts, None
    others, rest = np.split(rng.permutation(size), [held])
    return counts[rest], counts[others.repeat(HELD_OUT_COPIES)]


@torch.no_grad()
def shrink(network: Mixture, counts: Counts, held_out_loss: Callable[[], float]) -> None:
    """Blend the topics with the word frequencies of `counts` and with equal chances, to the least loss."""
    learned = network.topics().T
    frequencies = torch.as_tensor(np.asarray(counts.sum(axis=0)) / counts.sum()).to(learned)

    def loss(odds: Array) -> float:
        own, common, equal = softmax([0, *odds]).tolist()
        network.logits.copy_((own * learned + common * frequencies + equal / counts.shape[1]).log())
        return held_out_loss()

    options = {"initial_simplex": [[-2, -2], [0, -2], [-2, 0]], "xatol": 1, "fatol": 1e-3}
    loss(minimize(loss, [-2, -2], method="Nelder-Mead", bounds=[(-10, 10)] * 2, options=options).x)
