"""Collapsed Gibbs sampling for LDA and PAM. LDA is PAM with each topic in a group of its own."""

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
ENOUGH_DRAWS = 50  # of a chain in one round


class Groups:
    """Groups of topics, with a Dirichlet(`inner`) inside each. Counts (K, draws) are in their `order`."""

    def __init__(self, groups: list[list[int]] | Array, inner: float = 1) -> None:
        self.order, self.sizes, self.inner = np.concatenate(groups), np.fromiter(map(len, groups), int), inner
        self.places, self.starts = np.argsort(self.order), np.append(0, self.sizes.cumsum())
        self.group = np.repeat(np.arange(len(groups)), self.sizes)  # of each topic
        self.are_single = len(groups) == len(self.order)

    def weights(self, counts: Array, outer: Array, extra: int = 0) -> Array:
        """Return E[w | counts] times the total of `outer` and the counts, with `extra` in each group."""
        if self.are_single:
            return outer + counts + extra
        totals = np.equal.outer(np.arange(len(self.sizes)), self.group) @ counts + extra
        shares = (outer + totals) / (self.inner * self.sizes[:, None] + totals)
        return shares[self.group] * (self.inner + counts)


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
        outer = np.ascontiguousarray(START_WEIGHT * proportions, np.float32)
        _draws(likelihoods, np.arange(n_topics + 1), 1.0, outer, self.topics, self.counts, self.states, 1, 1)

    def draws(self, groups: Groups, outer: Array, n: int, sweeps: int) -> Array:
        """Return `n` draws of the counts (K, n, LANES), `sweeps` apart. `outer` is (groups, LANES)."""
        prior = (groups.starts, float(groups.inner), np.ascontiguousarray(outer, np.float32))
        return _draws(self._likelihoods, *prior, self.topics, self.counts, self.states, n, sweeps)


class Gibbs:
    """Samples the topic of each word with w integrated out, then takes w's moments in closed form."""

    def __init__(self, prior: LDA | PAM) -> None:
        if isinstance(prior, LDA):
            self.groups, self.outer = Groups(np.arange(prior.n_topics)[:, None]), prior.concentration[:, None]
        else:
            self.groups = Groups(prior.groups, prior.inner)
            self.outer = np.full((len(prior.groups), 1), prior.outer)

    def start(self, likelihoods: Array, rng: np.random.Generator) -> Chains:
        groups, outer = self.groups, self.outer.repeat(LANES, axis=1)
        shared = single_precision(rng.permutation(likelihoods)[:, groups.order]).ravel()
        starts = rng.dirichlet(np.full(len(groups.order), START_CONCENTRATION), CHAINS) + 1e-6
        blocks = [Assignments(shared, part.T, rng) for part in np.split(starts, CHAINS // LANES)]
        for block in blocks:
            block.draws(groups, outer, 1, WARM_UP)

        def advance(sweeps: int) -> tuple[Array, Array]:
            kept = [block.draws(groups, outer, *thinned(sweeps, ENOUGH_DRAWS)) for block in blocks]
            means, seconds = zip(*(self._moments(counts, len(likelihoods)) for counts in kept), strict=True)
            return np.vstack(means)[:, groups.places], np.mean(seconds, axis=0)[groups.places][
                :, groups.places
            ]

        return advance

    def _moments(self, kept: Array, n_words: int) -> tuple[Array, Array]:
        groups, counts, mass = (
            self.groups,
            kept.reshape(len(kept), -1).astype(float),
            self.outer.sum() + n_words,
        )
        # E[w_j w_k] is the chance of topic j for one more word, and then of topic k for the next.
        first = groups.weights(counts, self.outer)
        second = first @ first.T
        if groups.are_single:
            second += np.diag(first.sum(axis=1))
        else:
            then = groups.weights(counts, self.outer, extra=1)
            same_group = first @ then.T + np.diag((first * then / (groups.inner + counts)).sum(axis=1))
            second = np.where(np.equal.outer(groups.group, groups.group), same_group, second)
        return first.reshape(kept.shape).mean(axis=1).T / mass, second / (mass * (mass + 1) * counts.shape[1])


def single_precision(likelihoods: Array) -> Array:
    """Return `likelihoods` as float32, without the tiny numbers that would slow the processor."""
    return np.where(likelihoods < 1e-25, 0, likelihoods).astype(np.float32)


@compiled_for_lanes
def _draws(
    likelihoods: Array,
    starts: Array,
    inner: float,
    outer: Array,
    assigned: Array,
    counts: Array,
    states: Array,
    n: int,
    sweeps: int,
) -> Array:
    n_topics, zero = len(counts), in_all_lanes(np.float32(0))
    cumulative, kept, scratch = (
        zeros(n_topics, np.float32),
        zeros(n_topics * n, np.float32),
        zeros(1, np.float32),
    )
    for draw in range(n):
        new = zero + n_topics  # the last word's topic, which is counted as the next word's is taken out
        for _ in range(sweeps):
            for word in range(len(assigned)):
                mark, old, topic = uniform(states, scratch), load(assigned, word), zero
                for k in range(n_topics):
                    count = where(new == topic, load(counts, k) + 1, load(counts, k))
                    store(counts, k, where(old == topic, count - 1, count))
                    topic += 1
                total, row = zero, word * n_topics
                if len(outer) == n_topics:
                    for k in range(n_topics):
                        total += load(likelihoods, row + k) * (load(outer, k) + load(counts, k))
                        store(cumulative, k, total)
                else:
                    for group in range(len(outer)):
                        members, together = range(starts[group], starts[group + 1]), zero
                        for k in members:
                            together += load(counts, k)
                        share = (load(outer, group) + together) / (inner * len(members) + together)
                        for k in members:
                            total += load(likelihoods, row + k) * share * (inner + load(counts, k))
                            store(cumulative, k, total)
                mark, new = mark * total, zero
                for k in range(n_topics):
                    new = where(load(cumulative, k) <= mark, new + 1, new)
                store(assigned, word, new)
        for k in range(n_topics):
            store(counts, k, where(new == k, load(counts, k) + 1, load(counts, k)))
            store(kept, k * n + draw, load(counts, k))
    return kept.reshape(n_topics, n, LANES)
