"""Inferring proportions under a peer's topics and prior, by one sampler for all peers."""

import numpy as np

from paperlib.core.arrays import Array, Counts
from paperlib.core.compiling import compiled

BURN_IN, SWEEPS = 50, 200


def sampled_mean(counts: Counts, topics: Array, alpha: Array, super_alpha: Array | None = None) -> Array:
    """Return each document's posterior mean, over 200 Gibbs sweeps, under `topics` (K, V) and a prior.

    The prior is Dirichlet(`alpha`), or pachinko if `alpha` has a row for each of `super_alpha`.
    """
    rows = np.atleast_2d(alpha).astype(float)
    above = np.ones(1) if super_alpha is None else super_alpha.astype(float)
    tokens, offsets = np.repeat(counts.indices, counts.data), np.append(0, counts.sum(axis=1).A1.cumsum())
    return _gibbs(tokens, offsets, topics.T.astype(float, order="C"), above, rows, np.random.default_rng(0))


@compiled(fastmath=True)
def _gibbs(
    tokens: Array, offsets: Array, table: Array, above: Array, alpha: Array, rng: np.random.Generator
) -> Array:
    means, weights = np.zeros((len(offsets) - 1, alpha.shape[1])), np.empty(len(above))
    for document, mean in enumerate(means):
        words = tokens[offsets[document] : offsets[document + 1]]
        groups, sizes, counts = above.copy(), alpha.sum(axis=1), alpha.copy()
        chosen = np.zeros((len(words), 2), dtype=np.int64)
        for sweep in range(BURN_IN + SWEEPS):
            for place, word in enumerate(words):
                group, topic = chosen[place]
                if sweep:
                    groups[group] -= 1
                    sizes[group] -= 1
                    counts[group, topic] -= 1
                for group in range(len(above)):
                    weights[group] = groups[group] / sizes[group] * (counts[group] @ table[word])
                group, left = 0, rng.random() * weights.sum()
                while group < len(above) - 1 and left >= weights[group]:
                    left -= weights[group]
                    group += 1
                topic, left = 0, left * sizes[group] / groups[group]
                while topic < len(mean) - 1 and left >= counts[group, topic] * table[word, topic]:
                    left -= counts[group, topic] * table[word, topic]
                    topic += 1
                groups[group] += 1
                sizes[group] += 1
                counts[group, topic] += 1
                chosen[place] = group, topic
            if sweep >= BURN_IN:
                mean += (groups / sizes / groups.sum() / SWEEPS) @ counts
    return means
