"""Spherical word embeddings (JoSE; Meng et al. 2019), trained on the corpus itself."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from paperlib.core.arrays import Array, Seed, check_integer
from paperlib.core.compiling import compiled
from paperlib.core.progress import progress
from paperlib.text.vocabulary import Documents

MARGIN = 0.15
NEGATIVES = 2
RATE = 0.04
SUBSAMPLING = 1e-3
SHARDS = 8
ONE = np.float32(2**28)  # in fixed point, which then holds sums up to 8, more finely than float32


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
    rng = np.random.default_rng(random_state)
    n_words = documents.n_words
    n_documents = len(documents.offsets) - 1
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
    fixed = (document_vectors, documents.tokens, documents.offsets, keep, negatives, window)
    with ThreadPoolExecutor(min(numba.config.NUMBA_NUM_THREADS, SHARDS)) as pool:
        for epoch in progress(range(epochs), "Word embeddings", shown=verbose):
            for number, rows in enumerate(np.array_split(rng.permutation(n_documents), rounds)):
                rate = np.float32(RATE * (1 - (epoch + number / rounds) / epochs))
                copies[:] = vectors
                shards = [
                    pool.submit(_train_shard, copies[shard], *fixed, rows[shard::SHARDS].copy(), rate, seed)
                    for shard, seed in enumerate(rng.integers(2**32, size=SHARDS))
                ]
                for shard in shards:
                    shard.result()
                vectors = _unit(copies.sum(axis=0) - (SHARDS - 1) * vectors)  # add up the copies' moves
    return vectors[:n_words].copy()


def _unit(vectors: Array) -> Array:
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@compiled(inline="always")
def _add(total: np.int32, term: np.float32) -> np.int32:
    """Add in fixed point. Whole numbers give one sum in any order, so the compiler may add many at once."""
    return np.int32(total + np.int32(term * ONE))


@compiled(inline="always", error_model="numpy")
def hinge_step(words: Array, positive: int, negative: int, anchors: Array, anchor: int, rate: float) -> None:
    """Turn the positive word towards the anchor and the negative one away, unless the margin holds."""
    one = np.float32(1)
    near_sum = far_sum = np.int32(0)
    for i in range(words.shape[1]):
        near_sum = _add(near_sum, words[positive, i] * anchors[anchor, i])
        far_sum = _add(far_sum, words[negative, i] * anchors[anchor, i])
    near = np.float32(near_sum) / ONE
    far = np.float32(far_sum) / ONE
    if near - far < MARGIN:
        p_square = n_square = a_square = np.int32(0)
        for i in range(words.shape[1]):
            p, n, a = words[positive, i], words[negative, i], anchors[anchor, i]
            new_p = p + rate * (one - near) * (a - near * p)
            new_n = n + rate * (far + far) * (far * n - a)
            new_a = a + rate * (one - near + far) * (p - n - (near - far) * a)
            words[positive, i], words[negative, i], anchors[anchor, i] = new_p, new_n, new_a
            p_square = _add(p_square, new_p * new_p)
            n_square = _add(n_square, new_n * new_n)
            a_square = _add(a_square, new_a * new_a)
        _shrink(words, positive, p_square)
        _shrink(words, negative, n_square)
        _shrink(anchors, anchor, a_square)


@compiled(inline="always", error_model="numpy")
def _shrink(vectors: Array, row: int, squared_length: np.int32) -> None:
    scale = np.sqrt(ONE / np.float32(squared_length))
    for i in range(vectors.shape[1]):
        vectors[row, i] *= scale


@compiled(inline="always")
def _draw(state: int, size: int) -> tuple[int, int]:
    """Advance a 48-bit linear congruential generator; return its state and a number below `size`."""
    state = (state * 25214903917 + 11) & (2**48 - 1)
    return state, ((state >> 18) * size) >> 30


@compiled(nogil=True, error_model="numpy")
def _train_shard(
    words: Array,
    document_vectors: Array,
    tokens: Array,
    offsets: Array,
    keep: Array,
    negatives: Array,
    window: int,
    rows: Array,
    rate: float,
    state: int,
) -> None:
    for row in rows:
        kept = np.empty(offsets[row + 1] - offsets[row], dtype=np.int32)
        length = 0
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
