"""Collapsed Gibbs sampling for LDA and PAM. LDA is PAM with each topic in a group of its own."""

from functools import cache

import numpy as np

from paperlib.core.arrays import Array
from paperlib.posterior.chains import WARM_UP, Chains, thinned
from paperlib.posterior.lanes import (
    LANES,
    compiled_for_lanes,
    in_all_lanes,
    load,
    random_states,
    store,
    uniform,
    where,
    zeros,
)
from paperlib.synthetic import LDA, PAM

CHAINS = 2 * LANES
START_CONCENTRATION = 0.3  # of the proportions that they start from, so that they start in different modes
START_WEIGHT = 1e12  # of those proportions, against which the words count for nothing
TINY = 1e-25  # which float32 still holds, with room for a factor
ENOUGH_DRAWS = 50  # of a chain in one round


class Groups:
    """Groups of topics, with a Dirichlet(`inner`) inside each. Counts (K, draws) are in their `order`."""

    def __init__(self, groups: list[list[int]] | Array, inner: float = 1) -> None:
        self.order, self.sizes, self.inner = np.concatenate(groups), np.fromiter(map(len, groups), int), inner
        self.places = np.argsort(self.order)
        self.group = np.repeat(np.arange(len(groups), dtype=np.uint32), self.sizes)  # of each topic
        self.members = np.equal.outer(np.arange(len(groups)), self.group).astype(np.float32)
        self.are_single = len(groups) == len(self.order)
        # `masses` marks each group's last topic, by the sum of the group's inner concentrations.
        masses = np.zeros(len(self.order), np.float32)
        masses[self.sizes.cumsum() - 1] = inner * self.sizes
        self.arrays = (self.group, masses, np.float32(inner))

    def weights(self, counts: Array, outer: Array) -> Array:
        """Return E[w | counts] times the total of `outer` and the counts."""
        if self.are_single:
            return outer + counts
        above, below = self.levels(counts, outer)
        return (above / below)[self.group] * (self.inner + counts)

    def levels(self, counts: Array, outer: Array) -> tuple[Array, Array]:
        """Return the groups' concentrations after the `counts`, and the sums of those inside them."""
        totals = self.members @ counts
        return outer + totals, float(self.inner) * self.sizes[:, None] + totals


@cache
def single_topics(n_topics: int) -> Groups:
    """Return LDA's groups."""
    return Groups(np.arange(n_topics)[:, None])


class Assignments:
    """A topic for each word in each lane, first drawn by the lanes' `proportions` (K, LANES).

    `likelihoods` has the words' rows of the topic matrix end to end, for `load`. A row of zeros is padding,
    whose topic is K.
    """

    def __init__(self, likelihoods: Array, proportions: Array, rng: np.random.Generator) -> None:
        self._likelihoods, self.states, n_topics = likelihoods, random_states(rng), len(proportions)
        self.counts = zeros(n_topics, np.float32)
        self.topics = zeros(len(likelihoods) // n_topics, np.float32)
        self.topics += n_topics
        self.draws(single_topics(n_topics), START_WEIGHT * proportions, 1, 1)

    def draws(self, groups: Groups, outer: Array, n: int, sweeps: int) -> Array:
        """Return `n` draws of the counts (K, n, LANES), `sweeps` apart. `outer` is (groups, LANES)."""
        prior = (*groups.arrays, np.ascontiguousarray(outer, np.float32))
        return _draws(self._likelihoods, *prior, self.topics, self.counts, self.states, n, sweeps)


class Gibbs:
    """Samples the topic of each word with w integrated out, then takes w's moments in closed form."""

    def __init__(self, prior: LDA | PAM) -> None:
        if isinstance(prior, LDA):
            self.groups, self.outer = single_topics(prior.n_topics), prior.concentration[:, None]
        else:
            self.groups = Groups(prior.groups, prior.inner)
            self.outer = np.full((len(prior.groups), 1), prior.outer)

    def start(self, likelihoods: Array, repeats: Array, rng: np.random.Generator) -> Chains:
        groups, outer = self.groups, self.outer.repeat(LANES, axis=1)
        tokens = rng.permutation(np.repeat(np.arange(len(repeats)), repeats))
        shared = single_precision(likelihoods[:, groups.order])[tokens].ravel()
        starts = rng.dirichlet(np.full(len(groups.order), START_CONCENTRATION), CHAINS) + 1e-6
        blocks = [Assignments(shared, part.T, rng) for part in np.split(starts, CHAINS // LANES)]
        for block in blocks:
            block.draws(groups, outer, 1, WARM_UP)

        def advance(sweeps: int) -> tuple[Array, Array]:
            kept = [block.draws(groups, outer, *thinned(sweeps, ENOUGH_DRAWS)) for block in blocks]
            means, seconds = zip(*(self._moments(counts, len(tokens)) for counts in kept), strict=True)
            second = np.mean(seconds, axis=0)[np.ix_(groups.places, groups.places)]
            return np.vstack(means)[:, groups.places], second

        return advance

    def _moments(self, kept: Array, n_words: int) -> tuple[Array, Array]:
        groups, counts = self.groups, kept.reshape(len(kept), -1)
        # Two Dirichlet coordinates have E[u v] = a (b + [u is v]) / (total (total + 1)), at both levels.
        if groups.are_single:
            means = self.outer + counts
            second = means @ means.T + np.diag(means.sum(axis=1))
        else:
            above, below = groups.levels(counts, self.outer)
            within = np.add(groups.inner, counts, dtype=float)
            means, paired = (above / below)[groups.group], ((above + 1) / (below + 1))[groups.group]
            means *= within
            paired *= means
            same_group = paired @ within.T + np.diag(paired.sum(axis=1))
            second = np.where(groups.members.T @ groups.members, same_group, means @ means.T)
        mass = self.outer.sum() + n_words
        return means.reshape(kept.shape).mean(axis=1).T / mass, second / (mass * (mass + 1) * counts.shape[1])


def single_precision(likelihoods: Array) -> Array:
    """Return `likelihoods` as float32, without the tiny numbers that would slow the processor."""
    return np.where(likelihoods < TINY, 0, likelihoods).astype(np.float32)


@compiled_for_lanes
def _draws(
    likelihoods: Array,
    group: Array,
    masses: Array,
    inner: np.float32,
    outer: Array,
    assigned: Array,
    counts: Array,
    states: Array,
    n: int,
    sweeps: int,
) -> Array:
    n_topics, zero, are_single = len(counts), in_all_lanes(np.float32(0)), len(outer) == len(counts)
    numbers, kept = np.arange(n_topics).astype(np.float32), zeros(n_topics * n, np.float32)
    shares, scratch = zeros(len(outer), np.float32), zeros(1, np.float32)
    for draw in range(n):
        new = zero + n_topics  # the last word's topic, which is counted as the next word's is taken out
        for _ in range(sweeps):
            for word in range(len(assigned)):
                mark, old, row = uniform(states, scratch), load(assigned, word), word * n_topics
                total = together = inside = zero
                for k in range(n_topics):
                    count = where(new == numbers[k], load(counts, k) + 1, load(counts, k))
                    count = where(old == numbers[k], count - 1, count)
                    store(counts, k, count)
                    if are_single:
                        total += load(likelihoods, row + k) * (load(outer, k) + count)
                        continue
                    together += count
                    inside += load(likelihoods, row + k) * (inner + count)
                    if masses[k] > 0:
                        share = (load(outer, group[k]) + together) / (masses[k] + together)
                        store(shares, group[k], share)
                        total, together, inside = total + share * inside, zero, zero

                mark, running, new = mark * total, zero, zero
                for k in range(n_topics - 1):
                    if are_single:
                        running += load(likelihoods, row + k) * (load(outer, k) + load(counts, k))
                    else:
                        running += (
                            load(likelihoods, row + k) * (inner + load(counts, k)) * load(shares, group[k])
                        )
                    new = where(running <= mark, new + 1, new)
                new = where(total > 0, new, n_topics)
                store(assigned, word, new)
        for k in range(n_topics):
            store(counts, k, where(new == k, load(counts, k) + 1, load(counts, k)))
            store(kept, k * n + draw, load(counts, k))
    return kept.reshape(n_topics, n, LANES)
