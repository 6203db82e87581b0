"""The word vectors that the baselines share, and the simplest classifier on them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from paperlib.baselines.base import Baseline
from paperlib.core.arrays import Array, resolve_seed
from paperlib.text.inputs import Texts, check_labels, check_texts, usable_labels
from paperlib.text.vocabulary import Documents, Vocabulary, prune, read_all
from paperlib.text.word2vec import word_vectors

MIN_COUNT = 5


def corpus_vectors(
    words: Vocabulary, documents: Documents, seed: int, cache_dir: str | Path | None
) -> tuple[Vocabulary, Array]:
    """Return the words that occur 5 times, stop words too, and their vectors at WeSTClass's settings."""
    vocabulary, documents = prune(words, documents, min_count=MIN_COUNT, stop_words=None)
    return vocabulary, word_vectors(documents, 100, seed=seed, cache_dir=cache_dir)


class Word2VecCentroid(Baseline):
    """A text is the mean of its words' vectors, without stop words, and gets the nearest class by cosine.

    Its chances are the softmax of ten times the cosines to the classes' centroids: a score, not calibrated.

    :param cache_dir: a folder for the word vectors, which fits with the same texts and `random_state` share.
    """

    def __init__(self, *, random_state: int | None = None, cache_dir: str | Path | None = None) -> None:
        self.random_state = random_state
        self.cache_dir = cache_dir

    def fit(self, texts: Texts, labels: Iterable[Any]) -> Self:
        """Learn word vectors from all texts. `labels[i]` is None where text i is unlabelled."""
        texts, seed = check_texts(texts), resolve_seed(self.random_state)
        classes, groups = check_labels(labels, len(texts))
        words, documents = read_all(texts)
        vocabulary, kept = prune(words, documents, min_count=MIN_COUNT)
        counts = kept.counts()
        groups = usable_labels(counts, classes, groups)
        common, vectors = corpus_vectors(words, documents, seed, self.cache_dir)
        vectors = vectors[common.numbers(vocabulary.words)]
        sums = [normalize(counts[groups == group] @ vectors).sum(axis=0) for group in range(len(classes))]
        self.vocabulary_, self.classes_ = vocabulary, classes
        self.vectors_, self.centroids_ = vectors, normalize(sums)
        return self

    def _chances(self, texts: Texts) -> tuple[Array, Array]:
        check_is_fitted(self)
        counts = self.vocabulary_.counts(texts)
        sums = counts @ self.vectors_
        cosines = sums @ self.centroids_.T / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)
        return softmax(10 * cosines, axis=1), counts.getnnz(axis=1) > 0
