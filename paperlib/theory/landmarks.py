"""Which landmarks make Theorem 5 true, and how well conditioned they are."""

from math import comb

import numpy as np
from scipy.linalg import qr

from paperlib.core.arrays import Array
from paperlib.posterior.exact import multisets
from paperlib.synthetic import TopicModel


def landmarks_needed(n_topics: int, t: int) -> int:
    """Return the dimension of the homogeneous polynomials of degree t in K variables."""
    return comb(n_topics + t - 1, t)


def spanning_landmarks(topics: Array, t: int) -> Array:
    """Return the fewest landmarks that span: every bag of t out of K words with independent rows of A."""
    n_words, n_topics = topics.shape
    if np.linalg.matrix_rank(topics) < n_topics:
        raise ValueError("No landmarks span when the topic matrix has rank below K.")
    words = qr(topics.T, mode="r", pivoting=True)[1][:n_topics]
    landmarks = np.zeros((landmarks_needed(n_topics, t), n_words), dtype=int)
    landmarks[:, words] = multisets(n_topics, t)
    return landmarks


def random_landmarks(model: TopicModel, m: int, t: int, rng: np.random.Generator) -> Array:
    """Draw m documents of t words from the model, no two of them the same bag of words."""
    counts, _ = model.sample(4 * m + 200, rng, length=t)
    words = np.repeat(counts.indices, counts.data).reshape(-1, t)
    first = np.sort(np.unique(words, axis=0, return_index=True)[1])
    if len(first) < m:
        raise ValueError(f"{len(words)} draws gave only {len(first)} different landmarks, not {m}.")
    return counts[first[:m]]
