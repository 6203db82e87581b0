"""Families of priors, each with the two steps of EM that fit it to documents."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import gammaln, softmax

from paperlib.core.arrays import Array, check_distributions
from paperlib.posterior.gibbs import Groups, single_topics
from paperlib.posterior.short_chains import gibbs, metropolis
from paperlib.synthetic import CTM, LDA, PAM, Discrete, Prior

PSEUDO_COUNT = 0.05  # added to what each parameter counts in the whole corpus, so that none reaches zero
LEAST_VARIANCE = 1e-3  # added to a Gaussian's, which a small batch could leave singular
FIXED_POINT_STEPS = 3  # in one M-step, which starts from the last one's answer


class DirichletMixture(Prior):
    """w is Dirichlet with row m of `concentrations` (components, K), with probability `weights[m]`."""

    def __init__(self, concentrations: ArrayLike, weights: ArrayLike) -> None:
        self.concentrations = np.array([LDA(row).concentration for row in np.asarray(concentrations)])
        self.weights = check_distributions("weights", np.atleast_2d(weights))[0]
        if len(self.weights) != len(self.concentrations):
            raise ValueError(
                f"There are {len(self.concentrations)} components but {len(self.weights)} weights."
            )
        self.n_topics = self.concentrations.shape[1]

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        sizes = rng.multinomial(n, self.weights)
        parts = [rng.dirichlet(row, size) for row, size in zip(self.concentrations, sizes, strict=True)]
        return rng.permutation(np.vstack(parts))

    def moments(self, exponents: Array) -> Array:
        return self.weights @ np.array([LDA(row).moments(exponents) for row in self.concentrations])


class Batch(NamedTuple):
    """Documents stored end to end, as each token's row of the topic matrix, scaled to sum to 1."""

    likelihoods: Array
    offsets: Array

    def owners(self) -> Array:
        """Return each token's document."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def totals(self, values: Array) -> Array:
        """Return the sum of the tokens' `values` (tokens, K) in each document."""
        size = len(values)
        shape = (len(self.offsets) - 1, size)
        return sparse.csr_matrix((np.ones(size), np.arange(size), self.offsets), shape) @ values


class Expectation(NamedTuple):
    """What an E-step finds."""

    means: Array  # E[w | x], (documents, K)
    responsibilities: Array  # of the topics for each token, or one draw of them, (tokens, K)
    statistics: list[Array]  # that the M-step needs, summed over the documents


class Family(ABC):
    """A prior whose parameters EM moves."""

    sweeps = 8  # of a document's chain in fitting, unless it needs more to mix
    batch_size = 500  # documents in one step...
    max_steps = 400  # ...unless that would take more steps than this
    fewest = 125  # documents in a step whose chains had to be lengthened

    @abstractmethod
    def expect(self, batch: Batch, sweeps: int, rng: np.random.Generator) -> Expectation: ...

    @abstractmethod
    def maximise(self, statistics: list[Array]) -> None: ...

    @abstractmethod
    def prior(self) -> Prior: ...


class Dirichlets(Family):
    """A mixture of Dirichlets, or with one component LDA's prior. It is fitted to up to `longest` words."""

    def __init__(self, concentrations: Array, longest: int, weights: Array | None = None) -> None:
        self.concentrations, self.longest = concentrations, longest
        self.weights = np.full(len(concentrations), 1 / len(concentrations)) if weights is None else weights
        self.batch_size = max(self.batch_size, 20 * len(concentrations))  # or components die of chance
        self.fewest = max(self.fewest, 20 * len(concentrations))

    def expect(self, batch: Batch, sweeps: int, rng: np.random.Generator) -> Expectation:
        size, n_topics = self.concentrations.shape
        lengths, alone = np.diff(batch.offsets), np.arange(n_topics)
        totals, odds = self.concentrations.sum(axis=1), None
        if size > 1:
            length_terms = np.log(self.weights) + gammaln(totals) - gammaln(totals + lengths[:, None])
            odds = length_terms, _log_rising(self.concentrations.T, self.longest)
        means, assigned, components = gibbs(
            *batch, single_topics(n_topics), self.concentrations, odds, sweeps, rng
        )
        drawn = np.eye(n_topics)[assigned]
        cells = components[:, None] * n_topics + alone
        statistics = [
            np.bincount(components, minlength=size),
            _tails(batch.totals(drawn), self.longest, cells, size * n_topics).reshape(size, n_topics, -1),
            _tails(lengths, self.longest, components, size),
        ]
        return Expectation(means, drawn, statistics)

    def maximise(self, statistics: list[Array]) -> None:
        """Take some steps of Minka's fixed-point iteration for a Dirichlet-multinomial."""
        sizes, count_tails, length_tails = statistics
        self.weights = (sizes + PSEUDO_COUNT) / (sizes + PSEUDO_COUNT).sum()
        steps, values = np.arange(self.longest), self.concentrations
        for _ in range(FIXED_POINT_STEPS):
            above = values * (count_tails / (values[:, :, None] + steps)).sum(axis=2)
            below = (length_tails / (values.sum(axis=1, keepdims=True) + steps)).sum(axis=1, keepdims=True)
            values = (above + PSEUDO_COUNT) / (below + PSEUDO_COUNT)
        self.concentrations = values

    def prior(self) -> Prior:
        if len(self.weights) == 1:
            return LDA(self.concentrations[0])
        return DirichletMixture(self.concentrations, self.weights)


class OneTopic(Family):
    """Each document has one topic. The parameters are the topics' probabilities, and EM is exact."""

    def __init__(self, n_topics: int) -> None:
        self.weights = np.full(n_topics, 1 / n_topics)

    def expect(self, batch: Batch, sweeps: int, rng: np.random.Generator) -> Expectation:
        means = softmax(batch.totals(np.log(batch.likelihoods + 1e-300)) + np.log(self.weights), axis=1)
        return Expectation(means, means[batch.owners()], [means.sum(axis=0)])

    def maximise(self, statistics: list[Array]) -> None:
        self.weights = (statistics[0] + PSEUDO_COUNT) / (statistics[0] + PSEUDO_COUNT).sum()

    def prior(self) -> Prior:
        return Discrete(np.eye(len(self.weights)), self.weights)


class PairedDirichlet(Family):
    """PAM over the given `pairs` (K / 2, 2) of topics. The parameters are its two concentrations."""

    def __init__(self, pairs: Array, longest: int, outer: float = 1.0, inner: float = 1.0) -> None:
        self.pairs, self.longest, self.outer, self.inner = pairs, longest, outer, inner

    def expect(self, batch: Batch, sweeps: int, rng: np.random.Generator) -> Expectation:
        outer = np.full((1, len(self.pairs)), self.outer)
        means, assigned, _ = gibbs(*batch, Groups(self.pairs, self.inner), outer, None, sweeps, rng)
        drawn = np.eye(self.pairs.size)[assigned]
        counts = batch.totals(drawn)
        levels = [counts, counts[:, self.pairs].sum(axis=2), np.diff(batch.offsets)]
        return Expectation(means, drawn, [_tails(level, self.longest)[0] for level in levels])

    def maximise(self, statistics: list[Array]) -> None:
        topic_tails, pair_tails, length_tails = statistics
        self.inner = _symmetric_concentration(topic_tails, pair_tails, 2)
        self.outer = _symmetric_concentration(pair_tails, length_tails, len(self.pairs))

    def prior(self) -> Prior:
        return PAM(self.pairs.tolist(), self.outer, self.inner)


class Normal(Family):
    """CTM's prior, the softmax of a Gaussian, with any mean and covariance."""

    sweeps = 12
    fewest = 500
    max_steps = 50  # over many small batches, the covariance drifts towards a singular one

    def __init__(self, mean: Array, covariance: Array) -> None:
        self.mean, self.covariance = mean, covariance

    def expect(self, batch: Batch, sweeps: int, rng: np.random.Generator) -> Expectation:
        logits = 2 * np.log(batch.totals(batch.likelihoods) + 0.1)
        logits -= logits.mean(axis=1, keepdims=True)
        means = metropolis(*batch, logits, self.prior(), sweeps, rng)
        joint = batch.likelihoods * softmax(logits, axis=1)[batch.owners()]
        statistics = [np.array(len(logits)), logits.sum(axis=0), logits.T @ logits]
        return Expectation(means, joint / joint.sum(axis=1, keepdims=True), statistics)

    def maximise(self, statistics: list[Array]) -> None:
        size, total, squares = statistics
        mean, identity = total / size, np.eye(len(total))
        centring = identity - 1 / len(total)
        covariance = centring @ (squares / size - np.outer(mean, mean)) @ centring
        # The softmax ignores a shift of all logits. Its variance is set so that most covariances are near 0.
        shift = max(-np.median(covariance[identity == 0]), 0)
        self.mean, self.covariance = centring @ mean, covariance + shift + LEAST_VARIANCE * identity

    def prior(self) -> CTM:
        return CTM(self.mean, self.covariance)


class PairedNormal(Normal):
    """CTM with mean zero, and one variance and one correlation for all the `pairs` (K / 2, 2) of topics."""

    sweeps = 24
    batch_size = 200
    fewest = 100
    max_steps = 400

    def __init__(self, pairs: Array) -> None:
        super().__init__(np.zeros(pairs.size), np.eye(pairs.size))
        self.pairs = pairs
        self._set(variance=5.5, covariance=4.5)

    def maximise(self, statistics: list[Array]) -> None:
        squares = statistics[2] / statistics[0]
        self._set(
            squares.diagonal().mean() + LEAST_VARIANCE, squares[self.pairs[:, 0], self.pairs[:, 1]].mean()
        )

    def _set(self, variance: float, covariance: float) -> None:
        np.fill_diagonal(self.covariance, variance)
        self.covariance[self.pairs, self.pairs[:, ::-1]] = covariance


def family_at(prior: Prior, longest: int) -> Family:
    """Return the family that has `prior` as its current member."""
    if isinstance(prior, DirichletMixture):
        return Dirichlets(prior.concentrations, longest, prior.weights.clip(1e-300))
    if isinstance(prior, LDA):
        return Dirichlets(prior.concentration[None], longest)
    if isinstance(prior, CTM):
        return Normal(prior.mean, prior.covariance)
    if isinstance(prior, PAM) and all(len(group) == 2 for group in prior.groups):
        return PairedDirichlet(np.array(prior.groups), longest, prior.outer, prior.inner)
    raise ValueError(
        f"There is no chain of fixed length for this {type(prior).__name__}. Use posterior_mean."
    )


def correlated_pairs(proportions: Array) -> Array:
    """Pair off the columns of `proportions` greedily, the most correlated first. Returns (K / 2, 2)."""
    centred = proportions - proportions.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-12
    correlations, pairs = centred.T @ centred, []
    np.fill_diagonal(correlations, -np.inf)
    for _ in range(len(correlations) // 2):
        pair = list(np.unravel_index(correlations.argmax(), correlations.shape))
        correlations[pair] = correlations[:, pair] = -np.inf
        pairs.append(pair)
    return np.array(pairs)


def _log_rising(values: Array, longest: int) -> Array:
    """Return log a(a + 1)…(a + n − 1) for n from 0 to `longest`, along a new second-to-last axis."""
    result = np.zeros((*values.shape[:-1], longest + 1, values.shape[-1]))
    result[..., 1:, :] = np.log(values[..., None, :] + np.arange(longest)[:, None]).cumsum(axis=-2)
    return result


def _tails(counts: Array, longest: int, cells: Array | int = 0, n_cells: int = 1) -> Array:
    """Return how many of each cell's `counts` exceed 0, 1, …, `longest` − 1: (n_cells, longest)."""
    places = cells * (longest + 1) + counts.astype(np.int64).clip(max=longest)
    histogram = np.bincount(places.ravel(), minlength=n_cells * (longest + 1)).reshape(n_cells, -1)
    return histogram[:, :0:-1].cumsum(axis=1)[:, ::-1]


def _symmetric_concentration(part_tails: Array, whole_tails: Array, n_parts: int) -> float:
    """Return the likeliest concentration of a symmetric Dirichlet-multinomial, given its counts' `_tails`."""
    steps = np.arange(len(part_tails))

    def loss(logarithm: float) -> float:
        value = np.exp(logarithm)
        return whole_tails @ np.log(n_parts * value + steps) - part_tails @ np.log(value + steps)

    return float(np.exp(minimize_scalar(loss, bounds=(-9, 7), options={"xatol": 1e-3}).x))
