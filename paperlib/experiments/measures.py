"""Scoring classes and topics."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.calibration import calibration_curve
from sklearn.metrics import f1_score, roc_auc_score

from paperlib.core.arrays import Array, Counts
from paperlib.core.imports import require
from paperlib.text.inputs import labelled_accuracy

MEASURES = ("accuracy", "macro F1", "AUC")
BINS = 10  # of confidence, in the calibration error
SURE, MANY_SURE = 0.95, 50


def classification_scores(truth: Array, shown: Array, chances: Array) -> dict[str, float]:
    """Return the `MEASURES` on the rows not `shown`, given each sorted class's `chances` (texts, classes).

    A text whose classes all tie has no prediction, which is wrong. AUC is the mean of each class's against
    the rest.
    """
    hidden = pd.isna(shown)
    true_classes = pd.Index(sorted(set(truth))).get_indexer(truth[hidden])
    scores = chances[hidden]
    predicted = np.where(np.ptp(scores, axis=1) > 0, scores.argmax(axis=1), -1)
    present = np.unique(true_classes)
    return {
        "accuracy": labelled_accuracy(predicted, true_classes),
        "macro F1": float(f1_score(true_classes, predicted, labels=present, average="macro")),
        "AUC": float(roc_auc_score(true_classes[:, None] == present, scores[:, present], average="macro")),
    }


def assess(probabilities: pd.DataFrame, truth: Array, shown: Array) -> tuple[float, float]:
    """Return the accuracy and the calibration error on the rows whose label was not `shown`.

    A row of NaN has no prediction, which is wrong, and no confidence to judge.
    """
    hidden = pd.isna(shown)
    judged = probabilities[hidden].dropna()
    predicted = np.full(len(truth), None)
    predicted[judged.index] = judged.idxmax(axis=1)
    right = predicted[judged.index] == truth[judged.index]
    calibration = calibration_error(judged.max(axis=1).to_numpy(), right)
    return labelled_accuracy(predicted[hidden], truth[hidden]), calibration


def assess_confidence(probabilities: pd.DataFrame, truth: Array, shown: Array) -> dict[str, float]:
    """Return how far the probabilities can be believed on the rows whose label was not `shown`.

    "sure" is the share of those rows with a confidence of `SURE` or more, and "sure and right" the share that
    are also right. "weakest class" is the lowest precision among the classes that have `MANY_SURE` sure rows,
    or 1 if none has. "log loss" leaves out the rows of classes that had no label.
    """
    hidden = pd.isna(shown)
    values = probabilities[hidden].fillna(1 / probabilities.shape[1]).to_numpy()
    true_places = probabilities.columns.get_indexer(truth[hidden])
    own = values[np.arange(len(values)), true_places][true_places >= 0]
    sure = values.max(axis=1) >= SURE
    predicted = values.argmax(axis=1)[sure]
    by_class = pd.Series(predicted == true_places[sure]).groupby(predicted).agg(["sum", "size"])
    large = by_class[by_class["size"] >= MANY_SURE]
    return {
        "log loss": float(-np.log(np.maximum(own, 1e-12)).mean()),
        "sure": float(sure.mean()),
        "sure and right": float(by_class["sum"].sum() / len(values)),
        "weakest class": float(min(large["sum"] / large["size"], default=1)),
    }


def calibration_error(confidence: Array, right: Array) -> float:
    """Return the expected calibration error: the mean gap between confidence and accuracy in equal bins."""
    accuracies, confidences = calibration_curve(
        right, confidence, pos_label=True, n_bins=BINS, strategy="uniform"
    )
    _, sizes = np.unique(np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], confidence), return_counts=True)
    return float(np.average(np.abs(accuracies - confidences), weights=sizes))


def coherence(topics: Sequence[Sequence[str]], counts: Counts, words: Sequence[str]) -> float:
    """Return gensim's NPMI: the mean over topics and their pairs of words, counted in whole texts."""
    require("book", "gensim")
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    names = np.array(sorted({word for topic in topics for word in topic}), dtype=object)
    present = counts[:, pd.Index(words).get_indexer(names)].tolil().rows
    texts = [[*names[row], ""] for row in present]  # the filler makes gensim count a text with none of them
    model = CoherenceModel(
        topics=topics,
        texts=texts,
        dictionary=Dictionary([names]),
        coherence="c_npmi",
        window_size=len(names) + 1,
        processes=1,
    )
    return float(model.get_coherence())


def diversity(topics: Sequence[Sequence[str]]) -> float:
    """Return the number of different words in the `topics`, as a share of all their words."""
    return len({word for topic in topics for word in topic}) / sum(map(len, topics))
