"""Metropolis sampling for CTM with any covariance, with the words' topics summed out."""

import numpy as np
from scipy import sparse

from paperlib.core.arrays import Array
from paperlib.core.compiling import compiled
from paperlib.posterior.chains import Chains
from paperlib.synthetic import CTM

CHAINS = 12
MAX_JUMP = 1e6  # a move may not change Σ exp(η) by more than this factor either way, lest sums cancel


class Metropolis:
    """Moves the Gaussian η along one line at a time, with proposals that leave the prior unchanged.

    The lines are the axes, which move one topic, and the covariance's columns, which take a topic's
    correlated partners along. Only the likelihood then decides whether a move is accepted.
    """

    def __init__(self, prior: CTM) -> None:
        deviations = np.sqrt(np.diag(prior.covariance))
        correlations = prior.covariance / np.outer(deviations, deviations)
        partners = np.where(np.abs(correlations) > 0.1, prior.covariance, 0)
        lines = np.vstack([np.eye(prior.n_topics), partners, np.ones(prior.n_topics)])
        precision = np.linalg.inv(prior.covariance)
        lines /= np.sqrt(np.einsum("ij,jk,ik->i", lines, precision, lines))[:, None]  # one prior deviation
        self.prior, self.lines, self.positions = prior, sparse.csr_matrix(lines), lines @ precision

    def start(self, likelihoods: Array, rng: np.random.Generator) -> Chains:
        logits = self.prior.mean + rng.standard_normal((CHAINS, self.prior.n_topics)) @ self.prior.factor.T

        def advance(sweeps: int) -> tuple[Array, Array]:
            draws = np.array([self.draws(likelihoods, eta, 0, sweeps, rng) for eta in logits])
            return draws.mean(axis=1), (draws.mT @ draws).mean(axis=0) / sweeps

        return advance

    def draws(
        self, likelihoods: Array, eta: Array, warm: int, sweeps: int, rng: np.random.Generator
    ) -> Array:
        """Move the logits `eta`, and return w after each of the `sweeps` that follow the `warm` ones."""
        lines = (self.lines.indptr, self.lines.indices, self.lines.data, self.positions)
        return _chain(np.ascontiguousarray(likelihoods.T), self.prior.mean, eta, *lines, warm, sweeps, rng)


@compiled(nogil=True, error_model="numpy")
def _chain(
    by_topic: Array,
    mean: Array,
    eta: Array,
    starts: Array,
    topics: Array,
    lengths: Array,
    positions: Array,
    warm: int,
    sweeps: int,
    rng: np.random.Generator,
) -> Array:
    n_topics, n_words = by_topic.shape
    weights, changes, kept = np.empty(n_topics), np.empty(n_topics), np.empty((sweeps, n_topics))
    chances, proposed = np.empty(n_words), np.empty(n_words)
    for sweep in range(-warm, sweeps):
        top, total = eta.max(), 0.0
        chances[:] = 1e-300
        for topic in range(n_topics):
            weights[topic] = np.exp(eta[topic] - top)
            total += weights[topic]
            for word in range(n_words):
                chances[word] += weights[topic] * by_topic[topic, word]
        if sweep >= 0:
            for topic in range(n_topics):  # a slice would take seconds to compile
                kept[sweep, topic] = weights[topic] / total
        current = _log_likelihood(chances, total)

        for line in range(len(starts) - 1):
            entries = range(starts[line], starts[line + 1])
            position = 0.0
            for topic in range(n_topics):
                position += positions[line, topic] * (eta[topic] - mean[topic])
            # Half of the steps are fresh draws from the prior; the rest suit a topic that the words pin down.
            size = min(1.0, 2 * rng.random()) ** 2
            step = (np.sqrt(1 - size**2) - 1) * position + size * rng.standard_normal()
            new_total = total
            for word in range(n_words):
                proposed[word] = chances[word]
            for entry in entries:
                topic = topics[entry]
                change = changes[topic] = np.exp(eta[topic] + step * lengths[entry] - top) - weights[topic]
                new_total += change
                for word in range(n_words):
                    proposed[word] += change * by_topic[topic, word]
            if not total / MAX_JUMP < new_total < total * MAX_JUMP:
                continue
            candidate = _log_likelihood(proposed, new_total)
            if current - candidate < rng.standard_exponential():
                current, total = candidate, new_total
                for word in range(n_words):
                    chances[word] = proposed[word]
                for entry in entries:
                    eta[topics[entry]] += step * lengths[entry]
                    weights[topics[entry]] += changes[topics[entry]]
    return kept


@compiled(nogil=True, error_model="numpy", inline="always")
def _log_likelihood(chances: Array, total: float) -> float:
    """Return Σ log(chances / total), with one logarithm unless the product underflows."""
    scale = 1 / total
    a = b = c = d = 1.0  # four running products are faster than one
    for block in range(len(chances) // 4):
        a *= chances[4 * block] * scale
        b *= chances[4 * block + 1] * scale
        c *= chances[4 * block + 2] * scale
        d *= chances[4 * block + 3] * scale
    for word in range(len(chances) // 4 * 4, len(chances)):
        a *= chances[word] * scale
    product = abs(a * b * c * d)
    if product > 1e-280:
        return np.log(product)
    result = 0.0
    for chance in chances:
        result += np.log(abs(chance) * scale)
    return result
