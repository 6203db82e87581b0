"""Collapsed Gibbs sampling for LDA and PAM. LDA is PAM with each topic in a group of its own."""

import numpy as np

from paperlib.core.arrays import Array
from paperlib.core.compiling import compiled
from paperlib.posterior.chains import Chains
from paperlib.synthetic import LDA, PAM

CHAINS = 64  # which run side by side
START_CONCENTRATION = 0.3  # of the proportions that they start from, so that they start in different modes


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

    def start(self, likelihoods: Array, rng: np.random.Generator) -> Chains:
        single = np.where(likelihoods < 1e-30, 0, likelihoods).astype(np.float32)[
            rng.permutation(len(likelihoods))
        ]
        prior = (
            np.bincount(self.group).astype(np.float32),
            self.outer.astype(np.float32),
            np.float32(self.inner),
        )
        states = rng.integers(1, 2**63 - 1, CHAINS).astype(np.uint64)
        proportions = rng.dirichlet(np.full(len(self.group), START_CONCENTRATION), CHAINS) + 1e-6
        assigned = _first_topics(single, proportions, rng)

        def advance(sweeps: int) -> tuple[Array, Array]:
            return self._moments(_chains(single, self.group, *prior, sweeps, assigned, states), len(single))

        return advance

    def _moments(self, kept: Array, n_words: int) -> tuple[Array, Array]:
        counts = kept.mT.astype(float, order="C").reshape(-1, len(self.group))
        sizes, totals = self.together.sum(axis=0), counts @ self.together
        outer, inner = self.outer + totals, self.inner * sizes + totals
        mass = (self.outer / sizes).sum() + n_words
        within = (self.inner + counts) / inner
        means = outer * within  # times 1 / mass
        # Two Dirichlet coordinates have E[u v] = a (b + [u is v]) / (total (total + 1)), at both levels.
        paired = means * (outer + 1) / (inner + 1)
        same_group = paired.T @ (self.inner + counts) + np.diag(paired.sum(axis=0))
        second = np.where(self.together, same_group, means.T @ means) / (mass * (mass + 1) * len(counts))
        return (means / mass).reshape(-1, CHAINS, len(self.group)).mean(axis=0), second


@compiled(nogil=True, error_model="numpy")
def _first_topics(likelihoods: Array, proportions: Array, rng: np.random.Generator) -> Array:
    """Draw each word's topic in each chain, given that chain's `proportions`."""
    assigned, running = np.zeros((len(likelihoods), CHAINS), np.int32), np.empty(likelihoods.shape[1])
    for word, chain in np.ndindex(assigned.shape):
        total = 0.0
        for k in range(len(running)):
            total += likelihoods[word, k] * proportions[chain, k]
            running[k] = total
        mark = rng.random() * total
        for k in range(len(running) - 1):
            assigned[word, chain] += running[k] <= mark
    return assigned


@compiled(nogil=True, error_model="numpy")
def _chains(
    likelihoods: Array,
    group: Array,
    sizes: Array,
    outer: Array,
    inner: np.float32,
    sweeps: int,
    assigned: Array,
    states: Array,
) -> Array:
    """Move the words' `assigned` topics, and return the topics' counts (draws, K, chains).

    Inner loops run over chains, to be vectorised.
    """
    n_words, n_topics = likelihoods.shape
    one = np.float32(1)
    counts, cumulative = np.zeros((n_topics, CHAINS), np.float32), np.zeros((n_topics, CHAINS), np.float32)
    totals, uniform = np.zeros((len(sizes), CHAINS), np.float32), np.empty(CHAINS, np.float32)
    running, chosen = np.zeros(CHAINS, np.float32), np.zeros(CHAINS, np.int32)
    for word, chain in np.ndindex(assigned.shape):
        counts[assigned[word, chain], chain] += one
        totals[group[assigned[word, chain]], chain] += one
    thin = min(max(sweeps // 50, 1), 16)
    kept = np.empty((sweeps // thin, n_topics, CHAINS), np.float32)
    for sweep in range(len(kept) * thin):
        for word in range(n_words):
            for chain in range(CHAINS):
                last = assigned[word, chain]
                counts[last, chain] -= one
                totals[group[last], chain] -= one
            for k in range(n_topics):
                own, likelihood, prior = group[k], likelihoods[word, k], outer[k]
                mass = inner * sizes[own]
                if sizes[own] == 1:
                    for chain in range(CHAINS):
                        running[chain] += likelihood * (prior + counts[k, chain])
                        cumulative[k, chain] = running[chain]
                else:
                    for chain in range(CHAINS):
                        share = (prior + totals[own, chain]) / (mass + totals[own, chain])
                        running[chain] += likelihood * share * (inner + counts[k, chain])
                        cumulative[k, chain] = running[chain]
            for chain in range(CHAINS):  # Marsaglia's xorshift: a call to NumPy would cost half of the time
                bits = states[chain]
                bits ^= bits << np.uint64(13)
                bits ^= bits >> np.uint64(7)
                bits ^= bits << np.uint64(17)
                states[chain] = bits
                uniform[chain] = (
                    np.float32(np.int32(bits >> np.uint64(41))) * np.float32(2**-23) * running[chain]
                )
            for chain in range(CHAINS):
                running[chain], chosen[chain] = 0, 0
            for k in range(n_topics - 1):
                for chain in range(CHAINS):
                    chosen[chain] += np.int32(cumulative[k, chain] <= uniform[chain])
            for chain in range(CHAINS):
                new = assigned[word, chain] = chosen[chain]
                counts[new, chain] += one
                totals[group[new], chain] += one
        if sweep % thin == 0:
            for k, chain in np.ndindex(counts.shape):  # a slice would take seconds to compile
                kept[sweep // thin, k, chain] = counts[k, chain]
    return kept
