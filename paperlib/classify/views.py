"""Step 1: what is learned without labels, and the three views of a text that it gives.

They are its terms, its spelling and a dense vector, which a pretrained encoder's may join.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from paperlib.classify.settings import TUNED
from paperlib.classify.terms import Counted
from paperlib.core.arrays import Array, Counts

MOST_TEXTS, MOST_PAIRS = 50_000, 10**9  # past either, the vectors are learned from a sample
BLOCK = 4_096


@dataclass(frozen=True)
class Features:
    """Three views of texts, each of about unit length.

    They are tf-idf `weights` (texts, terms), dense `vectors` (texts, dimensions), and the tf-idf of their
    character n-grams. The last is `words @ grams`, left as a product since it would be 20 times as large.
    The last `n_encoded` dimensions are a pretrained encoder's.
    """

    weights: Counts
    vectors: Array
    words: Counts
    grams: Counts
    n_encoded: int = 0

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Array | slice) -> Self:
        words = self.words[rows]
        used = np.flatnonzero(words.getnnz(axis=0))
        return type(self)(
            self.weights[rows], self.vectors[rows], words[:, used], self.grams[used], self.n_encoded
        )

    def joined(self, encoded: Array) -> Self:
        """Append an encoder's unit vectors to the texts' own."""
        vectors = np.hstack(
            [(1 - TUNED.encoder_share) ** 0.5 * self.vectors, TUNED.encoder_share**0.5 * encoded]
        )
        return replace(self, vectors=vectors, n_encoded=encoded.shape[1])


@dataclass(frozen=True)
class Space:
    """Each term's `idf`, `word_vectors` (first terms, views, dimensions), and the texts' `centre`."""

    idf: Array
    word_vectors: Array
    centre: Array
    gram_idf: Array

    def features(self, counted: Counted) -> Features:
        """Place each text at the weighted sum of its terms' vectors, less what all texts have in common."""
        weights = tf_idf(counted.terms, self.idf)
        vectors = np.empty((len(counted), self.centre.size), dtype=np.float32)
        scales = np.sqrt(TUNED.view_shares, dtype=np.float32)[:, None]
        for start in range(0, len(vectors), BLOCK):
            views = _views(weights[start : start + BLOCK], self.word_vectors)
            views = unit(views - self.centre) * views.any(axis=2, keepdims=True) * scales
            vectors[start : start + BLOCK] = views.reshape(len(views), -1)
        grams = tf_idf(counted.grams, self.gram_idf)
        lengths = np.sqrt(counted.grams.power(2) @ self.gram_idf**2)
        return Features(weights, vectors, tf_idf(counted.words, lengths), grams)


def learn_space(counted: Counted, whole: Array, rng: np.random.Generator) -> Space:
    """Learn vectors for the terms that are `whole` words. Terms run from common to rare.

    There are two views of a word: the company it keeps (positive PMI), and the texts it is in (LSA).
    """
    counts = counted.terms
    idf = _idf(counts.getnnz(axis=0), len(counted))
    # A text with the n-gram in several words is counted several times, so take the Poisson chance of any.
    rates = counted.words.getnnz(axis=0) @ counted.grams.sign() / len(counted)
    gram_idf = _idf(len(counted) * -np.expm1(-rates), len(counted))
    outside_passages = whole & ((counts >= 1).getnnz(axis=0) > 0)
    placed = np.flatnonzero(outside_passages if outside_passages.any() else whole)[: TUNED.words_with_vectors]
    if counts.nnz > TUNED.long_text * len(counted):
        placed = placed[min(TUNED.common_words, len(placed) // 20) :]
    sample = tf_idf(_affordable(counts[:, placed], rng), idf[placed])
    by_term = sample.T.tocsr()
    word_vectors = np.zeros((placed[-1] + 1, 2, TUNED.dimensions), dtype=np.float32)
    word_vectors[placed, 0] = leading_factors(positive_pmi(by_term, TUNED.contexts), rng)
    word_vectors[placed, 1] = leading_factors(sample.T, rng)
    return Space(idf, word_vectors, _views(sample, word_vectors[placed]).mean(axis=0), gram_idf)


def _idf(spread: Array, n_texts: int) -> Array:
    return (0.5 + np.log((1 + n_texts) / (1 + spread))).astype(np.float32)


def positive_pmi(by_term: Counts, contexts: int) -> Array:
    """Return max(0, log p(a, b) / p(a) p(b)) for each term a and each of the first `contexts` terms b.

    p(a, b) is in proportion to the inner product of rows a and b of `by_term`, and is zero where a is b.
    """
    common = by_term[:contexts].T.tocsr()
    pairs = np.empty((by_term.shape[0], common.shape[1]), dtype=np.float32)
    for start in range(0, len(pairs), BLOCK):
        pairs[start : start + BLOCK] = (by_term[start : start + BLOCK] @ common).toarray()
    np.fill_diagonal(pairs, 0)
    rows, columns = pairs.sum(axis=1) + 1e-9, pairs.sum(axis=0) + 1e-9
    pairs /= rows[:, None]
    pairs *= columns.sum() / columns
    return np.log(np.maximum(pairs, 1, out=pairs), out=pairs)


def leading_factors(matrix: Any, rng: np.random.Generator) -> Array:
    """Return U √S (rows, dimensions) of a truncated SVD, by subspace iteration. Zeros pad a lower rank."""
    basis = rng.standard_normal((matrix.shape[0], TUNED.dimensions + 10), dtype=np.float32)
    for power in (0, 0, 1 / 4):  # the last product is U S²
        basis = _rescaled(matrix @ (matrix.T @ basis), power)
    return basis[:, : TUNED.dimensions]


def _rescaled(tall: Array, power: float) -> Array:
    """Return U Sᵖ, where U S Vᵀ is the SVD of `tall`."""
    precise = tall.astype(float)
    squares, right = np.linalg.eigh(precise.T @ precise)
    real = squares > 1e-13 * squares[-1]  # the rest is rounding
    scales = np.zeros(len(squares))
    scales[real] = squares[real] ** ((power - 1) / 2)
    return tall @ (right * scales)[:, ::-1].astype(np.float32)


def unit(vectors: Array) -> Array:
    """Scale `vectors` to length 1 along their last axis, and leave zeros as they are."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return vectors / np.maximum(lengths, 1e-6)


def tf_idf(counts: Counts, idf: Array) -> Counts:
    """Return rows of unit length. A count above 1 grows by its logarithm."""
    values = np.minimum(counts.data, 1 + np.log(np.maximum(counts.data, 1))) * idf[counts.indices]
    squares = sparse.csr_matrix((values**2, counts.indices, counts.indptr), shape=counts.shape)
    lengths = np.sqrt(squares @ np.ones_like(idf))
    values /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(counts.indptr))
    return sparse.csr_matrix((values, counts.indices, counts.indptr), shape=counts.shape)


def _views(weights: Counts, word_vectors: Array) -> Array:
    sums = weights[:, : len(word_vectors)] @ word_vectors.reshape(len(word_vectors), -1)
    return unit(sums.reshape(-1, *word_vectors.shape[1:]))


def _affordable(counts: Counts, rng: np.random.Generator) -> Counts:
    """Return the rows that hold a term or, if counting their pairs would take long, a sample of them."""
    lengths = counts.getnnz(axis=1).astype(np.int64)
    order = rng.permutation(np.flatnonzero(lengths))[:MOST_TEXTS]
    pairs = np.cumsum((lengths * np.minimum(lengths, TUNED.contexts))[order])
    return counts[np.sort(order[pairs <= MOST_PAIRS])]
