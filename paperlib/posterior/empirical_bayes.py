"""Empirical Bayes: fit the prior to the documents by maximum likelihood, then infer under it."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from paperlib.core.arrays import (
    Array,
    Counts,
    check_choice,
    check_counts,
    check_distributions,
    check_integer,
    generator,
)
from paperlib.core.estimators import CountsEstimator
from paperlib.core.saving import write_archive
from paperlib.posterior.chains import expected_error
from paperlib.posterior.exact import point_posterior, refuse_impossible
from paperlib.posterior.families import (
    Batch,
    DirichletMixture,
    Dirichlets,
    Family,
    Normal,
    OneTopic,
    PairedDirichlet,
    PairedNormal,
    correlated_pairs,
    family_at,
)
from paperlib.posterior.inference import ConvergenceWarning, posterior_mean
from paperlib.synthetic import CTM, LDA, PAM, Discrete, Prior, TopicModel

FAMILIES = ("dirichlet", "mixture", "normal", "pure", "pam", "ctm")
BATCH_SIZE = 500  # documents whose tokens are held at once in inference
FIRST_LOOK = 2000  # documents from which a family takes its start
LONGEST = 1000  # words of a document that fitting reads; a random part of a longer one has the same prior
MIXED = 0.35  # the most that two chains' means may differ, as a share of how much their last draws do
AGREED = 0.003  # a mean total variation between them that is enough, however little the draws differ
MOST_SWEEPS = 1024  # of a chain in fitting
LOOKS = 8  # at whether the chains are still long enough, as the prior changes
TOLERANCE = 0.01  # of `transform`, in total variation
MIXTURE_CHAINS, MOST_DOUBLINGS = 4, 6
# These three were chosen on trial models, which the book does not report.
TOPIC_SMOOTHING = 0.25  # added to each word's count in each learned topic
TOPIC_MEMORY = 50  # learned topics average over this many documents, times the root of the corpus's size...
FASTEST_RATE = 0.3  # ...but one batch never replaces more than this share of them
_PRIORS: dict[Any, tuple[str, ...]] = {  # what a saved one is made from
    LDA: ("concentration",),
    DirichletMixture: ("concentrations", "weights"),
    CTM: ("mean", "covariance"),
    PAM: ("groups", "outer", "inner"),
    Discrete: ("points", "weights"),
}


class EmpiricalBayes(CountsEstimator):
    """Fits a prior to word counts by online EM, with a Markov chain for each document as the E-step.

    :param topics: the topic matrix (V, K), or with `learn_topics` a first guess such as `guess_topics` makes.
    :param family: "dirichlet" is LDA's prior with K free concentrations, and "mixture" has `n_components`
        of those. "normal" is CTM's prior with a free mean and covariance. "pure" gives each document one
        topic. "pam" and "ctm" are the first paper's priors on pairs of topics: the most correlated topics
        are paired, and the prior's two parameters are fitted.
    :param reads: how many documents EM goes through, repeats included: fewer where the chains must be
        long. "normal" and "ctm" take by far the longest.
    :param sweeps: under a mixture, how many sweeps `transform` first makes for each document.

    A fitted model has the `prior_` and the `topics_`. EM finds a local maximum, and does not check that it
    has converged. It lengthens its chains until they mix, so it takes longer where topics overlap.
    It reads 1,000 random words of a longer document.
    """

    def __init__(
        self,
        topics: ArrayLike,
        family: str = "dirichlet",
        *,
        learn_topics: bool = False,
        n_components: int = 256,
        reads: int = 200_000,
        sweeps: int = 1000,
        random_state: int | None = None,
    ) -> None:
        self.topics = topics
        self.family = family
        self.learn_topics = learn_topics
        self.n_components = n_components
        self.reads = reads
        self.sweeps = sweeps
        self.random_state = random_state

    def fit(self, counts: Any, y: None = None) -> Self:
        """Fit to a matrix (documents, V)."""
        topics = check_distributions("topics", self.topics, "column")
        given, rng = counts, generator(self.random_state)
        counts = _thinned(_checked(counts, topics), rng)
        check_integer("sweeps", self.sweeps)
        if not counts.nnz:
            raise ValueError("There is nothing to fit: the documents have no words.")
        family, n = self._start(counts, topics, rng), counts.shape[0]
        reads = check_integer("reads", self.reads)
        size = min(max(family.batch_size, reads // family.max_steps), n)
        steps = max(reads // size, 1)
        table, word_counts = _scaled(topics), topics * counts.sum() / topics.shape[1]
        statistics: list[Array] = []
        sweeps = family.sweeps
        for step, rows in zip(range(steps), _batches(n, size, rng), strict=False):
            if step % max(steps // LOOKS, 4) == 0:
                sweeps = _sweeps_to_mix(family, _tokens(counts[rows[:BATCH_SIZE]], table)[1], sweeps, rng)
            if not self.learn_topics:  # which need every document
                rows = rows[: max(size * family.sweeps // sweeps, family.fewest)]
            words, batch = _tokens(counts[rows], table)
            found = family.expect(batch, sweeps, rng)
            # The prior forgets fast for half of the steps, to travel, and then averages, to settle.
            rate = 1 / max(step - steps // 2 + 1, 1)
            fresh = [value * (n / len(rows)) for value in found.statistics]
            statistics = [
                old + rate * (new - old) for old, new in zip(statistics or fresh, fresh, strict=True)
            ]
            family.maximise(statistics)
            if self.learn_topics:
                # The topics have far more numbers than one batch can settle, so they forget more slowly.
                rate = min(len(rows) / (TOPIC_MEMORY * n**0.5), FASTEST_RATE, 2 * rate)
                places = (np.full(len(words), rate * n / len(rows)), words, np.arange(len(words) + 1))
                word_counts *= 1 - rate
                word_counts += sparse.csc_matrix(places, (len(topics), len(words))) @ found.responsibilities
                topics = word_counts + TOPIC_SMOOTHING
                topics /= topics.sum(axis=0)
                table = _scaled(topics)
        if sweeps > MOST_SWEEPS:
            warnings.warn(
                "The longest chains did not mix, so the prior may be off.", ConvergenceWarning, stacklevel=2
            )
        self._name_columns(getattr(given, "columns", None), given)
        self.prior_, self.topics_, self.n_features_in_ = family.prior(), topics, len(topics)
        return self

    def transform(self, counts: Any) -> Array:
        """Return E[w | x] under the fitted prior and topics (documents, K), within about 0.01, or warn."""
        counts, rng = self._checked(counts), generator(self.random_state)
        if not isinstance(self.prior_, DirichletMixture):
            return posterior_mean(counts, self.topics_, self.prior_, tolerance=TOLERANCE, random_state=rng)
        means, rows = np.empty((counts.shape[0], self.prior_.n_topics)), np.arange(counts.shape[0])
        for doubling in range(MOST_DOUBLINGS):
            sweeps = max(self.sweeps // MIXTURE_CHAINS, 1) * 2**doubling
            seeds = rng.integers(2**32, size=MIXTURE_CHAINS)
            chains = np.array(
                [chain_means(counts[rows], self.topics_, self.prior_, sweeps, seed) for seed in seeds]
            )
            means[rows] = chains.mean(axis=0)
            errors = map(expected_error, chains.std(axis=0, ddof=1) / MIXTURE_CHAINS**0.5)
            if not (rows := rows[np.fromiter(errors, float) > TOLERANCE]).size:
                return means
        which = f"{len(rows)} of {len(means)} documents"
        warnings.warn(
            f"For {which} the longest chains left an error over {TOLERANCE}.",
            ConvergenceWarning,
            stacklevel=2,
        )
        return means

    def save(self, path: str | Path) -> None:
        """Write the model to one file, which `paperlib.load` opens."""
        check_is_fitted(self)
        kind = type(self.prior_)
        prior = {f"prior/{name}": np.asarray(getattr(self.prior_, name)) for name in _PRIORS[kind]}
        details = {
            "parameters": self.get_params() | {"topics": None},
            "prior": kind.__name__,
            "columns": self._saved_columns,
        }
        topics = {"topics": self.topics_, "first topics": np.asarray(self.topics, dtype=float)}
        write_archive(path, type(self).__name__, details, prior | topics)

    @classmethod
    def _restore(cls, details: dict[str, Any], arrays: dict[str, Array], device: str) -> Self:
        model = cls(**details["parameters"] | {"topics": arrays["first topics"]})
        kind = {kind.__name__: kind for kind in _PRIORS}[details["prior"]]
        model.prior_ = kind(*(arrays[f"prior/{name}"].tolist() for name in _PRIORS[kind]))
        model.topics_, model.n_features_in_ = arrays["topics"], len(arrays["topics"])
        model._name_columns(details["columns"])
        return model

    def predict_words(self, counts: Any) -> Array:
        """Return the distribution of each document's next word, of shape (documents, V)."""
        return self.transform(counts) @ self.topics_.T

    def _start(self, counts: Counts, topics: Array, rng: np.random.Generator) -> Family:
        name, n_topics = check_choice("family", self.family, FAMILIES), topics.shape[1]
        longest = int(counts.sum(axis=1).max())
        neutral = Dirichlets(np.full((1, n_topics), 0.2), longest)
        if name == "dirichlet":
            return neutral
        if name == "pure":
            return OneTopic(n_topics)
        if name == "normal":
            return Normal(np.zeros(n_topics), 5 * np.eye(n_topics))
        some = counts[rng.permutation(counts.shape[0])[:FIRST_LOOK]]
        rough = neutral.expect(_tokens(some, _scaled(topics))[1], neutral.sweeps, rng).means
        if name == "mixture":  # each component starts near one document
            centres = rough[np.arange(check_integer("n_components", self.n_components)) % len(rough)]
            return Dirichlets(5 * centres, longest)
        if n_topics % 2:
            raise ValueError(f"The {name} family has topics in pairs, so there cannot be {n_topics}.")
        pairs = correlated_pairs(rough)
        return PairedDirichlet(pairs, longest) if name == "pam" else PairedNormal(pairs)


def chain_means(
    counts: Any, topics: ArrayLike, prior: Prior, sweeps: int, random_state: int | None = None
) -> Array:
    """Return E[w | x] from one chain of `sweeps` for each document, so at a cost that is known in advance.

    Unlike `posterior_mean`, it does not check its accuracy. `prior` is an LDA, a CTM, a PAM on pairs or a
    `DirichletMixture`. It may also be Discrete, which is exact and needs no chain.
    """
    matrix = TopicModel(topics, prior).topics
    counts, rng = _checked(counts, matrix), generator(random_state)
    check_integer("sweeps", sweeps)
    if isinstance(prior, Discrete):
        return point_posterior(counts, matrix, prior) @ prior.points
    table, means = _scaled(matrix), np.empty((counts.shape[0], prior.n_topics))
    for start in range(0, len(means), BATCH_SIZE):
        batch = _tokens(counts[start : start + BATCH_SIZE], table)[1]
        family = family_at(prior, np.clip(np.diff(batch.offsets).max(), 1, LONGEST))
        means[start : start + BATCH_SIZE] = family.expect(batch, sweeps, rng).means
    return means


def guess_topics(counts: Any, n_topics: int, random_state: int | None = None) -> Array:
    """Return a topic matrix (V, K) from pairs of words alone. `ReconstructionModel` starts from the same."""
    from paperlib.selfsupervised.start import starting_topics  # its package loads torch

    counts = check_counts(counts)
    frequencies = np.asarray(counts.sum(axis=0)).ravel()
    return starting_topics(
        [counts], frequencies, check_integer("n_topics", n_topics, 2), generator(random_state)
    )


def _sweeps_to_mix(family: Family, batch: Batch, sweeps: int, rng: np.random.Generator) -> int:
    """Double `sweeps` until two chains' means differ much less than their last draws do, or hardly at all.

    A shorter chain remembers its start, and EM enlarges that bias many times.
    """
    lengths = np.diff(batch.offsets).clip(1)[:, None]
    while sweeps <= MOST_SWEEPS:
        first, second = (family.expect(batch, sweeps, rng) for _ in range(2))
        draws = batch.totals(first.responsibilities - second.responsibilities) / lengths
        gaps = first.means - second.means
        if (gaps**2).sum() <= MIXED * (draws**2).sum() or np.abs(gaps).sum(axis=1).mean() / 2 <= AGREED:
            break
        sweeps *= 2
    return sweeps


def _thinned(counts: Counts, rng: np.random.Generator) -> Counts:
    counts = counts.copy()
    for row in np.flatnonzero(np.asarray(counts.sum(axis=1)) > LONGEST):
        words = counts.data[counts.indptr[row] : counts.indptr[row + 1]]
        words[:] = rng.multivariate_hypergeometric(words, LONGEST)
    counts.eliminate_zeros()
    return counts


def _checked(counts: Any, topics: Array) -> Counts:
    matrix = check_counts(counts, len(topics))
    refuse_impossible(matrix @ ~topics.any(axis=1) > 0, matrix, topics)
    return matrix


def _scaled(topics: Array) -> Array:
    return topics / topics.sum(axis=1, keepdims=True).clip(1e-300)  # a word's scale cancels out


def _tokens(counts: Counts, table: Array) -> tuple[Array, Batch]:
    words = np.repeat(counts.indices, counts.data)
    return words, Batch(table[words], np.concatenate([[0], counts.data.cumsum()])[counts.indptr])


def _batches(n: int, size: int, rng: np.random.Generator) -> Iterator[Array]:
    while True:
        yield from rng.permutation(n)[: n // size * size].reshape(-1, size)
