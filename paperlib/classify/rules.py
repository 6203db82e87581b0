"""Three ways to turn labelled texts into class scores. All are linear, so their sum is one rule too."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize

from paperlib.classify.space import Features, unit
from paperlib.core.arrays import Array

PENALTY = 0.1
SMOOTHING = 0.35
MOST_COEFFICIENTS = 5_000_000  # past this, the regression leaves the rarest terms out


@dataclass(frozen=True)
class Rule:
    """Each class's weights for the `terms` (terms, classes) and the vectors' `axes` (dimensions, classes)."""

    terms: Array
    axes: Array

    def scores(self, texts: Features) -> Array:
        """Return the scores (texts, classes)."""
        return texts.weights @ self.terms + texts.vectors @ self.axes

    def __add__(self, other: Self) -> Self:
        return type(self)(self.terms + other.terms, self.axes + other.axes)

    def __mul__(self, factor: float) -> Self:
        return type(self)(self.terms * np.float32(factor), self.axes * np.float32(factor))


def logistic_rule(labelled: Features, given: Array) -> Rule:
    """Fit a ridge-penalised logistic regression to `given`, the one-hot labels (texts, classes).

    A class with more labels than others counts for more, but only by the square root. Single terms count
    for more, against the vectors, as labels are added.
    """
    sizes = given.sum(axis=0)
    importance = given @ np.sqrt(sizes.mean() / sizes)
    scale = np.float32(np.sqrt(0.5) * (sizes.mean() / 5) ** (1 / 8))
    seen = np.flatnonzero(labelled.weights.getnnz(axis=0))[: MOST_COEFFICIENTS // len(sizes)]
    weights, split = labelled.weights[:, seen] * scale, len(seen)

    def loss(flat: Array) -> tuple[float, Array]:
        both = flat.reshape(-1, len(sizes)).astype(np.float32)
        chances = softmax(weights @ both[:split] + labelled.vectors @ both[split:])
        errors = importance[:, None] * (chances - given)
        gradient = np.vstack([weights.T @ errors, labelled.vectors.T @ errors]).ravel() + PENALTY * flat
        return PENALTY / 2 * flat @ flat - importance @ np.log((chances * given).sum(axis=1)), gradient

    start = np.zeros((split + labelled.vectors.shape[1]) * len(sizes))
    found = minimize(
        loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 30, "maxcor": 4, "ftol": 1e-3}
    )
    both = found.x.reshape(-1, len(sizes)).astype(np.float32)
    terms = np.zeros((labelled.weights.shape[1], len(sizes)), dtype=np.float32)
    terms[seen] = scale * both[:split]
    return Rule(terms, both[split:])


def topics(texts: Features, members: Array) -> Array:
    """Return each class's distribution over terms (terms, classes), given each text's share in each class.

    Smoothing is in proportion to a class's size, so that it does not hand rare terms to small classes.
    """
    mass = texts.weights.T @ members
    mass += SMOOTHING * mass.sum(axis=0) / mass.sum(axis=0).mean()
    return mass / mass.sum(axis=0)


def centroids(texts: Features, members: Array) -> Array:
    """Return each class's mean direction (dimensions, classes), given each text's share in each class."""
    return unit(members.T @ texts.vectors).T


def softmax(scores: Array) -> Array:
    """Return each row of `scores` as chances. None is zero, or so small as to slow arithmetic down."""
    chances = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    return chances / chances.sum(axis=1, keepdims=True)
