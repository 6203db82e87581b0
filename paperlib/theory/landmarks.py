"""Which landmarks make Theorem 5 true, and how well conditioned they are."""

from math import comb
from typing import Any

import numpy as np
from scipy.linalg import qr
from scipy.special import factorial

from paperlib.core.arrays import Array
from paperlib.posterior.exact import likelihood_polynomials, multisets
from paperlib.synthetic import TopicModel


def landmarks_needed(n_topics: int, t: int) -> int:
    """Return the dimension of the homogeneous polynomials of degree t in K variables."""
    return comb(n_topics + t - 1, t)


def spans(landmarks: Any, topics: Array) -> bool:
    """Say whether the landmarks' likelihoods span every polynomial of their degree in w."""
    coefficients, exponents = likelihood_polynomials(landmarks, topics)
    return bool(np.linalg.matrix_rank(coefficients, rtol=1e-12) == len(exponents))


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


def noisy_recovery(
    model: TopicModel, landmarks: Any, proportions: Array, noise: float, rng: np.random.Generator
) -> tuple[float, float]:
    """Return the condition number of the map from W_post to g, and the error of inverting a noisy g.

    Each row of `proportions` stands for a document so long that its posterior is that point. Each g is
    multiplied by 1 + `noise` times a standard normal; the error is W_post's mean total variation.
    """
    coefficients, exponents = likelihood_polynomials(landmarks, model.topics)
    # A monomial stands for this many equal entries of W_post; scaling by the root keeps lengths true.
    root = np.sqrt(factorial(exponents.sum(axis=1)) / factorial(exponents).prod(axis=1))
    mapping = coefficients / (coefficients @ model.prior.moments(exponents))[:, None] / root
    moments = np.prod(proportions[:, None] ** exponents, axis=2) * root
    g = moments @ mapping.T * (1 + noise * rng.standard_normal((len(moments), len(mapping))))
    recovered, _, _, singular = np.linalg.lstsq(mapping, g.T)
    error = np.abs(recovered.T - moments) @ root / 2
    return float(singular[0] / max(singular[-1], 1e-16 * singular[0])), float(error.mean())
