"""TopicClassifier, its baselines and its ablations on a corpus that is read once for all draws of labels."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfTransformer

from paperlib.baselines.tfidf import EMNaiveBayes, TfidfRegression
from paperlib.classify import rules
from paperlib.classify.em import MIX, Labels, anchored_em
from paperlib.classify.learning import class_shares, combine, learn
from paperlib.classify.rows import choose_examples, distinct_texts
from paperlib.classify.space import Features, learn_space
from paperlib.classify.suggestions import choose
from paperlib.classify.terms import holds_any, learn_terms
from paperlib.core.arrays import Array, Counts, check_choice, generator
from paperlib.experiments.protocols import hidden_accuracy
from paperlib.text.inputs import check_labels
from paperlib.text.vocabulary import read_all

OURS = "TopicClassifier"
BASELINES = {"tf-idf regression": TfidfRegression(), "EM naive Bayes": EMNaiveBayes()}
ABLATIONS = ("fixed weights", "even sizes", "no centroids", "no topics", "no anchor", "no vectors", "no EM")


class Trial:
    """One corpus, ready for many sets of labels. Its methods are never given a hidden label."""

    def __init__(self, texts: list[str], seed: int) -> None:
        self._texts, self._seed = texts, seed
        distinct, self._copies = distinct_texts(texts)
        self._terms, self._counts = learn_terms(distinct)
        self._usable = holds_any(self._counts, self._terms.topical)
        self._features = learn_space(self._counts, self._terms.whole, generator(seed)).features(self._counts)

    def chances(self, method: str, labels: Array) -> pd.DataFrame:
        """Return the chances (texts, classes) of OURS, a baseline or an ablation: NaN where it has none."""
        check_choice("method", method, [OURS, *BASELINES, *ABLATIONS])
        if method not in BASELINES:  # where the estimator would ask for another label, the class is lost
            labels = np.where(self._usable[self._copies], labels, np.array(None))
        classes, groups = check_labels(labels, len(self._texts))
        if method in BASELINES:
            weights = self._baseline_weights[method]
            coefficients, intercepts = BASELINES[method].solve(weights, groups)
            chances = softmax(weights @ coefficients.T + intercepts, axis=1)
            chances[weights.getnnz(axis=1) == 0] = np.nan
            return pd.DataFrame(chances, columns=classes)
        examples = choose_examples(self._terms, self._counts, self._copies, classes, groups)
        numbers = self._copies[examples.rows]
        found = self._sort(method, self._features[numbers], Labels.from_groups(examples.groups))
        chances = np.full((len(self._features), len(classes)), np.nan)
        chances[numbers] = found[:, examples.places]
        return pd.DataFrame(chances[self._copies], columns=classes)

    def suggest(self, labels: Array, n: int, draw: int) -> Array:
        """Return the `n` rows that `suggest_rows` would choose from these word vectors."""
        groups, numbers = check_labels(labels, len(self._texts), 0)[1], np.full(len(self._features), -1)
        numbers[self._copies[groups >= 0]] = groups[groups >= 0]
        usable = np.flatnonzero(self._usable)
        chosen = usable[choose(self._features[usable], numbers[usable], n, generator(draw))]
        return np.unique(self._copies, return_index=True)[1][chosen]

    @cached_property
    def _baseline_weights(self) -> dict[str, Counts]:
        words = read_all(self._texts)
        tfidf = TfidfTransformer(sublinear_tf=True)
        return {name: tfidf.fit_transform(model.select(*words)[1]) for name, model in BASELINES.items()}

    def _sort(self, method: str, texts: Features, labels: Labels) -> Array:
        if method == OURS:
            return learn(texts, labels, generator(self._seed))[0].chances(texts)
        if method == "no EM":
            return rules.softmax(rules.logistic_rule(texts[labels.rows], labels.given).scores(texts))
        if method == "no vectors":
            texts = replace(texts, vectors=texts.vectors[:, :0])
        estimate = class_shares(texts, labels)
        if method == "even sizes":
            estimate[:] = 1 / len(estimate)
        mix = [
            w * (method != f"no {rule}")
            for w, rule in zip(MIX, ["anchor", "topics", "centroids"], strict=True)
        ]
        return combine(anchored_em(texts, labels, estimate, mix=mix), texts, labels, estimate).chances(texts)


def assess(chances: pd.DataFrame, truth: Array, shown: Array) -> tuple[float, float]:
    """Return the accuracy and the calibration error on the rows whose label was not `shown`."""
    values = chances.to_numpy()
    known = ~np.isnan(values[:, 0])
    predicted = np.where(known, chances.columns.to_numpy(dtype=object)[values.argmax(axis=1)], np.array(None))
    scored = known & pd.isna(shown)
    error = calibration_error(values[scored].max(axis=1), (predicted == truth)[scored])
    return hidden_accuracy(truth, shown, predicted), error


def calibration_error(confidence: Array, right: Array, bins: int = 10) -> float:
    """Return the expected calibration error: the mean gap between confidence and accuracy in equal bins."""
    places = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, confidence - right)).sum() / len(confidence))
