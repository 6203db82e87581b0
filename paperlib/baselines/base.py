"""What the baseline classifiers share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from paperlib.core.arrays import Array
from paperlib.text.inputs import Texts, labelled_accuracy, likeliest_classes
from paperlib.text.vocabulary import Documents


class Baseline(ClassifierMixin, BaseEstimator):
    """A text classifier. A subclass supplies `fit`, which sets `classes_`, and `_chances`."""

    classes_: Array

    def predict(self, texts: Texts) -> Array:
        """Return each text's class: None if the model knows none of its words."""
        return self._likeliest(*self._chances(texts))

    def predict_proba(self, texts: Texts) -> Array:
        """Return the chance of each class (texts, classes): equal ones for a text with no known word."""
        return self._chances(texts)[0]

    def score(self, texts: Texts, labels: Iterable[Any]) -> float:
        """Return the accuracy on the texts that have a label. A text that gets no class counts as wrong."""
        return labelled_accuracy(self.predict(texts), labels)

    def _likeliest(self, chances: Array, known: Array) -> Array:
        return likeliest_classes(self.classes_, chances, known)

    def _chances(self, texts: Texts) -> tuple[Array, Array]:
        """Return the chances (texts, classes), and whether each text has a known word."""
        raise NotImplementedError


def padded(documents: Documents, width: int) -> Array:
    """Return each document's first `width` words (documents, width), filled up with the number `n_words`."""
    rows = np.full((len(documents.offsets) - 1, width), documents.n_words, dtype=np.int32)
    places = documents.offsets[:-1, None] + np.arange(width)
    inside = places < documents.offsets[1:, None]
    rows[inside] = documents.tokens[places[inside]]
    return rows
