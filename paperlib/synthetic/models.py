"""A topic matrix with a prior, and the four such models of the first paper."""

import numpy as np
from numpy.typing import ArrayLike

from paperlib.core.arrays import (
    Array,
    Counts,
    Seed,
    check_choice,
    check_distributions,
    check_integer,
    check_positive,
    count_tokens,
)
from paperlib.core.compiling import compiled
from paperlib.synthetic.priors import CTM, LDA, PAM, Prior, Pure

PAPER_PRIORS = ("pure", "lda", "ctm", "pam")
# The paper's mean lengths are "30 or 60". These fit the rows of its Table C.1 that involve no network.
MEAN_LENGTHS = {"pure": 30, "lda": 60, "ctm": 30, "pam": 60}


class TopicModel:
    """Documents whose words are drawn from `topics @ w`, with w drawn from `prior` (Definition 1).

    `topics` is (V, K) with columns that sum to 1. Lengths are Poisson with mean `mean_length`.
    """

    def __init__(self, topics: ArrayLike, prior: Prior, mean_length: float = 60) -> None:
        self.topics = check_distributions("topics", topics, "column")
        if not hasattr(prior, "n_topics"):
            raise TypeError(f"prior must be a Prior that sets n_topics, not {prior!r}.")
        if prior.n_topics != self.topics.shape[1]:
            raise ValueError(
                f"topics has {self.topics.shape[1]} columns, but the prior has {prior.n_topics} topics."
            )
        self.prior = prior
        self.mean_length = check_positive("mean_length", mean_length)

    def sample(self, n: int, random_state: Seed = None, *, length: int | None = None) -> tuple[Counts, Array]:
        """Return `n` documents as sparse counts (n, V), and their proportions (n, K).

        With `length`, every document has exactly that many words.
        """
        rng = np.random.default_rng(random_state)
        n_words, n_topics = self.topics.shape
        name = f"{type(self.prior).__name__}.sample's result"
        proportions = check_distributions(name, self.prior.sample(check_integer("n", n), rng))
        if proportions.shape != (n, n_topics):
            raise ValueError(f"{name} must have shape {(n, n_topics)}, not {proportions.shape}.")
        if length is None:
            lengths = rng.poisson(self.mean_length, size=n)
        else:
            lengths = np.full(n, check_integer("length", length, minimum=0))
        cumulative = self.topics.T.cumsum(axis=1)
        quantiles = np.array([row.searchsorted(np.arange(n_words) / n_words * row[-1]) for row in cumulative])
        tokens = _draw_words(rng.multinomial(lengths, proportions), cumulative, quantiles, rng)
        return count_tokens(tokens, np.concatenate([[0], lengths.cumsum()]), n_words), proportions


@compiled()
def _draw_words(topic_counts: Array, cumulative: Array, starts: Array, rng: np.random.Generator) -> Array:
    """Invert each topic's distribution function, starting each search from a table of its quantiles."""
    n_topics, n_words = cumulative.shape
    tokens, position = np.empty(topic_counts.sum(), dtype=np.int32), 0
    for document in topic_counts:
        for topic in range(n_topics):
            for _ in range(document[topic]):
                uniform = rng.random()
                word = starts[topic, int(uniform * n_words)]
                while word < n_words - 1 and cumulative[topic, word] <= uniform * cumulative[topic, -1]:
                    word += 1
                tokens[position] = word
                position += 1
    return tokens


def paper_model(
    prior: str,
    alpha: float = 1,
    *,
    n_topics: int = 20,
    n_words: int = 5000,
    mean_length: float | None = None,
    sharing: float = 0.5,
    random_state: Seed = None,
) -> TopicModel:
    """Return the paper's "pure", "lda", "ctm" or "pam" model. A larger `alpha` makes topics overlap more.

    Each topic is a Dirichlet draw with every parameter alpha / K. For CTM, in each group of four, topics 0
    and 1 are mixed with one common draw, and the pairs (0, 2) and (1, 3) are correlated. PAM has that matrix
    with topics 1 and 2 swapped, and pairs (0, 1) and (2, 3). The paper leaves these two settings open:

    :param mean_length: by default 30 words for Pure and CTM, and 60 for LDA and PAM. For the CTM documents of
        release 0.1, which were easier than the paper's, pass 60.
    :param sharing: the common draw's share of topics 0 and 1, from 0 to below 1.
    """
    check_choice("prior", prior, PAPER_PRIORS)
    if check_positive("sharing", sharing, or_zero=True) >= 1:
        raise ValueError(f"sharing must be below 1, or two topics would be the same, not {sharing!r}.")
    length = MEAN_LENGTHS[prior] if mean_length is None else mean_length
    rng = np.random.default_rng(random_state)
    concentration = check_positive("alpha", alpha) / check_integer("n_topics", n_topics)
    parameters = np.full(check_integer("n_words", n_words), concentration)
    topics = rng.dirichlet(parameters, size=n_topics).T
    if prior == "pure":
        return TopicModel(topics, Pure(n_topics), length)
    if prior == "lda":
        return TopicModel(topics, LDA(np.full(n_topics, 1 / n_topics)), length)

    if n_topics % 4:
        raise ValueError(f"{prior} has topics in groups of four, so n_topics cannot be {n_topics}.")
    groups = np.arange(n_topics).reshape(-1, 4)
    for group in groups:
        common = rng.dirichlet(parameters)[:, None]
        topics[:, group[:2]] = (1 - sharing) * topics[:, group[:2]] + sharing * common
    if prior == "ctm":
        block = np.kron([[1, 0.99], [0.99, 1]], np.eye(2))
        return TopicModel(topics, CTM(np.zeros(n_topics), 15 * np.kron(np.eye(len(groups)), block)), length)
    pairs = groups.reshape(-1, 2).tolist()
    reordered = topics[:, groups[:, [0, 2, 1, 3]].ravel()]
    return TopicModel(reordered, PAM(pairs, outer=1 / len(pairs), inner=30), length)
