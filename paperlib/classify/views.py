"""Step 1: what is learned without labels, and the three views of a text that it gives.

They are its terms, its spelling and a dense vector, which a pretrained encoder's may join.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from paperlib.classify.repeats import find_passages, tell_classes
from paperlib.classify.settings import TUNED
from paperlib.classify.terms import Counted, Reading, Terms, either, holds_any, learn_terms, shared_grams
from paperlib.core.arrays import Array, Counts
from paperlib.text.encoders import Encoder, encode, name_of, same_vector

MOST_TEXTS, MOST_PAIRS = 50_000, 10**9  # past either, the vectors are learned from a sample
BLOCK = 4_096

PROBE_WORDS = 50
MOST_POOLED = 4_000  # texts that make up an encoder's references
SAME_TEXT = 0.999  # a cosine above this is a text's with itself
VERSION_2_NEIGHBOURS, VERSION_2_TEXTS_EACH = 10, 30  # such a model's references are single texts

Labelled: TypeAlias = tuple[list[str], Array]  # some texts, and their class numbers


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


@dataclass(frozen=True)
class Encoding:
    """An `encoder`, the corpus's `centre`, and as `references` the centred means of small groups of texts.

    The vector `probe` of the `probe_text` tells this encoder from any other. A model of format version 2 did
    not have the `whole` of a long text read.
    """

    encoder: Encoder
    probe_text: str
    probe: Array
    centre: Array
    references: Array
    neighbours: int
    whole: bool = True

    @classmethod
    def learn(
        cls, encoder: Encoder, texts: list[str], sample: Array, words: list[str], verbose: bool
    ) -> tuple[Self, Array]:
        """Return the encoding and the texts' `place`, given a shuffled `sample` and the common `words`."""
        probe_text = " ".join(words[:PROBE_WORDS])
        vectors, probe = _unit_vectors(encoder, texts, probe_text, verbose, whole=True)
        chosen = vectors[sample[np.isin(sample, np.flatnonzero(vectors.any(axis=1)))][:MOST_POOLED]]
        if not len(chosen):
            raise ValueError("The encoder returned nothing but zeros.")
        centre = chosen.mean(axis=0)
        references = _pooled(unit(chosen - centre)).astype(np.float16)
        neighbours = min(TUNED.neighbours, len(references) // TUNED.references_per_neighbour)
        encoding = cls(encoder, probe_text, probe, centre, references, neighbours)
        return encoding, encoding._smoothed(vectors)

    def place(self, texts: list[str], verbose: bool = False) -> Array:
        """Return each text's centred direction plus the mean of its nearest references, or 0 if blank."""
        return self._smoothed(self._encode(texts, verbose))

    def place_names(self, descriptions: list[str]) -> Array:
        """Return the directions of classes' descriptions, which are unlike texts, from their own centre."""
        vectors = self._encode(descriptions)
        return unit(vectors - (vectors.mean(axis=0) if len(vectors) > 1 else self.centre))

    def nearest_name(self, descriptions: list[str]) -> tuple[Array, Array]:
        """Return axes and biases that turn a text's `place` into about its cosine to each description."""
        vectors = self._encode(descriptions)
        radius = np.sqrt(max(0, 1 - self.centre @ self.centre))
        return radius * vectors.T, vectors @ self.centre

    def using(self, encoder: Encoder) -> Self:
        """Return the encoding with `encoder`, such as a copy in another folder. Any other is refused."""
        changed = replace(self, encoder=encoder)
        changed._encode([])
        return changed

    def arrays(self) -> dict[str, Array]:
        """Return the encoding as it is saved."""
        numbers = {"neighbours": np.array(self.neighbours), "whole": np.array(self.whole)}
        return {"probe": self.probe, "encoded_centre": self.centre, "references": self.references} | numbers

    @classmethod
    def from_arrays(cls, encoder: Encoder, probe_text: str, arrays: dict[str, Array]) -> Self:
        """Undo `arrays`, and refuse another encoder than the saved one."""
        probe, centre, references = arrays["probe"], arrays["encoded_centre"], arrays["references"]
        neighbours = arrays.get(
            "neighbours", min(VERSION_2_NEIGHBOURS, len(references) // VERSION_2_TEXTS_EACH)
        )
        whole = bool(arrays.get("whole", False))
        return cls(encoder, probe_text, probe, centre, references, int(neighbours), whole).using(encoder)

    def _encode(self, texts: list[str], verbose: bool = False) -> Array:
        vectors, probe = _unit_vectors(self.encoder, texts, self.probe_text, verbose, self.whole)
        if not same_vector(probe, self.probe):
            raise ValueError(f"The model was fitted with another encoder than {name_of(self.encoder)!r}.")
        return vectors

    def _smoothed(self, vectors: Array) -> Array:
        references = self.references.astype(np.float32)
        directions = unit(references)
        neighbours = self.neighbours
        smoothed = np.empty_like(vectors)
        for start in range(0, len(vectors), BLOCK):
            block = vectors[start : start + BLOCK]
            centred = unit(block - self.centre)
            if neighbours:
                cosines = centred @ directions.T
                cosines[cosines > SAME_TEXT] = -1
                nearest = np.argpartition(cosines, -neighbours, axis=1)[:, -neighbours:]
                centred += references[nearest].mean(axis=1)
            smoothed[start : start + BLOCK] = unit(centred) * block.any(axis=1, keepdims=True)
        return smoothed


def _pooled(vectors: Array) -> Array:
    """Return the means of groups of similar `vectors`, which share none. The few left over are dropped."""
    size = TUNED.pooled_texts
    cosines = vectors @ vectors.T
    barred = np.zeros(len(vectors), dtype=np.float32)  # minus infinity, for those that have a group
    means: list[Array] = []
    for first in range(len(vectors)):
        if not barred[first] and len(means) < len(vectors) // size:
            group = np.argpartition(cosines[first] + barred, -size)[-size:]
            barred[group] = -np.inf
            means.append(vectors[group].mean(axis=0))
    return np.reshape(means, (-1, vectors.shape[1]))


def _unit_vectors(
    encoder: Encoder, texts: list[str], probe_text: str, verbose: bool, whole: bool
) -> tuple[Array, Array]:
    """Return the vectors of `texts`, with zeros for blank ones, and that of the probe."""
    filled = [row for row, text in enumerate(texts) if text.strip()]
    found = unit(encode(encoder, [*(texts[row] for row in filled), probe_text], verbose, whole))
    vectors = np.zeros((len(texts), found.shape[1]), dtype=np.float32)
    vectors[filled] = found[:-1]
    return vectors, found[-1]


def set_aside(passages: Array, headings: Array, labelled: Labelled | None) -> Array:
    """Return the `passages` that are to count for little: those that do not tell the classes apart."""
    if not len(passages) or not labelled or not labelled[0]:
        return passages[~headings]
    texts, groups = labelled
    reading = Reading(texts)
    return passages[~tell_classes(passages, headings, reading.codes, reading.lines, groups)]


@dataclass(frozen=True)
class Collection:
    """Distinct texts, `counted` in `terms`. `originals` names the first text of each one's template.

    `words` names the columns of `counted.words`. If there is an `encoding`, `encoded` has the texts' vectors.
    """

    terms: Terms
    space: Space
    counted: Counted
    words: list[str]
    originals: Array
    key: int  # a hash of the texts
    encoding: Encoding | None = None
    encoded: Array | None = None
    recurring: tuple[Array, Array] | None = None  # what `find_passages` gave, if the terms were learned here

    @classmethod
    def learn(
        cls,
        texts: list[str],
        copies: Array,
        rng: np.random.Generator,
        encoder: Encoder | None = None,
        verbose: bool = False,
        *,
        labelled: Labelled | None = None,
        private: bool = False,
    ) -> Self:
        """Learn terms and word vectors from `texts`, of which row i holds number `copies[i]`.

        A template counts once. Only the choice of passages to set aside looks at the `labelled` texts.
        """
        reading = Reading(texts)
        originals = reading.originals()
        independent = np.unique(originals)
        recurring = find_passages(reading.codes, reading.lines, independent)
        stock = np.bincount(copies, minlength=len(texts)) >= TUNED.fewest_texts
        terms, counted = learn_terms(reading, set_aside(*recurring, labelled), stock, private)
        sample = counted if len(independent) == len(texts) else counted[independent]
        if private:
            sample = replace(sample, grams=shared_grams(counted, reading.words, terms))
        is_code = terms.numeric & (sample.terms.getnnz(axis=0) >= TUNED.code_share * len(sample))
        space = learn_space(sample, terms.whole | is_code, rng)
        collection = cls(
            terms, space, counted, reading.words, originals, hash(tuple(texts)), recurring=recurring
        )
        if encoder is None:
            return collection
        encoding, encoded = Encoding.learn(
            encoder, texts, rng.permutation(independent), list(terms.words), verbose
        )
        return replace(collection, encoding=encoding, encoded=encoded)

    @classmethod
    def read(
        cls,
        texts: list[str],
        terms: Terms,
        space: Space,
        encoding: Encoding | None = None,
        verbose: bool = False,
    ) -> Self:
        """Count `texts` in terms that were learned before."""
        reading = Reading(texts, terms.tokens)
        encoded = encoding.place(texts, verbose) if encoding else None
        counted = terms.count(reading)
        return cls(
            terms, space, counted, reading.words, reading.originals(), hash(tuple(texts)), encoding, encoded
        )

    def features(self, texts: Array, teaching: Array | None = None) -> Features:
        """Return the features of the texts with these numbers.

        The anchor keeps the spelling of the `teaching` ones, so private terms cut their rare words short.
        """
        counted = self.counted[texts]
        if teaching is not None and self.terms.private:
            taught = counted.words[teaching].getnnz(axis=0) > 0
            counted = replace(counted, grams=either(taught, self._shared_grams, ~taught, counted.grams))
        own = self.space.features(counted)
        return own if self.encoded is None else own.joined(self.encoded[texts])

    @cached_property
    def _shared_grams(self) -> Counts:
        return shared_grams(self.counted, self.words, self.terms)

    def readable(self, chosen: Array) -> Array:
        """Return which texts have an encoder's vector, or a term where the mask `chosen` is true."""
        known = holds_any(self.counted.terms, chosen)
        return known if self.encoded is None else known | self.encoded.any(axis=1)

    def followed_by(self, others: Sequence[Self]) -> Self:
        """Return these texts and then the `others`', each of which counts as an original."""
        parts = [self, *others]
        counted = Counted(
            sparse.vstack([part.counted.terms for part in parts], format="csr"),
            sparse.block_diag([part.counted.words for part in parts], format="csr"),
            sparse.vstack([part.counted.grams for part in parts], format="csr"),
        )
        encoded = [part.encoded for part in parts if part.encoded is not None]
        return replace(
            self,
            counted=counted,
            words=[word for part in parts for word in part.words],
            originals=np.append(self.originals, np.arange(len(self.counted), len(counted))),
            encoded=np.vstack(encoded) if encoded else None,
        )
