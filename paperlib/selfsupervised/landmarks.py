"""Landmarks that are like parts of the training documents, but are part of none."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from paperlib.core.arrays import Array, Counts, count_tokens
from paperlib.core.estimators import rare_words, row_marks
from paperlib.selfsupervised.bags import MAX_TOKENS, lengths_of

POOL = 10  # documents from which one landmark's words are drawn
CANDIDATES = 20_000  # documents among which those are sought


def draw_landmarks(
    counts: Counts, embed: Callable[[Counts], Array], n: int, t: int | None, rng: np.random.Generator
) -> Counts:
    """Return `n` bags of `t` words, or of half a document's length, with no word that only one document has.

    Each takes its words from the nearest neighbours, under `embed`, of a random document, but not from it.
    """
    some = counts[rng.permutation(counts.shape[0])[:CANDIDATES]]
    documents = some[np.unique(row_marks(some), return_index=True)[1]]
    vectors = embed(documents)
    search = NearestNeighbors(n_neighbors=min(POOL + 1, len(vectors)), metric="cosine").fit(vectors)
    pools = search.kneighbors(rng.choice(vectors, n, replace=n > len(vectors)), return_distance=False)[:, 1:]

    is_shared = np.ones(counts.shape[1])
    is_shared[rare_words(some)] = 0
    shares, lengths = normalize(documents @ sparse.diags(is_shared), "l1"), lengths_of(documents)
    landmarks = []
    for pool in pools:
        pooled = shares[pool]
        if pooled.sum():
            length = t or int(lengths[pool].clip(max=MAX_TOKENS).mean()) // 2
            landmarks.append(rng.choice(pooled.indices, length, p=pooled.data / pooled.sum()))
        else:
            landmarks.append(np.empty(0, dtype=int))
    return count_tokens(np.concatenate(landmarks), np.cumsum([0, *map(len, landmarks)]), counts.shape[1])
