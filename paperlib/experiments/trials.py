"""Scoring TopicClassifier, its ablations and its rivals on one corpus, through their public methods."""

import copy
import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import clone

from paperlib.baselines.ngrams import NgramRegression
from paperlib.baselines.tfidf import EMNaiveBayes, TfidfRegression
from paperlib.classify import LabelWarning, TopicClassifier, audit, random_rows, suggest_rows
from paperlib.classify.auditing import wilson
from paperlib.classify.settings import TUNED, Steps
from paperlib.core.arrays import Array, check_choice
from paperlib.experiments.measures import assess, assess_confidence
from paperlib.experiments.protocols import draw_up_to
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


def compare_methods(trial: Trial, truth: Array, shown: Array, methods: Iterable[str]) -> dict[str, float]:
    """Return "MEASURE/METHOD" for the accuracy, the calibration and each measure of `assess_confidence`."""
    results: dict[str, float] = {}
    for method in methods:
        probabilities = trial.chances(method, shown)
        accuracy, calibration = assess(probabilities, truth, shown)
        measures = {"accuracy": accuracy, "calibration": calibration}
        measures |= assess_confidence(probabilities, truth, shown)
        results |= {f"{name}/{method}": value for name, value in measures.items()}
    return results


def label_in_rounds(trial: Trial, truth: Array, draw: int, n: int, rounds: int = 3) -> Array:
    """Return the labels after `n` rows, or half of all, were suggested and labelled in equal `rounds`."""
    shown = np.full(len(truth), None, dtype=object)
    for _ in range(rounds):
        rows = trial.suggest(shown, max(min(n, len(truth) // 2) // rounds, 1), draw)
        shown[rows] = truth[rows]
    return shown


def check_intervals(trial: Trial, truth: Array, draw: int, n: int) -> dict[str, float]:
    """Audit one random sample of `n` rows, with five more labels of each class, and compare with the truth.

    Coverage and widths are means over the classes. Errors are total variations from the true shares.
    """
    sample = random_rows(trial.texts, min(n, len(truth) // 2), draw)
    shown = draw_up_to(truth, draw, 5)
    shown[sample] = truth[sample]
    probabilities = trial.chances(OURS, shown)
    found = audit(trial.classifier, trial.texts, shown, sample)

    shares = found.shares

    def shares_of(classes: Array) -> pd.Series:
        return pd.Series(classes).value_counts(normalize=True).reindex(shares.index, fill_value=0)

    true_shares = shares_of(truth)
    plain = shares_of(truth[sample])
    low, high = wilson(plain, len(sample))
    predicted = probabilities[pd.isna(shown)].dropna()
    classes = predicted.idxmax(axis=1)
    accuracy, _ = assess(probabilities, truth, shown)
    threshold = found.threshold(0.9)
    kept = predicted.index[predicted.max(axis=1) >= (threshold or np.inf)]
    return {
        "coverage/corrected": true_shares.between(shares["low"], shares["high"]).mean(),
        "coverage/sample alone": true_shares.between(low, high).mean(),
        "width/corrected": (shares["high"] - shares["low"]).mean(),
        "width/sample alone": (high - low).mean(),
        "error/corrected": (shares["share"] - true_shares).abs().sum() / 2,
        "error/sample alone": (plain - true_shares).abs().sum() / 2,
        "error/predicted counts": (shares_of(classes.to_numpy()) - true_shares).abs().sum() / 2,
        "accuracy/true": accuracy,
        "accuracy/estimate": found.accuracy.value,
        "accuracy/covered": found.accuracy.low <= accuracy <= found.accuracy.high,
        "threshold/kept": len(kept) / pd.isna(shown).sum(),
        "threshold/missed": len(kept) > 0 and np.mean(classes[kept] == truth[kept]) < 0.9,
    }
