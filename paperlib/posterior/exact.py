"""Exact posteriors: in closed form for a discrete prior, by enumeration for tiny models."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, product
from math import comb
from typing import Any

import numpy as np
from scipy.special import softmax

from paperlib.core.arrays import Array, check_counts
from paperlib.synthetic import Discrete, Pure, TopicModel

MAX_TERMS = 100_000
MOST_NUMBERS = 2**22  # in one block of documents or words, by points


def multisets(n_items: int, size: int) -> Array:
    """Return every bag of `size` items as a row of counts: all documents, or monomials, of that size."""
    if (number := comb(n_items + size - 1, size)) > MAX_TERMS:
        raise ValueError(f"There are {number:,} bags of {size} out of {n_items}: too many to enumerate.")
    return as_counts(list(combinations_with_replacement(range(n_items), size)), n_items)


def sequences(n_items: int, size: int) -> Array:
    """Return the counts of every ordered choice of `size` items, in the order of a Kronecker power."""
    return as_counts(list(product(range(n_items), repeat=size)), n_items)


def as_counts(documents: Sequence[Sequence[int]], n_items: int) -> Array:
    """Turn lists of word numbers into dense rows of counts."""
    return np.array([np.bincount(np.array(words, dtype=int), minlength=n_items) for words in documents])


def likelihood_polynomials(counts: Any, topics: Array) -> tuple[Array, Array]:
    """Expand each document's likelihood ∏ (Aw)_word as a polynomial in w.

    Returns coefficients (documents, monomials) and exponents (monomials, K). Shorter documents are
    multiplied by Σw = 1 until all have the degree of the longest.
    """
    matrix = check_counts(counts, len(topics))
    n_topics, degree = topics.shape[1], int(matrix.sum(axis=1).max())
    final = multisets(n_topics, degree)
    factors = np.ones((matrix.shape[0], degree, n_topics))
    for row in range(matrix.shape[0]):
        entries = slice(*matrix.indptr[row : row + 2])
        words = np.repeat(matrix.indices[entries], matrix.data[entries])
        factors[row, : len(words)] = topics[words]

    coefficients, exponents = np.ones((len(factors), 1)), multisets(n_topics, 0)
    for step in range(degree):
        raised = multisets(n_topics, step + 1)
        place = {tuple(row): number for number, row in enumerate(raised)}
        expanded = np.zeros((len(factors), len(raised)))
        for topic, unit in enumerate(np.eye(n_topics, dtype=int)):
            targets = [place[tuple(row)] for row in exponents + unit]
            expanded[:, targets] += coefficients * factors[:, step, topic, None]
        coefficients, exponents = expanded, raised
    return coefficients, final


def evidence(counts: Any, model: TopicModel) -> Array:
    """Return P(x): the chance that a document of x's length is its words in one given order."""
    coefficients, exponents = likelihood_polynomials(counts, model.topics)
    return coefficients @ model.prior.moments(exponents)


def posterior_moments(counts: Any, model: TopicModel, exponents: Array) -> Array:
    """Return E[∏ w_k ** e_k | x] for each document (rows) and each row e of `exponents` (columns)."""
    if isinstance(model.prior, Discrete):
        monomials = np.column_stack([np.prod(model.prior.points**row, axis=1) for row in exponents])
        return point_posterior(counts, model.topics, model.prior) @ monomials
    coefficients, powers = likelihood_polynomials(counts, model.topics)
    total = coefficients @ model.prior.moments(powers)
    refuse_impossible(total == 0, counts, model.topics)
    shifted = np.column_stack([model.prior.moments(powers + row) for row in exponents])
    return coefficients @ shifted / total[:, None]


def moment_tensor(counts: Any, model: TopicModel, t: int = 1) -> Array:
    """Return vec(W_post) = vec E[w⊗…⊗w | x], of shape (documents, K**t). For t=1, the posterior mean."""
    return posterior_moments(counts, model, sequences(model.prior.n_topics, t))


def point_posterior(counts: Any, topics: Array, prior: Discrete) -> Array:
    """Return each document's posterior chance of each of the prior's points."""
    blocks = list(point_posteriors(counts, topics, prior))
    return np.vstack(blocks) if blocks else np.empty((0, len(prior.points)))


def point_posteriors(counts: Any, topics: Array, prior: Discrete) -> Iterator[Array]:
    """Yield `point_posterior` for some documents at a time. Only their words are looked at."""
    counts, n_points = check_counts(counts, len(topics)), len(prior.points)
    rows = max(MOST_NUMBERS // n_points, 1)
    for first in range(0, counts.shape[0], rows):
        block = counts[first : first + rows].tocsc()
        used = np.flatnonzero(np.diff(block.indptr))
        scores = np.tile(np.log(prior.weights), (block.shape[0], 1))
        for words in np.array_split(used, len(used) // rows + 1):
            with np.errstate(divide="ignore"):
                chances = topics[words] if isinstance(prior, Pure) else topics[words] @ prior.points.T
                scores += block[:, words].tocsr() @ np.log(chances)
        refuse_impossible(np.pad(np.isneginf(scores).all(axis=1), (first, 0)), counts, topics)
        yield softmax(scores, axis=1)


def refuse_impossible(impossible: Array, counts: Any, topics: Array) -> None:
    """Raise an error about the first document that is `impossible`, if there is one."""
    if impossible.any():
        row = int(impossible.argmax())
        words = check_counts(counts, len(topics))[row].indices
        unknown = words[~topics[words].any(axis=1)]
        reason = f": no topic produces its word {unknown[0]}" if unknown.size else ""
        raise ValueError(f"Document {row} has probability zero under this model{reason}.")
