"""What is learned without labels: a weight and a vector for each word."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from paperlib.core.arrays import Array, Counts


@dataclass(frozen=True)
class Space:
    idf: Array
    word_vectors: Array
    centre: Array

    def place(self, counts: Counts) -> tuple[Counts, Array]:
        weights = counts.astype(np.float32)
        weights.data = (1 + np.log(weights.data)) * self.idf[weights.indices]
        weights = normalize(weights)
        return weights, normalize(normalize(weights @ self.word_vectors) - self.centre)


def learn_space(counts: Counts, seed: int | None) -> Space:
    present = (counts > 0).astype(np.float32)
    idf = (1 + np.log((1 + counts.shape[0]) / (1 + counts.getnnz(axis=0)))).astype(np.float32)
    pairs = (present.T @ present[:, :3000]).tocoo()
    rows, columns = (np.asarray(pairs.sum(axis=axis)).ravel() for axis in (1, 0))
    pairs.data = np.maximum(np.log(pairs.data * rows.sum() / rows[pairs.row] / columns[pairs.col]), 0)
    left, values, _ = randomized_svd(pairs.tocsr(), min(100, *pairs.shape), n_iter=2, random_state=seed)
    vectors = normalize(left * np.sqrt(values))
    uncentred = Space(idf, vectors, np.zeros(vectors.shape[1], np.float32))
    return Space(idf, vectors, uncentred.place(counts)[1].mean(axis=0))
