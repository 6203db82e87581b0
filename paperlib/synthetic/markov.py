"""Documents whose topic follows a Markov chain from word to word: a hidden Markov model."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from paperlib.core.arrays import Array, Seed, check_distributions, check_integer
from paperlib.core.tokens import Tokens, check_tokens


class ExpectedCounts(NamedTuple):
    """How often each thing happened in some documents, on average under the posterior."""

    topics: Array  # (V, K): topic k said word v
    transitions: Array  # (K, K): topic j was followed by topic k
    initial: Array  # (K,): a document began in topic k


class MarkovTopicModel:
    """Documents in which each word's topic depends on the topic of the word before.

    :param topics: (V, K), with columns that sum to 1.
    :param transitions: (K, K), with rows that sum to 1. Entry (j, k) is the probability that k follows j.
    :param initial: the distribution of the first word's topic, which is uniform by default.

    The methods take `tokens`: word numbers in order, as an array (documents, places) or as lists of any
    lengths. A -1 is a word that is not shown, so it also pads a short document.
    """

    def __init__(self, topics: ArrayLike, transitions: ArrayLike, initial: ArrayLike | None = None) -> None:
        self.topics = check_distributions("topics", topics, "column")
        self.transitions = check_distributions("transitions", transitions)
        n_topics = self.topics.shape[1]
        if self.transitions.shape != (n_topics, n_topics):
            raise ValueError(
                f"topics has {n_topics} columns, so transitions must have shape {(n_topics, n_topics)}, "
                f"not {self.transitions.shape}."
            )
        start = np.full(n_topics, 1 / n_topics) if initial is None else np.asarray(initial)
        if start.shape != (n_topics,):
            raise ValueError(f"initial must have shape {(n_topics,)}, not {start.shape}.")
        self.initial = check_distributions("initial", start[None])[0]

    def sample_tokens(self, n: int, random_state: Seed = None, *, length: int = 60) -> tuple[Array, Array]:
        """Return `n` documents' words in order, and each word's topic. Both are (n, length)."""
        rng = np.random.default_rng(random_state)
        n_words, n_topics = self.topics.shape
        path = np.empty((check_integer("length", length), check_integer("n", n)), dtype=np.int64)
        path[0] = rng.choice(n_topics, n, p=self.initial)
        cumulative = self.transitions.cumsum(axis=1)
        cumulative /= cumulative[:, -1:]
        for place in range(1, length):
            path[place] = (rng.random((n, 1)) < cumulative[path[place - 1]]).argmax(axis=1)
        path = path.T.copy()
        tokens = np.empty_like(path)
        for topic in range(n_topics):
            places = np.flatnonzero(path == topic)
            tokens.flat[places] = rng.choice(n_words, len(places), p=self.topics[:, topic])
        return tokens, path

    def posterior(self, tokens: Any) -> Array:
        """Return the distribution of each word's topic given its whole document: (documents, places, K)."""
        documents = self._checked(tokens)
        rows = np.arange(len(documents.lengths))
        likelihoods = self._likelihoods(documents.padded(rows, documents.places))
        filtered, evidence = self._forward(likelihoods, rows)
        return (filtered * self._backward(likelihoods, evidence)).swapaxes(0, 1)

    def next_topic(self, tokens: Any) -> Array:
        """Return the distribution of the topic that follows each document's last word: (documents, K)."""
        documents = self._checked(tokens)
        following = np.empty((len(documents.lengths), len(self.initial)))
        for rows, words in _groups(documents):
            filtered, _ = self._forward(self._likelihoods(words), rows)
            following[rows] = filtered[documents.lengths[rows] - 1, np.arange(len(rows))] @ self.transitions
        return np.where(documents.lengths[:, None] == 0, self.initial, following)

    def log_likelihood(self, tokens: Any) -> Array:
        """Return the logarithm of each document's probability, given its length."""
        documents = self._checked(tokens)
        logs = np.empty(len(documents.lengths))
        for rows, words in _groups(documents):
            with np.errstate(divide="ignore"):
                logs[rows] = np.log(self._forward(self._likelihoods(words))[1]).sum(axis=0)
        return logs

    def expected_counts(self, tokens: Any) -> ExpectedCounts:
        """Return the E step of Baum-Welch. Its M step is these counts, scaled to sum to 1."""
        documents = self._checked(tokens)
        parts = [self._expected(words, rows, documents.lengths[rows]) for rows, words in _groups(documents)]
        return ExpectedCounts(*(np.sum(counts, axis=0) for counts in zip(*parts, strict=True)))

    def _expected(self, words: Array, rows: Array, lengths: Array) -> ExpectedCounts:
        n_words, n_topics = self.topics.shape
        likelihoods = self._likelihoods(words)
        filtered, evidence = self._forward(likelihoods, rows)
        backward = self._backward(likelihoods, evidence)
        posterior = filtered * backward

        shown = np.flatnonzero(words.T >= 0)
        places = sparse.csr_matrix((np.ones(len(shown)), (words.T.flat[shown], shown)), (n_words, words.size))
        within = np.arange(1, words.shape[1])[:, None] < lengths
        arriving = likelihoods[1:] * backward[1:] * (within / evidence[1:])[:, :, None]
        pairs = filtered[:-1].reshape(-1, n_topics).T @ arriving.reshape(-1, n_topics)
        return ExpectedCounts(
            places @ posterior.reshape(-1, n_topics), self.transitions * pairs, posterior[0].sum(axis=0)
        )

    def _checked(self, tokens: Any) -> Tokens:
        return check_tokens(tokens, len(self.topics))

    def _likelihoods(self, words: Array) -> Array:
        """Return P(word | topic), as (places, documents, K). The added row serves the words not shown."""
        return np.vstack([self.topics, np.ones_like(self.initial)])[words.T]

    def _forward(self, likelihoods: Array, rows: Array | None = None) -> tuple[Array, Array]:
        """Return P(topic | the words up to here) and P(word | those before), at each place.

        If the documents' `rows` are given, one that cannot occur is refused by its row.
        """
        filtered = np.empty_like(likelihoods)
        evidence = np.empty(likelihoods.shape[:2])
        predicted = self.initial
        for place, likelihood in enumerate(likelihoods):
            joint = predicted * likelihood
            evidence[place] = joint.sum(axis=1)
            filtered[place] = joint / np.where(evidence[place] > 0, evidence[place], 1)[:, None]
            predicted = filtered[place] @ self.transitions
        if rows is not None and not evidence.all():
            document, place = np.argwhere(evidence.T == 0)[0]
            raise ValueError(
                f"Document {rows[document]} cannot occur: its word at place {place} has probability 0."
            )
        return filtered, evidence

    def _backward(self, likelihoods: Array, evidence: Array) -> Array:
        """Return P(the later words | topic) / P(the later words | the words up to here), at each place."""
        backward = np.ones_like(likelihoods)
        for place in range(len(likelihoods) - 1, 0, -1):
            arriving = likelihoods[place] * backward[place] / evidence[place, :, None]
            backward[place - 1] = arriving @ self.transitions.T
        return backward


def _groups(documents: Tokens) -> Iterator[tuple[Array, Array]]:
    return ((rows, documents.padded(rows)) for rows in documents.groups())
