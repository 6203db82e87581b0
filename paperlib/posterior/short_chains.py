"""One chain of fixed length for each document: the cheap E-step of fitting a prior."""

import math

import numpy as np

from paperlib.core.arrays import Array
from paperlib.core.compiling import compiled
from paperlib.posterior.metropolis import Metropolis
from paperlib.synthetic import CTM


@compiled(error_model="numpy")
def gibbs(
    likelihoods: Array,
    offsets: Array,
    concentrations: Array,
    topic_terms: Array,
    length_terms: Array,
    partners: Array,
    inner: float,
    sweeps: int,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """Return each document's posterior mean, each token's last topic and each document's last component.

    The prior is a mixture of Dirichlets with `concentrations` (components, K). With n_k of a document's
    tokens in topic k, the components' log odds are `length_terms[document] + Σ topic_terms[k, n_k]`. A topic
    whose partner is not itself splits one Dirichlet share with that partner by a Beta(`inner`, `inner`).
    """
    n_documents, n_topics = len(offsets) - 1, likelihoods.shape[1]
    means, components = np.zeros((n_documents, n_topics)), np.zeros(n_documents, np.int64)
    assigned = np.empty(len(likelihoods), np.int64)
    counts, weights, running = np.empty(n_topics, np.int64), np.empty(n_topics), np.empty(n_topics)
    odds = np.empty(len(concentrations))
    warm = sweeps // 4
    for document in range(n_documents):
        start, stop = offsets[document], offsets[document + 1]
        # The first topics are drawn as if the proportions were the squares of a rough count.
        for k in range(n_topics):
            counts[k], weights[k] = 0, 1e-3
        for token in range(start, stop):
            for k in range(n_topics):
                weights[k] += likelihoods[token, k]
        for k in range(n_topics):
            weights[k] *= weights[k]
        for token in range(start, stop):
            assigned[token] = _draw_topic(likelihoods, token, weights, running, rng.random())
            counts[assigned[token]] += 1

        component = 0
        for sweep in range(sweeps):
            if len(odds) > 1:
                component = _draw_component(
                    counts, concentrations, topic_terms, length_terms[document], odds, rng.random()
                )
            own = concentrations[component]
            for k in range(n_topics):
                _reweigh(weights, own, counts, k, partners[k], inner)
            for token in range(start, stop):
                old = assigned[token]
                counts[old] -= 1
                _reweigh(weights, own, counts, old, partners[old], inner)
                new = assigned[token] = _draw_topic(likelihoods, token, weights, running, rng.random())
                counts[new] += 1
                _reweigh(weights, own, counts, new, partners[new], inner)
            if sweep >= warm:
                scale = 1 / (weights.sum() * (sweeps - warm))
                for k in range(n_topics):
                    means[document, k] += weights[k] * scale
        components[document] = component
    return means, assigned, components


@compiled(error_model="numpy", inline="always")
def _reweigh(weights: Array, concentration: Array, counts: Array, k: int, partner: int, inner: float) -> None:
    """Set the weights of topic k and its partner in proportion to E[w | counts]."""
    if partner == k:
        weights[k] = concentration[k] + counts[k]
    else:
        both = counts[k] + counts[partner]
        share = (concentration[k] + both) / (2 * inner + both)
        weights[k] = share * (inner + counts[k])
        weights[partner] = share * (inner + counts[partner])


@compiled(error_model="numpy", inline="always")
def _draw_topic(likelihoods: Array, token: int, weights: Array, running: Array, uniform: float) -> int:
    total, topic = 0.0, 0
    for k in range(len(weights)):
        total += likelihoods[token, k] * weights[k]
        running[k] = total
    for k in range(len(weights) - 1):
        topic += running[k] <= uniform * total
    return topic


@compiled(error_model="numpy")
def _draw_component(
    counts: Array, concentrations: Array, topic_terms: Array, length_terms: Array, odds: Array, uniform: float
) -> int:
    for m in range(len(odds)):
        odds[m] = length_terms[m]
    for k in range(len(counts)):
        if counts[k] >= topic_terms.shape[1]:  # beyond the table
            for m in range(len(odds)):
                odds[m] += math.lgamma(concentrations[m, k] + counts[k]) - math.lgamma(concentrations[m, k])
        elif counts[k]:
            terms = topic_terms[k, counts[k]]
            for m in range(len(odds)):
                odds[m] += terms[m]
    top, total, component = odds.max(), 0.0, 0
    for m in range(len(odds)):
        if odds[m] > top - 20:  # the others cannot matter, and exponentials are dear
            total += np.exp(odds[m] - top)
        odds[m] = total
    for m in range(len(odds) - 1):
        component += odds[m] <= uniform * total
    return component


def metropolis(
    likelihoods: Array, offsets: Array, logits: Array, prior: CTM, sweeps: int, rng: np.random.Generator
) -> Array:
    """Return each document's posterior mean. The chains start at `logits`, which are left at their ends."""
    sampler, means, warm = Metropolis(prior), np.empty(logits.shape), sweeps // 4
    for document, eta in enumerate(logits):
        own = likelihoods[offsets[document] : offsets[document + 1]]
        means[document] = sampler.draws(own, eta, warm, sweeps - warm, rng).mean(axis=0)
    return means
