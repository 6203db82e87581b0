"""A teacher for classes of very different sizes. It is ours, and not the paper's.

With a topic for each class, stage 1 splits a large class and merges small ones. No matching can undo that.
"""

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from paperlib.core.arrays import Array, Counts

# These were chosen on draws of labels from 100 up, which the book does not report.
MARGIN = 0.25  # by which the topics' fit must exceed the classes' unevenness, for the topics to stay
WORD_WEIGHT = 0.5  # of the words themselves, beside their vectors
SHARPNESS = 3
ROUNDS = 10


def uneven_teacher(counts: Counts, vectors: Array, members: list[Array], matched: Array) -> Array | None:
    """Return each text's chance of each class, or None if the topics fit the classes well enough.

    `members` holds each class's labelled rows, and `matched` the class of each text's largest topic.
    """
    weighted = TfidfTransformer().fit_transform(counts)
    scores = _cosines(normalize(weighted @ vectors), members) + WORD_WEIGHT * _cosines(weighted, members)
    scores, shares = SHARPNESS * _standardised(scores), np.full(len(members), 1 / len(members))
    for _ in range(ROUNDS):  # EM for the classes' shares
        chances = softmax(scores + np.log(shares), axis=1)
        for group, rows in enumerate(members):
            chances[rows] = np.eye(len(members))[group]
        shares = chances.mean(axis=0)
    unevenness = np.abs(shares - shares.mean()).sum() / 2
    fit = np.mean([np.mean(matched[rows] == group) for group, rows in enumerate(members)])
    return chances if fit < unevenness + MARGIN else None


def _cosines(features: Array | Counts, members: list[Array]) -> Array:
    means = np.vstack([np.asarray(features[rows].mean(axis=0)) for rows in members])
    return _standardised(features @ normalize(means).T)


def _standardised(scores: Array) -> Array:
    return scores / ((scores - scores.mean(axis=1, keepdims=True)).std() + 1e-12)
