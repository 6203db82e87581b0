"""A first guess at the topics from which words stand next to which."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from paperlib.core.arrays import Array, check_integer, resolve_seed
from paperlib.core.tokens import check_tokens
from paperlib.selfsupervised.start import largest_simplex

MOST_DOCUMENTS = 200_000  # whose pairs are counted
STEPS = 50  # of the search for the simplex. In trials, ten times as many hardly bettered the topics.
BACKGROUND = 0.01  # the share of each topic that follows the words' frequencies, so that no entry is zero


def neighbour_topics(tokens: Any, n_words: int, n_topics: int, random_state: int | None = None) -> Array:
    """Return a guess at the topic matrix (V, K), with positive entries, from documents of words in order.

    If M holds the probabilities of neighbouring topics, those of neighbouring words are A M Aᵀ. So that
    table's leading singular vectors span the topics, unless M is nearly singular. The guess is the corners
    of the largest simplex of distributions in their span.
    """
    rng = np.random.default_rng(resolve_seed(random_state))
    documents = check_tokens(tokens, check_integer("n_words", n_words))
    rows = np.arange(len(documents.lengths))
    if len(rows) > MOST_DOCUMENTS:
        rows = rng.choice(len(rows), MOST_DOCUMENTS, replace=False)
    pairs = sparse.csr_matrix((n_words, n_words), dtype=np.float32)
    for words in map(documents.padded, documents.groups(rows)):
        both = (words[:, :-1] >= 0) & (words[:, 1:] >= 0)
        places = (words[:, :-1][both], words[:, 1:][both])
        pairs += sparse.csr_matrix((np.ones(both.sum(), dtype=np.float32), places), pairs.shape)
    table = sparse.hstack([pairs, pairs.T], format="csr")  # a word's followers, then its predecessors
    marginal = np.asarray(table.sum(axis=1), dtype=float).ravel()
    if (different := np.count_nonzero(marginal)) < check_integer("n_topics", n_topics, minimum=2):
        raise ValueError(f"{different} different words have a neighbour: too few for {n_topics} topics.")

    root = np.sqrt(marginal + 0.05 * marginal.mean())  # or a rare word would get a vector to itself
    scaled = (sparse.diags(1 / root) @ table @ sparse.diags(1 / np.tile(root, 2))).astype(np.float32)
    vectors = randomized_svd(scaled, n_topics, n_iter=12, random_state=int(rng.integers(2**32)))[0]
    corners = largest_simplex(vectors * root[:, None], root, steps=STEPS).clip(0)
    background = (marginal + 1) / (marginal + 1).sum()
    return (1 - BACKGROUND) * corners / corners.sum(axis=0) + BACKGROUND * background[:, None]
