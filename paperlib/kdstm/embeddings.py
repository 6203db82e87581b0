"""Spherical word embeddings (JoSE; Meng et al. 2019), trained on the corpus itself."""

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from paperlib.core.arrays import Array, Seed, check_integer
from paperlib.core.progress import progress
from paperlib.text.vocabulary import Documents

MARGIN = 0.15
NEGATIVES = 2
RATE = 0.04
SUBSAMPLING = 1e-3
SHARDS = 8


def train_embeddings(
    documents: Documents,
    dimension: int = 50,
    *,
    epochs: int = 10,
    window: int = 5,
    random_state: Seed = None,
    verbose: bool = True,
) -> Array:
    """Return unit word vectors (V, dimension), each near its neighbours' contexts and its documents.

    Threads never share a vector. In each round, SHARDS copies of the vectors are trained on different
    documents and then merged, so a seed gives one result whatever the number of threads.
    """
    for name, value in {"dimension": dimension, "epochs": epochs, "window": window}.items():
        check_integer(name, value)
    with threadpool_limits():  # numba's start-up would otherwise overwrite torch's number of threads
        numba.get_num_threads()
    rng = np.random.default_rng(random_state)
    n_words, n_documents = documents.n_words, len(documents.offsets) - 1
    vectors = _unit(rng.uniform(-0.5, 0.5, (2 * n_words, dimension)))  # words, then contexts
    document_vectors = _unit(rng.uniform(-0.5, 0.5, (n_documents, dimension)))

    totals = np.maximum(np.bincount(documents.tokens, minlength=n_words), 1)
    rarity = SUBSAMPLING * totals.sum() / totals
    keep = np.sqrt(rarity) + rarity
    slots = np.ceil(totals**0.75 / (totals**0.75).sum() * 20 * n_words).astype(int)
    negatives = np.repeat(np.arange(n_words, dtype=np.int32), slots)

    # A shard reads about V tokens a round: merging then costs little, and few words move far between merges.
    rounds = int(np.clip(len(documents.tokens) // (SHARDS * n_words), 1, max(n_documents // SHARDS, 1)))
    copies = np.empty((SHARDS, *vectors.shape), dtype=np.float32)
    for epoch in progress(range(epochs), "Word embeddings", shown=verbose):
        for number, rows in enumerate(np.array_split(rng.permutation(n_documents), rounds)):
            rate = np.float32(RATE * (1 - (epoch + number / rounds) / epochs))
            seeds = rng.integers(2**32, size=SHARDS)
            text = documents.tokens, documents.offsets
            _round(vectors, copies, document_vectors, *text, rows, keep, negatives, window, rate, seeds)
    return vectors[:n_words].copy()


def _unit(vectors: Array) -> Array:
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@numba.njit(fastmath=True, cache=True, inline="always", error_model="numpy")
def hinge_step(words: Array, positive: int, negative: int, anchors: Array, anchor: int, rate: float) -> None:
    """Turn the positive word towards the anchor and the negative one away, unless the margin holds."""
    zero, one = np.float32(0), np.float32(1)
    near, far = zero, zero
    for i in range(words.shape[1]):
        near += words[positive, i] * anchors[anchor, i]
        far += words[negative, i] * anchors[anchor, i]
    if near - far < MARGIN:
        p_norm, n_norm, a_norm = zero, zero, zero
        for i in range(words.shape[1]):
            p, n, a = words[positive, i], words[negative, i], anchors[anchor, i]
            new_p = p + rate * (one - near) * (a - near * p)
            new_n = n + rate * (far + far) * (far * n - a)
            new_a = a + rate * (one - near + far) * (p - n - (near - far) * a)
            words[positive, i], words[negative, i], anchors[anchor, i] = new_p, new_n, new_a
            p_norm, n_norm, a_norm = p_norm + new_p * new_p, n_norm + new_n * new_n, a_norm + new_a * new_a
        p_norm, n_norm, a_norm = one / np.sqrt(p_norm), one / np.sqrt(n_norm), one / np.sqrt(a_norm)
        for i in range(words.shape[1]):
            words[positive, i] *= p_norm
        for i in range(words.shape[1]):
            words[negative, i] *= n_norm
        for i in range(words.shape[1]):
            anchors[anchor, i] *= a_norm


@numba.njit(fastmath=True, cache=True, parallel=True, error_model="numpy")
def _round(
    vectors: Array,
    copies: Array,
    document_vectors: Array,
    tokens: Array,
    offsets: Array,
    rows: Array,
    keep: Array,
    negatives: Array,
    window: int,
    rate: float,
    seeds: Array,
) -> None:
    for shard in numba.prange(SHARDS):
        _train_shard(
            vectors, copies[shard], document_vectors, tokens, offsets, rows[shard::SHARDS],
            keep, negatives, window, rate, seeds[shard],
        )  # fmt: skip
    for row in numba.prange(len(vectors)):
        norm = np.float32(0)
        for i in range(vectors.shape[1]):
            start = total = vectors[row, i]
            for shard in range(SHARDS):
                total += copies[shard, row, i] - start
            vectors[row, i] = total
            norm += total * total
        for i in range(vectors.shape[1]):
            vectors[row, i] /= np.sqrt(norm)


@numba.njit(cache=True, inline="always")
def _draw(state: int, size: int) -> tuple[int, int]:
    """Advance a 48-bit linear congruential generator; return its state and a number below `size`."""
    state = (state * 25214903917 + 11) & (2**48 - 1)
    return state, ((state >> 18) * size) >> 30


@numba.njit(fastmath=True, cache=True, error_model="numpy")
def _train_shard(
    shared: Array,
    words: Array,
    document_vectors: Array,
    tokens: Array,
    offsets: Array,
    rows: Array,
    keep: Array,
    negatives: Array,
    window: int,
    rate: float,
    state: int,
) -> None:
    for row in range(len(shared)):
        for i in range(shared.shape[1]):
            words[row, i] = shared[row, i]
    for row in rows:
        kept, length = np.empty(offsets[row + 1] - offsets[row], dtype=np.int32), 0
        for word in tokens[offsets[row] : offsets[row + 1]]:
            state, chance = _draw(state, 2**24)
            kept[length] = word
            length += chance < keep[word] * 2**24
        for position in range(length):
            word = kept[position]
            state, radius = _draw(state, window)
            for other in range(max(position - radius - 1, 0), min(position + radius + 2, length)):
                for _ in range(NEGATIVES):
                    state, slot = _draw(state, len(negatives))
                    negative = negatives[slot]
                    if negative == word or negative == kept[other]:
                        continue
                    if other == position:
                        hinge_step(words, word, negative, document_vectors, row, rate)
                    else:
                        hinge_step(words, kept[other], negative, words, len(keep) + word, rate)
