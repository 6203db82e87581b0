"""Scoring TopicClassifier, its ablations and its rivals on one corpus, through their public methods."""

import copy
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import clone

from paperlib.baselines.ngrams import NgramRegression
from paperlib.baselines.tfidf import EMNaiveBayes, TfidfRegression
from paperlib.classify import LabelWarning, TopicClassifier, suggest_rows
from paperlib.classify.settings import TUNED, Steps
from paperlib.core.arrays import Array, check_choice
from paperlib.text.doubts import RowError
from paperlib.text.encoders import Encoder

OURS = "TopicClassifier"
BASELINES = {"tf-idf regression": TfidfRegression(), "EM naive Bayes": EMNaiveBayes()}  # on words alone
RIVALS = BASELINES | {"n-gram regression": NgramRegression()}

_ANCHOR, _TOPICS, _CENTROIDS = TUNED.mix
_FIXED = Steps(held_out=False)
ABLATIONS = {
    "fixed weights": _FIXED,
    "even sizes": replace(_FIXED, sizes=False),
    "no centroids": replace(_FIXED, mix=(_ANCHOR, _TOPICS, 0)),
    "no topics": replace(_FIXED, mix=(_ANCHOR, 0, _CENTROIDS)),
    "no anchor": replace(_FIXED, mix=(0, _TOPICS, _CENTROIDS)),
    "no vectors": replace(_FIXED, vectors=False),
    "no EM": replace(_FIXED, em=False),
}


class Trial:
    """One corpus, ready for many sets of labels. Its methods are never given a hidden label."""

    def __init__(self, texts: list[str], seed: int, encoder: Encoder | None = None) -> None:
        self.texts = texts
        self.classifier = TopicClassifier(encoder=encoder, random_state=seed, verbose=False)
        self._rivals = {name: clone(model) for name, model in RIVALS.items()}

    def chances(self, method: str, labels: Array) -> pd.DataFrame:
        """Return the probabilities (texts, classes) of OURS, a rival or an ablation: NaN for no class.

        Where a method would ask for another label, because none of a class's has a known word, it loses the
        class.
        """
        check_choice("method", method, [OURS, *RIVALS, *ABLATIONS])
        try:
            with warnings.catch_warnings(action="ignore", category=LabelWarning):
                return self._probabilities(method, labels)
        except RowError as error:
            fewer = labels.copy()
            fewer[error.rows] = None
            return self.chances(method, fewer)

    def suggest(self, labels: Array, n: int, draw: int) -> Array:
        """Return the `n` rows that `suggest_rows` chooses."""
        if hasattr(self.classifier, "classes_"):
            return suggest_rows(self.texts, labels, n, random_state=draw, model=self.classifier)
        return suggest_rows(self.texts, labels, n, random_state=draw, encoder=self.classifier.encoder)

    def _probabilities(self, method: str, labels: Array) -> pd.DataFrame:
        model = self._rivals.get(method, self.classifier)
        if method in ABLATIONS:
            model = copy.copy(model)
            model._steps = ABLATIONS[method]
        # Once a model has read the texts, `relabel` gives what `fit` would.
        (model.relabel if hasattr(model, "classes_") else model.fit)(self.texts, labels)
        if method in RIVALS:
            probabilities = model.predict_proba(self.texts)
            unsorted = np.ptp(probabilities, axis=1) == 0  # what a text with no known word gets
        else:
            probabilities = model.label_distributions_
            unsorted = pd.isna(model.transduction_)
        return pd.DataFrame(np.where(unsorted[:, None], np.nan, probabilities), columns=model.classes_)
