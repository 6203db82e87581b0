"""Metropolis sampling for CTM with any covariance, with the words' topics summed out."""

import numpy as np
from scipy import sparse

from paperlib.core.arrays import Array
from paperlib.posterior.chains import WARM_UP, Chains, thinned
from paperlib.posterior.lanes import (
    LANES,
    compiled_for_lanes,
    exp,
    in_all_lanes,
    load,
    log,
    random_states,
    store,
    uniform,
    where,
    zeros,
)
from paperlib.synthetic import CTM

REACH, GAP = 4.5, 0.125  # a long step is REACH × (GAP to GAP + ½) of the prior's standard deviations
GOLDEN = 0.618  # multiples of it spread evenly between 0 and 1
MAX_JUMP = 1e6  # a move may not change Σ exp(η) by more than this factor either way, lest sums cancel
LEAST_CHANCE = 1e-30  # of a word, so that a product of `WORDS_AT_ONCE` does not underflow
WORDS_AT_ONCE = 8
LONGEST_RUN = 64  # words that occur equally often, and share one logarithm
ENOUGH_DRAWS = 200  # of a chain in one round


class Metropolis:
    """Moves the Gaussian η along one line at a time, by random steps of many sizes.

    The lines are the axes, which move one topic, and the covariance's columns, which take a topic's
    correlated partners along. The last line moves all topics, which the words cannot feel.
    """

    def __init__(self, prior: CTM) -> None:
        deviations = np.sqrt(np.diag(prior.covariance))
        correlations = prior.covariance / np.outer(deviations, deviations)
        partners = np.where(np.abs(correlations) > 0.1, prior.covariance, 0)
        lines = np.vstack([np.eye(prior.n_topics), partners, np.ones(prior.n_topics)])
        precision = np.linalg.inv(prior.covariance)
        lines /= np.sqrt(np.einsum("ij,ij->i", lines @ precision, lines))[:, None]  # one prior deviation
        positions = lines @ precision  # times η − mean, they give the position on each line
        positions[np.abs(positions * deviations) < 1e-12] = 0
        information = np.ptp(lines, axis=1) ** 2 / 4  # the most that one word can tell of a position
        self.prior = prior
        self._lines = (_parts(lines), _parts(positions), positions @ prior.mean, information)

    def start(self, likelihoods: Array, repeats: Array, rng: np.random.Generator) -> Chains:
        order, states = np.argsort(repeats, kind="stable"), random_states(rng)
        words = in_runs(likelihoods[order].astype(np.float32).ravel(), repeats[order])
        normal = rng.standard_normal((self.prior.n_topics, LANES))
        logits = self.prior.mean[:, None] + self.prior.factor @ normal
        self.draws(words, logits, states, 1, WARM_UP)

        def advance(sweeps: int) -> tuple[Array, Array]:
            draws = self.draws(words, logits, states, *thinned(sweeps, ENOUGH_DRAWS))
            flat = draws.reshape(len(draws), -1)
            return draws.mean(axis=1).T, flat @ flat.T / flat.shape[1]

        return advance

    def draws(self, words: tuple[Array, ...], logits: Array, states: Array, n: int, sweeps: int) -> Array:
        """Move the `logits` (K, LANES), and return `n` draws of w that are `sweeps` apart, (K, n, LANES)."""
        return _draws(*words, logits, states, *self._lines, n, sweeps)


def in_runs(likelihoods: Array, repeats: Array) -> tuple[Array, Array, Array]:
    """Return the words' `likelihoods`, the edges of runs of words that occur equally often, and how often."""
    is_first = (np.diff(repeats, prepend=0) != 0) | (np.arange(len(repeats)) % LONGEST_RUN == 0)
    return likelihoods, np.append(np.flatnonzero(is_first), len(repeats)), repeats[is_first].astype(np.int64)


def _parts(rows: Array) -> tuple[Array, Array, Array]:
    matrix = sparse.csr_matrix(rows)
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data


@compiled_for_lanes
def _draws(
    likelihoods: Array,
    runs: Array,
    repeats: Array,
    logits: Array,
    states: Array,
    lines: tuple[Array, Array, Array],
    positions: tuple[Array, Array, Array],
    origins: Array,
    information: Array,
    n: int,
    sweeps: int,
) -> Array:
    (starts, topics, lengths), n_topics = lines, len(logits)
    n_words, scratch = len(likelihoods) // n_topics, zeros(1, np.float64)
    weights, changes, kept = (
        zeros(n_topics, np.float64),
        zeros(n_topics, np.float64),
        zeros(n * n_topics, np.float64),
    )
    chances, proposed = zeros(n_words, np.float64), zeros(n_words, np.float64)
    length = 0
    for run in range(len(repeats)):
        length += repeats[run] * (runs[run + 1] - runs[run])
    for sweep in range(n * sweeps):
        top, total = load(logits, 0), in_all_lanes(0.0)
        for k in range(n_topics):
            top = where(top < load(logits, k), load(logits, k), top)
        for k in range(n_topics):
            store(weights, k, exp(load(logits, k) - top))
            total += load(weights, k)
        for word in range(n_words):
            chance = in_all_lanes(LEAST_CHANCE)
            for k in range(n_topics):
                chance += load(weights, k) * load(likelihoods, word * n_topics + k)
            store(chances, word, chance)

        fineness = (sweep * GOLDEN % 1) ** 2  # from steps that suit the prior to steps that suit the words
        for line in range(len(origins)):
            reach = REACH * (1 + length * information[line]) ** (-fineness / 2)
            entries, position = range(starts[line], starts[line + 1]), in_all_lanes(-origins[line])
            for entry in range(positions[0][line], positions[0][line + 1]):
                position += positions[2][entry] * load(logits, positions[1][entry])
            step = uniform(states, scratch) - 0.5  # tiny steps are a waste, so a gap is left around 0
            step = (step + where(step < 0, in_all_lanes(-GAP), GAP)) * reach
            new_total = total
            for entry in entries:
                k = topics[entry]
                store(changes, k, exp(load(logits, k) + step * lengths[entry] - top) - load(weights, k))
                new_total += load(changes, k)

            gain, scale = -0.5 * step * (2 * position + step), total / new_total
            for run in range(len(repeats)):
                ratio = in_all_lanes(1.0)
                for first in range(runs[run], runs[run + 1], WORDS_AT_ONCE):
                    old = new = in_all_lanes(1.0)
                    for word in range(first, min(first + WORDS_AT_ONCE, runs[run + 1])):
                        chance = load(chances, word)
                        old *= chance
                        for entry in entries:
                            k = topics[entry]
                            chance += load(changes, k) * load(likelihoods, word * n_topics + k)
                        store(proposed, word, chance)
                        new *= chance * scale
                    ratio *= new / old
                gain += repeats[run] * log(ratio)
            taken = (uniform(states, scratch) < exp(gain)) & (gain < np.inf)  # which NaN is not
            taken = taken & (scale > 1 / MAX_JUMP) & (scale < MAX_JUMP)

            total, step = where(taken, new_total, total), where(taken, step, 0)
            for word in range(n_words):
                store(chances, word, where(taken, load(proposed, word), load(chances, word)))
            for entry in entries:
                k = topics[entry]
                store(logits, k, load(logits, k) + step * lengths[entry])
                store(weights, k, load(weights, k) + where(taken, load(changes, k), 0))
        share = 1 / total
        for k in range(n_topics):
            store(kept, k * n + sweep // sweeps, load(weights, k) * share)
    return kept.reshape(n_topics, n, LANES)
