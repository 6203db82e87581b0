"""A first guess at the topics from how often words share a document. It needs no prior."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import qr
from scipy.optimize import minimize
from scipy.sparse.linalg import eigsh

from paperlib.core.arrays import Array, Counts
from paperlib.core.compiling import compiled

MAX_WORDS = 6000  # pairs are counted among this many of the commonest words, in a dense table
STEPS = 500  # of the search for the largest simplex


def starting_topics(
    parts: Iterable[Counts],
    frequencies: Array,
    n_topics: int,
    rng: np.random.Generator,
    most_words: int = MAX_WORDS,
    steps: int = STEPS,
) -> Array:
    """Return a (V, K) matrix with positive columns that sum to 1, from the documents in `parts`.

    The table of word pairs is A E[w wᵀ] Aᵀ, so its leading eigenvectors span the topics. Topics are the
    corners of the largest simplex of distributions in that span, which needs no anchor words.
    """
    common = np.sort(
        np.argsort(-frequencies, kind="stable")[: min(most_words, np.count_nonzero(frequencies))]
    )
    pairs = np.zeros((len(common), len(common)), dtype=np.float32)
    for part in parts:
        for start in range(0, part.shape[0], 5000):
            by_word = part[start : start + 5000].tocsc()[:, common].astype(np.float32)
            counts = by_word.tocsr()
            _count_pairs(counts.indptr, counts.indices, counts.data, by_word.indptr, by_word.indices, pairs)
    pairs += pairs.T
    marginal = pairs.sum(axis=0, dtype=float)
    # A word seen in few pairs would otherwise get an eigenvector to itself.
    root = np.sqrt(marginal + 0.05 * marginal.mean() + 1e-12).astype(np.float32)
    pairs /= root
    pairs /= root[:, None]
    topics = np.tile(frequencies[:, None] + 0.5, n_topics) / (frequencies + 0.5).sum()
    background = topics.copy()
    if n_topics < len(common) <= 500:
        vectors = np.linalg.eigh(pairs)[1][:, -n_topics:]
    elif n_topics < len(common):
        vectors = eigsh(pairs, n_topics, which="LA", v0=rng.random(len(common)), tol=1e-3)[1]
    else:
        raise ValueError(f"The documents have {len(common)} different words: too few for {n_topics} topics.")
    corners = largest_simplex(vectors[:, ::-1] * root[:, None].astype(float), root.astype(float), steps=steps)
    topics[common] = corners.clip(0) * background[common].sum(axis=0)
    return 0.99 * topics / topics.sum(axis=0) + 0.01 * background


@compiled()
def _count_pairs(
    starts: Array, words: Array, counts: Array, word_starts: Array, documents: Array, pairs: Array
) -> None:
    """Add each pair of a document's tokens to the lower triangle of `pairs`, so that tokens count equally.

    It goes word by word, to keep the row that it writes to in the processor's cache.
    """
    weights = np.array(
        [1 / max(counts[starts[d] : starts[d + 1]].sum() - 1, 1) for d in range(len(starts) - 1)]
    )
    places = starts[:-1].copy()  # of the current word in each document, whose words are sorted
    for word in range(len(pairs)):
        row = pairs[word]
        for document in documents[word_starts[word] : word_starts[word + 1]]:
            place = places[document]
            scaled = weights[document] * counts[place]
            row[word] += scaled * (counts[place] - 1) / 2
            for entry in range(starts[document], place):
                row[words[entry]] += scaled * counts[entry]
            places[document] += 1


def largest_simplex(basis: Array, root: Array, penalty: float = 3, steps: int = STEPS) -> Array:
    """Return `basis @ M` with columns that sum to 1, maximising log|det M| less the negative mass."""
    size = basis.shape[1]
    basis = basis @ qr(basis.sum(axis=0)[:, None])[0]  # now only the first column has a nonzero sum
    basis /= basis[:, 0].sum()
    centre, directions = basis[:, :1], basis[:, 1:]
    # Start from the words that stick out most, drawn in towards the centre.
    anchors = basis[qr((basis / root[:, None] ** 1.5).T, mode="r", pivoting=True)[1][:size]]
    guess = (anchors[:, 1:] / np.abs(anchors[:, :1]).clip(1e-12)).T * 0.3
    width = 0.03 * np.abs(centre) + 1e-12

    def objective(flat: Array) -> tuple[float, Array]:
        mixing = np.vstack([np.ones(size), flat.reshape(size - 1, size)])
        values = centre + directions @ mixing[1:]
        smooth = np.sqrt(values**2 + width**2)
        loss = penalty * (smooth - values).sum() / 2 - np.linalg.slogdet(mixing)[1]
        slope = penalty * directions.T @ (values / smooth - 1) / 2 - np.linalg.pinv(mixing).T[1:]
        return loss, slope.ravel()

    best = minimize(objective, guess.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": steps}).x
    return centre + directions @ best.reshape(size - 1, size)
