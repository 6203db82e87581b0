"""The classifier for your own corpus."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from paperlib.classify.doubts import LabelWarning, RowError
from paperlib.classify.space import Space, learn_space
from paperlib.core.arrays import Array, Counts, check_integer
from paperlib.core.saving import write_archive
from paperlib.text.inputs import check_labels, check_texts
from paperlib.text.vocabulary import Vocabulary, prune, read_all

Texts: TypeAlias = Iterable[str | None]


class TopicClassifier(ClassifierMixin, BaseEstimator):
    """Sorts texts from a few labels per class, with nothing pretrained and nothing to tune.

    A fitted model has `vocabulary_` and the sorted `classes_`. For the texts that it was given it has
    `label_distributions_`, their `predict_proba`; `transduction_`, their `predict`; and `doubtful_rows_`.
    """

    def __init__(self, *, random_state: int | None = None, verbose: bool = True) -> None:
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, texts: Texts, labels: Iterable[Any]) -> Self:
        """Learn from all texts. `labels[i]` is None where text i is unlabelled."""
        texts = check_texts(texts)
        classes, groups = check_labels(labels, len(texts))
        vocabulary, documents = prune(*read_all(texts), min_count=1, min_documents=1 + (len(texts) > 200))
        counts = documents.counts()
        return self._learn(vocabulary, learn_space(counts, self.random_state), counts, classes, groups)

    def relabel(self, texts: Texts, labels: Iterable[Any]) -> Self:
        """Learn other labels with the stored word vectors. Earlier labels leave no trace."""
        check_is_fitted(self)
        counts = self.vocabulary_.counts(texts)
        return self._learn(self.vocabulary_, self._space, counts, *check_labels(labels, counts.shape[0]))

    def predict(self, texts: Texts) -> Array:
        """Return each text's class: None if the model knows none of its words."""
        check_is_fitted(self)
        counts = self.vocabulary_.counts(texts)
        return self._named(self._chances(counts), counts)

    def predict_proba(self, texts: Texts) -> Array:
        """Return the chance of each class (texts, classes): equal ones for a text with no known word."""
        check_is_fitted(self)
        return self._chances(self.vocabulary_.counts(texts))

    def score(self, texts: Texts, labels: Iterable[Any]) -> float:
        """Return the accuracy on the texts that have a label. A text that gets no class counts as wrong."""
        predicted = self.predict(texts)
        classes, groups = check_labels(labels, len(predicted), min_classes=1)
        return float(np.mean(predicted[groups >= 0] == classes[groups[groups >= 0]]))

    def top_words(self, n: int = 10) -> dict[Any, list[str]]:
        """Return the `n` words that best set each class apart."""
        check_is_fitted(self)
        excess = self._words - self._words.mean(axis=1, keepdims=True)
        ranked = np.argsort(-excess * np.exp(-self._space.idf)[:, None], axis=0)[: check_integer("n", n)]
        return {
            name: [self.vocabulary_.words[i] for i in ranked[:, k]] for k, name in enumerate(self.classes_)
        }

    def save(self, path: str | Path) -> None:
        """Write the model to one file, which `paperlib.load` opens."""
        check_is_fitted(self)
        details = {"parameters": self.get_params(), "words": self.vocabulary_.words, "classes": self.classes_}
        arrays = vars(self._space) | {"words": self._words, "centroids": self._centroids}
        write_archive(path, "TopicClassifier", details, arrays)

    @classmethod
    def _restore(cls, details: dict[str, Any], arrays: dict[str, Array], device: str) -> Self:
        model = cls(**details["parameters"])
        model.vocabulary_, model.classes_ = Vocabulary(details["words"]), np.array(details["classes"], object)
        model._space = Space(arrays["idf"], arrays["word_vectors"], arrays["centre"])
        model._words, model._centroids = arrays["words"], arrays["centroids"]
        return model

    def _learn(
        self, vocabulary: Vocabulary, space: Space, counts: Counts, classes: Array, groups: Array
    ) -> Self:
        known = counts.getnnz(axis=1) > 0
        rows = np.flatnonzero((groups >= 0) & known)
        for number in np.setdiff1d(np.arange(len(classes)), groups[rows]):
            reason = f"No labelled text of the class {classes[number]!r} has a word in the vocabulary."
            raise RowError(reason, np.flatnonzero(groups == number))
        weights, vectors = space.place(counts)
        given = np.eye(len(classes), dtype=np.float32)[groups[rows]]
        anchor_words, anchors = normalize(weights[rows].T @ given, axis=0), normalize(given.T @ vectors[rows])
        words, centroids = 10 * anchor_words, 10 * anchors
        for _ in range(8):
            shares = softmax(weights @ words + vectors @ centroids.T, axis=1)
            shares[rows] = given
            mass = weights.T @ shares + 0.1
            words = 10 * anchor_words + np.log(mass / mass.sum(axis=0))
            centroids = 5 * (anchors + normalize(shares.T @ vectors))
        self.vocabulary_, self.classes_ = vocabulary, classes
        self._space, self._words, self._centroids = space, words, centroids
        self.label_distributions_ = self._chances(counts)
        self.transduction_ = self._named(self.label_distributions_, counts)
        self.doubtful_rows_ = rows[self.label_distributions_[rows, groups[rows]] < 0.05]
        if self.doubtful_rows_.size:
            reason = "Some labelled texts read like another class than their own."
            warnings.warn(LabelWarning(reason, self.doubtful_rows_), stacklevel=3)
        return self

    def _chances(self, counts: Counts) -> Array:
        weights, vectors = self._space.place(counts)
        scores = (weights @ self._words + vectors @ self._centroids.T).astype(float)
        return softmax(scores * (counts.getnnz(axis=1) > 0)[:, None], axis=1)

    def _named(self, chances: Array, counts: Counts) -> Array:
        predicted, known = self.classes_[chances.argmax(axis=1)], counts.getnnz(axis=1) > 0
        predicted[~known] = None
        numeric = known.all() and not any(isinstance(label, str) for label in self.classes_)
        return np.array(predicted.tolist()) if numeric else predicted
