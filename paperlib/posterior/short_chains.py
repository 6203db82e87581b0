"""One chain of fixed length for each document, side by side in lanes: the cheap E-step of fitting a prior."""

import math
from collections.abc import Iterator

import numpy as np

from paperlib.core.arrays import Array
from paperlib.posterior.chains import thinned
from paperlib.posterior.gibbs import TINY, Assignments, Groups, single_precision
from paperlib.posterior.lanes import (
    LANES,
    compiled_for_lanes,
    exp,
    in_all_lanes,
    load,
    random_states,
    store,
    uniform,
    where,
    zeros,
)
from paperlib.posterior.metropolis import Metropolis, in_runs
from paperlib.synthetic import CTM

MOST_NUMBERS = 50_000  # words × topics of a document that shares its lanes with others
ENOUGH_DRAWS = 1000  # from which a document's mean is taken
WARM_SHARE = 4  # one in so many sweeps is warm-up


def gibbs(
    likelihoods: Array,
    offsets: Array,
    groups: Groups,
    outer: Array,
    odds: tuple[Array, Array] | None,
    sweeps: int,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """Return each document's posterior mean, each token's last topic and each document's last component.

    The prior has the concentrations `outer` (components, groups). If it is a mixture, `odds` is two tables.
    With n_k of a document's tokens in topic k, the components' log odds are the first's [document] plus
    the sum of the second's [k, n_k].
    """
    means, components = np.empty((len(offsets) - 1, len(groups.order))), np.zeros(len(offsets) - 1, int)
    assigned, warm = np.empty(len(likelihoods) + 1, int), sweeps // WARM_SHARE
    n, apart = thinned(sweeps - warm, ENOUGH_DRAWS)
    by_group = np.ascontiguousarray(outer.T.clip(TINY), np.float32)
    if odds:  # whole lanes of components, of which the added ones are impossible
        added = [(0, -len(outer) % LANES)]
        length_terms = np.pad(odds[0], [(0, 0), *added], constant_values=-np.inf)
        topic_terms = np.pad(odds[1], [(0, 0), (0, 0), *added]).reshape(-1, LANES)

    for documents, tokens, rows in _blocks(likelihoods[:, groups.order], offsets, padding=0):
        # The first topics are drawn as if the proportions were the squares of a rough count.
        rough = (
            rows.reshape(len(tokens), len(groups.order), 1 if rows.ndim == 1 else LANES).sum(axis=0) + 1e-3
        )
        chains = Assignments(rows, np.broadcast_to(rough / rough.sum(axis=0), (len(rough), LANES)) ** 2, rng)
        chosen, own = np.zeros(LANES, int), by_group[:, :1].repeat(LANES, axis=1)
        if odds:
            total, terms = np.zeros(chains.counts.shape), length_terms[documents].reshape(-1, LANES)
            for sweep in range(-warm, n * apart):
                _draw_components(chains.counts, by_group, terms, topic_terms, chains.states, chosen, own)
                chains.draws(groups, own, 1, 1)
                if sweep >= 0 and sweep % apart == 0:
                    weights = groups.weights(chains.counts, own)
                    total += weights / weights.sum(axis=0)
        else:
            chains.draws(groups, own, 1, warm)
            kept = chains.draws(groups, own, n, apart)
            total = groups.weights(kept.reshape(len(kept), -1), outer.T).reshape(kept.shape).sum(axis=1)
        used = len(documents)
        means[documents], components[documents] = (total / total.sum(axis=0)).T[:used], chosen[:used]
        assigned[tokens] = chains.topics[:, :used]
    return means[:, groups.places], groups.order[assigned[:-1]], components


def metropolis(
    likelihoods: Array, offsets: Array, logits: Array, prior: CTM, sweeps: int, rng: np.random.Generator
) -> Array:
    """Return each document's posterior mean. The chains start at `logits`, which are left at their ends."""
    sampler, means, warm = Metropolis(prior), np.empty(logits.shape), sweeps // WARM_SHARE
    for documents, tokens, rows in _blocks(likelihoods, offsets, padding=1):
        words = in_runs(rows, np.ones(len(tokens), int))
        own, states = logits[np.resize(documents, LANES)].T.copy(), random_states(rng)
        sampler.draws(words, own, states, 1, warm)
        draws = sampler.draws(words, own, states, *thinned(sweeps - warm, ENOUGH_DRAWS))
        means[documents], logits[documents] = draws.mean(axis=1).T[: len(documents)], own.T[: len(documents)]
    return means


def _blocks(likelihoods: Array, offsets: Array, padding: float) -> Iterator[tuple[Array, Array, Array]]:
    """Yield documents of similar length, their tokens (words, documents) and their likelihoods for `load`.

    The token -1 pads. A long document comes alone, so that its likelihoods are not copied to all lanes.
    """
    table = np.vstack([single_precision(likelihoods), np.full(likelihoods.shape[1], padding, np.float32)])
    lengths = np.diff(offsets)
    order = np.argsort(lengths, kind="stable")
    short, long = np.split(order, [np.count_nonzero(lengths * table.shape[1] <= MOST_NUMBERS)])
    for start in range(0, len(short), LANES):
        documents = np.resize(short[start : start + LANES], LANES)
        places = np.arange(lengths[documents].max())[:, None]
        tokens, used = (
            np.where(places < lengths[documents], offsets[documents] + places, -1),
            len(short) - start,
        )
        yield documents[:used], tokens[:, :used], table[tokens].mT.reshape(-1, LANES).copy(order="C")
    for document in long:
        tokens = np.arange(offsets[document], offsets[document + 1])
        yield document[None], tokens[:, None], table[tokens].ravel()


@compiled_for_lanes
def _draw_components(
    counts: Array,
    concentrations: Array,
    length_terms: Array,
    topic_terms: Array,
    states: Array,
    chosen: Array,
    own: Array,
) -> None:
    """Draw each document's component into `chosen`, and copy its `concentrations` (K, components) to `own`.

    Here the lanes hold components, and the tables have several rows of them for each entry.
    """
    n_topics, n_components = concentrations.shape
    n_rows = -(-n_components // LANES)
    n_counts = len(topic_terms) // (n_topics * n_rows)
    odds, marks, scratch = zeros(n_rows, np.float64), zeros(1, np.float64), zeros(1, np.float64)
    store(marks, 0, uniform(states, scratch))
    for document in range(len(length_terms) // n_rows):
        for row in range(n_rows):
            store(odds, row, load(length_terms, document * n_rows + row))
        for k in range(n_topics):
            count = int(counts[k, document])
            if count >= n_counts:  # beyond the table
                for m in range(n_components):
                    value = np.float64(concentrations[k, m])
                    odds[m // LANES, m % LANES] += math.lgamma(value + count) - math.lgamma(value)
            elif count:
                for row in range(n_rows):
                    store(
                        odds, row, load(odds, row) + load(topic_terms, (k * n_counts + count) * n_rows + row)
                    )

        highest, top = load(odds, 0), -np.inf
        for row in range(n_rows):
            highest = where(highest < load(odds, row), load(odds, row), highest)
        store(scratch, 0, highest)
        for lane in range(LANES):
            top = max(top, scratch[0, lane])
        running, total = in_all_lanes(0.0), 0.0
        for row in range(n_rows):  # sums down each lane, and then across them
            running += where(-np.inf < load(odds, row), exp(load(odds, row) - top), 0)
            store(odds, row, running)
        for lane in range(LANES):
            scratch[0, lane] = total
            total += odds[n_rows - 1, lane]
        mark, lane, row = marks[0, document] * total, 0, 0
        for other in range(1, LANES):
            lane += scratch[0, other] <= mark
        for other in range(n_rows - 1):
            row += scratch[0, lane] + odds[other, lane] <= mark
        chosen[document] = row * LANES + lane
        for k in range(n_topics):
            own[k, document] = concentrations[k, chosen[document]]
