"""Collapsed Gibbs sampling for LDA and PAM. LDA is PAM with each topic in a group of its own."""

import numba
import numpy as np

from paperlib.core.arrays import Array
from paperlib.synthetic import LDA, PAM


class Gibbs:
    """Samples the topic of each word with w integrated out, then takes w's moments in closed form."""

    def __init__(self, prior: LDA | PAM) -> None:
        self.group = np.arange(prior.n_topics)
        if isinstance(prior, LDA):
            self.outer, self.inner = prior.concentration, 1.0
        else:
            for number, topics in enumerate(prior.groups):
                self.group[topics] = number
            self.outer, self.inner = np.full(prior.n_topics, prior.outer), prior.inner
        self.together = (self.group[:, None] == self.group).astype(float)

    def chain(self, likelihoods: Array, sweeps: int, rng: np.random.Generator) -> tuple[Array, Array]:
        counts = _chain(likelihoods, self.together, self.outer, self.inner, sweeps, rng)
        sizes, totals = self.together.sum(axis=0), counts @ self.together
        outer, inner = self.outer + totals, self.inner * sizes + totals
        mass = (self.outer / sizes).sum() + len(likelihoods)
        within = (self.inner + counts) / inner
        means = outer * within  # times 1 / mass
        # Two Dirichlet coordinates have E[u v] = a (b + [u is v]) / (total (total + 1)), at both levels.
        paired = means * (outer + 1) / (inner + 1)
        same_group = paired.T @ (self.inner + counts) + np.diag(paired.sum(axis=0))
        second = np.where(self.together, same_group, means.T @ means) / (mass * (mass + 1) * len(counts))
        return means / mass, second


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _chain(
    likelihoods: Array,
    together: Array,
    outer: Array,
    inner: float,
    sweeps: int,
    rng: np.random.Generator,
) -> Array:
    n_words, n_topics = likelihoods.shape
    sizes = together.sum(axis=0).astype(np.int64)
    mates = np.empty((n_topics, sizes.max()), dtype=np.int64)
    for topic in range(n_topics):
        mates[topic, : sizes[topic]] = np.flatnonzero(together[topic])
    counts, totals, weights = np.zeros(n_topics), np.zeros(n_topics), outer / sizes

    def change(topic: int, step: float) -> None:
        counts[topic] += step
        total = totals[topic] + step
        share = (outer[topic] + total) / (inner * sizes[topic] + total)
        for place in range(sizes[topic]):
            mate = mates[topic, place]
            totals[mate], weights[mate] = total, share * (inner + counts[mate])

    assigned, kept = np.full(n_words, -1), np.empty((sweeps, n_topics))
    order = np.argsort(rng.random(n_words))
    for sweep in range(-(sweeps // 4), sweeps):
        for word in order:
            last = assigned[word]
            if last >= 0:
                change(last, -1.0)
            total = 0.0
            for topic in range(n_topics):
                total += weights[topic] * likelihoods[word, topic]
            # Most words keep their topic, so that one is tried first.
            chosen = max(last, 0)
            first, left = chosen, rng.random() * total - weights[chosen] * likelihoods[word, chosen]
            for topic in range(n_topics):
                if left < 0:
                    break
                if topic != first and likelihoods[word, topic] > 0:
                    chosen, left = topic, left - weights[topic] * likelihoods[word, topic]
            assigned[word] = chosen
            change(chosen, 1.0)
        if sweep >= 0:
            kept[sweep] = counts
    return kept
